"""Notice when two texts use the same words in different roles."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, product

from afterwit.text.claims import lexicon
from afterwit.text.claims.reading import Clause
from afterwit.text.claims.words import SOMEONE_ELSE, Kind, Word
from afterwit.text.names.lexicon import INFLECTED_VERB, VERB, roles

_REACH = 3


def reverses(claim: Sequence[Clause], source: Sequence[Clause]) -> bool:
    """Whether the claim turns "A pays B" into "B pays A", or "from A to B" into "from B to A"."""
    said = set(_triples(source))
    doers = {(a, b) for a, b, _ in said}
    for a, b, c in _triples(claim):
        turned = (c, b, a) in said or ((c, b, SOMEONE_ELSE) in said and (a, b) not in doers)
        if turned and (a, b, c) not in said:
            return True
    ours, theirs = _markers(claim), _markers(source)
    moved = {key: (marks, theirs[key]) for key, marks in ours.items() if key in theirs and not marks & theirs[key]}
    # The "to" of "how to code" points at no one.
    gained = {mark for key, (marks, _) in moved.items() for mark in marks if mark != "to" or not roles(key) & VERB}
    lost = {mark for _, marks in moved.values() for mark in marks}
    opposed = any(marks | others == {"from", "to"} for marks, others in moved.values())
    loser_wins = any("than" in marks and "than" not in ours.get(key, {"than"}) for key, marks in theirs.items())
    return opposed or (loser_wins and "than" in gained) or bool(gained & lost & {"than", "from", "to", "with"})


def _triples(clauses: Iterable[Clause]) -> Iterator[tuple[str, str, str]]:
    """Each word with those shortly before and after it, in the order of the active voice."""
    for clause in clauses:
        words = clause.words
        for at, middle in enumerate(words):
            if middle.kind is not Kind.CONTENT or middle.key in lexicon.MUTUAL or middle.is_character:
                continue
            following = words[at + 1 : at + 1 + _REACH]
            passive = any(word.marker == "by" for word in following) and middle.marker != "by"
            for before, after in product(words[max(at - _REACH, 0) : at], following):
                alike = before.kind is after.kind or (words[at - 1] is before and _acts(middle, after))
                if before.key == after.key or after.marker == "with" or not alike:
                    continue
                if not passive:
                    yield _key(before), middle.key, _key(after)
                elif after.marker == "by":
                    yield _key(after), middle.key, _key(before)


def _key(word: Word) -> str:
    """One key for a word, whether or not it was taken for a name."""
    return lexicon.key(word.key) if word.kind is Kind.PARTY and word.key.isalpha() else word.key


def _acts(verb: Word, on: Word) -> bool:
    return on.kind is not Kind.NUMBER and on.marker in ("", "by") and bool(roles(verb.text) & INFLECTED_VERB)


def _markers(clauses: Iterable[Clause]) -> dict[str, set[str]]:
    found = defaultdict(set)
    for clause in clauses:
        for word in clause.words:
            found[_key(word)].add(word.marker)
    return found


def counted(clauses: Iterable[Clause]) -> dict[str, set[str]]:
    """The numbers that stand right before each word: {"cat": {"2"}} for "two cats"."""
    found = defaultdict(set)
    for clause in clauses:
        for number, word in pairwise(clause.words):
            if number.kind is Kind.NUMBER and word.kind is Kind.CONTENT and word.marker == number.marker:
                found[word.key].add(number.key)
    return found
