"""What every kind of settings file can do."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from afterwit.domain.errors import InvalidInput

Made = list[list[str]]
"""The keys that installing had to make to hold our entries. Uninstalling removes these if empty, and no others."""


class SettingsFile(Protocol):
    """A missing file is empty text. Both methods raise `InvalidInput` for text that they cannot safely change."""

    @property
    def path(self) -> Path: ...

    def installed(self, text: str, made: Made) -> str:
        """Adds to `made`."""

    def uninstalled(self, text: str, made: Made) -> str: ...


@dataclass(frozen=True, slots=True)
class OwnFile:
    """A whole file of ours, known by its first line."""

    path: Path
    text: str

    def installed(self, text: str, made: Made) -> str:
        if self.uninstalled(text, made):
            raise InvalidInput("Afterwit did not write this file; rename it")
        return self.text

    def uninstalled(self, text: str, made: Made) -> str:
        return "" if text.startswith(self.text.splitlines()[0]) else text


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def place(text: str, offset: int) -> str:
    line, start = text.count("\n", 0, offset) + 1, text.rfind("\n", 0, offset)
    return f"line {line}, column {offset - start}"


def is_our_server(entry: object) -> bool:
    return "'afterwit', 'agents', 'mcp'" in repr(entry)
