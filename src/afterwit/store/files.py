"""Files. They live in the database, so that any replica can serve them and a deletion reaches them."""

import uuid
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import Connection, select

from afterwit.domain.errors import NotFound
from afterwit.domain.operation import UNFINISHED
from afterwit.domain.time import now
from afterwit.store.schema import files, operations
from afterwit.store.session import Session, Write, as_row, columns

EXPORT = "export"
"""An archive of the bank. It holds the bank's text, so it goes when any of that does."""
IMPORT = "import"
"""An archive that waits to be imported. Its key is its operation's id."""
ARCHIVES = (EXPORT, IMPORT)


@dataclass(frozen=True, slots=True, kw_only=True)
class File:
    kind: str
    filename: str
    media_type: str
    bytes: bytes = field(repr=False)
    key: str = field(default_factory=lambda: uuid.uuid4().hex)
    document_id: str | None = None
    created_at: datetime = field(default_factory=now)


def add(db: Write, file: File) -> None:
    db.insert(files, [as_row(file)])


def find(db: Session, key: str) -> File | None:
    row = db.run(select(*columns(files, File)).where(db.owns(files), files.c.key == key)).first()
    return File(**row._asdict()) if row else None


def get(db: Session, key: str) -> File:
    if file := find(db, key):
        return file
    raise NotFound("File not found")


def remove(db: Write, keys: Collection[str]) -> int:
    return db.delete(files, db.among(files.c.key, keys))


def remove_kind(db: Write, kind: str, before: datetime | None = None) -> int:
    return db.delete(files, files.c.kind == kind, *([files.c.created_at < before] if before else []))


def remove_archives(db: Write) -> None:
    """All but those that an import is about to read."""
    waiting = select(operations.c.id).where(db.owns(operations), operations.c.status.in_(UNFINISHED))
    db.delete(files, files.c.kind.in_(ARCHIVES), files.c.key.not_in(waiting.where(operations.c.queue == "transfer")))


def banks_holding(connection: Connection, kind: str, before: datetime) -> list[int]:
    query = select(files.c.bank).where(files.c.kind == kind, files.c.created_at < before).limit(1000)
    return list(set(connection.execute(query).scalars()))
