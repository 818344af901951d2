import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from afterwit.domain.errors import SetupError
from afterwit.domain.settings import Settings
from afterwit.store.database import Store
from afterwit.store.migrate import VERSION_TABLE
from afterwit.store.schema import metadata


@pytest.fixture
def store(store_settings):
    store = Store(Settings.load(**store_settings))
    yield store
    store.close()


def test_the_migrations_arrive_at_the_declared_schema(store):
    with store.transaction() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE, "compare_type": True})
        assert compare_metadata(context, metadata) == []


@pytest.mark.parametrize(
    ("change", "cause"),
    [(f"UPDATE {VERSION_TABLE} SET version_num = '9999'", "newer"), (f"DROP TABLE {VERSION_TABLE}", "another program")],
    ids=["newer", "foreign"],
)
def test_a_database_that_is_not_ours_to_change_is_refused(store, store_settings, change, cause):
    with store.transaction(write=True) as connection:
        connection.execute(text(change))
    with pytest.raises(SetupError, match=cause):
        Store(Settings.load(**store_settings))
