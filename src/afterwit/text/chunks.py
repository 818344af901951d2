"""Slice a source into chunks, the unit of change detection."""

import json
import re
from collections.abc import Sequence
from itertools import pairwise

from afterwit.text.passages import Passage
from afterwit.text.passages.packing import pack

# Where one turn's closing syntax ends and the next one's label begins: JSON, a role wrapper, a line.
_BETWEEN_TURNS = (re.compile(r"\}\s*+,\s*+(?=\{)"), re.compile(r":end\]\s*"), re.compile(r"[\r\n]+"))
# Seams, from the one least fit for a cut to the best.
_BESIDE_WORDS, _WITHIN_TURN, _TURN, _SECTION = range(4)


def is_message_array(text: str) -> bool:
    """Whether the text is a JSON array of one or more objects, which an append can extend."""
    if not text.lstrip().startswith("["):
        return False
    try:
        value = json.loads(text, parse_int=str)
    except (ValueError, RecursionError):
        return False
    return bool(value) and all(isinstance(item, dict) for item in value)


def split_chunks(source: str, passages: Sequence[Passage], size: int) -> list[tuple[int, int]]:
    """Spans that partition the source without cutting a passage.

    Each holds at most `size` characters, unless one passage or the gap between two is larger. The cuts depend on
    the text around them, so an edit leaves distant chunks as they were.
    """
    if len(source) <= size or not passages:
        return [(0, len(source))]
    strengths = {edge: _BESIDE_WORDS for passage in passages for edge in (passage.start, passage.end)}
    for before, after in pairwise(passages):
        strength = _WITHIN_TURN if after.continues else _TURN if after.heading == before.heading else _SECTION
        strengths[_seam(source, before.end, after.start)] = strength
    spans = list(pairwise(sorted({0, len(source), *strengths})))
    runs = pack(source, spans, size, [strengths.get(start, _BESIDE_WORDS) for start, _ in spans])
    return [(spans[run[0]][0], spans[run[-1]][1]) for run in runs]


def _seam(source: str, start: int, end: int) -> int:
    """The place in the gap between two passages that leaves each with its own label."""
    for pattern in _BETWEEN_TURNS:
        if match := pattern.search(source, start, end):
            return match.end()
    return end
