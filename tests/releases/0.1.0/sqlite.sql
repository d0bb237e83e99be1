PRAGMA journal_mode = WAL;
BEGIN TRANSACTION;
CREATE TABLE "hookline_attempts" (
    endpoint INTEGER NOT NULL,
    delivery INTEGER NOT NULL,
    started_at INTEGER NOT NULL,
    duration INTEGER NOT NULL,
    dns_time INTEGER,
    connect_time INTEGER,
    tls_time INTEGER,
    number INTEGER NOT NULL,
    status_code INTEGER,
    failure TEXT,
    error TEXT,
    location TEXT,
    response TEXT,
    PRIMARY KEY (endpoint, delivery, number)
) WITHOUT ROWID;
INSERT INTO "hookline_attempts" VALUES(1,1,1799072507392299,4070,NULL,NULL,NULL,1,200,NULL,NULL,NULL,NULL);
INSERT INTO "hookline_attempts" VALUES(1,2,1799072507396867,3060,NULL,NULL,NULL,1,200,NULL,NULL,NULL,NULL);
INSERT INTO "hookline_attempts" VALUES(1,3,1799072507396867,198,NULL,NULL,NULL,1,200,NULL,NULL,NULL,NULL);
INSERT INTO "hookline_attempts" VALUES(2,1,1799072507392299,578,NULL,NULL,NULL,1,500,NULL,'The endpoint answered 500.',NULL,NULL);
INSERT INTO "hookline_attempts" VALUES(2,1,1799072517448231,278,NULL,NULL,NULL,2,200,NULL,NULL,NULL,NULL);
INSERT INTO "hookline_attempts" VALUES(2,2,1799072507414055,118,NULL,NULL,NULL,1,200,NULL,NULL,NULL,NULL);
INSERT INTO "hookline_attempts" VALUES(2,3,1799072507432417,146,NULL,NULL,NULL,1,200,NULL,NULL,NULL,NULL);
INSERT INTO "hookline_attempts" VALUES(3,1,1799072507392299,287,NULL,NULL,NULL,1,410,NULL,'The endpoint answered 410.',NULL,NULL);
INSERT INTO "hookline_attempts" VALUES(4,1,1799072507392299,550,NULL,NULL,NULL,1,200,NULL,NULL,NULL,NULL);
CREATE TABLE "hookline_audit" (
    number INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL,
    tenant TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    actor TEXT,
    action TEXT NOT NULL,
    target TEXT,
    detail TEXT
);
INSERT INTO "hookline_audit" VALUES(1,'',1799072507336865,NULL,'retention.set',NULL,'history forever, audit forever, inbox_ids forever, inbox_webhooks forever');
INSERT INTO "hookline_audit" VALUES(2,'acme',1799072507337174,NULL,'tenant.create','app_5a6b0dcae870418efc4d',NULL);
INSERT INTO "hookline_audit" VALUES(3,'',1799072507337506,NULL,'event_type.create','invoice.paid',NULL);
INSERT INTO "hookline_audit" VALUES(4,'',1799072507337890,NULL,'endpoint.create','ep_ca9aafcf37cf44d58d06',NULL);
INSERT INTO "hookline_audit" VALUES(5,'acme',1799072507338342,NULL,'endpoint.create','ep_ba25d3d3ed3c49787807',NULL);
INSERT INTO "hookline_audit" VALUES(6,'acme',1799072507338552,NULL,'endpoint.create','ep_bc68cd3233eb8e9fe3c1',NULL);
INSERT INTO "hookline_audit" VALUES(7,'acme',1799072507338789,NULL,'endpoint.create','ep_534d0a9b697d313707b0',NULL);
INSERT INTO "hookline_audit" VALUES(8,'acme',1799072507348973,NULL,'endpoint.create','ep_96c1417ce134c6448c29',NULL);
INSERT INTO "hookline_audit" VALUES(9,'acme',1799072507349336,NULL,'endpoint.create','ep_e929d92218c7d57f1ef8',NULL);
INSERT INTO "hookline_audit" VALUES(10,'acme',1799072507349631,NULL,'endpoint.rotate','ep_ba25d3d3ed3c49787807','grace 1d');
INSERT INTO "hookline_audit" VALUES(11,'acme',1799072507349881,NULL,'endpoint.pause','ep_96c1417ce134c6448c29',NULL);
INSERT INTO "hookline_audit" VALUES(12,'acme',1799072507371398,NULL,'token.create','tok_351a2d798dd7f72415c1','Dashboard');
INSERT INTO "hookline_audit" VALUES(13,'acme',1799072507400486,'hookline','endpoint.disable','ep_bc68cd3233eb8e9fe3c1','gone');
INSERT INTO "hookline_audit" VALUES(14,'acme',1799072517449848,NULL,'message.erase','msg_18f796e9df1167cf6ad4df77fec3bf2',NULL);
INSERT INTO "hookline_audit" VALUES(15,'acme',1799072517450441,NULL,'delivery.cancel','dlv_e929d92218c7d57f1ef8_3',NULL);
CREATE TABLE "hookline_chores" (
    number INTEGER PRIMARY KEY NOT NULL,
    endpoint INTEGER NOT NULL
);
CREATE TABLE "hookline_deliveries" (
    endpoint INTEGER NOT NULL,
    number INTEGER NOT NULL,
    message INTEGER NOT NULL,
    due_at INTEGER,
    finished_at INTEGER,
    strand INTEGER,
    status INTEGER NOT NULL,
    attempts INTEGER NOT NULL,
    tries INTEGER NOT NULL,
    size INTEGER NOT NULL,
    status_code INTEGER,
    tenant TEXT NOT NULL,
    reason TEXT,
    PRIMARY KEY (endpoint, number)
) WITHOUT ROWID;
INSERT INTO "hookline_deliveries" VALUES(1,1,3684500495097790464,NULL,1799072507396867,NULL,1,1,1,129,200,'',NULL);
INSERT INTO "hookline_deliveries" VALUES(1,2,3684500495098576896,NULL,1799072507400272,NULL,1,1,1,16,200,'',NULL);
INSERT INTO "hookline_deliveries" VALUES(1,3,3684500495098773504,NULL,1799072507400887,NULL,1,1,1,127,200,'',NULL);
INSERT INTO "hookline_deliveries" VALUES(2,1,3684500495097790464,NULL,1799072517448628,NULL,1,2,2,129,200,'acme',NULL);
INSERT INTO "hookline_deliveries" VALUES(2,2,3684500495098576896,NULL,1799072507414446,NULL,1,1,1,16,200,'acme',NULL);
INSERT INTO "hookline_deliveries" VALUES(2,3,3684500495098773504,NULL,1799072507432689,NULL,1,1,1,127,200,'acme',NULL);
INSERT INTO "hookline_deliveries" VALUES(3,1,3684500495097790464,NULL,1799072507396867,NULL,2,1,1,129,410,'acme','gone');
INSERT INTO "hookline_deliveries" VALUES(3,2,3684500495098576896,NULL,1799072507405372,NULL,2,0,0,16,NULL,'acme','endpoint-disabled');
INSERT INTO "hookline_deliveries" VALUES(3,3,3684500495098773504,NULL,1799072507405372,NULL,2,0,0,127,NULL,'acme','endpoint-disabled');
INSERT INTO "hookline_deliveries" VALUES(4,1,3684500495097790464,NULL,1799072507400272,NULL,1,1,1,129,200,'acme',NULL);
INSERT INTO "hookline_deliveries" VALUES(5,1,3684500495097790464,1799072507381099,NULL,NULL,0,0,0,129,NULL,'acme',NULL);
INSERT INTO "hookline_deliveries" VALUES(5,2,3684500495098576896,1799072507381099,NULL,NULL,0,0,0,16,NULL,'acme',NULL);
INSERT INTO "hookline_deliveries" VALUES(5,3,3684500495098773504,1799072507381099,NULL,NULL,0,0,0,127,NULL,'acme',NULL);
INSERT INTO "hookline_deliveries" VALUES(6,1,3684500495097790464,1799072507381099,NULL,NULL,0,0,0,129,NULL,'acme',NULL);
INSERT INTO "hookline_deliveries" VALUES(6,2,3684500495098576896,1799072507381099,NULL,NULL,0,0,0,16,NULL,'acme',NULL);
INSERT INTO "hookline_deliveries" VALUES(6,3,3684500495098773504,NULL,1799072517450441,NULL,3,0,0,127,NULL,'acme','cancelled');
CREATE TABLE "hookline_endpoints" (
    number INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL,
    id TEXT NOT NULL,
    tenant TEXT NOT NULL,
    caller_key TEXT,
    url TEXT,
    events TEXT NOT NULL,
    controls TEXT NOT NULL,
    status TEXT NOT NULL,
    disabled_reason TEXT,
    description TEXT NOT NULL,
    metadata TEXT NOT NULL,
    hidden_names TEXT NOT NULL,
    secrets BLOB,
    credentials BLOB,
    version INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    revived_at INTEGER NOT NULL
);
INSERT INTO "hookline_endpoints" VALUES(1,'ep_ca9aafcf37cf44d58d06','',NULL,'https://operator.example/all','["*"]','{}','active',NULL,'','{}','[[],[]]',X'6E2427DD5E6895DCF434E9135D23FE7287822144A407EA4BE7B335B22B19CE37244CAC048FD4303F80766D7A6CC4BB1AC73617A8401293798E061498CD274CEE6B4A4B203D5760830A7958610BF40A17046E0080BAA0C1C8F69C2840947240B7C9F65F40B98C',NULL,1,1799072507337890,1799072507337890,0);
INSERT INTO "hookline_endpoints" VALUES(2,'ep_ba25d3d3ed3c49787807','acme','flaky','https://acme.example/flaky','["*"]','{"rate_limit":50}','active',NULL,'Fails once','{"team":7}','[[],[]]',X'6E2427DDBCBB78B1241EA728B18E2410CE20F07B9CD88B114AC033CE3B4C2A8AF226B0E571804056388DB44EB5F42F75A4A921223325E6840A01FFECBEED017DA03679F0BC9CE62D086D749CD35D72E606DCBC45FE9635B691E20D9CE4E503B21AC7B267CE75FE6DE7205A0BFE90405C3C15EF08CCD197EF1EDB57FDA1080F3EA80DFFD8EA4D595AE1F2DFE6AD5A0435689232BF2EC604C9C5BED7317A031C3E3EF634131566AD8064B8AA25214956A6461D4F8CA69162',NULL,2,1799072507338342,1799072507349631,0);
INSERT INTO "hookline_endpoints" VALUES(3,'ep_bc68cd3233eb8e9fe3c1','acme','gone','https://acme.example/gone','["*"]','{}','disabled','gone','','{}','[[],[]]',X'6E2427DDCB2A909AEEF94CDC75D34F1D51900146F03DEC1B544F4F4AE24265F6EEB0B88033B6939A68B0A349202F1603480881E857060E2702D692888BA9DDDA9171D67F4ADA951E34268E3DF316B1738B3FE19278F3B7AFB3C425DCCCAEF4022DEAA6D9CD34',NULL,2,1799072507338552,1799072507400486,0);
INSERT INTO "hookline_endpoints" VALUES(4,'ep_534d0a9b697d313707b0','acme','choosy','https://acme.example/choosy','["*"]','{"ordered":"subject","timeout":5.0,"filter":{"data.total":{"gte":100}}}','active',NULL,'','{}','[[],[]]',X'6E2427DDD725D36EF7AD5ED5F4C475F01B3A1C1FBD1BB0F362C10EC72B81F00D869CDA650CE472F391954291701767405ECF76DD04DE0356EEFB07065973B2E8991037E72700D9256F878F91FDD9C19B138D3DF7053AE6107A7586FD83065B2DCFFDDC80D395',NULL,1,1799072507338789,1799072507338789,0);
INSERT INTO "hookline_endpoints" VALUES(5,'ep_96c1417ce134c6448c29','acme','waiting','https://acme.example/waiting','["*"]','{}','paused',NULL,'','{}','[["X-Team"],["basic"]]',X'6E2427DD1FCC1CB457EB4289F2139B8D357536EDAB6087731FBD102277B5389383FF7F9AAB6592EB8B1BE3D809288C6E830BBFFDBCE57E13DC5940560311A78640ACB9B668AB1E019AB675ACBBA7EA860BDA8A2F7C27E61CCED16BE30A2B34FDBB29A6B2BCF60B428728',X'6E2427DD571DE1F60EBF70EBD0D3F3678513A23D408382A0FECC3C6EEA5E99675D285D87E23D600A39AA7EB923926B7E665CE760BE148F7FFD96AB85A8524CA577956D736119CD04734452EC50B5A04EC1B6CB9CBAC7E0C6E0C13600D377F46BBDA1D2391D65A4E7157395BED0652BE403C8D4D0FD30D9C89E405A59563206EEDFA43B60E67C6F',2,1799072507348973,1799072507349881,0);
INSERT INTO "hookline_endpoints" VALUES(6,'ep_e929d92218c7d57f1ef8','acme','feed',NULL,'["invoice.*"]','{}','active',NULL,'','{}','[[],[]]',X'6E2427DD1AD3E2DE21F7DE54798BA6215C684F58D75C6C51C8ED5BA19385F27719A36B58411A0F27EC408251E2A8A7076E7E9F24BDF1D43FE3B0BE50375B8FFCD8783752AA4A212DD93E819AA71FB67EF64BA14987295E063CD2CCA9FD3EB1DF0251D9E3A5D0',NULL,1,1799072507349336,1799072507349336,0);
CREATE TABLE "hookline_event_types" (
    name TEXT NOT NULL,
    details TEXT NOT NULL,
    archived INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    PRIMARY KEY (name)
);
INSERT INTO "hookline_event_types" VALUES('invoice.paid','{"description":"An invoice was paid."}',0,1799072507337506,1799072507337506);
CREATE TABLE "hookline_inbox_attempts" (
    endpoint INTEGER NOT NULL,
    delivery INTEGER NOT NULL,
    started_at INTEGER NOT NULL,
    duration INTEGER NOT NULL,
    dns_time INTEGER,
    connect_time INTEGER,
    tls_time INTEGER,
    number INTEGER NOT NULL,
    status_code INTEGER,
    failure TEXT,
    error TEXT,
    location TEXT,
    response TEXT,
    PRIMARY KEY (endpoint, delivery, number)
) WITHOUT ROWID;
INSERT INTO "hookline_inbox_attempts" VALUES(1,1,1799072507436181,478,NULL,NULL,NULL,1,200,NULL,NULL,NULL,NULL);
CREATE TABLE "hookline_inbox_chores" (
    number INTEGER PRIMARY KEY NOT NULL,
    endpoint INTEGER NOT NULL
);
CREATE TABLE "hookline_inbox_deliveries" (
    endpoint INTEGER NOT NULL,
    number INTEGER NOT NULL,
    message INTEGER NOT NULL,
    due_at INTEGER,
    finished_at INTEGER,
    strand INTEGER,
    status INTEGER NOT NULL,
    attempts INTEGER NOT NULL,
    tries INTEGER NOT NULL,
    size INTEGER NOT NULL,
    status_code INTEGER,
    tenant TEXT NOT NULL,
    reason TEXT,
    PRIMARY KEY (endpoint, number)
) WITHOUT ROWID;
INSERT INTO "hookline_inbox_deliveries" VALUES(1,1,3684500495100215296,NULL,1799072507436698,NULL,1,1,1,218,200,' ',NULL);
CREATE TABLE "hookline_inbox_endpoints" (
    number INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL,
    id TEXT NOT NULL,
    tenant TEXT NOT NULL,
    caller_key TEXT,
    url TEXT,
    events TEXT NOT NULL,
    controls TEXT NOT NULL,
    status TEXT NOT NULL,
    disabled_reason TEXT,
    description TEXT NOT NULL,
    metadata TEXT NOT NULL,
    hidden_names TEXT NOT NULL,
    secrets BLOB,
    credentials BLOB,
    version INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    revived_at INTEGER NOT NULL
);
INSERT INTO "hookline_inbox_endpoints" VALUES(1,'ep_a17304a9f148cd5b4f8b',' ',NULL,'inbox://payments:0','[]','{}','active',NULL,'','{}','[[],[]]',NULL,NULL,1,1799072507372989,1799072507372989,0);
CREATE TABLE "hookline_inbox_lanes" (
    endpoint INTEGER NOT NULL,
    tenant TEXT NOT NULL,
    due_at INTEGER,
    holder INTEGER,
    epoch INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    standing INTEGER NOT NULL,
    rest_until INTEGER NOT NULL,
    pacing TEXT,
    last_number INTEGER NOT NULL,
    last_due_at INTEGER NOT NULL,
    pending INTEGER NOT NULL,
    delivered INTEGER NOT NULL,
    failed INTEGER NOT NULL,
    cancelled INTEGER NOT NULL,
    PRIMARY KEY (endpoint)
);
INSERT INTO "hookline_inbox_lanes" VALUES(1,' ',NULL,NULL,2,0,0,0,NULL,1,1799072507433349,0,1,0,0);
CREATE TABLE "hookline_inbox_messages" (
    number INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    delay INTEGER,
    raw INTEGER NOT NULL,
    audience INTEGER NOT NULL,
    id TEXT NOT NULL,
    tenant TEXT NOT NULL,
    type TEXT NOT NULL,
    subject TEXT,
    caller_key TEXT,
    channels TEXT,
    digest BLOB,
    trace TEXT,
    body BLOB,
    PRIMARY KEY (number)
);
INSERT INTO "hookline_inbox_messages" VALUES(3684500495100215296,1799072507372989,NULL,1,2,'in_18e399c3a9df3d4c4f1840d3f040365e',' ','charge.paid','handled',NULL,'["payments"]',X'18E399C3A9DF3D4C4F1840D3F040365E',NULL,X'5B2268616E646C6564222C20227374616E64617264222C20313739393037323530372E302C207B22776562686F6F6B2D6964223A202268616E646C6564222C2022776562686F6F6B2D74696D657374616D70223A202231373939303732353037222C2022776562686F6F6B2D7369676E6174757265223A202276312C414575615A2F6A3447704855386A4A347849694D68534C4E322F335271694F2F5962432B3070583150684D3D227D5D0A7B2274797065223A20226368617267652E70616964222C202264617461223A207B22746F74616C223A2031327D7D');
INSERT INTO "hookline_inbox_messages" VALUES(3684500515739860992,1799072517451081,NULL,1,2,'in_548884d1f1d18e5fe019d6209e172464',' ','charge.paid','unhandled',NULL,'["payments"]',X'548884D1F1D18E5FE019D6209E172464',NULL,X'5B22756E68616E646C6564222C20227374616E64617264222C20313739393037323530372E302C207B22776562686F6F6B2D6964223A2022756E68616E646C6564222C2022776562686F6F6B2D74696D657374616D70223A202231373939303732353037222C2022776562686F6F6B2D7369676E6174757265223A202276312C7662754D365941522F4461346A6A6237316A55584F75315136444E525451686B50567954785544392B41633D227D5D0A7B2274797065223A20226368617267652E70616964222C202264617461223A207B22746F74616C223A2031327D7D');
CREATE TABLE "hookline_inbox_outbox" (
    place INTEGER PRIMARY KEY NOT NULL,
    message INTEGER NOT NULL,
    delay INTEGER NOT NULL,
    target INTEGER,
    size INTEGER NOT NULL,
    audience INTEGER NOT NULL,
    tenant TEXT NOT NULL,
    type TEXT NOT NULL
);
INSERT INTO "hookline_inbox_outbox" VALUES(1,3684500515739860992,0,1,222,2,' ','charge.paid');
CREATE TABLE "hookline_inbox_receipts" (
    tenant TEXT NOT NULL,
    digest TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (tenant, digest)
) WITHOUT ROWID;
INSERT INTO "hookline_inbox_receipts" VALUES(' ','18e399c3a9df3d4c4f1840d3f040365e',1799072507372953);
INSERT INTO "hookline_inbox_receipts" VALUES(' ','b633f651580d0b6cb257113b75a8d25e',1799072517450917);
INSERT INTO "hookline_inbox_receipts" VALUES(' ','548884d1f1d18e5fe019d6209e172464',1799072517451073);
CREATE TABLE "hookline_inbox_tenants" (
    tenant TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (tenant)
);
INSERT INTO "hookline_inbox_tenants" VALUES(' ',1799072507433349);
CREATE TABLE "hookline_inbox_workers" (
    id INTEGER NOT NULL,
    host TEXT NOT NULL,
    pid INTEGER NOT NULL,
    started_at INTEGER NOT NULL,
    seen_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    lanes INTEGER NOT NULL,
    in_flight INTEGER NOT NULL,
    PRIMARY KEY (id)
);
CREATE TABLE "hookline_lanes" (
    endpoint INTEGER NOT NULL,
    tenant TEXT NOT NULL,
    due_at INTEGER,
    holder INTEGER,
    epoch INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    standing INTEGER NOT NULL,
    rest_until INTEGER NOT NULL,
    pacing TEXT,
    last_number INTEGER NOT NULL,
    last_due_at INTEGER NOT NULL,
    pending INTEGER NOT NULL,
    delivered INTEGER NOT NULL,
    failed INTEGER NOT NULL,
    cancelled INTEGER NOT NULL,
    PRIMARY KEY (endpoint)
);
INSERT INTO "hookline_lanes" VALUES(1,'',NULL,NULL,2,0,0,0,NULL,3,1799072507381099,0,3,0,0);
INSERT INTO "hookline_lanes" VALUES(2,'acme',NULL,NULL,4,1,0,0,'{"next_start":1799072517468231}',3,1799072507381099,0,3,0,0);
INSERT INTO "hookline_lanes" VALUES(3,'acme',NULL,NULL,2,1,0,0,'{"failures":1,"failing_since":1799072507396867,"last_failure_at":1799072507396867}',3,1799072507381099,0,0,3,0);
INSERT INTO "hookline_lanes" VALUES(4,'acme',NULL,NULL,2,0,0,0,NULL,1,1799072507381099,0,1,0,0);
INSERT INTO "hookline_lanes" VALUES(5,'acme',NULL,NULL,2,1,1,0,NULL,3,1799072507381099,3,0,0,0);
INSERT INTO "hookline_lanes" VALUES(6,'acme',1799072517450441,NULL,2,1,1,0,NULL,3,1799072507381099,2,0,0,1);
CREATE TABLE "hookline_messages" (
    number INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    delay INTEGER,
    raw INTEGER NOT NULL,
    audience INTEGER NOT NULL,
    id TEXT NOT NULL,
    tenant TEXT NOT NULL,
    type TEXT NOT NULL,
    subject TEXT,
    caller_key TEXT,
    channels TEXT,
    digest BLOB,
    trace TEXT,
    body BLOB,
    PRIMARY KEY (number)
);
INSERT INTO "hookline_messages" VALUES(3684500495097790464,1799072507371763,NULL,0,0,'msg_18f796e9df18537e8b8ea973dd338d3','acme','invoice.paid','in_1','first',NULL,X'6325E16EFD6F749EF33859023A1E9648',NULL,X'7B226964223A226D73675F31386637393665396466313835333765386238656139373364643333386433222C2274797065223A22696E766F6963652E70616964222C2274696D657374616D70223A22323032372D30312D30345431343A32313A34372E3337313736335A222C2264617461223A7B22746F74616C223A3132307D7D');
INSERT INTO "hookline_messages" VALUES(3684500495098576896,1799072507372299,NULL,1,0,'raw-1','acme','invoice.paid',NULL,NULL,NULL,X'B65DDA198339A65A249F5E721528F8E8',NULL,X'7B20226173223A202273656E7422207D');
INSERT INTO "hookline_messages" VALUES(3684500495098773504,1799072507372422,NULL,0,0,'msg_18f796e9df1167cf6ad4df77fec3bf2','acme','invoice.paid',NULL,NULL,'["eu"]',NULL,NULL,NULL);
INSERT INTO "hookline_messages" VALUES(3684500515740188672,1799072517451225,NULL,0,0,'unrouted','acme','invoice.paid',NULL,NULL,NULL,X'ED26E28F7C5976F9BE7A8307B4A1711D',NULL,X'7B226964223A22756E726F75746564222C2274797065223A22696E766F6963652E70616964222C2274696D657374616D70223A22323032372D30312D30345431343A32313A35372E3435313232355A222C2264617461223A7B22746F74616C223A3530307D7D');
CREATE TABLE "hookline_migrations" (
    version INTEGER NOT NULL,
    oldest_reader INTEGER NOT NULL,
    PRIMARY KEY (version)
);
INSERT INTO "hookline_migrations" VALUES(1,1);
CREATE TABLE "hookline_outbox" (
    place INTEGER PRIMARY KEY NOT NULL,
    message INTEGER NOT NULL,
    delay INTEGER NOT NULL,
    target INTEGER,
    size INTEGER NOT NULL,
    audience INTEGER NOT NULL,
    tenant TEXT NOT NULL,
    type TEXT NOT NULL
);
INSERT INTO "hookline_outbox" VALUES(1,3684500515740188672,0,NULL,102,0,'acme','invoice.paid');
CREATE TABLE "hookline_replies" (
    number INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL,
    digest TEXT NOT NULL,
    tenant TEXT,
    expires_at INTEGER NOT NULL,
    reply BLOB
);
CREATE TABLE "hookline_settings" (
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (name)
);
INSERT INTO "hookline_settings" VALUES('retention','{"history":null,"audit":null,"inbox_ids":null,"inbox_webhooks":null}');
CREATE TABLE "hookline_tenant_records" (
    number INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL,
    id TEXT NOT NULL,
    tenant TEXT NOT NULL,
    name TEXT NOT NULL,
    metadata TEXT NOT NULL,
    rate_limit INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL
);
INSERT INTO "hookline_tenant_records" VALUES(1,'app_5a6b0dcae870418efc4d','acme','Acme Żółw 東京','{"plan":"gold"}',0,1799072507337174,1799072507337174);
CREATE TABLE "hookline_tenants" (
    tenant TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (tenant)
);
INSERT INTO "hookline_tenants" VALUES('acme',1799072507381099);
CREATE TABLE "hookline_tokens" (
    number INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL,
    id TEXT NOT NULL,
    digest TEXT NOT NULL,
    tenant TEXT NOT NULL,
    is_link INTEGER NOT NULL,
    read_only INTEGER NOT NULL,
    description TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
);
INSERT INTO "hookline_tokens" VALUES(1,'tok_351a2d798dd7f72415c1','e0db6ebfccbd7911ac723222d8821d9fab2e5024ea863915d9f01718bee92164','acme',0,1,'Dashboard',1799072507371398,2114432507371398);
CREATE TABLE "hookline_transformed" (
    endpoint INTEGER NOT NULL,
    delivery INTEGER NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (endpoint, delivery)
) WITHOUT ROWID;
CREATE TABLE "hookline_workers" (
    id INTEGER NOT NULL,
    host TEXT NOT NULL,
    pid INTEGER NOT NULL,
    started_at INTEGER NOT NULL,
    seen_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    lanes INTEGER NOT NULL,
    in_flight INTEGER NOT NULL,
    PRIMARY KEY (id)
);
CREATE UNIQUE INDEX "hookline_endpoints_id" ON "hookline_endpoints" (id);
CREATE UNIQUE INDEX "hookline_endpoints_key" ON "hookline_endpoints" (tenant, caller_key) WHERE caller_key IS NOT NULL;
CREATE INDEX "hookline_endpoints_tenant" ON "hookline_endpoints" (tenant, number);
CREATE UNIQUE INDEX "hookline_inbox_endpoints_id" ON "hookline_inbox_endpoints" (id);
CREATE UNIQUE INDEX "hookline_inbox_endpoints_key" ON "hookline_inbox_endpoints" (tenant, caller_key) WHERE caller_key IS NOT NULL;
CREATE INDEX "hookline_inbox_endpoints_tenant" ON "hookline_inbox_endpoints" (tenant, number);
CREATE INDEX "hookline_lanes_due" ON "hookline_lanes" (standing, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX "hookline_inbox_lanes_due" ON "hookline_inbox_lanes" (standing, due_at) WHERE due_at IS NOT NULL;
CREATE UNIQUE INDEX "hookline_messages_id" ON "hookline_messages" (id);
CREATE UNIQUE INDEX "hookline_messages_key" ON "hookline_messages" (caller_key, tenant) WHERE caller_key IS NOT NULL;
CREATE INDEX "hookline_messages_tenant" ON "hookline_messages" (tenant, number);
CREATE INDEX "hookline_messages_type" ON "hookline_messages" (type, tenant, number);
CREATE INDEX "hookline_messages_subject" ON "hookline_messages" (subject, tenant, number) WHERE subject IS NOT NULL;
CREATE UNIQUE INDEX "hookline_inbox_messages_id" ON "hookline_inbox_messages" (id);
CREATE UNIQUE INDEX "hookline_inbox_messages_key" ON "hookline_inbox_messages" (caller_key, tenant) WHERE caller_key IS NOT NULL;
CREATE INDEX "hookline_inbox_messages_tenant" ON "hookline_inbox_messages" (tenant, number);
CREATE INDEX "hookline_inbox_messages_type" ON "hookline_inbox_messages" (type, tenant, number);
CREATE INDEX "hookline_inbox_messages_subject" ON "hookline_inbox_messages" (subject, tenant, number) WHERE subject IS NOT NULL;
CREATE INDEX "hookline_outbox_key" ON "hookline_outbox" (tenant, place);
CREATE INDEX "hookline_inbox_outbox_key" ON "hookline_inbox_outbox" (tenant, place);
CREATE UNIQUE INDEX "hookline_deliveries_message" ON "hookline_deliveries" (message, endpoint);
CREATE INDEX "hookline_deliveries_tenant" ON "hookline_deliveries" (tenant, message, endpoint);
CREATE INDEX "hookline_deliveries_due" ON "hookline_deliveries" (endpoint, due_at, number) WHERE due_at IS NOT NULL;
CREATE INDEX "hookline_deliveries_strand" ON "hookline_deliveries" (strand, number) WHERE strand IS NOT NULL;
CREATE INDEX "hookline_deliveries_ended" ON "hookline_deliveries" (status, message, endpoint) WHERE status = 2 OR status = 3;
CREATE INDEX "hookline_deliveries_ended_tenant" ON "hookline_deliveries" (tenant, status, message, endpoint) WHERE status = 2 OR status = 3;
CREATE INDEX "hookline_deliveries_ended_lane" ON "hookline_deliveries" (endpoint, status, message) WHERE status = 2 OR status = 3;
CREATE UNIQUE INDEX "hookline_inbox_deliveries_message" ON "hookline_inbox_deliveries" (message, endpoint);
CREATE INDEX "hookline_inbox_deliveries_tenant" ON "hookline_inbox_deliveries" (tenant, message, endpoint);
CREATE INDEX "hookline_inbox_deliveries_due" ON "hookline_inbox_deliveries" (endpoint, due_at, number) WHERE due_at IS NOT NULL;
CREATE INDEX "hookline_inbox_deliveries_strand" ON "hookline_inbox_deliveries" (strand, number) WHERE strand IS NOT NULL;
CREATE INDEX "hookline_inbox_deliveries_ended" ON "hookline_inbox_deliveries" (status, message, endpoint) WHERE status = 2 OR status = 3;
CREATE INDEX "hookline_inbox_deliveries_ended_tenant" ON "hookline_inbox_deliveries" (tenant, status, message, endpoint) WHERE status = 2 OR status = 3;
CREATE INDEX "hookline_inbox_deliveries_ended_lane" ON "hookline_inbox_deliveries" (endpoint, status, message) WHERE status = 2 OR status = 3;
CREATE INDEX "hookline_audit_tenant" ON "hookline_audit" (tenant, number);
CREATE INDEX "hookline_audit_target" ON "hookline_audit" (target, number);
CREATE UNIQUE INDEX "hookline_tenant_records_id" ON "hookline_tenant_records" (id);
CREATE UNIQUE INDEX "hookline_tenant_records_tenant" ON "hookline_tenant_records" (tenant);
CREATE UNIQUE INDEX "hookline_tokens_id" ON "hookline_tokens" (id);
CREATE UNIQUE INDEX "hookline_tokens_digest" ON "hookline_tokens" (digest);
CREATE INDEX "hookline_tokens_tenant" ON "hookline_tokens" (tenant, number);
CREATE INDEX "hookline_tokens_expiry" ON "hookline_tokens" (expires_at);
CREATE UNIQUE INDEX "hookline_replies_digest" ON "hookline_replies" (digest);
CREATE INDEX "hookline_replies_tenant" ON "hookline_replies" (tenant);
CREATE INDEX "hookline_replies_expiry" ON "hookline_replies" (expires_at);
CREATE INDEX "hookline_inbox_receipts_age" ON "hookline_inbox_receipts" (created_at);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('hookline_audit',15);
INSERT INTO "sqlite_sequence" VALUES('hookline_tenant_records',1);
INSERT INTO "sqlite_sequence" VALUES('hookline_endpoints',6);
INSERT INTO "sqlite_sequence" VALUES('hookline_tokens',1);
INSERT INTO "sqlite_sequence" VALUES('hookline_inbox_endpoints',1);
COMMIT;
