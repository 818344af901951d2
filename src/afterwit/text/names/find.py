"""Run every finder over a text and settle their overlaps."""

from collections.abc import Container, Iterable

from afterwit.text.names.capitals import capitalised_mentions
from afterwit.text.names.known import candidates, known_mentions
from afterwit.text.names.literal import NOT_A_NAME, literal_mentions
from afterwit.text.names.name import Mention, Name, name_key
from afterwit.text.names.uncased import lower_case_mentions, numbered_mentions
from afterwit.text.names.unspaced import unspaced_mentions
from afterwit.text.names.words import Word, guess_language, split_words

MAX_NAMES = 32
MAX_LENGTH = 100


def find_names(text: str, known: Container[str] = frozenset()) -> list[Name]:
    """The distinct names in a text, in order. `known` holds the keys of the entities that the bank already has."""
    return _names(text, *_read(text), known)


def candidate_keys(text: str) -> set[str]:
    """Every key that `find_names` might look up for this text, and the keys of the names it finds unaided."""
    literals, words, language = _read(text)
    keys = {candidate[0] for candidate in candidates(text, words, language)}
    return keys | {name_key(name.text) for name in _names(text, literals, words, language, ())}


def _names(text: str, literals: list[Mention], words: list[Word], language: str, known: Container[str]) -> list[Name]:
    remembered = list(known_mentions(text, words, language, known)) if known else []
    guessed = [
        *numbered_mentions(words, text),
        *capitalised_mentions(words, language),
        *lower_case_mentions(words, language),
    ]
    # The longest wins, so a known "Alice" does not cut "Alice Chan" short; a rule's kind wins a tie.
    rest = sorted([*guessed, *unspaced_mentions(text), *remembered], key=lambda found: found.start - found.end)
    names: dict[str, Name] = {}
    for start, end, kind in sorted(_without_overlaps([*literals, *rest], len(text))):
        written = " ".join(text[start:end].split())
        if kind != NOT_A_NAME and 0 < len(written) <= MAX_LENGTH:
            names.setdefault(name_key(written), Name(written, kind))
            if len(names) == MAX_NAMES:
                break
    return list(names.values())


def _read(text: str) -> tuple[list[Mention], list[Word], str]:
    literals = _without_overlaps(literal_mentions(text), len(text))
    words = split_words(_blank_out(text, literals))
    return literals, words, guess_language(words)


def _blank_out(text: str, literals: list[Mention]) -> str:
    """Hide literal names, and the rest of a link, from the rules for words. Offsets stay as they are."""
    pieces, done = [], 0
    for start, end, _ in sorted(literals):
        pieces += [text[done:start], "#" * (end - start)]
        done = end
    return "".join([*pieces, text[done:]])


def _without_overlaps(mentions: Iterable[Mention], length: int) -> list[Mention]:
    """Earlier mentions win."""
    taken, kept = bytearray(length), []
    for mention in mentions:
        if taken.find(1, mention.start, mention.end) < 0:
            taken[mention.start : mention.end] = b"\1" * (mention.end - mention.start)
            kept.append(mention)
    return kept
