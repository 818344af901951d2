"""Remove what must not become a memory: recalled memories that were echoed back, and base64."""

import re

from afterwit.text.passages.excerpt import Edit, Excerpt

# Stands between two JSON strings in a tidied text, so that no block reaches from one into the other.
BARRIER = "\x00"

_TAG = re.compile(r"<(/?)((?:hindsight|relevant|afterwit)_memories)(?:\s[^<>\x00]{0,200})?(?<!/)>|\x00", re.IGNORECASE)
_DATA_URL = re.compile(r"data:[\w.+/=;-]{0,100};base64,[A-Za-z0-9+/=_-]*")
_BASE64 = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{200,}={0,2}")


def without_noise(excerpt: Excerpt) -> Excerpt:
    excerpt = excerpt.edit(_echoes(excerpt.text))
    return excerpt.edit((*match.span(), "") for match in _DATA_URL.finditer(excerpt.text))


def without_blobs(excerpt: Excerpt) -> Excerpt:
    """Drop bare base64. Its mix of cases and digits tells it from a long word, a number or a DNA sequence."""
    found = _BASE64.finditer(excerpt.text)
    kinds = ("[a-z]", "[A-Z]", "[0-9]")
    return excerpt.edit((*run.span(), "") for run in found if all(re.search(kind, run[0]) for kind in kinds))


def _echoes(text: str) -> list[Edit]:
    """Pair each closing tag with the nearest opening one, so that a tag left open swallows nothing."""
    blocks: list[Edit] = []
    opened: dict[str, list[int]] = {}
    for tag in _TAG.finditer(text):
        if tag[0] == BARRIER:
            opened.clear()
        elif not tag[1]:
            opened.setdefault(tag[2].lower(), []).append(tag.start())
        elif starts := opened.get(tag[2].lower()):
            start = starts.pop()
            while blocks and blocks[-1][1] > start:
                start = min(start, blocks.pop()[0])
            blocks.append((start, tag.end(), " "))
    return blocks
