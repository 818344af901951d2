"""Scoring a candidate in its context: a weighted sum of signals."""

import numpy as np

from afterwit.domain.memory import Trait
from afterwit.index.search import Scores, Search
from afterwit.recall.reading import Reading
from afterwit.recall.retrieve import Pool
from afterwit.text.terms import terms

WEIGHTS = {
    "keyword": 4.0,
    "keyword_asked": 2.1,
    "meaning": 0.6,
    "meaning_before": 0.3,
    "meaning_after": 0.2,
    "speaker": 2.3,
    "period": 1.4,
    "dated": 0.4,
    "length": 0.7,
    "question": -0.6,
}
BIAS = -6.0


def measure(search: Search, pool: Pool, reading: Reading) -> dict[str, Scores]:
    n = pool.numbers
    c = search.columns(np.stack([search.before(n), n, search.after(n)]))
    kw = c.term_scores.sum(2)
    kw /= max(kw.max(initial=0), 1e-6)
    z = (c.similarity - search.similarity_mean) / max(search.similarity_spread, 0.05) * reading.legibility
    named = [i for s, i in search.speakers.items() if s and set(terms(s)) & set(reading.terms)]
    q = (c.traits & Trait.QUESTION) > 0
    return {
        "keyword": kw[1],
        "keyword_asked": kw[0] * q[0],
        "meaning": z[1],
        "meaning_before": z[0],
        "meaning_after": z[2],
        "speaker": np.isin(c.speaker[1], named) * 1.0,
        "period": (search.days_outside(n, reading.period) == 0) * 1.0 if reading.period else 0.0 * n,
        "dated": c.dated[1] * 1.0 * reading.asks_when,
        "length": np.log(c.tokens[1] + 1),
        "question": q[1] * 1.0,
    }


def weighted(signals: dict[str, Scores]) -> dict[str, Scores]:
    return {name: WEIGHTS[name] * values for name, values in signals.items()}
