"""Memories in the contract's shapes."""

from collections.abc import Sequence
from typing import Any

from afterwit.domain.errors import NotFound
from afterwit.domain.memory import Memory
from afterwit.server.wire.memories import MemoryDetail, MemoryRow
from afterwit.store import documents, entities, links
from afterwit.store.session import Session


class MemoryViews:
    """Fetches in one go what these memories' shapes need from other tables."""

    def __init__(self, db: Session, found: Sequence[Memory], *, named: bool = True, scoped: bool = False) -> None:
        self._bank_id = db.bank.id
        self._places = documents.chunk_places(db, {memory.chunk for memory in found if memory.chunk})
        self.sources = links.source_ids(db, [memory.number for memory in found if memory.kind != "passage"])
        self.names = entities.names(db, [memory.number for memory in found], scoped=scoped) if named else {}

    def cited(self, memory: Memory) -> dict[str, Any]:
        place = self._places.get(memory.chunk or 0)
        return {
            "id": memory.id,
            "text": memory.recalled_text,
            "type": memory.type,
            "context": memory.context,
            "occurred_start": memory.occurred_start,
            "occurred_end": memory.occurred_end,
            "mentioned_at": memory.mentioned_at,
            "document_id": memory.document_id,
            "chunk_id": chunk_id(self._bank_id, str(memory.document_id), place[0]) if place else None,
            "tags": memory.tags,
            "metadata": memory.metadata,
        }

    def entities(self, memory: Memory) -> list[str]:
        return list(self.names.get(memory.number, ()))

    def row(self, memory: Memory) -> MemoryRow:
        return MemoryRow(**self._stored(memory), fact_type=memory.type, entities=", ".join(self.entities(memory)))

    def detail(self, memory: Memory) -> MemoryDetail:
        scopes = memory.observation_scopes
        return MemoryDetail(
            **self._stored(memory),
            entities=self.entities(memory),
            observation_scopes=scopes,
            relations=memory.relations,
        )

    def _stored(self, memory: Memory) -> dict[str, Any]:
        place = self._places.get(memory.chunk or 0)
        return self.cited(memory) | {
            "context": memory.context or "",
            "date": memory.date.isoformat() if memory.date else "",
            "state": "invalidated" if memory.invalidated_at else "valid",
            "invalidation_reason": memory.invalidation_reason,
            "invalidated_at": memory.invalidated_at,
            "edited_at": memory.edited_at,
            "updated_at": memory.updated_at,
            "kind": memory.kind,
            "source_memory_ids": self.sources.get(memory.number, []),
            "speaker": memory.speaker,
            "span": (place[1] + memory.span_start, place[1] + memory.span_end) if place else None,
        }


def chunk_id(bank_id: str, document_id: str, position: int) -> str:
    escaped = (part.replace("~", "~7E").replace("_", "~5F") for part in (bank_id, document_id))
    return "_".join((*escaped, str(position)))


def parse_chunk_id(text: str) -> tuple[str, str, int]:
    *names, position = text.split("_")
    if len(names) != 2 or not position.isdecimal() or len(position) > 9:
        raise NotFound("Chunk not found")
    bank_id, document_id = (name.replace("~5F", "_").replace("~7E", "~") for name in names)
    return bank_id, document_id, int(position)
