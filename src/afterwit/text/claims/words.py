"""Cut one speaker's text into the words that carry a claim."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

import regex

from afterwit.text.claims import lexicon, numbers
from afterwit.text.names import find_names
from afterwit.text.names.lexicon import is_ordinary
from afterwit.text.names.name import UNSPACED, fold
from afterwit.text.terms import terms

# Who a pronoun stands for when the text does not say.
ANYONE, SOMEONE_ELSE = "?anyone", "?someone else"
USER, ASSISTANT = "user", "assistant"


class Kind(Enum):
    PARTY = auto()  # a name, or a pronoun for a person
    CONTENT = auto()
    NUMBER = auto()
    NEGATOR = auto()
    FUNCTION = auto()
    PAUSE = auto()
    STOP = auto()


@dataclass(slots=True)
class Word:
    kind: Kind
    text: str
    key: str = ""
    named: bool = False
    possessive: bool = False
    negated: bool = False
    marker: str = ""


_LETTER = rf"[[\p{{L}}\p{{M}}\d_]--[{UNSPACED}]]"
_TOKEN = regex.compile(
    rf"(?P<number>{numbers.NUMBER})|(?P<word>{_LETTER}++(?:['./@]{_LETTER}++|-\d++)*+(?:\+\+|#)?)"
    r"|(?P<negator>ません|なかった|ない|않|없|아니|ไม่|[不没沒未](?![错錯过過仅来]))"
    r"|(?P<party>我们|我|私|僕|저는|나는|用户|ユーザー|사용자)"
    rf"|(?P<unspaced>[{UNSPACED}]\p{{M}}*+)|(?P<stop>[.!?;。؟।\n])|(?P<pause>[,:()—–、]| - )|(?P<sign>[$€£%])",
    regex.V1,
)
_SIGNS = {"$": "dollar", "€": "euro", "£": "pound", "%": "percent"}
_REWRITES = [
    (regex.compile(pattern, regex.I), plain)
    for pattern, plain in (
        (r"\b(?:can't|cannot|can not) wait\b", "am excited"),
        (r"\b(?:not (?:only|just)|no (?:problem|worries|doubt|wonder)|(?:can't|cannot) believe|don't forget)\b", ""),
        (r"\b(?:can't|cannot) stand\b", "hate"),
        (r"\b(?:instead of|rather than|as opposed to)\b", "than"),
        (r"\b(?:gave|given|gives?) up\b", "quit"),
        (r"\bpassed away\b", "died"),
        (r"\bused to\b", "previously"),
        (r"\b(?:turn(?:s|ed)?|switch(?:es|ed)?) on\b", "enabled"),
        (r"\b(?:turn(?:s|ed)?|switch(?:es|ed)?|shut) off\b", "disabled"),
        (r"\b(?:going to|gonna)(?= be\b)", "will"),
        (r"\b(mr|mrs|ms|dr|prof|st|vs)\.", r"\1"),
        (r"\bwon't\b", "will not"),
        (r"\bcan't\b", "can not"),
        (r"n't\b", " not"),
        (r"'ll\b", " will"),
        (r"\b(j|l|d|n|qu)'(?=\p{L})", r"\1 "),
    )
]
_CLITIC = regex.compile(r"'(?:s|m|d|re|ve)$")
_MARK_PILE = regex.compile(r"([\p{M}\uff9e\uff9f]{8})[\p{M}\uff9e\uff9f]+")
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_GRAMMAR = regex.compile(r"[\p{Hiragana}的了是在有和也都很个们这那一은는이가을를에의다요습니]")
_NAME_PART = regex.compile(r"[^\s-]+")
_ENGLISH = frozenset({"the", "is", "to", "and", "of", "has", "i", "at", "for", "with", "my", "on", "are", "was"})
_TITLES = frozenset({"mr", "mrs", "ms", "dr", "prof", "l", "d", "n", "qu"})


def tidy(text: str) -> str:
    if text.isascii():
        return text
    text = _MARK_PILE.sub(r"\1", _INVISIBLE.sub("", text))
    return unicodedata.normalize("NFKC", text).replace("’", "'")


def party_key(name: str) -> str:
    """The key of a speaker, or of one word of a name."""
    first = next(iter(fold(name).split()), "")
    if first in lexicon.USER or first in ("用户", "ユーザー", "사용자"):
        return USER
    return ASSISTANT if first in lexicon.ASSISTANT else first if first.isascii() else next(iter(terms(first)), first)


def words(text: str, speaker: str, listener: str) -> Iterator[Word]:
    names = {fold(part) for name in find_names(text) for part in _NAME_PART.findall(name.text)}
    for pattern, plain in _REWRITES:
        text = pattern.sub(plain, text)
    matches = list(_TOKEN.finditer(text))
    # German capitalises every noun, so elsewhere a capital makes a name only at the start.
    english = any(match[0].lower() in _ENGLISH for match in matches)
    for match in matches:
        written, group = match[0], match.lastgroup
        if group == "word":
            yield _word(written, names, speaker, listener, capitals=english or match.start() == 0)
        elif group == "number":
            yield Word(Kind.NUMBER, written, numbers.value(written))
        elif group == "sign":
            yield Word(Kind.CONTENT, written, lexicon.key(_SIGNS[written]))
        elif group == "party":
            yield Word(Kind.PARTY, written, USER if party_key(written) == USER else speaker)
        elif group == "unspaced":
            yield Word(Kind.FUNCTION if _GRAMMAR.match(written) else Kind.CONTENT, written, written)
        else:
            yield Word(Kind[str(group).upper()], written)


def _word(written: str, names: set[str], speaker: str, listener: str, *, capitals: bool) -> Word:
    folded = fold(written)
    text = _CLITIC.sub("", folded)
    possessive = text in lexicon.POSSESSIVES
    if text in lexicon.FIRST_PERSON or (text in lexicon.WE and written != "US"):
        return Word(Kind.PARTY, text, speaker, possessive=possessive)
    if text in lexicon.SECOND_PERSON or text in lexicon.THIRD_PERSON:
        return Word(
            Kind.PARTY, text, listener if text in lexicon.SECOND_PERSON else SOMEONE_ELSE, possessive=possessive
        )
    if text in lexicon.NEGATORS or text in lexicon.CLAUSE_NEGATORS:
        return Word(Kind.NEGATOR, text)
    if text in _TITLES or (text in lexicon.FUNCTION_WORDS and text not in names and text not in lexicon.HEDGES):
        return Word(Kind.FUNCTION, text)
    if text in lexicon.USER or (text in lexicon.ASSISTANT and text != "ai"):
        return Word(Kind.PARTY, text, party_key(text), possessive=folded != text)
    if text in names or text == speaker or (capitals and written[0].isupper() and not is_ordinary(text[:100])):
        return Word(Kind.PARTY, text, party_key(text), named=True, possessive=folded != text)
    if text in lexicon.CLAUSE_OPENERS and text != "after":
        return Word(Kind.FUNCTION, text)
    return Word(Kind.CONTENT, text, lexicon.key(text))
