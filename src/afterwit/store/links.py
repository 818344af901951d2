"""Links between memories: causes and citations."""

from collections.abc import Collection, Iterable

from sqlalchemy import bindparam, delete, select

from afterwit.domain.memory import Link, LinkKind
from afterwit.store.schema import links, memories
from afterwit.store.session import Condition, Session, Write, as_row, columns

_LINKS = select(*columns(links, Link))


def add(db: Write, new: Iterable[Link]) -> None:
    db.insert(links, map(as_row, new))


def leaving(db: Session, sources: Collection[int], kind: LinkKind) -> list[Link]:
    return _where(db, db.among(links.c.source, sources), kind) if sources else []


def source_ids(db: Session, numbers: Collection[int]) -> dict[int, list[str]]:
    """For each fact or observation, the ids of the memories that it cites."""
    cited = sorted(leaving(db, numbers, "cites"), key=lambda link: link.target)
    query = select(memories.c.number, memories.c.id).where(db.owns(memories))
    ids = dict(db.run(query.where(db.among(memories.c.number, {link.target for link in cited}))).all()) if cited else {}
    found: dict[int, list[str]] = {}
    for link in (link for link in cited if link.target in ids):
        found.setdefault(link.source, []).append(ids[link.target])
    return found


def arriving(db: Session, targets: Collection[int], kind: LinkKind) -> list[Link]:
    return _where(db, db.among(links.c.target, targets), kind) if targets else []


def remove_touching(db: Write, numbers: Collection[int], kind: LinkKind) -> None:
    for end in (links.c.source, links.c.target):
        db.delete(links, db.among(end, numbers), links.c.kind == kind)


def remove_between(db: Write, pairs: Collection[tuple[int, int]], kind: LinkKind) -> None:
    """In either direction."""
    if pairs:
        ends = (links.c.source == bindparam("one"), links.c.target == bindparam("other"))
        values = [{"one": one, "other": other} for pair in pairs for one, other in (pair, pair[::-1])]
        db.run(delete(links).where(db.owns(links), *ends, links.c.kind == kind), values)


def _where(db: Session, condition: Condition, kind: LinkKind) -> list[Link]:
    return [Link(*row) for row in db.run(_LINKS.where(db.owns(links), condition, links.c.kind == kind)).all()]
