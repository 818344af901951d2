"""What a caller asks of reflect, and what comes back."""

from dataclasses import dataclass, field
from typing import Any

from afterwit.domain.config import Budget
from afterwit.domain.directive import Directive
from afterwit.domain.filters import Filter
from afterwit.domain.memory import Memory
from afterwit.domain.spend import ModelCall


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    context: str | None = None
    filter: Filter = field(default_factory=Filter)
    budget: Budget = "low"
    max_tokens: int = 4096
    response_schema: dict[str, Any] | None = None
    all_directives: bool = False


@dataclass(frozen=True, slots=True)
class ToolCall:
    tool: str
    input: dict[str, Any]
    output: dict[str, Any]
    milliseconds: int
    step: int = 0


@dataclass(slots=True, kw_only=True)
class Reflection:
    text: str
    memories: list[Memory]
    tool_calls: list[ToolCall]
    directives: list[Directive] = field(default_factory=list)
    model_calls: list[ModelCall] = field(default_factory=list)
    structured_output: dict[str, Any] | None = None
    structured_output_error: str | None = None
