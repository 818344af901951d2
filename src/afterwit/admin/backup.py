"""Backup, restore and copy. A backup is a SQLite store, so all three are one copy between two stores."""

import shutil
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from afterwit.domain.errors import Conflict, InvalidInput
from afterwit.domain.settings import Settings
from afterwit.store import snapshot
from afterwit.store.database import Store

_FILE = "afterwit.db"


def copy(source: Settings, target: Settings) -> dict[str, int]:
    """One moment of the source, committed whole or not at all. Returns how many rows each table has."""
    with (
        closing(Store(source)) as origin,
        closing(Store(target)) as destination,
        origin.transaction() as reading,
        destination.transaction(write=True) as writing,
    ):
        return snapshot.copy(reading, writing)


def back_up(settings: Settings, path: Path) -> dict[str, int]:
    if path.exists():
        raise Conflict(f"{path} exists; name a new file")
    if not path.parent.is_dir():
        raise InvalidInput(f"no such folder: {path.parent}")
    # The file gets its name only once it is whole.
    with TemporaryDirectory(prefix=".afterwit-", dir=path.parent) as folder:
        counts = copy(settings, _store_in(settings, folder))
        Path(folder, _FILE).rename(path)
    return counts


def restore(settings: Settings, path: Path) -> dict[str, int]:
    if not path.is_file():
        raise InvalidInput(f"no such file: {path}")
    # Opening a store brings it to the current schema, so a copy is opened and the backup stays as it is.
    with TemporaryDirectory(prefix="afterwit-") as folder:
        shutil.copyfile(path, Path(folder, _FILE))
        snapshot.require_backup(Path(folder, _FILE))
        return copy(_store_in(settings, folder), settings)


def _store_in(settings: Settings, folder: str) -> Settings:
    return settings.model_copy(update={"home": Path(folder).absolute(), "database_url": None, "database_schema": None})
