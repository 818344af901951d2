"""Filling the token budget."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from afterwit.domain.memory import Trait
from afterwit.recall.ranking import Ranking
from afterwit.store import links
from afterwit.store.session import Session


def overlaps(db: Session, ranking: Ranking) -> dict[int, set[int]]:
    """For each candidate, by place, those that it makes redundant: a fact's passages and a passage's facts."""
    place_of = {number: place for place, number in enumerate(ranking.numbers.tolist())}
    redundant: dict[int, set[int]] = defaultdict(set)
    for link in links.leaving(db, ranking.numbers[ranking.traits & Trait.DERIVED.value > 0].tolist(), "cites"):
        if link.target in place_of:
            redundant[place_of[link.source]].add(place_of[link.target])
            redundant[place_of[link.target]].add(place_of[link.source])
    return redundant


def within_budget(
    order: Sequence[int], tokens: Sequence[int], budget: int, redundant: Mapping[int, Iterable[int]]
) -> list[int]:
    """Best first, skipping what does not fit. A memory is never clipped: if none fits, the best comes whole."""
    chosen, said, left = [], set[int](), budget
    for place in order:
        if tokens[place] <= left and place not in said:
            chosen.append(place)
            said.update(redundant.get(place, ()))
            left -= tokens[place]
    return (chosen or list(order[:1])) if budget > 0 else []
