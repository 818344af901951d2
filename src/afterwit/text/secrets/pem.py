"""Private keys in PEM armour: whole, cut off at either end, or spread over quoted lines of code."""

import re
from collections.abc import Iterator

from afterwit.text.secrets.checks import is_mixed

Span = tuple[int, int]

_MARKER = re.compile(r"---{0,3} ?(BEGIN|END) [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{2,5}")
_BODY = re.compile(r"[A-Za-z0-9+/]{16}")
_ONE_WORD = re.compile(r"\s*+[A-Za-z0-9+/=]++\s*+")
_RUN = re.compile(r"[A-Za-z0-9+/=]++")
_WORD_OR_NUMBER = re.compile(r"[+/=]*+(?:[A-Z]?(?:[a-z]{2,}+[A-Z]?)*+|[0-9]*+)")
_QUOTING = re.compile(r'["\\]')
_PROSE = re.compile(r'["\\A-Za-z]')
_ENDS_LINE = re.compile(r"""[\r\n"'…]|\.\.\.| ?\[|\Z""")
# Room between two lines of a key for the armour's headers, or for the prefix that a log or a listing gives each line.
_MOST_GAP = 120
_FULL_LINE = 40


def private_keys(text: str) -> Iterator[Span]:
    """A marker with no key beside it, as in code that parses keys, is not a find."""
    markers = list(_MARKER.finditer(text)) if "PRIVATE KEY" in text else []
    for before, after in zip([None, *markers], [*markers, None], strict=True):
        opening = before.span() if before and before[1] == "BEGIN" else None
        closing = after.span() if after and after[1] == "END" else None
        start, end = before.end() if before else 0, after.start() if after else len(text)
        between = text[start:end] if opening or closing else ""
        if opening and closing and not _QUOTING.search(between) and _holds_a_key(between):
            yield opening[0], closing[1]
            continue
        forwards = [(start + a, start + b) for a, b in _lines(between)] if opening else []
        backwards = [(end - b, end - a) for a, b in _lines(between[::-1], backwards=True)] if closing else []
        spans = [opening, *forwards] if opening and forwards else []
        spans += [closing, *backwards] if closing and backwards else []
        yield from _joined(text, sorted(spans))


def _holds_a_key(text: str) -> bool:
    return bool(_BODY.search(text) or _ONE_WORD.fullmatch(text))


def _lines(text: str, backwards: bool = False) -> list[Span]:
    """The runs of base64 that follow on from the start of the text."""
    lines: list[Span] = []
    short: list[Span] = []
    reached = 0
    for run in _RUN.finditer(text):
        if run.start() - reached > _MOST_GAP:
            break
        gap = text[reached : run.start()]
        is_next = not any(map(str.isalpha, gap))
        if len(run[0]) >= (16 if is_next else _FULL_LINE) and (is_mixed(run[0]) or (is_next and not lines)):
            lines.append(run.span())
            reached = run.end()
        # Only a key's last line is short, or the one where it was cut.
        elif backwards:
            if not lines and (gap.isspace() or _is_scrambled(run[0][::-1])):
                short.append(run.span())
        elif _goes_on(text, lines) and _ENDS_LINE.match(text, run.end()) and (gap.isspace() or _is_scrambled(run[0])):
            short.append(run.span())
    return lines and lines + short


def _goes_on(text: str, lines: list[Span]) -> bool:
    start, end = lines[-1] if lines else (0, 0)
    return end - start >= _FULL_LINE and text[end - 1] != "="


def _is_scrambled(run: str) -> bool:
    return not _WORD_OR_NUMBER.fullmatch(run)


def _joined(text: str, spans: list[Span]) -> list[Span]:
    """Quotes and words between the lines are kept, so that the JSON or code around a key stays whole."""
    joined: list[Span] = []
    for start, end in spans:
        if joined and not _PROSE.search(text, joined[-1][1], start):
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        else:
            joined.append((start, end))
    return joined
