"""Retaining items, now or in the background."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from pydantic import TypeAdapter

from afterwit.domain.bank import Bank
from afterwit.domain.document import Item
from afterwit.domain.errors import Conflict, InvalidInput
from afterwit.domain.operation import Operation
from afterwit.encoders.models import Encoders
from afterwit.index.encoding import encode
from afterwit.jobs.job import Job
from afterwit.retain.draft import Draft, NewMemory, read_items, with_document_ids
from afterwit.retain.resolve import find_all_names, known_keys
from afterwit.retain.write import Changes, write
from afterwit.store import memories, operations
from afterwit.store.database import Store
from afterwit.store.session import Write

ITEMS = TypeAdapter(list[Item])
# A job of this size takes a few seconds, after which other banks get their turn.
_JOB_CHARACTERS = 100_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Receipt:
    document_ids: list[str]
    memory_ids: list[str]
    """Of the memories that are new."""


class Retainer:
    def __init__(self, store: Store, encoders: Encoders) -> None:
        self._store = store
        self._encoders = encoders

    def retain(self, bank: Bank, items: Sequence[Item]) -> Receipt:
        """All of the items are committed and recallable when this returns, or none is."""
        drafts = self._draft(bank, with_document_ids(bank, items))
        with self._store.write(bank) as db:
            changes = self._write(db, drafts)
        return Receipt(
            document_ids=[draft.document_id for draft in drafts], memory_ids=[new.memory.id for new in changes.added]
        )

    def queue(self, bank: Bank, items: Sequence[Item], operation_id: str | None = None) -> str:
        """Commit the items to the job table. Repeating an `operation_id` does nothing more."""
        named = Counter(item.document_id for item in items if item.document_id)
        if repeated := [document_id for document_id, count in named.items() if count > 1]:
            raise InvalidInput(f"an async retain cannot name a document twice: {repeated[0]!r}")
        batches = list(_batches(with_document_ids(bank, items)))
        with self._store.write(bank) as db:
            if operation_id and _is_repeat(db, operation_id):
                return operation_id
            parent = Operation(type="batch_retain", subject=_sole_document(items), result={"items_count": len(items)})
            parent.id = operation_id or parent.id
            operations.add(db, parent)
            for batch in batches:
                child = Operation(type="retain", lane="write", queue="retain", parent=parent.id)
                child.payload = {"items": ITEMS.dump_python(batch, mode="json")}
                child.subject, child.result = _sole_document(batch), {"items_count": len(batch)}
                operations.add(db, child)
        return parent.id

    def run(self, job: Job) -> None:
        drafts = self._draft(job.bank, ITEMS.validate_python(job.payload.get("items", [])))
        with job.complete() as db:
            job.operation.result["unit_ids_count"] = len(self._write(db, drafts).added)

    def _draft(self, bank: Bank, items: Sequence[Item]) -> list[Draft]:
        """Do the slow work before taking the bank's lock, and only for passages that the store lacks."""
        drafts = read_items(bank, items)
        with self._store.read(bank) as db:
            stored = memories.digests(db, [draft.document_id for draft in drafts if not draft.appends])
            fresh = [new for draft in drafts for new in draft.passages]
            fresh = [new for new in fresh if (new.memory.document_id, new.memory.digest) not in stored]
            known = known_keys(db, fresh)
        self._prepare(known, fresh)
        return drafts

    def _write(self, db: Write, drafts: list[Draft]) -> Changes:
        return write(db, drafts, partial(self._prepare, set()))

    def _prepare(self, known: set[str], fresh: list[NewMemory]) -> None:
        if fresh:
            find_all_names(fresh, known)
            encodings = encode(self._encoders.embedder, [new.memory for new in fresh])
            for new, encoding in zip(fresh, encodings, strict=True):
                new.encoding = encoding


def _is_repeat(db: Write, operation_id: str) -> bool:
    earlier = operations.find(db, operation_id)
    if (earlier and earlier.type != "batch_retain") or operations.used_by_another_bank(db, operation_id):
        raise Conflict(f"operation_id {operation_id} belongs to another bank or another kind of operation")
    return earlier is not None


def _batches(items: Sequence[Item]) -> Iterator[list[Item]]:
    batch: list[Item] = []
    size = 0
    for item in items:
        if size > _JOB_CHARACTERS and item.document_id != batch[-1].document_id:
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += len(item.content)
    yield batch


def _sole_document(items: Sequence[Item]) -> str | None:
    ids = {item.document_id for item in items}
    return ids.pop() if len(ids) == 1 else None
