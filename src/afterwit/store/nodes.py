"""The tree of folders and knowledge pages."""

from collections.abc import Collection

from sqlalchemy import select

from afterwit.domain.mental_model import Node
from afterwit.store.schema import nodes
from afterwit.store.session import Session, Write, as_row, columns


def every(db: Session) -> dict[str, Node]:
    query = select(*columns(nodes, Node)).where(db.owns(nodes)).order_by(nodes.c.created_at, nodes.c.id)
    return {row.id: Node(**row._asdict()) for row in db.run(query)}


def add(db: Write, node: Node) -> None:
    db.insert(nodes, [as_row(node)])


def save(db: Write, node: Node) -> None:
    db.update_each(nodes, "id", [as_row(node)])


def remove(db: Write, ids: Collection[str]) -> None:
    db.delete(nodes, db.among(nodes.c.id, ids))
