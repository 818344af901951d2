"""Our own entries: every carried table, row for row, under `afterwit/`. Their shapes follow from the schema."""

from base64 import urlsafe_b64decode
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, create_model

from afterwit.domain.errors import InvalidInput
from afterwit.domain.time import parse_time
from afterwit.store.schema import Instant
from afterwit.store.transfer import CARRIED, Row
from afterwit.transfer.archive import Archive
from afterwit.transfer.contents import Contents

_ROWS_AN_ENTRY = 2000

Time = Annotated[datetime, AfterValidator(parse_time)]
_Bytes = Annotated[bytes, BeforeValidator(lambda text: urlsafe_b64decode(text) if isinstance(text, str) else text)]
_SHAPES: dict[type, Any] = {str: str, int: int, bool: bool, float: float, bytes: _Bytes}


class _Bank(BaseModel):
    name: str | None = None
    overrides: dict[str, Any]
    created_at: Time
    last_consolidated_at: Time | None = None


def entries(contents: Contents) -> Iterator[tuple[str, Any]]:
    yield "afterwit/bank.json", [contents.bank] if contents.bank else []
    for table, rows in contents.rows.items():
        step = 1 if table == "files" else _ROWS_AN_ENTRY
        for start in range(0, len(rows), step):
            yield f"afterwit/{table}/{start // step:06}.json", list(map(_without_nulls, rows[start : start + step]))


def read_bank(archive: Archive) -> Row:
    return next(map(dict, archive.items("afterwit/bank.json", _Bank)), {})


def read(archive: Archive) -> Contents:
    contents = Contents()
    for name in archive.names("afterwit/"):
        table, is_rows, _ = name.removeprefix("afterwit/").partition("/")
        if is_rows and table not in CARRIED:
            raise InvalidInput(f"the archive holds {table[:40]!r}, which this version of Afterwit does not know")
        if is_rows:
            contents.rows[table] += map(vars, archive.items(name, _shape(table)))
    return contents


def _without_nulls(row: Row) -> Row:
    return {name: value for name, value in row.items() if value is not None}


@cache
def _shape(table: str) -> type[BaseModel]:
    fields: dict[str, Any] = {}
    for column in CARRIED[table].columns:
        shape = Time if isinstance(column.type, Instant) else _SHAPES.get(column.type.python_type, Any)
        fields[column.name] = (shape | None, None) if column.nullable else (shape, ...)
    return create_model(table, __config__=ConfigDict(extra="forbid", protected_namespaces=()), **fields)
