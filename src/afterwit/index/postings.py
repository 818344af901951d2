"""An inverted index from 32-bit keys to slots."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

_SHIFT = np.uint64(32)


class Postings:
    """Sorted runs of `key << 32 | slot`. Runs of like size merge, so adding costs O(log n) a posting, amortised."""

    def __init__(self) -> None:
        self._runs: list[NDArray[np.uint64]] = []

    def add(self, keys: ArrayLike, slots: ArrayLike) -> None:
        """Slots must be higher than any added before. A pair may repeat."""
        run = np.asarray(keys, np.uint64) << _SHIFT | np.asarray(slots, np.uint64)
        while self._runs and len(self._runs[-1]) <= 2 * len(run):
            run = np.concatenate([self._runs.pop(), run])
        if len(run):
            run.sort()
            self._runs.append(run)

    def slots(self, key: int) -> NDArray[np.intp]:
        """In ascending order, once for each time that the pair was added."""
        first, last = np.uint64(key << 32), np.uint64(key << 32 | 0xFFFFFFFF)
        found = [run[run.searchsorted(first) : run.searchsorted(last, "right")] for run in self._runs]
        return (np.concatenate(found) - first).astype(np.intp) if found else np.empty(0, np.intp)

    @property
    def nbytes(self) -> int:
        return sum(run.nbytes for run in self._runs)
