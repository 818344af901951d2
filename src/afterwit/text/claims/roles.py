"""Notice when two texts use the same words in different roles."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from afterwit.text.claims import lexicon
from afterwit.text.claims.reading import Clause
from afterwit.text.claims.words import Kind

_REACH = 3


def reverses(claim: Sequence[Clause], source: Sequence[Clause]) -> bool:
    """Whether the claim turns "A pays B" into "B pays A", or "from A to B" into "from B to A"."""
    said = set(_triples(source))
    if any((c, b, a) in said and (a, b, c) not in said for a, b, c in _triples(claim)):
        return True
    ours, theirs = _markers(claim), _markers(source)
    moved = {key: (marks, theirs[key]) for key, marks in ours.items() if key in theirs and not marks & theirs[key]}
    gained = {mark for marks, _ in moved.values() for mark in marks}
    lost = {mark for _, marks in moved.values() for mark in marks}
    opposed = any(marks | others == {"from", "to"} for marks, others in moved.values())
    return opposed or bool(gained & lost & {"than", "from", "with"})


def _triples(clauses: Iterable[Clause]) -> Iterator[tuple[str, str, str]]:
    """Each word with those shortly before and after it, in the order of the active voice."""
    for clause in clauses:
        words = clause.words
        for at, middle in enumerate(words):
            if middle.kind is not Kind.CONTENT or middle.key in lexicon.MUTUAL or not middle.text[0] < "\u0e00":
                continue
            for before in words[max(at - _REACH, 0) : at]:
                for after in words[at + 1 : at + 1 + _REACH]:
                    if before.key == after.key or after.marker == "with" or before.kind is not after.kind:
                        continue
                    doer, done_to = (after, before) if after.marker == "by" else (before, after)
                    yield doer.key, middle.key, done_to.key


def _markers(clauses: Iterable[Clause]) -> dict[str, set[str]]:
    found = defaultdict(set)
    for clause in clauses:
        for word in clause.words:
            found[word.key].add(word.marker)
    return found


def counted(clauses: Iterable[Clause]) -> dict[str, set[str]]:
    """The numbers that stand right before each word: {"cat": {"2"}} for "two cats"."""
    found = defaultdict(set)
    for clause in clauses:
        for number, word in pairwise(clause.words):
            if number.kind is Kind.NUMBER and word.kind is Kind.CONTENT and word.marker == number.marker:
                found[word.key].add(number.key)
    return found
