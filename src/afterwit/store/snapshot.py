"""Copying every table of one store into another, as the schema lists them."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, Table, exc, func, insert, select, text

from afterwit.domain.errors import Conflict, Failed, InvalidInput
from afterwit.store import schema
from afterwit.store.migrate import VERSION_TABLE

# These describe search tables, which are a cache that each store builds for itself.
_CACHE_TABLES = (schema.search_tables,)
_CACHE_COLUMNS = {schema.banks: "search_table"}
_BATCH = 500


def copy(source: Connection, target: Connection) -> dict[str, int]:
    """Both transactions must be fresh. Returns how many rows each table has."""
    if source.dialect.name == "postgresql":
        source.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
    _require_empty(target)
    if target.dialect.name == "postgresql":
        # The lock comes after a first look, so that naming a store in use by mistake does not hold it up.
        target.exec_driver_sql(f"LOCK TABLE {schema.banks.name} IN EXCLUSIVE MODE")
        _require_empty(target)
    counts = {}
    for table in (each for each in schema.metadata.sorted_tables if each not in _CACHE_TABLES):
        try:
            _copy_rows(source, target, table)
        except (exc.IntegrityError, exc.DataError):
            raise Failed(f"a row of {table.name} cannot be copied; run `afterwit admin check` on the source") from None
        counts[table.name], copied = _count(source, table), _count(target, table)
        if copied != counts[table.name]:
            raise Failed(f"{table.name} has {counts[table.name]:,} rows, but {copied:,} arrived; nothing was kept")
        if table.autoincrement_column is not None:
            _continue_from(target, table, max(_last_key(source, table), _last_key(target, table)))
    return counts


def require_backup(path: Path) -> None:
    """Opening any other SQLite file as a store would make an empty store of it."""
    try:
        with closing(sqlite3.connect(path)) as db:
            db.execute(f"SELECT version_num FROM {VERSION_TABLE}")
            if db.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
                raise InvalidInput("the backup is damaged")
    except sqlite3.Error as error:
        raise InvalidInput(f"the file is damaged, or is not an Afterwit backup ({error})") from None


def _require_empty(target: Connection) -> None:
    tables = schema.metadata.sorted_tables
    if used := [each.name for each in tables if target.execute(select(1).select_from(each).limit(1)).first()]:
        raise Conflict(f"the target store is not empty (it has {', '.join(used[:3])}), and was left unchanged")


def _copy_rows(source: Connection, target: Connection, table: Table) -> None:
    wanted = [column for column in table.c if column.name != _CACHE_COLUMNS.get(table)]
    query = select(*wanted).execution_options(yield_per=1 if table is schema.files else _BATCH)
    with source.execute(query) as result:
        for rows in result.mappings().partitions():
            target.execute(insert(table), list(map(dict, rows)))


def _count(connection: Connection, table: Table) -> int:
    return connection.execute(select(func.count()).select_from(table)).scalar_one()


def _last_key(connection: Connection, table: Table) -> int:
    """The last key ever given out, which may be a deleted row's and must not be given out again."""
    given = "SELECT seq FROM sqlite_sequence WHERE name = :table"
    if connection.dialect.name == "postgresql":
        given = "SELECT pg_sequence_last_value(pg_get_serial_sequence(:table, :column)::regclass)"
    return int(connection.execute(text(given), _names(table)).scalar() or 0)


def _continue_from(connection: Connection, table: Table, last: int) -> None:
    values = _names(table) | {"last": last}
    if connection.dialect.name == "sqlite":
        connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :table"), values)
        connection.execute(text("INSERT INTO sqlite_sequence VALUES (:table, :last)"), values)
    elif last:
        connection.execute(text("SELECT setval(pg_get_serial_sequence(:table, :column), :last)"), values)


def _names(table: Table) -> dict[str, object]:
    assert table.autoincrement_column is not None
    return {"table": table.name, "column": table.autoincrement_column.name}
