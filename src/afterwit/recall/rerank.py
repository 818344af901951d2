"""Spending the cross-encoder on the top few."""

import numpy as np
from numpy.typing import NDArray

from afterwit.domain.config import Budget
from afterwit.encoders import Reranker
from afterwit.recall.ranking import Ranking, probability

DEPTH: dict[Budget, int] = {"low": 0, "mid": 12, "high": 48}
WEIGHT = 0.2


def rerank(reranker: Reranker, query: str, ranking: Ranking, places: NDArray[np.intp], texts: list[str]) -> None:
    """Blend the cross-encoder in. It moves a candidate only as far as it can read both the query and that text."""
    logits = reranker.score(query, texts)
    trust = np.minimum(reranker.coverage(query), [reranker.coverage(text) for text in texts]) ** 2
    shift = np.zeros(len(ranking.numbers), np.float32)
    shift[places] = WEIGHT * trust * (logits - np.median(logits))
    ranking.reranker[places] = probability(logits)
    ranking.signals["reranker"] = shift
