"""Bringing a database to the current schema at start-up."""

import threading
from pathlib import Path

from sqlalchemy import Connection, inspect, text
from sqlalchemy.schema import CreateSchema

from afterwit.domain.errors import SetupError
from afterwit.store.schema import metadata

VERSION_TABLE = "afterwit_version"
MIGRATIONS = Path(__file__).with_name("migrations")
_ADVISORY_LOCK = int.from_bytes(b"afterwit")
# Alembic keeps the running migration in a global.
_ALEMBIC = threading.Lock()


def migrate(connection: Connection, schema: str | None) -> None:
    """Runs in one write transaction: a crash leaves the old schema, and processes that start together take turns."""
    if connection.dialect.name == "postgresql":
        connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _ADVISORY_LOCK})
        if schema and not inspect(connection).has_schema(schema):
            connection.execute(CreateSchema(schema))
    known = sorted(path.name.partition("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))
    current = _current_revision(connection)
    if current not in (None, *known):
        raise SetupError(f"the database was written by a newer Afterwit (format {current}); upgrade this one")
    if current != known[-1]:
        _upgrade(connection)


def _current_revision(connection: Connection) -> str | None:
    tables = set(inspect(connection).get_table_names())
    if VERSION_TABLE in tables:
        return connection.execute(text(f"SELECT version_num FROM {VERSION_TABLE}")).scalar()
    if foreign := sorted(tables & metadata.tables.keys()):
        raise SetupError(
            f"the database holds another program's tables ({', '.join(foreign)}), perhaps Hindsight's, and was left "
            "unchanged; give Afterwit an empty database, or a schema of its own with AFTERWIT_DATABASE_SCHEMA. "
            "To move in from Hindsight, export each bank there and load its archive with `afterwit import`"
        )
    return None


def _upgrade(connection: Connection) -> None:
    # Alembic is slow to import, and most starts do not need it.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection, "version_table": VERSION_TABLE})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with _ALEMBIC:
        command.upgrade(config, "head")
