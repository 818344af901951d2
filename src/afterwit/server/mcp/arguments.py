"""A tool's arguments: their schema, from its function's signature, and the forms in which clients send them."""

import inspect
import json
from collections.abc import Callable
from functools import cache
from typing import Any

from pydantic import BaseModel, Field, create_model
from pydantic.json_schema import GenerateJsonSchema

from afterwit.domain.errors import InvalidInput
from afterwit.server.wire.common import Json
from afterwit.text.clean import clean_json


class _Brief(GenerateJsonSchema):
    """A model reads every schema in every conversation, so titles and "or null" are left out."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> Json:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> Json:
        return {key: value for key, value in super().default_schema(schema).items() if value is not None}


class Arguments:
    def __init__(self, tool: Callable[..., Any], with_bank: bool) -> None:
        _, *parameters = inspect.signature(tool).parameters.values()
        self.own = [each.name for each in parameters]
        fields: dict[str, Any] = {
            each.name: (each.annotation, ... if each.default is each.empty else each.default) for each in parameters
        }
        if with_bank:
            fields.setdefault("bank_id", (str | None, Field(None, description="By default, the connection's bank.")))
        self._shape: type[BaseModel] = create_model(tool.__name__, **fields)
        self.schema = self._shape.model_json_schema(schema_generator=_Brief)
        del self.schema["title"]

    def read(self, given: Json) -> Json:
        """Unknown arguments are dropped, and a null stands for the default."""
        known = self.schema["properties"]
        values = {
            name: _decoded(name, value, known[name].get("type")) for name, value in given.items() if name in known
        }
        # A bank id is a name, so a bad one is refused rather than cleaned.
        cleaned = {name: value if name == "bank_id" else clean_json(value) for name, value in values.items()}
        return dict(self._shape(**{name: value for name, value in cleaned.items() if value is not None}))


@cache
def arguments_of(tool: Callable[..., Any], with_bank: bool) -> Arguments:
    return Arguments(tool, with_bank)


def _decoded(name: str, value: Any, kind: str | None) -> Any:
    """Some clients send every list and object as a string of JSON, or a list of one as its item."""
    if not isinstance(value, str) or kind not in ("array", "object"):
        return value
    text = value.strip() or "null"
    if kind == "array" and text != "null" and not text.startswith("["):
        return [value]
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        raise InvalidInput(f"{name} is a string that does not hold a JSON {kind}") from None
