from django.db import migrations

from hookline.django._schema import MigrateTo


class Migration(migrations.Migration):
    initial = True
    atomic = False
    operations = (MigrateTo(1),)
