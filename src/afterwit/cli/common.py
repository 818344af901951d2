"""The options that commands share, and the client that they work through."""

import logging
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from afterwit.cli.output import complain, one_line
from afterwit.domain.errors import InvalidInput, SetupError

if TYPE_CHECKING:
    from afterwit.client import Afterwit

T = TypeVar("T")

DEFAULT_BANK = "default"

Bank = Annotated[str, typer.Option("--bank", "-b", envvar="AFTERWIT_BANK", help="The bank to use.")]
Url = Annotated[
    str | None,
    typer.Option("--url", envvar=["AFTERWIT_URL", "HINDSIGHT_API_URL"], help="A server, instead of the local store."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask for confirmation.")]
Limit = Annotated[int, typer.Option("--limit", min=1, help="How many to show.")]
Offset = Annotated[int, typer.Option("--offset", min=0, help="How many to pass over.")]


class _OneLine(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        complain(record.getMessage())


@contextmanager
def opened(url: str | None, *, timeout: float | None = 600, **embedded: Any) -> Iterator["Afterwit"]:
    from afterwit.client import Afterwit

    if url is None:
        memory = Afterwit(timeout=timeout, **embedded)
    elif url.strip().lower().startswith(("http://", "https://")):
        memory = Afterwit(url, api_key=_api_key(url), timeout=timeout)
    else:
        raise SetupError("the server's URL must start with http:// or https://")
    log, handler = logging.getLogger("afterwit"), _OneLine(logging.WARNING)
    log.addHandler(handler)
    try:
        yield memory
    finally:
        # An interrupted command ends at once, without waiting for its engine: see `main`.
        if not isinstance(sys.exception(), KeyboardInterrupt):
            memory.close()
        log.removeHandler(handler)


def _api_key(url: str) -> str | None:
    # Hindsight's key goes only to the server that was named beside it.
    theirs = os.environ.get("HINDSIGHT_API_KEY") if url == os.environ.get("HINDSIGHT_API_URL") else None
    return os.environ.get("AFTERWIT_API_KEY") or theirs


def every(page_at: Callable[[int], Sequence[T]]) -> list[T]:
    """All the items of a listing, given a function from an offset to a page."""
    found: list[T] = []
    while page := page_at(len(found)):
        found += page
    return found


def pairs(texts: Sequence[str] | None, option: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in texts or ():
        key, equals, value = text.partition("=")
        if not (key.strip() and equals):
            raise InvalidInput(f"{option} takes KEY=VALUE, not {text!r}")
        if found.setdefault(key.strip(), value) != value:
            raise InvalidInput(f"{option} gives {key.strip()!r} two values")
    return found


def confirm(question: str) -> None:
    if not (sys.stdin and sys.stdin.isatty()):
        raise InvalidInput("nothing was deleted: there is no terminal to ask on, so add --yes")
    typer.confirm(one_line(question), abort=True, err=True)
