"""Deleting. Every way of removing a memory comes through here, so that nothing made from it is left behind."""

from collections.abc import Collection

from afterwit.store import documents, entities, links, memories
from afterwit.store.session import Write


def delete_memories(db: Write, numbers: Collection[int]) -> int:
    if numbers:
        numbers = {*numbers, *citing(db, numbers)}
        entities.prune(db, entities.unlink(db, numbers))
        memories.remove(db, numbers)
    return len(numbers)


def citing(db: Write, numbers: Collection[int]) -> set[int]:
    """The facts made from these passages."""
    return {link.source for link in links.arriving(db, numbers, "cites")}


def delete_documents(db: Write, ids: Collection[str]) -> int:
    """Returns how many memories went with them."""
    count = delete_memories(db, memories.numbers_of_documents(db, ids))
    documents.remove(db, ids)
    return count


def clear(db: Write, memory_type: str | None) -> int:
    """Delete every memory of one type, or everything that the bank has retained."""
    count = delete_memories(db, memories.numbers_of_type(db, memory_type))
    if memory_type is None:
        documents.remove_all(db)
    return count
