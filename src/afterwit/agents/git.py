"""Reading a repository with git, which is never allowed to run a program that the repository's config names."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field

from afterwit.agents.repository import Repository
from afterwit.domain.errors import Failed, SetupError

# Only plumbing commands are used, which ignore aliases, pagers and signature checks. These close what is left.
_CONFIG = ("core.fsmonitor=", f"core.hooksPath={os.devnull}", "core.bigFileThreshold=512k")
# A partial clone would fetch what it lacks, through whatever command its config gives for the remote.
_ENVIRONMENT = {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}
_DIFF = ("diff-tree", "--stdin", "--root", "-r", "--no-renames", "--no-ext-diff", "--no-textconv", "--submodule=short")

_DEFINITION = re.compile(
    r"(?:[+-]|@@ [^@]*+@@ )\s*+(?:(?:export|default|public|private|protected|internal|static|final|abstract|async"
    r"|pub(?:\(\w+\))?)\s++)*+(?:def|class|function|func(?: \([^)]*+\))?|fn|fun|struct|enum|trait|interface"
    r"|type|module)\s++([^\W\d]\w{2,99}+)\s*+(?:[(<{:=\[]|(?:extends|implements|struct|interface)\b|$)"
)
_MOST_SYMBOLS = 20


@dataclass(slots=True)
class Commit:
    id: str
    author: str
    date: str
    message: str
    _: KW_ONLY
    paths: list[str] = field(default_factory=list)
    symbols: dict[str, None] = field(default_factory=dict)
    """Definitions that the commit added, removed or changed inside of, in order."""


def commit_ids(repository: Repository) -> list[str]:
    """Of every local branch and every worktree, newest first."""
    heads = ["HEAD", "main-worktree/HEAD", *(f"worktrees/{name}/HEAD" for name in repository.linked_worktrees())]
    return [
        line.decode().strip() for line in _git(repository, "rev-list", "--ignore-missing", "--branches", *heads, "--")
    ]


def commits(repository: Repository, ids: Sequence[str]) -> list[Commit]:
    form = ("--no-walk=unsorted", "--encoding=UTF-8", "--format=%x00%H%x00%an%x00%aI%x00%B%x00")
    fields = _fields(_git(repository, "rev-list", *form, "--stdin", given=ids))
    found = {fields[at]: Commit(*fields[at : at + 4]) for at in range(1, len(fields), 5)}
    # A partial clone lacks old trees or files. Its commits are still worth having without them.
    with suppress(Failed):
        _add_paths(repository, found)
        _add_symbols(repository, found)
    return list(found.values())


def files(repository: Repository) -> list[str]:
    """Tracked files, and new ones that are not ignored."""
    listing = b"".join(_git(repository, "ls-files", "-z", "--cached", "--others", "--exclude-standard"))
    return sorted({os.fsdecode(name) for name in listing.split(b"\0") if name})


def _add_paths(repository: Repository, found: dict[str, Commit]) -> None:
    fields = iter(_fields(_git(repository, *_DIFF, "--raw", "-z", given=list(found))))
    paths: list[str] = []
    for each in fields:
        if each.startswith(":"):
            paths.append(next(fields))
        elif each in found:
            paths = found[each].paths


def _add_symbols(repository: Repository, found: dict[str, Commit]) -> None:
    symbols: dict[str, None] = {}
    for raw in _git(repository, *_DIFF, "--patch", "--unified=0", given=list(found)):
        line = raw[:300].decode(errors="replace").rstrip()
        if line in found:
            symbols = found[line].symbols
        elif len(symbols) < _MOST_SYMBOLS and (definition := _DEFINITION.match(line)):
            symbols[definition[1]] = None


def _fields(output: Iterator[bytes]) -> list[str]:
    return b"".join(output).decode(errors="replace").split("\0")


def _git(repository: Repository, *arguments: str, given: Sequence[str] = ()) -> Iterator[bytes]:
    """The lines of its output, as they come."""
    options = [word for setting in _CONFIG for word in ("-c", setting)]
    command = ["git", "--no-pager", "-C", str(repository.main_worktree), *options, *arguments]
    # Under one of git's own hooks, these would point at another repository.
    elsewhere = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY")
    environment = {name: value for name, value in os.environ.items() if name not in elsewhere} | _ENVIRONMENT
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stderr:
        stdin.write("".join(f"{each}\n" for each in given).encode())
        stdin.seek(0)
        try:
            process = subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, stderr=stderr, env=environment)
        except FileNotFoundError:
            raise SetupError("git is not installed, or not on PATH") from None
        with process:
            yield from process.stdout or ()
        if process.returncode:
            stderr.seek(0)
            raise Failed(f"git cannot read {repository.main_worktree}: {stderr.read(500).decode(errors='replace')}")
