from uuid import uuid4

from django.db import models


class Merchant(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    key_digest = models.CharField(max_length=64, unique=True)


class Order(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    merchant = models.ForeignKey(Merchant, models.CASCADE)
    total = models.PositiveIntegerField()
    paid = models.BooleanField(default=False)

    def as_data(self):
        return {"id": self.id, "total": self.total, "paid": self.paid}
