"""The tags in use in a bank."""

from sqlalchemy import Table, func, select, true

from afterwit.domain.filters import TagFilter, leaves, resolve_fuzzy
from afterwit.domain.paging import Listing, Paging
from afterwit.store.memories import VALID
from afterwit.store.schema import memories, mental_models
from afterwit.store.session import AnySelect, Session, like, paged


def page(db: Session, pattern: str | None, paging: Paging, *, of_models: bool = False) -> Listing[tuple[str, int]]:
    """Each tag with the number of memories that carry it, the commonest first."""
    query = counted(db, mental_models, pattern) if of_models else counted(db, memories, pattern).where(VALID)
    rows = paged(db.connection, query, paging)
    return Listing([(tag, count) for tag, count in rows.items], rows.total)


def resolved(db: Session, condition: TagFilter | None) -> TagFilter | None:
    if condition is None or not any(leaf.fuzzy for leaf in leaves(condition)):
        return condition
    return resolve_fuzzy(condition, db.run(counted(db, memories, None)).scalars().all())


def counted(db: Session, table: Table, pattern: str | None) -> AnySelect:
    each = db.elements(table.c.tags)
    query = select(each.c.value, func.count()).select_from(table.join(each, true())).where(db.owns(table))
    query = query.where(like(each.c.value, pattern) if pattern else true())
    return query.group_by(each.c.value).order_by(func.count().desc(), each.c.value)
