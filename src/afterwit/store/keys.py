"""Issued keys, and each tenant's config."""

import hashlib
import secrets
from collections.abc import Mapping
from typing import Any

from sqlalchemy import func, insert, select, update

from afterwit.domain.access import Key
from afterwit.domain.config import updated_overrides
from afterwit.domain.errors import NotFound
from afterwit.domain.time import now
from afterwit.store.database import Store
from afterwit.store.schema import instant, keys, tenants
from afterwit.store.session import AnyRow, as_row, columns, upsert

_KEYS = select(*columns(keys, Key))


def issue(store: Store, key: Key) -> str:
    """Returns the secret, which cannot be read again."""
    secret = f"afw_{secrets.token_urlsafe(32)}"
    with store.transaction(write=True) as connection:
        connection.execute(insert(keys).values(**as_row(key), hash=_hash(secret)))
    return secret


def revoke(store: Store, key_id: str) -> None:
    with store.transaction(write=True) as connection:
        when = func.coalesce(keys.c.revoked_at, instant(now()))
        if not connection.execute(update(keys).where(keys.c.id == key_id).values(revoked_at=when)).rowcount:
            raise NotFound(f"there is no key with the id {key_id!r}")


def every(store: Store) -> list[Key]:
    with store.transaction() as connection:
        return list(map(_key, connection.execute(_KEYS.order_by(keys.c.created_at))))


def find(store: Store, secret: str) -> Key | None:
    with store.transaction() as connection:
        row = connection.execute(_KEYS.where(keys.c.hash == _hash(secret), keys.c.revoked_at.is_(None))).first()
    return _key(row) if row else None


def any_issued(store: Store) -> bool:
    """Revoked ones count, so that revoking the last key does not open the server."""
    with store.transaction() as connection:
        return connection.execute(select(keys.c.id).limit(1)).first() is not None


def configure_tenant(store: Store, tenant: str, updates: Mapping[str, Any]) -> dict[str, Any]:
    """Merge updates into the config that a tenant's banks start from, and return it."""
    this = tenants.c.name == tenant
    with store.transaction(write=True) as connection:
        connection.execute(upsert(connection, tenants).values(name=tenant, overrides={}).on_conflict_do_nothing())
        stored = connection.execute(select(tenants.c.overrides).where(this).with_for_update()).scalar_one()
        overrides = updated_overrides(stored, updates)
        store.bank_defaults.with_overrides(overrides)
        connection.execute(update(tenants).where(this).values(overrides=overrides))
    return overrides


def _hash(secret: str) -> str:
    # The secret is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _key(row: AnyRow) -> Key:
    values = row._asdict()
    values["banks"] = tuple(row.banks)
    return Key(**values)
