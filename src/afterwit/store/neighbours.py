"""Finding a few entities, and the ties among them, without reading the whole graph."""

from collections.abc import Collection

from sqlalchemy import func, select

from afterwit.store.memories import VALID
from afterwit.store.schema import entities, memories, mentions
from afterwit.store.session import Session, containing

_OTHER = mentions.alias()
_TOGETHER = mentions.join(_OTHER, (_OTHER.c.bank == mentions.c.bank) & (_OTHER.c.memory == mentions.c.memory)).join(
    memories, (memories.c.bank == mentions.c.bank) & (memories.c.number == mentions.c.memory)
)


def named_like(db: Session, text: str, limit: int) -> list[int]:
    """Shortest name first, so that an exact match is never cut."""
    query = select(entities.c.number).where(db.owns(entities), containing(entities.c.name, text))
    return list(db.run(query.order_by(func.length(entities.c.name), entities.c.number).limit(limit)).scalars())


def around(db: Session, number: int, limit: int) -> list[int]:
    """The entities most often named together with this one, itself included."""
    query = select(_OTHER.c.entity).select_from(_TOGETHER).where(db.owns(mentions), VALID, mentions.c.entity == number)
    order = (func.count().desc(), _OTHER.c.entity != number, _OTHER.c.entity)
    return list(db.run(query.group_by(_OTHER.c.entity).order_by(*order).limit(limit)).scalars())


def ties(db: Session, ids: Collection[str]) -> list[tuple[str, str, int]]:
    """For each pair of these entities, how many memories name both."""
    named = select(entities.c.number, entities.c.id).where(db.owns(entities), db.among(entities.c.id, ids))
    id_of = dict(db.run(named).all())
    ends = (mentions.c.entity, _OTHER.c.entity)
    query = select(*ends, func.count()).select_from(_TOGETHER).where(db.owns(mentions), VALID, ends[0] < ends[1])
    # Adding 0 keeps the planner from probing the index once for each pair of entities.
    query = query.where(db.among(ends[0], id_of.keys()), (ends[1] + 0).in_(list(id_of)))
    return [(id_of[one], id_of[other], count) for one, other, count in db.run(query.group_by(*ends).order_by(*ends))]
