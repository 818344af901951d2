"""Finding the stored memories most like some new ones, for consolidation."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from afterwit.domain.filters import Filter
from afterwit.domain.memory import Encoding
from afterwit.index.encoding import TERM
from afterwit.index.resident import ResidentIndex

_RARE_TERMS = 4
_NEWEST_HOLDERS = 500


def similar(
    index: ResidentIndex, wanted: Filter, encodings: Sequence[Encoding], count: int, *, by_meaning: bool
) -> list[dict[int, float]]:
    """For each encoding, the nearest memories and their cosines, best first.

    Unless `by_meaning`, only those that share one of its rarer terms are compared, at a cost that does not grow with
    the bank.
    """
    visible = index.passing(wanted)
    found = []
    for encoding in encodings:
        slots = np.flatnonzero(visible) if by_meaning else _sharing_terms(index, visible, encoding)
        scores = index.cosines(slots, vector_of(encoding))
        best = np.argsort(-scores)[:count]
        found.append(dict(zip(index["number"][slots[best]].tolist(), scores[best].tolist(), strict=True)))
    return found


def vector_of(encoding: Encoding) -> NDArray[np.int8]:
    return np.frombuffer(encoding.vector, np.int8)


def _sharing_terms(index: ResidentIndex, visible: NDArray[np.bool_], encoding: Encoding) -> NDArray[np.intp]:
    holders = sorted((index.terms.slots(key) for key in set(np.frombuffer(encoding.terms, TERM).tolist())), key=len)
    chosen: list[NDArray[np.intp]] = []
    for slots in holders:
        if len(seen := slots[visible[slots]]):
            chosen.append(seen[-_NEWEST_HOLDERS:])
        if len(chosen) == _RARE_TERMS:
            break
    return np.unique(np.concatenate(chosen)) if chosen else np.empty(0, np.intp)
