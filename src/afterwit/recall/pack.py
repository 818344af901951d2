"""Filling the token budget."""

from collections.abc import Iterable, Sequence


def within_budget(order: Iterable[int], tokens: Sequence[int], budget: int) -> list[int]:
    """Best first, skipping what does not fit. A memory is never clipped: if none fits, the best comes whole."""
    chosen, best, left = [], None, budget
    for place in order if budget > 0 else ():
        best = place if best is None else best
        if tokens[place] <= left:
            chosen.append(place)
            left -= tokens[place]
    return chosen or ([] if best is None else [best])
