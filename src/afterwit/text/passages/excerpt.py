"""Text that remembers where in the source each of its characters came from."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from afterwit.text.clean import clean

Span = tuple[int, int]
Edit = tuple[int, int, str]


class _Change(NamedTuple):
    start: int
    end: int
    old_start: int
    old_end: int


@dataclass(frozen=True, slots=True)
class Excerpt:
    """A slice or an edited copy of its parent. One with no parent is the source."""

    text: str
    parent: "Excerpt | None" = None
    offset: int = 0
    changes: Sequence[_Change] = ()

    def cut(self, start: int, end: int) -> "Excerpt":
        return Excerpt(self.text[start:end], self, start)

    def edit(self, edits: Iterable[Edit]) -> "Excerpt":
        """Replace spans, which come in order and do not overlap."""
        pieces: list[str] = []
        changes: list[_Change] = []
        read = written = 0
        for start, end, replacement in edits:
            pieces += self.text[read:start], replacement
            written += start - read
            changes.append(_Change(written, written + len(replacement), start, end))
            read, written = end, written + len(replacement)
        return Excerpt("".join(pieces) + self.text[read:], self, 0, changes) if changes else self

    def locate(self, start: int, end: int) -> Span:
        """The span in the source of a span of this text, which must not be empty."""
        if self.parent is None:
            return start, end
        return self.parent.locate(self._origin(start)[0], self._origin(end - 1)[1])

    def _origin(self, index: int) -> Span:
        count = bisect_right(self.changes, index, key=lambda change: change.start)
        if not count:
            return self.offset + index, self.offset + index + 1
        change = self.changes[count - 1]
        if index < change.end:
            return change.old_start, change.old_end
        origin = change.old_end + index - change.end
        return origin, origin + 1


_UNTIDY = re.compile(
    r"(?P<newline>\r\n?|[\u2028\u2029])|[\ud800-\udbff][\udc00-\udfff]|\x1b\[[0-9;]{0,40}m"
    r"|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufeff\ud800-\udfff]"
)


def tidy(excerpt: Excerpt) -> Excerpt:
    """Clean the text and end its lines with line feeds."""
    found = _UNTIDY.finditer(excerpt.text)
    return excerpt.edit((*match.span(), "\n" if match["newline"] else clean(match[0])) for match in found)


def trim(text: str, start: int, end: int) -> Span:
    piece = text[start:end]
    start += len(piece) - len(piece.lstrip())
    return start, start + len(piece.strip())
