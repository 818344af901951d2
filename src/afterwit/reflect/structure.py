"""Restating an answer in the caller's JSON Schema."""

import json
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import regex

from afterwit.domain.errors import InvalidInput
from afterwit.llm.models import Task
from afterwit.llm.prompt import Prompt
from afterwit.llm.reply import BadReply, json_values
from afterwit.reflect.prompt import structuring

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from jsonschema.protocols import Validator

_PATTERN_SECONDS = 0.5


def validator(schema: dict[str, Any]) -> "Validator":
    # Slow to import, and few requests need it.
    from jsonschema import Draft202012Validator, SchemaError, validators
    from referencing import Registry

    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise InvalidInput(f"response_schema is not a valid JSON Schema: {error.message[:200]}") from None
    # With an empty registry, a `$ref` to another host is an error rather than a request.
    timed: type[Validator] = validators.extend(Draft202012Validator, {"pattern": _pattern})  # type: ignore[no-untyped-call]
    return timed(json.loads(json.dumps(schema), object_hook=_without_untimed_matching), registry=Registry())


def _without_untimed_matching(part: dict[str, Any]) -> dict[str, Any]:
    """jsonschema matches `patternProperties` on `re` in several places, and `$schema` brings its own `pattern` back."""
    if "patternProperties" in part:
        raise InvalidInput("response_schema cannot have patternProperties; give propertyNames a pattern instead")
    return {key: value for key, value in part.items() if not (key == "$schema" and isinstance(value, str))}


def _pattern(_checker: "Validator", pattern: str, value: Any, _schema: Any) -> Iterator["ValidationError"]:
    from jsonschema import ValidationError

    try:
        if isinstance(value, str) and not regex.search(pattern, value, timeout=_PATTERN_SECONDS):
            yield ValidationError(f"{value!r} does not match {pattern!r}")
    except (TimeoutError, regex.error):
        raise InvalidInput(f"response_schema has a pattern that is bad or too slow: {pattern[:100]!r}") from None


def structure(task: Task, answered: dict[str, str], schema: dict[str, Any], max_tokens: int) -> dict[str, Any]:
    """`answered` holds the question and its answer. A misfit gets one more try."""
    prompt = Prompt(structuring(schema), max_tokens=max_tokens).show(answered)
    problems: list[str] = []
    read = partial(_fitting, validator(schema), problems)
    try:
        return task.ask(prompt, read, schema)
    except BadReply:
        prompt = Prompt(prompt.blocks, max_tokens=max_tokens).show(answered | {"mistakes_to_avoid": problems})
        return task.ask(prompt, read, schema)


def _fitting(checker: "Validator", problems: list[str], text: str) -> dict[str, Any]:
    from referencing.exceptions import Unresolvable

    for value in (value for value in json_values(text) if isinstance(value, dict)):
        try:
            errors = list(checker.iter_errors(value))
        except (Unresolvable, RecursionError):
            raise InvalidInput("response_schema has a $ref that does not resolve inside it") from None
        if not errors:
            return value
        problems += [f"{error.json_path}: {error.message}" for error in errors[:5]]
    raise BadReply("the model's answer did not fit response_schema")
