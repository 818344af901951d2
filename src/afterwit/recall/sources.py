"""The source text behind recalled memories."""

import math
from collections.abc import Sequence
from dataclasses import replace

from afterwit.domain.document import Chunk
from afterwit.domain.filters import TagFilter, matches
from afterwit.domain.memory import Memory
from afterwit.store import documents, links, memories
from afterwit.store.session import Session
from afterwit.text.tokens import clip_tokens, count_tokens


def source_chunks(db: Session, found: Sequence[Memory], max_tokens: int) -> list[tuple[Chunk, bool]]:
    """The chunks of these memories, best first, each with whether it was cut short to fit."""
    numbers = list(dict.fromkeys(memory.chunk for memory in found if memory.chunk))
    stored = documents.chunks_by_number(db, numbers)
    chunks, left = [], max_tokens
    for chunk in (stored[number] for number in numbers if number in stored and stored[number].text):
        if left <= 0:
            break
        tokens = count_tokens(chunk.text)
        chunks.append((chunk, False) if tokens <= left else (replace(chunk, text=clip_tokens(chunk.text, left)), True))
        left -= tokens
    return chunks


def source_facts(
    db: Session, observations: Sequence[Memory], wanted: TagFilter | None, max_tokens: int, each_max_tokens: int
) -> tuple[dict[int, list[Memory]], bool]:
    """The newest facts behind each observation, within the budgets (-1 for none), and whether any was left out.

    An observation in a wide scope may rest on facts that this reader may not see; those are never given.
    """
    supports = links.leaving(db, [each.number for each in observations], "supports")
    facts = memories.by_number(db, {link.target for link in supports}) if supports else {}
    behind: dict[int, list[Memory]] = {each.number: [] for each in observations}
    for link in sorted(supports, key=lambda link: -link.target):
        if (fact := facts.get(link.target)) and matches(wanted, fact.tags):
            behind[link.source].append(fact)
    left, truncated = math.inf if max_tokens < 0 else max_tokens, False
    for number, own in behind.items():
        share, behind[number] = math.inf if each_max_tokens < 0 else each_max_tokens, []
        for fact in own:
            if (tokens := count_tokens(fact.recalled_text)) > min(left, share):
                truncated = True
                break
            behind[number].append(fact)
            left, share = left - tokens, share - tokens
    return behind, truncated
