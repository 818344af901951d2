"""What language models cost."""

import uuid
from dataclasses import astuple, dataclass, field
from datetime import datetime
from typing import Self


@dataclass(frozen=True, slots=True)
class Tokens:
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    thoughts_tokens: int = 0

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(sum, zip(astuple(self), astuple(other), strict=True)))


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelCall:
    """One request to a model. Its text is not kept, so the log is never a second copy of what a bank forgets."""

    purpose: str
    trace_id: str
    provider: str
    model: str
    started_at: datetime
    milliseconds: int
    tokens: Tokens
    error: str | None = None
    document_id: str | None = None
    memory_ids: tuple[str, ...] = ()
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
