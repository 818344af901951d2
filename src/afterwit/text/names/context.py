"""What the words around a name say about it."""

from afterwit.text.names.lexicon import ADJECTIVE, ADVERB, INFLECTED_VERB, NOUN, VERB, famous, lists, roles
from afterwit.text.names.name import COMPANY_SUFFIXES, CONCEPT, ORGANIZATION, PERSON, PLACE
from afterwit.text.names.words import Word


def cued_kind(word: Word) -> str | None:
    """The kind of name that the words before this one announce: "met", "moved to", "works at"."""
    if word.before is None:
        return None
    cues, one, two = lists("cues"), word.left(), f"{word.left(2)} {word.left()}"
    if one in cues["titles"] or one in cues["relations"] or one in cues["pets"]:
        return PERSON
    for kind, title in ((ORGANIZATION, "before_organization"), (PLACE, "before_place"), (PERSON, "before_person")):
        if two in cues[title] or one in cues[title]:
            return kind
    return None


def acts(word: Word) -> bool:
    """Whether the next word is a verb of which this one could be the subject."""
    verb = word.after
    if verb and verb.key in lists("cues")["adverbs"]:
        verb = verb.after
    if verb is None or verb.capital:
        return False
    if verb.key in lists("cues")["auxiliaries"]:
        return True
    return bool(roles(verb.key) & INFLECTED_VERB) and not verb.key.endswith("ing") and verb.key not in ("are", "were")


def acts_like_a_person(word: Word) -> bool:
    return word.right() in lists("cues")["after_person"]


def is_determined(word: Word) -> bool:
    """Whether an article or the like marks this as a common noun: "a mark", "my red rose"."""
    determiners = lists("cues")["determiners"]
    adjective_between = roles(word.left()) & ADJECTIVE and word.left(2) in determiners
    return word.left() in determiners or (bool(adjective_between) and not cued_kind(word))


def is_used_as_name(word: Word) -> bool:
    """For an ordinary word that can also be a name: "ask will" and "mark said", but not "mark the date"."""
    cues, grammar = lists("cues"), lists("ordinary")["en"]
    if is_determined(word) or word.left() in cues["before_verb"]:
        return False
    if word.key in grammar or word.key in cues["dates"]:
        if word.key not in famous():
            return False
        as_verb = word.right() in cues["pronouns"] or roles(word.right()) & VERB
        return word.possessive or acts_like_a_person(word) or (cued_kind(word) == PERSON and not as_verb)
    if word.possessive or acts_like_a_person(word) or word.left() in cues["questions"]:
        return True
    if cued_kind(word) == PERSON:
        return word.right() in grammar or not roles(word.right()) & NOUN or acts(word)
    if word.right() == "and" and word.after and word.after.right() in ("i", "me"):
        return True
    return word.before is None and acts(word) and not roles(word.key) & ADVERB


def kind_of(words: list[Word]) -> str:
    cues, first, last = lists("cues"), words[0], words[-1]
    cue = cued_kind(first)
    if first.left() in cues["titles"]:
        return PERSON
    if listed := famous().get(" ".join(word.key for word in words)):
        return cue if cue in (PLACE, ORGANIZATION) and listed == PERSON else listed
    if len(words) > 1:
        if last.key in COMPANY_SUFFIXES or not cues["organization_heads"].isdisjoint(word.key for word in words):
            return ORGANIZATION
        if first.key in cues["place_heads"] or last.key in cues["place_heads"]:
            return PLACE
        if famous().get(first.key) == PERSON and cue in (None, PERSON) and not last.key.isdigit():
            return PERSON
    if any(word.text.isupper() and len(word.text) > 1 for word in words) and cue != ORGANIZATION:
        return CONCEPT
    if cue:
        return cue
    if acts_like_a_person(last):
        return PERSON
    return PLACE if first.left() in cues["place_prepositions"] else CONCEPT
