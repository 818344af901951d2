"""The candidates of one recall, as they pass from stage to stage."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from afterwit.index.search import Numbers, Scores


@dataclass(slots=True, kw_only=True)
class Ranking:
    """Parallel arrays with an entry for each candidate."""

    numbers: Numbers
    tokens: NDArray[np.int32]
    semantic: Scores
    keyword: Scores
    reranker: Scores
    """NaN where the cross-encoder did not look."""
    signals: dict[str, Scores]
    """What each signal adds to the score, in log-odds."""

    def scores(self) -> Scores:
        return probability(np.sum(list(self.signals.values()), axis=0))

    def order(self) -> NDArray[np.intp]:
        """Best first; the later memory wins a tie."""
        return np.lexsort((-self.numbers, -np.sum(list(self.signals.values()), axis=0)))


def probability(log_odds: Scores) -> Scores:
    result: Scores = 1 / (1 + np.exp(-np.clip(log_odds, -30, 30)))
    return result
