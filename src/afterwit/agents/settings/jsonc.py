"""Editing JSON in place. Comments and trailing commas are allowed, and `remove` exactly undoes `add`."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from afterwit.agents.settings.file import newline_of, place
from afterwit.domain.errors import InvalidInput

Keys = Sequence[str | int]

# An unclosed string or comment matches to its end, so that no text is scanned twice.
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)|/\*.*", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{,:]\s*+,(?=\s*+[\]}}])|(,)(?=\s*+[\]}}])")
_BETWEEN = re.compile(r"[\s,:]*")
_COMMA = re.compile(r"\s*,")
_SPACE = " \t\r\n"
_decode = json.JSONDecoder().raw_decode


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


class Document:
    def __init__(self, text: str) -> None:
        self.text = text
        # Both views keep every offset, so that the standard parser can say where things are.
        self._bare = _blanked(_COMMENT, text)
        self._strict = _blanked(_TRAILING_COMMA, self._bare)
        self.is_blank = not self._bare.strip(_SPACE)
        try:
            self.value: Any = None if self.is_blank else json.loads(self._strict)
        except json.JSONDecodeError as error:
            raise InvalidInput(f"{place(text, error.pos)}: not valid JSON: {error.msg.removesuffix(' at')}") from None
        except (ValueError, RecursionError):
            raise InvalidInput("it nests too deeply, or holds too long a number") from None

    def get(self, keys: Keys) -> Any:
        value = self.value
        for key in keys:
            value = value[key] if isinstance(key, int) else value.get(key) if isinstance(value, dict) else None
        return value

    def place(self, keys: Keys) -> str:
        return place(self.text, self._start(keys))

    def add(self, keys: Keys, key: str | None, value: object) -> "Document":
        """Put a value last in the object or array at `keys`."""
        text, start = self.text, self._start(keys)
        members, closing = self._members(start)
        outer, step = self._line_start(start), self._step()
        member = json.dumps(value, indent=step, ensure_ascii=False)
        member = ("\n" + ("" if key is None else json.dumps(key) + ": ") + member).replace("\n", outer + step)
        if not members:
            return Document(text[: start + 1] + member + outer + text[start + 1 :])
        last, position = members[-1].end, len(text[:closing].rstrip(_SPACE))
        if _COMMA.match(self._bare, last):
            return Document(f"{text[:position]}{member},{text[position:]}")
        return Document(f"{text[:last]},{text[last:position]}{member}{text[position:]}")

    def replace(self, keys: Keys, value: object) -> "Document":
        start = self._start(keys)
        written = json.dumps(value, indent=self._step(), ensure_ascii=False).replace("\n", self._line_start(start))
        return Document(self.text[:start] + written + self.text[_decode(self._strict, start)[1] :])

    def remove(self, keys: Keys) -> "Document":
        text, start = self.text, self._start(keys[:-1])
        members, _ = self._members(start)
        index = max(index for index, member in enumerate(members) if member.key == keys[-1])
        own = members[index]
        before, after = text[: own.start].rstrip(_SPACE), text[own.end :]
        if not self._bare[len(before) - 1].strip() and not after.removeprefix(",").startswith(("\r", "\n")):
            # The line break after a comment has to stay.
            before = text[: own.start]
        if comma := _COMMA.match(self._bare, own.end):
            after = text[own.end : comma.end() - 1] + text[comma.end() :]
        elif index:
            position = self._bare.index(",", members[index - 1].end)
            before = before[:position] + before[position + 1 :]
        if len(members) == 1 and len(before) == start + 1:
            after = after.removeprefix(self._line_start(start))
        return Document(before + after)

    def _start(self, keys: Keys) -> int:
        position = self._skip(0)
        for key in keys:
            # Of a repeated key, parsers keep the last.
            position = {member.key: member.value for member in self._members(position)[0]}[key]
        return position

    def _members(self, start: int) -> tuple[list[_Member], int]:
        """Those of the object or array at `start`, and where it closes."""
        members: list[_Member] = []
        position = self._skip(start + 1)
        while self._strict[position] not in "]}":
            key, value = len(members), position
            if self._strict[start] == "{":
                key, value = _decode(self._strict, position)
                value = self._skip(value)
            members.append(_Member(key, position, value, _decode(self._strict, value)[1]))
            position = self._skip(members[-1].end)
        return members, position

    def _skip(self, position: int) -> int:
        gap = _BETWEEN.match(self._strict, position)
        return gap.end() if gap else position

    def _line_start(self, position: int) -> str:
        """A line break, and the indentation of the line that holds `position`."""
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return newline_of(self.text) + line[: len(line) - len(line.lstrip(" \t"))]

    def _step(self) -> str:
        indented = re.search(r'\n([ \t]++)"', self.text)
        return indented[1] if indented else "  "


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: " " * len(match[0]) if match[1] else match[0], text)
