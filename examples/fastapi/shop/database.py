"""The shop's tables, and hookline on the same database."""

from uuid import UUID, uuid4

from sqlalchemy import Connection, ForeignKey, event
from sqlalchemy.ext.asyncio import async_sessionmaker, create_async_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from hookline import AsyncHookline

URL = "sqlite+aiosqlite:///shop.db"

hooks = AsyncHookline(URL, event_types=["order.placed", "order.paid"])
engine = create_async_engine(URL, connect_args={"timeout": 30, "isolation_level": None})
Session = async_sessionmaker(engine, expire_on_commit=False)


@event.listens_for(engine.sync_engine, "begin")
def begin_immediately(connection: Connection) -> None:
    """On SQLite, a transaction that reads and then writes would fail beside the worker."""
    connection.exec_driver_sql("BEGIN IMMEDIATE")


class Base(DeclarativeBase):
    id: Mapped[UUID] = mapped_column(primary_key=True, default=uuid4)


class Merchant(Base):
    __tablename__ = "merchants"

    key_digest: Mapped[str] = mapped_column(unique=True)


class Order(Base):
    __tablename__ = "orders"

    merchant_id: Mapped[UUID] = mapped_column(ForeignKey(Merchant.id))
    total: Mapped[int]
    paid: Mapped[bool] = mapped_column(default=False)

    def as_data(self) -> dict[str, object]:
        return {"id": self.id, "total": self.total, "paid": self.paid}
