"""Which memories a caller may see: conditions on tags, types and metadata."""

import operator
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import reduce
from typing import Any, Literal

from afterwit.domain.memory import MEMORY_TYPES, MemoryType

TagMatch = Literal["any", "all", "any_strict", "all_strict", "exact"]

FUZZY_SIMILARITY = 0.45


@dataclass(frozen=True, slots=True)
class Tags:
    tags: frozenset[str]
    match: TagMatch
    fuzzy: bool = False


@dataclass(frozen=True, slots=True)
class AllOf:
    parts: tuple["TagFilter", ...]


@dataclass(frozen=True, slots=True)
class AnyOf:
    parts: tuple["TagFilter", ...]


@dataclass(frozen=True, slots=True)
class Not:
    part: "TagFilter"


TagFilter = Tags | AllOf | AnyOf | Not

UNTAGGED = Tags(frozenset(), "exact")


@dataclass(frozen=True, slots=True, kw_only=True)
class Filter:
    tags: TagFilter | None = None
    types: tuple[MemoryType, ...] = MEMORY_TYPES
    metadata: Mapping[str, str] = field(default_factory=dict)
    as_of: datetime | None = None
    """Leaves out what had neither happened nor been said by then."""
    current_only: bool = False
    """Leaves out what is superseded."""


def tag_filter(tags: Collection[str] | None, match: TagMatch) -> TagFilter | None:
    """No tags means no filter, except that `exact` then selects what is untagged."""
    return Tags(frozenset(tags or ()), match) if tags or match == "exact" else None


def evaluate(
    condition: TagFilter, hits: Callable[[frozenset[str]], Any], size: Any, negate: Callable[[Any], Any] = operator.inv
) -> Any:
    """The one definition of tag matching, for numbers, NumPy arrays and SQL expressions alike.

    `size` is how many tags the subject has, and `hits(tags)` how many of `tags` are among them.
    """
    if isinstance(condition, Tags):
        return _evaluate_tags(condition, hits(condition.tags), size)
    if isinstance(condition, Not):
        return negate(evaluate(condition.part, hits, size, negate))
    parts = (evaluate(part, hits, size, negate) for part in condition.parts)
    if isinstance(condition, AllOf):
        return reduce(operator.and_, parts, size >= 0)
    return reduce(operator.or_, parts, size < 0)


def _evaluate_tags(condition: Tags, hits: Any, size: Any) -> Any:
    wanted = len(condition.tags)
    if condition.match == "exact":
        return (hits == wanted) & (size == wanted)
    if not wanted:
        return size >= 0
    matched = hits > 0 if condition.match.startswith("any") else hits == wanted
    return matched if condition.match.endswith("strict") else matched | (size == 0)


def matches(condition: TagFilter | None, tags: Collection[str]) -> bool:
    if condition is None:
        return True
    return bool(evaluate(condition, lambda wanted: len(wanted.intersection(tags)), len(set(tags)), operator.not_))


def leaves(condition: TagFilter | None) -> Iterator[Tags]:
    if isinstance(condition, Tags):
        yield condition
    elif condition is not None:
        for part in (condition.part,) if isinstance(condition, Not) else condition.parts:
            yield from leaves(part)


def resolve_fuzzy(condition: TagFilter, vocabulary: Collection[str]) -> TagFilter:
    """Rewrite fuzzy conditions as exact ones over the tags that exist."""
    if isinstance(condition, Not):
        return Not(resolve_fuzzy(condition.part, vocabulary))
    if not isinstance(condition, Tags):
        return type(condition)(tuple(resolve_fuzzy(part, vocabulary) for part in condition.parts))
    if not condition.fuzzy or not condition.tags:
        return condition
    spellings = [frozenset({tag, *_similar(tag, vocabulary)}) for tag in condition.tags]
    accepted = frozenset().union(*spellings)
    if condition.match.startswith("any"):
        return Tags(accepted, condition.match)
    has_each = AllOf(tuple(Tags(spelling, "any_strict") for spelling in spellings))
    if condition.match == "all":
        return AnyOf((has_each, UNTAGGED))
    if condition.match == "exact" and (others := frozenset(vocabulary) - accepted):
        return AllOf((has_each, Not(Tags(others, "any_strict"))))
    return has_each


def _similar(tag: str, vocabulary: Collection[str]) -> Iterator[str]:
    wanted = _trigrams(tag)
    for candidate in vocabulary if wanted else ():
        other = _trigrams(candidate)
        if len(wanted & other) / len(wanted | other) >= FUZZY_SIMILARITY:
            yield candidate


def _trigrams(text: str) -> set[str]:
    """As PostgreSQL's pg_trgm makes them, since that is what the contract's threshold refers to."""
    padded = (f"  {word} " for word in re.findall(r"[^\W_]+", text.lower()))
    return {word[i : i + 3] for word in padded for i in range(len(word) - 2)}
