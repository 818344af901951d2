"""Names among capitalised words."""

from collections.abc import Iterator

from afterwit.text.names import context
from afterwit.text.names.lexicon import (
    ADJECTIVE,
    ADVERB,
    INFLECTED_VERB,
    NATIONALITY,
    NOUN,
    VERB,
    famous,
    is_ordinary,
    lists,
    looks_ordinary,
    roles,
)
from afterwit.text.names.name import COMPANY_SUFFIXES, PERSON, Mention
from afterwit.text.names.words import Word

_LONGEST_RUN = 8
_GERMAN_NOUN_ENDINGS = ("ung", "heit", "keit", "schaft", "tion", "tat", "nis", "ungen", "ment", "chen", "ern", "ag")


def capitalised_mentions(words: list[Word], language: str) -> Iterator[Mention]:
    taken = 0
    for word in words:
        if word.start < taken or not _is_part(word):
            continue
        run = _run_from(word, language)
        taken = run[-1].end
        run = _german_name(run) if language == "de" else _name(run, language)
        if run:
            kind = context.kind_of(run)
            number = run[-1].after
            end = number.end if number and kind != PERSON and _is_model_number(run[-1], number) else run[-1].end
            yield Mention(run[0].start, end, kind)


def _is_part(word: Word) -> bool:
    if not word.capital or word.text[0].isdigit() or word.key in lists("ordinary")["never"]:
        return word.key in famous() and word.capital
    if word.key in lists("cues")["dates"]:
        surname = word.after is not None and word.after.capital and not is_ordinary(word.right())
        return word.key in famous() and (surname or context.is_used_as_name(word))
    if word.text.isupper() and len(word.text) > 1 and word.key not in famous() and word.text != "US":
        # Shouting, unless it is short enough to be an acronym that happens to spell a word.
        return not is_ordinary(word.key) and (len(word.text) < 7 or word.text[1] == ".")
    return True


def _run_from(first: Word, language: str) -> list[Word]:
    run = [first]
    while len(run) < _LONGEST_RUN and (following := run[-1].after):
        if run[-1].possessive and not (following.capital and _has_head([following])):
            break
        step = [following] if _is_part(following) else _bridge(run[-1], following)
        if not step or (following.capital and following.key in lists("cues")["titles"] and language != "en"):
            break
        run += step
    return run


def _bridge(last: Word, link: Word) -> list[Word]:
    """The small words inside a name and the word after them: "Bank of England", "Ludwig van Beethoven"."""
    cues = lists("cues")
    is_head = last.key in cues["organization_heads"] or last.key in cues["place_heads"] or last.key in cues["of_heads"]
    if not (link.key in cues["particles"] or (is_head and link.key in cues["links"])):
        return []
    step = [link]
    if link.after and link.right() in ("the", "la", "der", "den", "los") and not link.after.capital:
        step.append(link.after)
    following = step[-1].after
    return [*step, following] if following and _is_part(following) else []


def _name(run: list[Word], language: str) -> list[Word]:
    """The part of a run of capitals that is a name, if any."""
    if language == "en" and run[0].initial and _is_heading(run):
        return []
    while run and (not run[0].capital or _is_lead_in(run, language)):
        run = run[1:]
    if len(run) != 1:
        return run
    word = run[0]
    if word.key in lists("cues")["forms_of_address"]:
        return []
    if len(word.text) == 1:
        return run if word.text in "CR" and word.left() in ("in", "and", "learning", "use", "using") else []
    if roles(word.key) & NATIONALITY and word.key not in famous() and word.left() not in lists("cues")["titles"]:
        return []
    return run


def _is_heading(run: list[Word]) -> bool:
    """A line In Title Case, like "Next Steps"."""
    if len(run) < 2 or run[-1].after or _has_head(run) or _is_famous(run):
        return False
    return all(is_ordinary(word.key) and word.key not in famous() for word in run)


def _is_lead_in(run: list[Word], language: str) -> bool:
    """Whether the first word is a title, or has its capital only because it opens the sentence."""
    word, cues = run[0], lists("cues")
    if len(run) > 1 and _is_famous(run):
        return False
    if word.key in cues["titles"] or (word.key in cues["relations"] and len(run) > 1):
        return not _has_head(run)
    if not word.initial:
        grammar = word.key in lists("ordinary")[language] and word.key not in famous() and not word.text.isupper()
        return grammar and (len(run) == 1 or word.key == "the")
    return not (_opens_english_name(run) if language == "en" and word.key.isascii() else _opens_name(run, language))


def _opens_english_name(run: list[Word]) -> bool:
    word = run[0]
    if not is_ordinary(word.key):
        return word.key in famous() or _is_unknown_name(run)
    if len(word.text) == 1:
        return len(run) > 1 and run[1].start - word.end == 2  # an initial and its full stop
    if word.key in famous():
        surname = len(run) > 1 and run[1].key not in famous()
        plain = word.key not in lists("ordinary")["en"] and not roles(word.key) & (VERB | ADJECTIVE)
        return surname or context.is_used_as_name(word) or (plain and not roles(word.right()) & NOUN)
    if word.key in lists("ordinary")["en"] or (roles(word.key) & ADVERB and not _has_head(run)):
        return False
    if len(run) == 1:
        return word.right() in lists("cues")["speech"] and word.key not in lists("cues")["relations"]
    if word.key in lists("cues")["place_heads"] or word.key in lists("cues")["of_heads"]:
        return True
    if roles(word.key) & (VERB | INFLECTED_VERB) or _is_famous(run[1:]):
        return _has_head(run[:2]) and not _is_famous(run[1:])
    return _has_head(run) or all(is_ordinary(other.key) for other in run)


def _is_unknown_name(run: list[Word]) -> bool:
    """An unknown word opens the sentence: a name, or slang, jargon or a slip."""
    word = run[0]
    if len(run) > 1 or word.possessive or not word.text.istitle() or context.acts_like_a_person(word):
        return True
    takes_object = word.right() in lists("cues")["determiners"] or word.right() in lists("cues")["pronouns"]
    return not takes_object and not looks_ordinary(word.key)


def _opens_name(run: list[Word], language: str) -> bool:
    """With no dictionary for the language, an opening word needs evidence of its own."""
    word = run[0]
    if word.key in lists("ordinary")[language]:
        return False
    if word.key in famous() or not word.text.istitle() or (_has_head(run[:1]) and len(run) > 1):
        return True
    if len(run) > 1:
        return run[1].capital and run[1].key not in famous()
    return context.acts_like_a_person(word) or (language == "en" and context.acts(word))


def _german_name(run: list[Word]) -> list[Word]:
    """Every German noun has a capital, so a name starts only where something else marks it."""
    cues, grammar = lists("cues"), lists("ordinary")["de"]
    for at, word in enumerate(run):
        if word.key in grammar or word.key in cues["titles"] or word.key in cues["relations"] or not word.capital:
            continue
        rest = run[at:]
        if word.key in famous() or not word.text.istitle() or (len(rest) > 1 and _has_head(rest)):
            # In "dass Anna Kaffee mag" the noun is no surname, but nothing short of a parser can tell.
            return rest if famous().get(word.key, PERSON) == PERSON or _has_head(rest) else rest[:1]
        if word.left() in cues["titles"]:
            return rest
        if word.key.endswith(_GERMAN_NOUN_ENDINGS) or word.key in lists("ordinary")["german_nouns"]:
            continue
        if context.cued_kind(word) or word.left() in ("in", "nach", "aus", "bei"):
            return rest
        if word.before is None and (context.acts_like_a_person(word) or len(rest) == 2):
            return rest
    return []


def _is_famous(run: list[Word]) -> bool:
    return " ".join(word.key for word in run) in famous()


def _has_head(run: list[Word]) -> bool:
    cues, last = lists("cues"), run[-1].key
    if last in COMPANY_SUFFIXES or last in cues["place_heads"]:
        return True
    return any(word.key in cues["organization_heads"] for word in run)


def _is_model_number(last: Word, number: Word) -> bool:
    """As in "Apollo 11", but not "Paris 3 times" or "Berlin 2019"."""
    if last.possessive or not number.key.isdecimal() or len(number.key) > 3:
        return False
    return number.right() not in lists("cues")["units"] and number.right() not in lists("cues")["dates"]
