"""Banks, found by tenant and id."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, bindparam, delete, func, or_, select, update

from afterwit.domain.bank import Bank, check_bank_id
from afterwit.domain.config import updated_overrides
from afterwit.domain.errors import NotFound
from afterwit.domain.paging import Listing, Paging
from afterwit.domain.time import now
from afterwit.store.database import Store
from afterwit.store.schema import banks, documents, memories
from afterwit.store.session import AnyRow, Session, Write, containing, paged, upsert

_BY_ID = select(banks).where(banks.c.tenant == bindparam("tenant"), banks.c.id == bindparam("id"))
_VERSION = select(banks.c.version).where(banks.c.key == bindparam("bank"))


class Banks:
    """One tenant's banks. Every door reaches data through a `Bank` from here."""

    def __init__(self, store: Store, tenant: str) -> None:
        self._store = store
        self.tenant = tenant

    def find(self, bank_id: str) -> Bank | None:
        if "\0" in bank_id:
            return None
        with self._store.transaction() as connection:
            row = connection.execute(_BY_ID, {"tenant": self.tenant, "id": bank_id}).first()
        return _bank(self._store, row) if row else None

    def get(self, bank_id: str) -> Bank:
        if bank := self.find(bank_id):
            return bank
        raise NotFound(f"Bank '{bank_id}' not found")

    def ensure(self, bank_id: str) -> Bank:
        while (bank := self.find(bank_id)) is None:
            check_bank_id(bank_id)
            with self._store.transaction(write=True) as connection:
                self._create(connection, bank_id)
        return bank

    def _create(self, connection: Connection, bank_id: str) -> None:
        row = {"tenant": self.tenant, "id": bank_id, "name": bank_id, "overrides": {}, "version": 0, "last_number": 0}
        new = upsert(connection, banks).values(**row, created_at=now(), updated_at=now())
        connection.execute(new.on_conflict_do_nothing())

    def configure(
        self, bank_id: str, updates: Mapping[str, Any], *, name: str | None = None, reset: bool = False
    ) -> Bank:
        """Create the bank if need be, and merge `updates` into its overrides. Bad updates create nothing."""
        self._store.bank_defaults.with_overrides(updated_overrides({}, updates))
        with self._store.write(self.ensure(bank_id)) as db:
            return configure(self._store, db, updates, name=name, reset=reset)

    def page(self, search: str | None, paging: Paging) -> Listing[Bank]:
        named = or_(containing(banks.c.id, search), containing(banks.c.name, search))
        recent = func.coalesce(banks.c.last_write_at, banks.c.created_at).desc()
        query = select(banks).where(banks.c.tenant == self.tenant, named).order_by(recent, banks.c.key)
        with self._store.transaction() as connection:
            rows = paged(connection, query, paging)
        return Listing([_bank(self._store, row) for row in rows.items], rows.total)

    def delete(self, bank: Bank) -> int:
        """Returns how many memories and documents went with it."""
        with self._store.write(bank) as db:
            count = db.count(memories) + db.count(documents)
            db.erased = True
            db.run(delete(banks).where(banks.c.key == bank.key))
        return count


def configure(
    store: Store, db: Write, updates: Mapping[str, Any], *, name: str | None = None, reset: bool = False
) -> Bank:
    this = banks.c.key == db.bank.key
    stored = {} if reset else db.run(select(banks.c.overrides).where(this)).scalar_one()
    values = {"overrides": updated_overrides(stored, updates), "updated_at": now()} | ({"name": name} if name else {})
    return _bank(store, db.run(update(banks).where(this).values(values).returning(banks)).one())


def by_key(store: Store, key: int) -> Bank | None:
    with store.transaction() as connection:
        row = connection.execute(select(banks).where(banks.c.key == key)).first()
    return _bank(store, row) if row else None


def version(db: Session) -> int:
    return db.run(_VERSION, {"bank": db.bank.key}).scalar() or 0


def _bank(store: Store, row: AnyRow) -> Bank:
    values = row._asdict()
    del values["last_number"]
    return Bank(**values, config=store.bank_defaults.with_overrides(row.overrides))
