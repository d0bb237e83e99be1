CREATE TABLE `hookline_attempts` (
  `endpoint` bigint NOT NULL,
  `delivery` bigint NOT NULL,
  `started_at` bigint NOT NULL,
  `duration` bigint NOT NULL,
  `dns_time` bigint DEFAULT NULL,
  `connect_time` bigint DEFAULT NULL,
  `tls_time` bigint DEFAULT NULL,
  `number` int NOT NULL,
  `status_code` int DEFAULT NULL,
  `failure` varchar(255) COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `error` longtext COLLATE utf8mb4_0900_bin,
  `location` longtext COLLATE utf8mb4_0900_bin,
  `response` longtext COLLATE utf8mb4_0900_bin,
  PRIMARY KEY (`endpoint`,`delivery`,`number`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hookline_attempts VALUES (1, 1, 1799072518249722, 3853, NULL, NULL, NULL, 1, 200, NULL, NULL, NULL, NULL);
INSERT INTO hookline_attempts VALUES (1, 2, 1799072518255680, 3283, NULL, NULL, NULL, 1, 200, NULL, NULL, NULL, NULL);
INSERT INTO hookline_attempts VALUES (1, 3, 1799072518255680, 1436, NULL, NULL, NULL, 1, 200, NULL, NULL, NULL, NULL);
INSERT INTO hookline_attempts VALUES (2, 1, 1799072518249722, 3701, NULL, NULL, NULL, 1, 500, NULL, 'The endpoint answered 500.', NULL, NULL);
INSERT INTO hookline_attempts VALUES (2, 1, 1799072528424468, 291, NULL, NULL, NULL, 2, 200, NULL, NULL, NULL, NULL);
INSERT INTO hookline_attempts VALUES (2, 2, 1799072518269850, 1684, NULL, NULL, NULL, 1, 200, NULL, NULL, NULL, NULL);
INSERT INTO hookline_attempts VALUES (2, 3, 1799072518289975, 445, NULL, NULL, NULL, 1, 200, NULL, NULL, NULL, NULL);
INSERT INTO hookline_attempts VALUES (3, 1, 1799072518249722, 1767, NULL, NULL, NULL, 1, 410, NULL, 'The endpoint answered 410.', NULL, NULL);
INSERT INTO hookline_attempts VALUES (4, 1, 1799072518249722, 743, NULL, NULL, NULL, 1, 200, NULL, NULL, NULL, NULL);
CREATE TABLE `hookline_audit` (
  `number` bigint NOT NULL AUTO_INCREMENT,
  `tenant` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `created_at` bigint NOT NULL,
  `actor` varchar(255) COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `action` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `target` varchar(255) COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `detail` longtext COLLATE utf8mb4_0900_bin,
  PRIMARY KEY (`number`),
  KEY `tenant` (`tenant`,`number`),
  KEY `target` (`target`,`number`)
) ENGINE=InnoDB AUTO_INCREMENT=16 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hookline_audit VALUES (1, '', 1799072518051451, NULL, 'retention.set', NULL, 'history forever, audit forever, inbox_ids forever, inbox_webhooks forever');
INSERT INTO hookline_audit VALUES (2, 'acme', 1799072518053094, NULL, 'tenant.create', 'app_436dba83584cfd850358', NULL);
INSERT INTO hookline_audit VALUES (3, '', 1799072518067749, NULL, 'event_type.create', 'invoice.paid', NULL);
INSERT INTO hookline_audit VALUES (4, '', 1799072518077278, NULL, 'endpoint.create', 'ep_2c0494366638f6a1b2eb', NULL);
INSERT INTO hookline_audit VALUES (5, 'acme', 1799072518093434, NULL, 'endpoint.create', 'ep_37d739975d3d9e82e187', NULL);
INSERT INTO hookline_audit VALUES (6, 'acme', 1799072518097629, NULL, 'endpoint.create', 'ep_409f5fed887dada47838', NULL);
INSERT INTO hookline_audit VALUES (7, 'acme', 1799072518101542, NULL, 'endpoint.create', 'ep_706451e8af9a01ea1590', NULL);
INSERT INTO hookline_audit VALUES (8, 'acme', 1799072518103733, NULL, 'endpoint.create', 'ep_1aedddb433da0527acb2', NULL);
INSERT INTO hookline_audit VALUES (9, 'acme', 1799072518111255, NULL, 'endpoint.create', 'ep_c2877c34801c93158392', NULL);
INSERT INTO hookline_audit VALUES (10, 'acme', 1799072518118487, NULL, 'endpoint.rotate', 'ep_37d739975d3d9e82e187', 'grace 1d');
INSERT INTO hookline_audit VALUES (11, 'acme', 1799072518129194, NULL, 'endpoint.pause', 'ep_1aedddb433da0527acb2', NULL);
INSERT INTO hookline_audit VALUES (12, 'acme', 1799072518138878, NULL, 'token.create', 'tok_c2085e9e09442805d740', 'Dashboard');
INSERT INTO hookline_audit VALUES (13, 'acme', 1799072518269275, 'hookline', 'endpoint.disable', 'ep_409f5fed887dada47838', 'gone');
INSERT INTO hookline_audit VALUES (14, 'acme', 1799072528472544, NULL, 'message.erase', 'msg_18f796ec6162d6fc5f20132fad5e2dd', NULL);
INSERT INTO hookline_audit VALUES (15, 'acme', 1799072528509540, NULL, 'delivery.cancel', 'dlv_c2877c34801c93158392_3', NULL);
CREATE TABLE `hookline_chores` (
  `number` bigint NOT NULL AUTO_INCREMENT,
  `endpoint` bigint NOT NULL,
  PRIMARY KEY (`number`)
) ENGINE=InnoDB AUTO_INCREMENT=4 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
CREATE TABLE `hookline_deliveries` (
  `endpoint` bigint NOT NULL,
  `number` bigint NOT NULL,
  `message` bigint NOT NULL,
  `due_at` bigint DEFAULT NULL,
  `finished_at` bigint DEFAULT NULL,
  `strand` bigint DEFAULT NULL,
  `status` int NOT NULL,
  `attempts` int NOT NULL,
  `tries` int NOT NULL,
  `size` int NOT NULL,
  `status_code` int DEFAULT NULL,
  `tenant` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `reason` varchar(255) COLLATE utf8mb4_0900_bin DEFAULT NULL,
  PRIMARY KEY (`endpoint`,`number`),
  UNIQUE KEY `message` (`message`,`endpoint`),
  KEY `tenant` (`tenant`,`message`,`endpoint`),
  KEY `due` (`endpoint`,`due_at`,`number`),
  KEY `strand` (`strand`,`number`),
  KEY `ended` (`status`,`message`,`endpoint`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hookline_deliveries VALUES (1, 1, 3684500517159698432, NULL, 1799072518255680, NULL, 1, 1, 1, 129, 200, '', NULL);
INSERT INTO hookline_deliveries VALUES (1, 2, 3684500517165858817, NULL, 1799072518259508, NULL, 1, 1, 1, 16, 200, '', NULL);
INSERT INTO hookline_deliveries VALUES (1, 3, 3684500517168414722, NULL, 1799072518259508, NULL, 1, 1, 1, 127, 200, '', NULL);
INSERT INTO hookline_deliveries VALUES (2, 1, 3684500517159698432, NULL, 1799072528424889, NULL, 1, 2, 2, 129, 200, 'acme', NULL);
INSERT INTO hookline_deliveries VALUES (2, 2, 3684500517165858817, NULL, 1799072518271651, NULL, 1, 1, 1, 16, 200, 'acme', NULL);
INSERT INTO hookline_deliveries VALUES (2, 3, 3684500517168414722, NULL, 1799072518290624, NULL, 1, 1, 1, 127, 200, 'acme', NULL);
INSERT INTO hookline_deliveries VALUES (3, 1, 3684500517159698432, NULL, 1799072518255680, NULL, 2, 1, 1, 129, 410, 'acme', 'gone');
INSERT INTO hookline_deliveries VALUES (3, 2, 3684500517165858817, NULL, 1799072518283824, NULL, 2, 0, 0, 16, NULL, 'acme', 'endpoint-disabled');
INSERT INTO hookline_deliveries VALUES (3, 3, 3684500517168414722, NULL, 1799072518283824, NULL, 2, 0, 0, 127, NULL, 'acme', 'endpoint-disabled');
INSERT INTO hookline_deliveries VALUES (4, 1, 3684500517159698432, NULL, 1799072518258065, NULL, 1, 1, 1, 129, 200, 'acme', NULL);
INSERT INTO hookline_deliveries VALUES (5, 1, 3684500517159698432, 1799072518219258, NULL, NULL, 0, 0, 0, 129, NULL, 'acme', NULL);
INSERT INTO hookline_deliveries VALUES (5, 2, 3684500517165858817, 1799072518219258, NULL, NULL, 0, 0, 0, 16, NULL, 'acme', NULL);
INSERT INTO hookline_deliveries VALUES (5, 3, 3684500517168414722, 1799072518219258, NULL, NULL, 0, 0, 0, 127, NULL, 'acme', NULL);
INSERT INTO hookline_deliveries VALUES (6, 1, 3684500517159698432, 1799072518219258, NULL, NULL, 0, 0, 0, 129, NULL, 'acme', NULL);
INSERT INTO hookline_deliveries VALUES (6, 2, 3684500517165858817, 1799072518219258, NULL, NULL, 0, 0, 0, 16, NULL, 'acme', NULL);
INSERT INTO hookline_deliveries VALUES (6, 3, 3684500517168414722, NULL, 1799072528509540, NULL, 3, 0, 0, 127, NULL, 'acme', 'cancelled');
CREATE TABLE `hookline_endpoints` (
  `number` bigint NOT NULL AUTO_INCREMENT,
  `id` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `tenant` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `caller_key` varchar(255) COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `url` longtext COLLATE utf8mb4_0900_bin,
  `events` longtext COLLATE utf8mb4_0900_bin NOT NULL,
  `controls` longtext COLLATE utf8mb4_0900_bin NOT NULL,
  `status` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `disabled_reason` varchar(255) COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `description` longtext COLLATE utf8mb4_0900_bin NOT NULL,
  `metadata` longtext COLLATE utf8mb4_0900_bin NOT NULL,
  `hidden_names` longtext COLLATE utf8mb4_0900_bin NOT NULL,
  `secrets` longblob,
  `credentials` longblob,
  `version` bigint NOT NULL,
  `created_at` bigint NOT NULL,
  `updated_at` bigint NOT NULL,
  `revived_at` bigint NOT NULL,
  PRIMARY KEY (`number`),
  UNIQUE KEY `id` (`id`),
  UNIQUE KEY `key` (`tenant`,`caller_key`),
  KEY `tenant` (`tenant`,`number`)
) ENGINE=InnoDB AUTO_INCREMENT=7 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hookline_endpoints VALUES (1, 'ep_2c0494366638f6a1b2eb', '', NULL, 'https://operator.example/all', '[\"*\"]', '{}', 'active', NULL, '', '{}', '[[],[]]', X'6e2427dd920e3bc0f57b360cd77434e73bac79993904e3522c2c9fde8cc9c58872767bdd157ed541f3f37fb70206c9bd130efeaa5ae2c6e91cde15191e2b6143b9521804dc12d11a79cba482f982eff6a09ee514cc46aa55c03447b83850ff4f305ae89ef334', NULL, 1, 1799072518077278, 1799072518077278, 0);
INSERT INTO hookline_endpoints VALUES (2, 'ep_37d739975d3d9e82e187', 'acme', 'flaky', 'https://acme.example/flaky', '[\"*\"]', '{\"rate_limit\":50}', 'active', NULL, 'Fails once', '{\"team\":7}', '[[],[]]', X'6e2427ddfb2b1c10af93f66cfaedefeaa5ba0f443d27d9914628c6c4efcdbe167236c2eec1c8fe71d362390034326884848665620fade203cd8ebe1f956db9d33b6ca5fa564e632b1f8b7cca0a21c31fad72b1c7d965a71734f6e78653e84711e1ec9ee02ca8a0143925f6109e96b5253a54b06170074ba0e1a6050ff5d901336c4cbe90315c0feeca02d421eb6944ea0d41fd9dd7746963b37ecfe07c92dd090b8db2b0a273b9a1d14433da10d982f8644ece3dc2bc69', NULL, 2, 1799072518093434, 1799072518118487, 0);
INSERT INTO hookline_endpoints VALUES (3, 'ep_409f5fed887dada47838', 'acme', 'gone', 'https://acme.example/gone', '[\"*\"]', '{}', 'disabled', 'gone', '', '{}', '[[],[]]', X'6e2427dd6937ad6b18291cd7cb41d00dec07f682d830cabf353059d9c349c87e34f9eaaac2cb6f820a13815864fff806b5f6f8b0de0fcc52e6a9766e7d1a50f2cc1390d44f9671fe4d3d62c72723de7f8ea867074b88877cc445ada2a9fe8917566f3fe16444', NULL, 2, 1799072518097629, 1799072518269275, 0);
INSERT INTO hookline_endpoints VALUES (4, 'ep_706451e8af9a01ea1590', 'acme', 'choosy', 'https://acme.example/choosy', '[\"*\"]', '{\"ordered\":\"subject\",\"timeout\":5.0,\"filter\":{\"data.total\":{\"gte\":100}}}', 'active', NULL, '', '{}', '[[],[]]', X'6e2427dd5e32760eb0bf4a95ddeeb4a9c7af29ed8207f2e135921fdfce31daafd2e00d4bc572d33cfce939912ca7836016c86b9a13d62327581833818ad9780c39d7e62ed1a374bad44dd9b4501b82475b7626a48cd00c3d7cc324e69b8fb0090bb6bf913fe6', NULL, 1, 1799072518101542, 1799072518101542, 0);
INSERT INTO hookline_endpoints VALUES (5, 'ep_1aedddb433da0527acb2', 'acme', 'waiting', 'https://acme.example/waiting', '[\"*\"]', '{}', 'paused', NULL, '', '{}', '[[\"X-Team\"],[\"basic\"]]', X'6e2427dd3a101b4f9ff6a9c1059c53047f202f4e7be8b45b4b2616d69511809cc2c4f1a871448206c5168c62a3c02e12bc3c730c8991c93dc8be841c66423db78a0974778b2cfd17a9bd917d69f0f7c0b19bb2de9fb485741116be8433ed65e5be949d20e11f925cdcf2', X'6e2427dd9ffd789a1a2155b3c425df383ae415c07b2743d9f23f2fd2d66a68ecf8b0c41d1e43f8c38799d30409858e018ca8f90dcd9bcd843254d251d369e702fe47f32debb4c080955ea782b52b9f967280cb03797eea1d77799286f4062088a4c96305ff236fbeca773416c80ef610ea70318c140934dbaa375f6bf56f1f169633ce30480576', 2, 1799072518103733, 1799072518129194, 0);
INSERT INTO hookline_endpoints VALUES (6, 'ep_c2877c34801c93158392', 'acme', 'feed', NULL, '[\"invoice.*\"]', '{}', 'active', NULL, '', '{}', '[[],[]]', X'6e2427dd7fe88a72c80c8b3769190ea73258ad5d91a9e3cd4e43efefdd6dc9c18cad2b00662b4cdb91a05485fbb428f4fc7789cea8a408b77334ab40fda7b7bf176dd9704198d8ac22bd6f8d0b2789e837eca01d20488bbb5a66977b8ab2777697dd8644f99b', NULL, 1, 1799072518111255, 1799072518111255, 0);
CREATE TABLE `hookline_event_types` (
  `name` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `details` longtext COLLATE utf8mb4_0900_bin NOT NULL,
  `archived` int NOT NULL,
  `created_at` bigint NOT NULL,
  `updated_at` bigint NOT NULL,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hookline_event_types VALUES ('invoice.paid', '{\"description\":\"An invoice was paid.\"}', 0, 1799072518067749, 1799072518067749);
CREATE TABLE `hookline_inbox_attempts` (
  `endpoint` bigint NOT NULL,
  `delivery` bigint NOT NULL,
  `started_at` bigint NOT NULL,
  `duration` bigint NOT NULL,
  `dns_time` bigint DEFAULT NULL,
  `connect_time` bigint DEFAULT NULL,
  `tls_time` bigint DEFAULT NULL,
  `number` int NOT NULL,
  `status_code` int DEFAULT NULL,
  `failure` varchar(255) COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `error` longtext COLLATE utf8mb4_0900_bin,
  `location` longtext COLLATE utf8mb4_0900_bin,
  `response` longtext COLLATE utf8mb4_0900_bin,
  PRIMARY KEY (`endpoint`,`delivery`,`number`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hookline_inbox_attempts VALUES (1, 1, 1799072518351558, 1019, NULL, NULL, NULL, 1, 200, NULL, NULL, NULL, NULL);
CREATE TABLE `hookline_inbox_chores` (
  `number` bigint NOT NULL AUTO_INCREMENT,
  `endpoint` bigint NOT NULL,
  PRIMARY KEY (`number`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
CREATE TABLE `hookline_inbox_deliveries` (
  `endpoint` bigint NOT NULL,
  `number` bigint NOT NULL,
  `message` bigint NOT NULL,
  `due_at` bigint DEFAULT NULL,
  `finished_at` bigint DEFAULT NULL,
  `strand` bigint DEFAULT NULL,
  `status` int NOT NULL,
  `attempts` int NOT NULL,
  `tries` int NOT NULL,
  `size` int NOT NULL,
  `status_code` int DEFAULT NULL,
  `tenant` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `reason` varchar(255) COLLATE utf8mb4_0900_bin DEFAULT NULL,
  PRIMARY KEY (`endpoint`,`number`),
  UNIQUE KEY `message` (`message`,`endpoint`),
  KEY `tenant` (`tenant`,`message`,`endpoint`),
  KEY `due` (`endpoint`,`due_at`,`number`),
  KEY `strand` (`strand`,`number`),
  KEY `ended` (`status`,`message`,`endpoint`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hookline_inbox_deliveries VALUES (1, 1, 3684500517208719363, NULL, 1799072518352667, NULL, 1, 1, 1, 218, 200, ' ', NULL);
CREATE TABLE `hookline_inbox_endpoints` (
  `number` bigint NOT NULL AUTO_INCREMENT,
  `id` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `tenant` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `caller_key` varchar(255) COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `url` longtext COLLATE utf8mb4_0900_bin,
  `events` longtext COLLATE utf8mb4_0900_bin NOT NULL,
  `controls` longtext COLLATE utf8mb4_0900_bin NOT NULL,
  `status` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `disabled_reason` varchar(255) COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `description` longtext COLLATE utf8mb4_0900_bin NOT NULL,
  `metadata` longtext COLLATE utf8mb4_0900_bin NOT NULL,
  `hidden_names` longtext COLLATE utf8mb4_0900_bin NOT NULL,
  `secrets` longblob,
  `credentials` longblob,
  `version` bigint NOT NULL,
  `created_at` bigint NOT NULL,
  `updated_at` bigint NOT NULL,
  `revived_at` bigint NOT NULL,
  PRIMARY KEY (`number`),
  UNIQUE KEY `id` (`id`),
  UNIQUE KEY `key` (`tenant`,`caller_key`),
  KEY `tenant` (`tenant`,`number`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hookline_inbox_endpoints VALUES (1, 'ep_a17304a9f148cd5b4f8b', ' ', NULL, 'inbox://payments:0', '[]', '{}', 'active', NULL, '', '{}', '[[],[]]', NULL, NULL, 1, 1799072518152661, 1799072518152661, 0);
CREATE TABLE `hookline_inbox_lanes` (
  `endpoint` bigint NOT NULL,
  `tenant` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `due_at` bigint DEFAULT NULL,
  `holder` bigint DEFAULT NULL,
  `epoch` bigint NOT NULL,
  `revision` bigint NOT NULL,
  `standing` int NOT NULL,
  `rest_until` bigint NOT NULL,
  `pacing` longtext COLLATE utf8mb4_0900_bin,
  `last_number` bigint NOT NULL,
  `last_due_at` bigint NOT NULL,
  `pending` bigint NOT NULL,
  `delivered` bigint NOT NULL,
  `failed` bigint NOT NULL,
  `cancelled` bigint NOT NULL,
  PRIMARY KEY (`endpoint`),
  KEY `due` (`standing`,`due_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hookline_inbox_lanes VALUES (1, ' ', NULL, NULL, 2, 0, 0, 0, NULL, 1, 1799072518308117, 0, 1, 0, 0);
CREATE TABLE `hookline_inbox_messages` (
  `number` bigint NOT NULL,
  `created_at` bigint NOT NULL,
  `delay` bigint DEFAULT NULL,
  `raw` int NOT NULL,
  `audience` int NOT NULL,
  `id` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `tenant` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `type` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `subject` varchar(255) COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `caller_key` varchar(255) COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `channels` longtext COLLATE utf8mb4_0900_bin,
  `digest` longblob,
  `trace` varchar(255) COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `body` longblob,
  PRIMARY KEY (`number`),
  UNIQUE KEY `id` (`id`),
  UNIQUE KEY `key` (`caller_key`,`tenant`),
  KEY `tenant` (`tenant`,`number`),
  KEY `type` (`type`,`tenant`,`number`),
  KEY `subject` (`subject`,`tenant`,`number`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hookline_inbox_messages VALUES (3684500517208719363, 1799072518152661, NULL, 1, 2, 'in_18e399c3a9df3d4c4f1840d3f040365e', ' ', 'charge.paid', 'handled', NULL, '[\"payments\"]', X'18e399c3a9df3d4c4f1840d3f040365e', NULL, X'5b2268616e646c6564222c20227374616e64617264222c20313739393037323531382e302c207b22776562686f6f6b2d6964223a202268616e646c6564222c2022776562686f6f6b2d74696d657374616d70223a202231373939303732353138222c2022776562686f6f6b2d7369676e6174757265223a202276312c2f78514c374c4b344130726e554d556a6b39576b2b486132544a444c4e312f714f724c566b4e4376354f4d3d227d5d0a7b2274797065223a20226368617267652e70616964222c202264617461223a207b22746f74616c223a2031327d7d');
INSERT INTO hookline_inbox_messages VALUES (3684500538418331652, 1799072528519537, NULL, 1, 2, 'in_548884d1f1d18e5fe019d6209e172464', ' ', 'charge.paid', 'unhandled', NULL, '[\"payments\"]', X'548884d1f1d18e5fe019d6209e172464', NULL, X'5b22756e68616e646c6564222c20227374616e64617264222c20313739393037323531382e302c207b22776562686f6f6b2d6964223a2022756e68616e646c6564222c2022776562686f6f6b2d74696d657374616d70223a202231373939303732353138222c2022776562686f6f6b2d7369676e6174757265223a202276312c35707636326374644c3968704573427a45757235586b7776466253796a483237447a3044376444504758673d227d5d0a7b2274797065223a20226368617267652e70616964222c202264617461223a207b22746f74616c223a2031327d7d');
CREATE TABLE `hookline_inbox_outbox` (
  `place` bigint NOT NULL AUTO_INCREMENT,
  `message` bigint NOT NULL,
  `delay` bigint NOT NULL,
  `target` bigint DEFAULT NULL,
  `size` int NOT NULL,
  `audience` int NOT NULL,
  `tenant` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `type` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  PRIMARY KEY (`place`),
  KEY `key` (`tenant`,`place`)
) ENGINE=InnoDB AUTO_INCREMENT=3 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hookline_inbox_outbox VALUES (2, 3684500538418331652, 0, 1, 222, 2, ' ', 'charge.paid');
CREATE TABLE `hookline_inbox_receipts` (
  `tenant` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `digest` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `created_at` bigint NOT NULL,
  PRIMARY KEY (`tenant`,`digest`),
  KEY `age` (`created_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hookline_inbox_receipts VALUES (' ', '18e399c3a9df3d4c4f1840d3f040365e', 1799072518150676);
INSERT INTO hookline_inbox_receipts VALUES (' ', 'b633f651580d0b6cb257113b75a8d25e', 1799072528516663);
INSERT INTO hookline_inbox_receipts VALUES (' ', '548884d1f1d18e5fe019d6209e172464', 1799072528519186);
CREATE TABLE `hookline_inbox_tenants` (
  `tenant` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `created_at` bigint NOT NULL,
  PRIMARY KEY (`tenant`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hookline_inbox_tenants VALUES (' ', 1799072518308117);
CREATE TABLE `hookline_inbox_workers` (
  `id` bigint NOT NULL,
  `host` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `pid` int NOT NULL,
  `started_at` bigint NOT NULL,
  `seen_at` bigint NOT NULL,
  `expires_at` bigint NOT NULL,
  `lanes` int NOT NULL,
  `in_flight` int NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
CREATE TABLE `hookline_lanes` (
  `endpoint` bigint NOT NULL,
  `tenant` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `due_at` bigint DEFAULT NULL,
  `holder` bigint DEFAULT NULL,
  `epoch` bigint NOT NULL,
  `revision` bigint NOT NULL,
  `standing` int NOT NULL,
  `rest_until` bigint NOT NULL,
  `pacing` longtext COLLATE utf8mb4_0900_bin,
  `last_number` bigint NOT NULL,
  `last_due_at` bigint NOT NULL,
  `pending` bigint NOT NULL,
  `delivered` bigint NOT NULL,
  `failed` bigint NOT NULL,
  `cancelled` bigint NOT NULL,
  PRIMARY KEY (`endpoint`),
  KEY `due` (`standing`,`due_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hookline_lanes VALUES (1, '', NULL, NULL, 2, 0, 0, 0, NULL, 3, 1799072518219258, 0, 3, 0, 0);
INSERT INTO hookline_lanes VALUES (2, 'acme', NULL, NULL, 4, 1, 0, 0, '{\"next_start\":1799072528444468}', 3, 1799072518219258, 0, 3, 0, 0);
INSERT INTO hookline_lanes VALUES (3, 'acme', NULL, NULL, 2, 1, 0, 0, '{\"failures\":1,\"failing_since\":1799072518255680,\"last_failure_at\":1799072518255680}', 3, 1799072518219258, 0, 0, 3, 0);
INSERT INTO hookline_lanes VALUES (4, 'acme', NULL, NULL, 2, 0, 0, 0, NULL, 1, 1799072518219258, 0, 1, 0, 0);
INSERT INTO hookline_lanes VALUES (5, 'acme', NULL, NULL, 2, 1, 1, 0, NULL, 3, 1799072518219258, 3, 0, 0, 0);
INSERT INTO hookline_lanes VALUES (6, 'acme', 1799072528509540, NULL, 2, 1, 1, 0, NULL, 3, 1799072518219258, 2, 0, 0, 1);
CREATE TABLE `hookline_messages` (
  `number` bigint NOT NULL,
  `created_at` bigint NOT NULL,
  `delay` bigint DEFAULT NULL,
  `raw` int NOT NULL,
  `audience` int NOT NULL,
  `id` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `tenant` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `type` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `subject` varchar(255) COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `caller_key` varchar(255) COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `channels` longtext COLLATE utf8mb4_0900_bin,
  `digest` longblob,
  `trace` varchar(255) COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `body` longblob,
  PRIMARY KEY (`number`),
  UNIQUE KEY `id` (`id`),
  UNIQUE KEY `key` (`caller_key`,`tenant`),
  KEY `tenant` (`tenant`,`number`),
  KEY `type` (`type`,`tenant`,`number`),
  KEY `subject` (`subject`,`tenant`,`number`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hookline_messages VALUES (3684500517159698432, 1799072518142367, NULL, 0, 0, 'msg_18f796ec61069a64d1d20ac5576351a', 'acme', 'invoice.paid', 'in_1', 'first', NULL, X'6325e16efd6f749ef33859023a1e9648', NULL, X'7b226964223a226d73675f31386637393665633631303639613634643164323061633535373633353161222c2274797065223a22696e766f6963652e70616964222c2274696d657374616d70223a22323032372d30312d30345431343a32313a35382e3134323336375a222c2264617461223a7b22746f74616c223a3132307d7d');
INSERT INTO hookline_messages VALUES (3684500517165858817, 1799072518146063, NULL, 1, 0, 'raw-1', 'acme', 'invoice.paid', NULL, NULL, NULL, X'b65dda198339a65a249f5e721528f8e8', NULL, X'7b20226173223a202273656e7422207d');
INSERT INTO hookline_messages VALUES (3684500517168414722, 1799072518148397, NULL, 0, 0, 'msg_18f796ec6162d6fc5f20132fad5e2dd', 'acme', 'invoice.paid', NULL, NULL, '[\"eu\"]', NULL, NULL, NULL);
INSERT INTO hookline_messages VALUES (3684500538423050245, 1799072528526156, NULL, 0, 0, 'unrouted', 'acme', 'invoice.paid', NULL, NULL, NULL, X'ed26e28f7c5976f9be7a8307b4a1711d', NULL, X'7b226964223a22756e726f75746564222c2274797065223a22696e766f6963652e70616964222c2274696d657374616d70223a22323032372d30312d30345431343a32323a30382e3532363135365a222c2264617461223a7b22746f74616c223a3530307d7d');
CREATE TABLE `hookline_migrations` (
  `version` int NOT NULL,
  `oldest_reader` int NOT NULL,
  PRIMARY KEY (`version`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hookline_migrations VALUES (1, 1);
CREATE TABLE `hookline_outbox` (
  `place` bigint NOT NULL AUTO_INCREMENT,
  `message` bigint NOT NULL,
  `delay` bigint NOT NULL,
  `target` bigint DEFAULT NULL,
  `size` int NOT NULL,
  `audience` int NOT NULL,
  `tenant` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `type` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  PRIMARY KEY (`place`),
  KEY `key` (`tenant`,`place`)
) ENGINE=InnoDB AUTO_INCREMENT=5 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hookline_outbox VALUES (4, 3684500538423050245, 0, NULL, 102, 0, 'acme', 'invoice.paid');
CREATE TABLE `hookline_replies` (
  `number` bigint NOT NULL AUTO_INCREMENT,
  `digest` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `tenant` varchar(255) COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `expires_at` bigint NOT NULL,
  `reply` longblob,
  PRIMARY KEY (`number`),
  UNIQUE KEY `digest` (`digest`),
  KEY `tenant` (`tenant`),
  KEY `expiry` (`expires_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
CREATE TABLE `hookline_settings` (
  `name` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `value` longtext COLLATE utf8mb4_0900_bin NOT NULL,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hookline_settings VALUES ('retention', '{\"history\":null,\"audit\":null,\"inbox_ids\":null,\"inbox_webhooks\":null}');
CREATE TABLE `hookline_tenant_records` (
  `number` bigint NOT NULL AUTO_INCREMENT,
  `id` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `tenant` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `name` longtext COLLATE utf8mb4_0900_bin NOT NULL,
  `metadata` longtext COLLATE utf8mb4_0900_bin NOT NULL,
  `rate_limit` int NOT NULL,
  `created_at` bigint NOT NULL,
  `updated_at` bigint NOT NULL,
  PRIMARY KEY (`number`),
  UNIQUE KEY `id` (`id`),
  UNIQUE KEY `tenant` (`tenant`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hookline_tenant_records VALUES (1, 'app_436dba83584cfd850358', 'acme', 'Acme Żółw 東京', '{\"plan\":\"gold\"}', 0, 1799072518053094, 1799072518053094);
CREATE TABLE `hookline_tenants` (
  `tenant` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `created_at` bigint NOT NULL,
  PRIMARY KEY (`tenant`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hookline_tenants VALUES ('acme', 1799072518219258);
CREATE TABLE `hookline_tokens` (
  `number` bigint NOT NULL AUTO_INCREMENT,
  `id` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `digest` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `tenant` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `is_link` int NOT NULL,
  `read_only` int NOT NULL,
  `description` longtext COLLATE utf8mb4_0900_bin NOT NULL,
  `created_at` bigint NOT NULL,
  `expires_at` bigint NOT NULL,
  PRIMARY KEY (`number`),
  UNIQUE KEY `id` (`id`),
  UNIQUE KEY `digest` (`digest`),
  KEY `tenant` (`tenant`,`number`),
  KEY `expiry` (`expires_at`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hookline_tokens VALUES (1, 'tok_c2085e9e09442805d740', '3035ae4d8cd72021aff0511ca2d072a612afe284f56a1d95253c701b5ba488af', 'acme', 0, 1, 'Dashboard', 1799072518138878, 2114432518138878);
CREATE TABLE `hookline_transformed` (
  `endpoint` bigint NOT NULL,
  `delivery` bigint NOT NULL,
  `body` longblob NOT NULL,
  PRIMARY KEY (`endpoint`,`delivery`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
CREATE TABLE `hookline_workers` (
  `id` bigint NOT NULL,
  `host` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `pid` int NOT NULL,
  `started_at` bigint NOT NULL,
  `seen_at` bigint NOT NULL,
  `expires_at` bigint NOT NULL,
  `lanes` int NOT NULL,
  `in_flight` int NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
