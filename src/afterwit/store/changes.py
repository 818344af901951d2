"""The change log, as a search index reads it."""

from collections.abc import Collection, Iterator, Sequence

from sqlalchemy import BigInteger, Text, cast, select, type_coerce

from afterwit.store.schema import memories, mentions, tombstones
from afterwit.store.session import AnyRow, Session

BATCH = 8192

INDEXED = select(
    *(memories.c[name] for name in ("number", "type", "speaker", "traits", "previous", "tokens", "embedder")),
    memories.c.claim,
    memories.c.origin,
    memories.c.vector,
    memories.c.terms,
    # Left undecoded: the index wants numbers, and decodes each distinct set of labels once.
    *(
        type_coerce(memories.c[name], BigInteger).label(name)
        for name in ("mentioned_at", "occurred_start", "occurred_end", "superseded_at", "expires_at")
    ),
    *(cast(memories.c[name], Text).label(name) for name in ("tags", "metadata")),
    memories.c.invalidated_at.is_(None).label("valid"),
)


def changed(db: Session, since: int) -> Iterator[Sequence[AnyRow]]:
    query = INDEXED.where(db.owns(memories), memories.c.version > since)
    return db.run(query.execution_options(yield_per=BATCH) if since == 0 else query).partitions(BATCH)


def of(db: Session, numbers: Collection[int]) -> Sequence[AnyRow]:
    return db.run(INDEXED.where(db.owns(memories), db.among(memories.c.number, numbers))).all()


def deleted(db: Session, since: int) -> list[int]:
    query = select(tombstones.c.number).where(db.owns(tombstones), tombstones.c.version > since)
    return list(db.run(query).scalars())


def mentions_of(db: Session, numbers: Sequence[int]) -> Sequence[AnyRow]:
    query = select(mentions.c.memory, mentions.c.entity)
    return db.run(query.where(db.owns(mentions), db.among(mentions.c.memory, numbers))).all()
