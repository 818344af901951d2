"""Which repository a folder belongs to, and so which bank. This reads git's own pointers and runs nothing."""

import hashlib
import os
import re
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Repository:
    """Equal for all the worktrees of one repository."""

    common: Path
    """The git folder that they share."""
    worktree: Path = field(compare=False)
    folder: Path = field(compare=False)
    """Where the search began."""

    @property
    def name(self) -> str:
        return self.common.parent.name if self.common.name.startswith(".") else self.common.name.removesuffix(".git")

    @property
    def bank(self) -> str:
        label = re.sub(r"[^a-z0-9]+", "-", self.name.lower())[:40].strip("-")
        place = hashlib.sha256(os.fsencode(os.path.normcase(self.common))).hexdigest()[:10]
        return "-".join(filter(None, ("repo", label, place)))

    @property
    def main_worktree(self) -> Path:
        """A bare repository has none, so the present worktree stands in."""
        return self.common.parent if self.common.name == ".git" else self.worktree

    def linked_worktrees(self) -> dict[str, Path]:
        """By git's name for each."""
        return {file.parent.name: _pointer(file).parent for file in self.common.glob("worktrees/*/gitdir")}

    def holds(self, folder: object) -> bool:
        """A repository nested in this one is another repository."""
        try:
            return isinstance(folder, str) and Path(folder).is_absolute() and find(Path(folder)) == self
        except (OSError, ValueError):
            return False


def find(folder: Path) -> Repository | None:
    folder = folder.resolve()
    for worktree in (folder, *folder.parents):
        git = worktree / ".git"
        if git.is_file():
            git = _pointer(git)
        if (git / "HEAD").is_file():
            common = _pointer(git / "commondir") if (git / "commondir").is_file() else git.resolve()
            return Repository(common, worktree, folder)
    return None


def _pointer(file: Path) -> Path:
    return (file.parent / os.fsdecode(file.read_bytes()).removeprefix("gitdir: ").rstrip("\r\n")).resolve()
