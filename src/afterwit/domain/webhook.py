"""A webhook: an address that is told of a bank's events."""

import uuid
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from afterwit.domain.time import now

Event = Literal["retain.completed", "consolidation.completed", "memory_defense.triggered"]


@dataclass(slots=True, kw_only=True)
class Webhook:
    url: str
    secret: str | None = None
    event_types: list[str] = field(default_factory=lambda: ["consolidation.completed"])
    enabled: bool = True
    http_config: dict[str, Any] = field(default_factory=dict)
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    created_at: datetime = field(default_factory=now)
    updated_at: datetime = field(default_factory=now)
