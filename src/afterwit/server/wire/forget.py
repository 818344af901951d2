"""Forgetting. All of this is Afterwit's addition."""

from typing import Annotated, Self
from uuid import UUID

from pydantic import Field, model_validator

from afterwit.domain import limits
from afterwit.server.wire.common import Shape, TagList

Name = Annotated[str, Field(pattern=r"\S", max_length=limits.ENTITY_CHARACTERS)]


class ForgetRequest(Shape, extra="forbid"):
    """A misspelt `dry_run` must not delete anything, so unknown fields are refused."""

    document_ids: list[str] = Field([], max_length=limits.ITEMS)
    memory_ids: list[UUID] = Field([], max_length=limits.ITEMS)
    tags: TagList = []
    entities: list[Name] = Field([], max_length=limits.ENTITIES)
    dry_run: bool = False

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.document_ids or self.memory_ids or self.tags or self.entities):
            raise ValueError("name at least one document, memory, tag or entity")
        return self


class Forgotten(Shape):
    dry_run: bool
    documents: int = 0
    documents_in_part: int = 0
    memories: int = 0
    observations: int = 0
    mental_models: int = 0
    """Those whose content was withdrawn, to be written again from what remains."""
    entities: int = 0
    queued_items: int = 0
    document_ids: list[str]
    samples: list[str]
    remaining: list[str]
