"""Field types and shapes that several resources share."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from typing import Annotated, Any, Generic, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, model_validator

from afterwit.domain import limits
from afterwit.domain.errors import InvalidInput
from afterwit.domain.filters import AllOf, AnyOf, Filter, Not, TagFilter, TagMatch, Tags, tag_filter
from afterwit.domain.memory import MEMORY_TYPES, MemoryType
from afterwit.domain.spend import Tokens
from afterwit.domain.time import parse_time
from afterwit.text.clean import clean

T = TypeVar("T")


class Shape(BaseModel):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)


def checked_time(value: object) -> datetime:
    if not isinstance(value, str | datetime):
        raise ValueError("a time is written as ISO 8601 text")
    try:
        return parse_time(value)
    except InvalidInput as error:
        raise ValueError(str(error)) from None


def _listed(value: object) -> object:
    """Clients send tags as a list, as one string, or as a list encoded in a string."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return ([value] if value else []) if isinstance(value, str) else value


def _storable(tags: list[str]) -> list[str]:
    # Tags that came encoded in a string were not yet text when the request was cleaned.
    return list(dict.fromkeys(map(clean, tags)))


_ISO = PlainSerializer(datetime.isoformat, return_type=str, when_used="json")
Time = Annotated[datetime, _ISO]
GivenTime = Annotated[datetime, BeforeValidator(checked_time), _ISO]
Tag = Annotated[str, Field(max_length=limits.TAG_CHARACTERS)]
TagList = Annotated[list[Tag], Field(max_length=limits.TAGS), BeforeValidator(_listed), AfterValidator(_storable)]
Scopes = (
    Literal["combined", "per_tag", "all_combinations", "shared"]
    | Annotated[list[TagList], Field(max_length=limits.TAGS)]
)
TokenBudget = Annotated[int, Field(ge=0, le=limits.RESULT_TOKENS)]


class TagGroup(Shape):
    """One condition on tags: exactly one of `tags`, `and`, `or` and `not`."""

    tags: TagList | None = None
    match: TagMatch = "any_strict"
    resolve: Literal["exact", "fuzzy"] = "exact"
    and_: list["TagGroup"] | None = Field(None, alias="and")
    or_: list["TagGroup"] | None = Field(None, alias="or")
    not_: "TagGroup | None" = Field(None, alias="not")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(part is not None for part in (self.tags, self.and_, self.or_, self.not_)) != 1:
            raise ValueError("a tag group has exactly one of tags, and, or, not")
        return self

    @property
    def parts(self) -> list["TagGroup"]:
        return self.and_ or self.or_ or ([self.not_] if self.not_ else [])

    def condition(self) -> TagFilter:
        if self.tags is not None:
            return Tags(frozenset(self.tags), self.match, self.resolve == "fuzzy")
        if self.not_ is not None:
            return Not(self.not_.condition())
        return (AllOf if self.and_ is not None else AnyOf)(tuple(part.condition() for part in self.parts))


def _bounded(groups: list[TagGroup]) -> list[TagGroup]:
    level, count = groups, 0
    for _ in range(limits.TAG_NESTING):
        # Each fuzzy tag becomes a condition of its own.
        count += sum(len(group.tags) if group.tags and group.resolve == "fuzzy" else 1 for group in level)
        level = [part for group in level for part in group.parts]
    if level or count > limits.TAG_CONDITIONS:
        raise ValueError(f"at most {limits.TAG_CONDITIONS} tag groups and fuzzy tags, nested {limits.TAG_NESTING} deep")
    return groups


TagGroups = Annotated[list[TagGroup], AfterValidator(_bounded)]


class Scoped(Shape):
    """A request that sees only some of a bank's memories."""

    tags: TagList | None = None
    tags_match: TagMatch = "any"
    tag_groups: TagGroups | None = None
    metadata: Annotated[dict[str, str], Field(max_length=limits.TAG_CONDITIONS)] | None = None
    """Afterwit's addition: only memories whose metadata has all of these values."""

    @model_validator(mode="after")
    def _one_tag_filter(self) -> Self:
        if self.tags and self.tag_groups:
            raise ValueError("send tags or tag_groups, not both")
        return self

    def tag_filter(self) -> TagFilter | None:
        if self.tag_groups:
            return AllOf(tuple(group.condition() for group in self.tag_groups))
        return tag_filter(self.tags, self.tags_match)

    def filter(self, types: Sequence[str] | None = None) -> Filter:
        wanted: tuple[MemoryType, ...] = tuple(name for name in MEMORY_TYPES if not types or name in types)
        return Filter(tags=self.tag_filter(), types=wanted, metadata=self.metadata or {})


class Page(Shape, Generic[T]):
    items: list[T]
    total: int
    limit: int
    offset: int


class Done(Shape):
    success: bool = True
    message: str | None = None


class Deleted(Done):
    deleted_count: int | None = None


class Usage(Shape):
    input_tokens: int = 0
    output_tokens: int = 0
    total_tokens: int = 0
    cached_tokens: int = 0
    thoughts_tokens: int = 0

    @classmethod
    def of(cls, tokens: Tokens) -> Self:
        return cls(**asdict(tokens), total_tokens=tokens.total_tokens)


Json = dict[str, Any]
