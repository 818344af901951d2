"""Which letters a model can read, judged from its vocabulary.

Counting unknown tokens is not enough: English BERT spells Russian or Korean letter by letter without one. Nor are
one-character pieces a sign of trouble: they are how a multilingual model reads Chinese, and any model reads a hash.
What sets a model that learnt a script apart is that its vocabulary spends many entries on it.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterable

# English BERT has about 500 Chinese characters, and under 100 pieces in any other script but Latin.
_PIECES_OF_A_LEARNT_SCRIPT = 800
_SAMPLE_CHARACTERS = 2000
# A Chinese character or a Korean syllable says about as much as three Latin letters.
_WIDE_LETTER_WEIGHT = 3


def learnt_alphabet(vocabulary: Iterable[str]) -> str:
    """The vocabulary's letters, in lower case, in the scripts to which it gives many pieces."""
    pieces = {piece.lstrip("#▁Ġ").lower() for piece in vocabulary}
    scripts = {letter: _script(letter) for letter in set("".join(pieces)) if letter.isalpha()}
    sizes = Counter(scripts.get(piece[:1]) for piece in pieces)
    return "".join(sorted(letter for letter, script in scripts.items() if sizes[script] >= _PIECES_OF_A_LEARNT_SCRIPT))


def _script(letter: str) -> str:
    script = unicodedata.name(letter, "").partition(" ")[0]
    return "KANA" if script.startswith(("HIRAGANA", "KATAKANA")) else script


def share_in_alphabet(text: str, alphabet: frozenset[str]) -> float:
    """The share of the text's letters that are in the alphabet; 1 if it has none."""
    known = total = 0
    for letter, count in Counter(unicodedata.normalize("NFKC", text[:_SAMPLE_CHARACTERS]).lower()).items():
        if letter.isalpha():
            weight = count * (_WIDE_LETTER_WEIGHT if unicodedata.east_asian_width(letter) == "W" else 1)
            total += weight
            known += weight * (letter in alphabet)
    return known / total if total else 1.0
