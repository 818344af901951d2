"""What has been put in a bank. It is kept apart from the bank, so that a document which the user deletes stays gone."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from afterwit.agents.files import write_atomically
from afterwit.agents.state import State
from afterwit.agents.transcripts import records

_BANK = "bank"


class Ledger:
    """A mark for each document id. The file is only added to, so a batch costs the same however long it is."""

    def __init__(self, path: Path) -> None:
        self._path = path
        entries = [entry for record in records(path) for entry in record.items()] if path.exists() else []
        self.marks: dict[str, Any] = {key: mark for key, mark in dict(entries).items() if mark is not None}
        self._outdated = len(entries) - len(self.marks)

    def open_for(self, bank_identity: str) -> None:
        """A bank that was deleted and made again holds nothing."""
        is_new = self.marks.get(_BANK) != bank_identity
        if is_new:
            self.marks = {_BANK: bank_identity}
        if is_new or self._outdated > len(self.marks):
            write_atomically(self._path, json.dumps(self.marks).encode())

    def note(self, marks: Mapping[str, Any]) -> None:
        """A mark of None removes its entry."""
        # Beginning with the line break seals off a line that a crash tore.
        with self._path.open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps(marks))
        for key, mark in marks.items():
            if mark is None:
                self.marks.pop(key, None)
            else:
                self.marks[key] = mark

    def ids(self, kind: str) -> set[str]:
        return {key for key in self.marks if key.startswith(f"{kind}:")}


def ledger_of(state: State, bank: str) -> Ledger:
    return Ledger(state.folder / f"{bank}.ledger")
