"""How a language's date words and phrases are written down, and compiled on first use.

A word list gives values by position: commas part values, "|" parts synonyms, and "stem~a/b" adds endings.
A template is a regular expression over folded text, in which a space is any short gap and <slot> is a word
list or a number. A template runs only on text that holds a word of the slot marked with "!".
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property

WORD = re.compile(r"[^\W\d_]+")

# What the first entry of a word list is worth, where it is not 1.
_FIRST_VALUE = {"shift": -2, "named": -3, "nth": 0, "yearshift": -2}
_DAY = r"3[01]|[12][0-9]|0?[1-9]"
_DIGITS = {
    "day": _DAY,
    "day2": _DAY,
    "mm": r"1[0-2]|0?[1-9]",
    "year": r"[12][0-9]{3}",
    "yy": r"[0-9]{2}",
    "count": r"(?<![0-9][.,])[0-9]{1,3}",
    "count2": r"[0-9]{1,3}",
    "quarter": r"[1-4]",
}


@cache
def _folding() -> dict[int, str]:
    table = {code: unicodedata.normalize("NFD", chr(code))[0].lower() for code in range(0xC0, 0x180)}
    table |= {code: chr(code - 0xFEE0).lower() for code in range(0xFF01, 0xFF5F)}
    return table | {ord(a): b for a, b in zip("’‘–—−‑〜\xa0ёЁйЙ", "''----~ ееии", strict=True)}


def fold(text: str) -> str:
    """Lower case without accents, which people often leave off. Every character keeps its position."""
    return (text if text.isascii() else text.translate(_folding())).lower()


def _spellings(entry: str) -> Iterator[str]:
    for word in filter(None, fold(entry).strip().split("|")):
        stem, _, endings = word.partition("~")
        yield from (stem + ending for ending in endings.split("/"))


@dataclass(frozen=True, eq=False)
class Language:
    words: dict[str, str]
    # Templates by the kind of date that they name; the kinds are in resolve.py.
    templates: dict[str, list[str]]
    # Expressions for what comes just before a phrase, or near it.
    cue: str = ""  # makes a bare month, year or weekday a date
    habit: str = ""
    past: str = ""
    future: str = ""
    # For a language whose words are not parted by spaces: the characters that its dates are sure to hold.
    script: str = ""
    macros: dict[str, str] = field(default_factory=dict)

    @cached_property
    def values(self) -> dict[str, dict[str, int]]:
        return {
            slot: {
                word: value
                for value, entry in enumerate(entries.split(","), _FIRST_VALUE.get(slot, 1))
                for word in _spellings(entry)
            }
            for slot, entries in self.words.items()
        }

    def expression(self, template: str) -> str:
        for name, body in self.macros.items():
            template = template.replace(f"<{name}>", body)
        # Only letters are folded here: lowering the template would turn \W into \w.
        spaced = template.translate(_folding()).replace(" ?", r"\s{0,2}").replace(" ", r"\s{1,3}")
        body = re.sub(r"(?<!\?P)<(\w+)!?>", lambda slot: f"(?P<{slot[1]}>{self._slot(slot[1])})", spaced)
        return rf"(?:(?<![0-9])|(?![0-9])){body}" if self.script else rf"(?<!\w)(?:{body})(?!\w)"

    def _slot(self, name: str) -> str:
        return _DIGITS.get(name) or "|".join(map(re.escape, sorted(self.values[name], key=len, reverse=True)))


@dataclass(frozen=True, eq=False)
class Rule:
    language: Language
    kind: str
    template: str

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.language.expression(self.template))

    def triggers(self) -> set[str]:
        """Words of which the text must hold one. "0" stands for a four-digit number."""
        slot = re.findall(r"<(\w+)!>", self.template)
        if self.language.script and not slot:
            return set(self.language.script)
        if slot == ["year"]:
            return {"0"}
        words = self.language.values[slot[0]]
        if self.language.script:
            return {word[-1] for word in words}
        return {max(WORD.findall(word), key=len, default=word) for word in words}


@cache
def pattern(expression: str) -> re.Pattern[str]:
    """Compile on first use, for folded text."""
    return re.compile(expression.translate(_folding()))
