"""The source text behind recalled memories."""

from collections.abc import Sequence
from dataclasses import replace

from afterwit.domain.document import Chunk
from afterwit.domain.memory import Memory
from afterwit.store import documents
from afterwit.store.session import Session
from afterwit.text.tokens import clip_tokens, count_tokens


def source_chunks(db: Session, found: Sequence[Memory], max_tokens: int) -> list[tuple[Chunk, bool]]:
    """The chunks of these memories, best first, each with whether it was cut short to fit."""
    numbers = list(dict.fromkeys(memory.chunk for memory in found if memory.chunk))
    stored = documents.chunks_by_number(db, numbers)
    chunks, left = [], max_tokens
    for chunk in (stored[number] for number in numbers if number in stored and stored[number].text):
        if left <= 0:
            break
        tokens = count_tokens(chunk.text)
        chunks.append((chunk, False) if tokens <= left else (replace(chunk, text=clip_tokens(chunk.text, left)), True))
        left -= tokens
    return chunks
