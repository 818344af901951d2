"""Erasing part of a document's text."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from afterwit.domain.document import Chunk, Document
from afterwit.domain.memory import Memory
from afterwit.domain.time import now
from afterwit.forget.names import Names
from afterwit.retain import attachments, withdraw
from afterwit.retain.withdraw import Tally
from afterwit.store import documents, memories
from afterwit.store.session import Write
from afterwit.text.chunks import is_message_array


def erase(db: Write, doomed: Sequence[Memory], whole: Sequence[Chunk], names: Names | None) -> Tally:
    """Delete memories, and overwrite their source with spaces, which keeps every other span where it is.

    `whole` chunks are blanked throughout, and `names` wherever they stand. A document with no memory left is deleted.
    """
    passages = [each for each in doomed if each.kind == "passage"]
    chunks = documents.chunks_by_number(db, {each.chunk for each in passages if each.chunk})
    chunks |= {each.number: each for each in names.chunks(db)} if names else {}
    _blank(chunks.values(), passages, names)
    chunks |= {each.number: replace(each, text=" " * len(each.text), tags=()) for each in whole}
    documents.save_chunks(db, chunks.values())
    db.erased = True

    tally = withdraw.delete_memories(db, [each.number for each in doomed if each.kind != "observation"])
    tally += withdraw.delete_observations(db, [each.number for each in doomed if each.kind == "observation"])
    return tally + _tidy(db, {each.document_id for each in chunks.values()})


def _tidy(db: Write, document_ids: set[str]) -> Tally:
    touched = documents.find(db, document_ids)
    attachments.after_erasure(db, touched.keys())
    left = defaultdict(list)
    for memory in memories.of_documents(db, touched.keys()):
        left[memory.document_id].append(memory)
    documents.save(db, [_described(db, each, left[each.id]) for each in touched.values() if left[each.id]])
    emptied = {document_id for document_id in touched if not left[document_id]}
    return Counter(documents_in_part=len(touched) - len(emptied)) + withdraw.delete_documents(
        db, emptied, with_queued=False
    )


def _blank(chunks: Iterable[Chunk], passages: Sequence[Memory], names: Names | None) -> None:
    spans = defaultdict(list)
    for passage in passages:
        spans[passage.chunk].append(slice(passage.span_start, passage.span_end))
    for chunk in chunks:
        characters = list(chunk.text)
        for span in spans[chunk.number]:
            characters[span] = " " * len(characters[span])
        chunk.text = names.blanked("".join(characters)) if names else "".join(characters)


def _described(db: Write, document: Document, left: Sequence[Memory]) -> Document:
    """The document's own labels may have come from the item that is gone, so they are taken from what is left."""
    metadata = {key: value for memory in left for key, value in memory.metadata.items()}
    tags = {tag for memory in left for tag in memory.tags}
    params = {
        "context": left[-1].context,
        "metadata": left[-1].metadata,
        "event_date": document.retain_params.get("event_date"),
    }
    text = documents.text_of(db, document.id) or ""
    return replace(
        document,
        tags=tuple(tag for tag in document.tags if tag in tags),
        metadata=metadata,
        retain_params={name: value for name, value in params.items() if value},
        content_hash=hashlib.sha256(text.encode()).hexdigest(),
        is_array=document.is_array and is_message_array(text),
        updated_at=now(),
    )
