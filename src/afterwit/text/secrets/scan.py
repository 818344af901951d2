"""Replacing each find with `[REDACTED:label]`."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from afterwit.domain.config import BankConfig
from afterwit.text.secrets.escapes import bare_numbers, in_original, unescaped
from afterwit.text.secrets.formats import FINDERS
from afterwit.text.secrets.pem import Span

Find = tuple[Span, str]

# Replacing one secret can lay bare another that was joined to it. The bound keeps the time linear.
_MOST_PASSES = 4
_SHORTEST_FIND = len("a@b.cd")
_PATH_OR_ESCAPE = re.compile(r"\\(?:npm_|r8_|rk_)")


@dataclass(frozen=True, slots=True)
class Redacted:
    text: str
    labels: tuple[str, ...]
    """Of what was found."""


def redact(text: str, labels: Collection[str], *, name: str = "") -> Redacted:
    """`name` is that of the field that holds the text, since some secrets are known only by what they are called."""
    found: dict[str, None] = {}
    lead = f"{name}: " if name else ""
    for _ in range(_MOST_PASSES):
        finds = [
            ((max(start - len(lead), 0), end - len(lead)), label)
            for (start, end), label in _find(lead + text, labels)
            if end > len(lead)
        ]
        if not finds:
            break
        found |= {label: None for _, label in finds}
        text = _replaced(text, _merged(finds))
    return Redacted(text, tuple(found))


def masked(config: BankConfig, text: str) -> str:
    """For text that is only passed on, such as a question: what the bank would block is redacted too."""
    return redact(text, config.memory_defense.actions()).text if config.memory_defense else text


def _find(text: str, labels: Collection[str]) -> list[Find]:
    if len(text) < _SHORTEST_FIND or not labels:
        return []
    if "\\" not in text:
        return _find_plain(text, labels)
    finds = _find_plain(unescaped(text), labels)
    finds = list(zip(in_original(text, [span for span, _ in finds]), (label for _, label in finds), strict=True))
    # In a Windows path, a token's first letter only looks like an escape. In JSON its backslash is doubled.
    if _PATH_OR_ESCAPE.search(text):
        for (start, end), label in _find_plain(text, {"npm_token", "replicate_token", "stripe_restricted"} & {*labels}):
            before = text[max(start - 64, 0) : start]
            finds.append(((start - (len(before) - len(before.rstrip("\\"))) % 2, end), label))
    return finds


def _find_plain(text: str, labels: Collection[str]) -> list[Find]:
    return [(span, label) for label, find in FINDERS.items() if label in labels for span in find(text)]


def _merged(finds: list[Find]) -> list[Find]:
    """Finds that overlap become one, under the label of the first."""
    merged: list[Find] = []
    for (start, end), label in sorted(finds, key=lambda find: find[0][0]):
        if merged and start < merged[-1][0][1]:
            (first, last), label = merged.pop()
            start, end = first, max(last, end)
        merged.append(((start, end), label))
    return merged


def _replaced(text: str, finds: list[Find]) -> str:
    numbers = bare_numbers(text, [span for span, _ in finds])
    pieces, position = [], 0
    for (start, end), label in finds:
        quote = '"' if (start, end) in numbers else ""
        pieces += [text[position:start], f"{quote}[REDACTED:{label}]{quote}"]
        position = end
    return "".join([*pieces, text[position:]])
