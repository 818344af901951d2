"""Records of what was done: to a document, and by a caller. Neither holds any of a bank's text."""

import uuid
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from afterwit.domain.time import now

EventKind = Literal[
    "retain", "append", "reprocess", "retag", "fact_edited", "fact_invalidated", "fact_restored", "fact_deleted",
    "observations_cleared", "consolidation",
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class DocumentEvent:
    document_id: str
    kind: EventKind
    details: dict[str, Any] = field(default_factory=dict)
    """Ids and counts, under the contract's names."""
    created_at: datetime = field(default_factory=now)


@dataclass(frozen=True, slots=True, kw_only=True)
class AuditEntry:
    action: str
    transport: str
    key_id: str | None
    outcome: str
    started_at: datetime
    ended_at: datetime = field(default_factory=now)
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
