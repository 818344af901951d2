"""A directive: a standing rule for reflect."""

import uuid
from dataclasses import dataclass, field
from datetime import datetime

from afterwit.domain.time import now


@dataclass(slots=True, kw_only=True)
class Directive:
    name: str
    content: str
    priority: int = 0
    is_active: bool = True
    tags: tuple[str, ...] = ()
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    created_at: datetime = field(default_factory=now)
    updated_at: datetime = field(default_factory=now)
