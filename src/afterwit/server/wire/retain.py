"""Retain."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from pydantic import Field, field_validator, model_validator

from afterwit.domain import limits
from afterwit.domain.defense import Violation
from afterwit.domain.document import GivenEntity, GivenFact, Item
from afterwit.domain.time import now
from afterwit.server.wire.common import GivenTime, Scopes, Shape, TagList, Usage, checked_time

EntityName = Annotated[str, Field(max_length=limits.ENTITY_CHARACTERS)]


class EntityInput(Shape):
    text: EntityName
    type: EntityName | None = None


class FactInput(Shape):
    text: str = Field(pattern=r"\S", max_length=limits.MEMORY_CHARACTERS)
    type: Literal["world", "experience"] | None = None
    entities: list[EntityName] = Field([], max_length=limits.ENTITIES)
    occurred_start: GivenTime | None = None
    occurred_end: GivenTime | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_sentence(cls, data: Any) -> Any:
        return {"text": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.occurred_start and self.occurred_end and self.occurred_start > self.occurred_end:
            raise ValueError("occurred_start is after occurred_end")
        return self

    def fact(self) -> GivenFact:
        return GivenFact(**self.model_dump(exclude={"entities"}), entities=tuple(self.entities))


class Content(Shape):
    content: str = Field(max_length=limits.ITEM_CHARACTERS, description="Text, or a list of text blocks.")
    timestamp: datetime | Literal["unset"] | None = None
    context: str | None = Field(None, max_length=limits.CONTEXT_CHARACTERS)
    strategy: str | None = Field(None, max_length=limits.TAG_CHARACTERS)

    @field_validator("content", mode="before")
    @classmethod
    def _text(cls, content: Any) -> Any:
        if isinstance(content, list):
            if not all(isinstance(block, dict) and isinstance(block.get("text"), str) for block in content):
                raise ValueError("only text blocks can be retained; images and files are not supported")
            content = "\n\n".join(block["text"] for block in content)
        if isinstance(content, str) and not content.strip():
            raise ValueError("content cannot be empty")
        return content

    @field_validator("timestamp", mode="before")
    @classmethod
    def _time(cls, value: object) -> object:
        if isinstance(value, str) and value.strip().lower() in ("", "unset"):
            return value.strip().lower() or None
        return None if value is None else checked_time(value)


class RetainItem(Content):
    metadata: dict[str, str] | None = None
    document_id: str | None = Field(None, max_length=limits.DOCUMENT_ID_CHARACTERS)
    entities: list[EntityInput] | None = Field(None, max_length=limits.ENTITIES)
    resolve_entities: bool = True
    tags: TagList | None = None
    observation_scopes: Scopes | None = None
    update_mode: Literal["replace", "append"] | None = None
    expires_at: GivenTime | None = None
    """Afterwit's addition: when the item is to be forgotten."""
    facts: list[FactInput] | None = Field(None, max_length=limits.FACTS)
    """Afterwit's addition: facts that the caller extracted from the content."""

    @field_validator("metadata")
    @classmethod
    def _small(cls, metadata: dict[str, str] | None) -> dict[str, str] | None:
        if sum(len(key) + len(value) for key, value in (metadata or {}).items()) > limits.METADATA_CHARACTERS:
            raise ValueError(f"metadata is limited to {limits.METADATA_CHARACTERS:,} characters")
        return metadata

    def item(self, shared_tags: list[str] | None = None) -> Item:
        return Item(
            content=self.content,
            document_id=self.document_id or None,
            timestamp=None if self.timestamp == "unset" else self.timestamp or now(),
            context=self.context or None,
            tags=tuple(dict.fromkeys([*(self.tags or ()), *(shared_tags or ())])),
            metadata=self.metadata or {},
            entities=tuple(GivenEntity(each.text.strip(), each.type or "CONCEPT") for each in self.entities or ()),
            resolve_entities=self.resolve_entities,
            observation_scopes=self.observation_scopes,
            strategy=self.strategy,
            append=self.update_mode == "append",
            expires_at=self.expires_at,
            facts=tuple(each.fact() for each in self.facts or ()),
        )


class RetainRequest(Shape):
    items: list[RetainItem] = Field(max_length=limits.ITEMS)
    background: bool = Field(False, alias="async")
    document_tags: TagList | None = None
    operation_id: UUID | None = None


class ExtractionReport(Shape):
    """What a language model made of a sync retain. The text is stored and recallable whatever this says."""

    chunks: int
    pending: int
    """Chunks that go on in the background, under the response's `operation_id`."""
    facts: int
    dropped: dict[str, int]
    """Facts that their source did not support, by reason."""
    errors: list[str]


class Redaction(Shape):
    index: int
    matched_types: list[str]


class RetainResponse(Shape):
    success: bool = True
    bank_id: str
    items_count: int
    background: bool = Field(alias="async")
    operation_id: str | None = None
    operation_ids: list[str] | None = None
    usage: Usage | None = None
    document_ids: list[str] | None = None
    """Afterwit's addition, on a sync retain."""
    memories_added: int | None = None
    """Afterwit's addition, on a sync retain."""
    extraction: ExtractionReport | None = None
    """Afterwit's addition, on a sync retain that went to a language model."""
    violations: list[Violation] | None = None
    """Afterwit's addition: the items that Memory Defense blocked, which were not stored."""
    redactions: list[Redaction] | None = None
    """Afterwit's addition: the items that Memory Defense redacted."""
