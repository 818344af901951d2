"""Checking a model's labels against the bank's label groups."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from afterwit.domain import limits
from afterwit.domain.config import LabelField, LabelGroup

_MOST_VALUES = 16


def checked(groups: Sequence[LabelGroup], proposed: Mapping[str, Any]) -> dict[str, bool]:
    """Each valid label as `key:value`, and whether it is also to be a tag."""
    return {
        label: group.tag
        for group in groups
        for label in _labels(group.key, group, proposed.get(group.key))
        if len(label) <= limits.ENTITY_CHARACTERS
    }


def _labels(path: str, field: LabelField, proposed: Any) -> Iterator[str]:
    values = proposed if isinstance(proposed, list) else [proposed]
    if field.type == "map":
        for value in (value for value in values[:_MOST_VALUES] if isinstance(value, dict)):
            for name, inner in field.fields.items():
                yield from _labels(f"{path}:{name}", inner, value.get(name))
        return
    texts = [text for value in values if isinstance(value, str | int | float) and (text := str(value).strip())]
    if field.type in ("value", "multi-values"):
        allowed = {each.value.casefold(): each.value for each in field.values}
        texts = [allowed[text.casefold()] for text in texts if text.casefold() in allowed]
    yield from (f"{path}:{text}" for text in texts[: _MOST_VALUES if field.type.startswith("multi") else 1])
