"""The child process that downloads and compiles a model. It reports a failure as one line on stdout."""

import os
import shutil
import sys
from pathlib import Path
from typing import cast

from filelock import FileLock

from afterwit.domain.errors import SetupError
from afterwit.encoders.manifest import Role


def prepare(source: str, role: Role, target: Path) -> None:
    """Make `target` from an absolute folder or a hub name, unless another process gets there first."""
    target.parent.mkdir(parents=True, exist_ok=True)
    repository = None
    if not Path(source).is_absolute():
        from afterwit.encoders.hub import Repository

        # Before the lock: with no network, processes that start together must not time out one after another.
        repository = Repository.find(source)

    with FileLock(target.with_suffix(".lock")):
        if target.is_dir():
            return
        # Downloads outlive a failed attempt, so that the next one need not fetch them again.
        downloads = target.with_suffix(".download")
        if repository:
            repository.download(downloads)
            _publish(downloads, source, role, target)
            shutil.rmtree(downloads, ignore_errors=True)
        else:
            _publish(Path(source), None, role, target)


def _publish(source: Path, hub_name: str | None, role: Role, target: Path) -> None:
    from afterwit.encoders.compiler import compile_model

    draft = target.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    try:
        compile_model(source, hub_name, role, draft)
        for path in draft.iterdir():
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def main(source: str, role: str, target: str) -> int:
    try:
        prepare(source, cast(Role, role), Path(target))
    except KeyboardInterrupt:
        return 130
    except Exception as error:  # noqa: BLE001  (the parsers of five libraries meet a stranger's files here)
        cause = str(error) if isinstance(error, SetupError | OSError) else f"{type(error).__name__}: {error}"
        print(" ".join(cause.split()))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
