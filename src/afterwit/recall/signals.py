"""Scoring a candidate in its context: a weighted sum of signals.

`benchmarks/ranking.py` fits the weights and measures what each signal is worth.
"""

import numpy as np
from numpy.typing import NDArray

from afterwit.domain.memory import Trait
from afterwit.index.search import Columns, Numbers, Scores, Search
from afterwit.recall.reading import Reading
from afterwit.recall.retrieve import Pool

WEIGHTS = {
    "keyword": 1.5,
    "keyword_in_question": 0.8,
    "keyword_nearby": 1.9,
    "keyword_in_stretch": 1.0,
    "meaning": 0.5,
    "meaning_of_question": 0.2,
    "meaning_in_stretch": 0.5,
    "graph": 0.2,
    "speaker": 1.9,
    "in_period": 2.4,
    "near_period": 1.8,
    "has_date": 1.4,
    "length": 0.5,
    "names": 0.6,
    "first_person": 0.4,
    "opening": 0.4,
    "question": -0.5,
}

NEARBY, STRETCH = 2, 6
"""How many passages either side count as the same exchange, and as the same topic."""
_NEAR_DAYS = 7
_USUAL_TOKENS = 32
# With a handful of memories the spread of similarities is noise, and could be zero.
_LEAST_SPREAD = 0.02


def measure(search: Search, pool: Pool, reading: Reading) -> dict[str, Scores]:
    """Each signal's raw value for each candidate."""
    known, around = np.unique(_surroundings(search, pool.numbers), return_inverse=True)
    columns = search.columns(known)
    own = around[STRETCH]
    match = _match(search, columns, around, reading)
    return {
        **match,
        "graph": pool.graph,
        "speaker": _by_named_speaker(search, columns, reading)[own],
        **_time(search, pool.numbers, columns.dated[own], reading),
        **{name: values * _gate(match) for name, values in _substance(columns, known, around).items()},
    }


def weighted(signals: dict[str, Scores]) -> dict[str, Scores]:
    return {name: WEIGHTS[name] * values for name, values in signals.items()}


def _surroundings(search: Search, numbers: Numbers) -> Numbers:
    """A row for each offset from -STRETCH to STRETCH, holding the memory there or 0."""
    rows = [numbers]
    for _ in range(STRETCH):
        rows = [search.before(rows[0]), *rows, search.after(rows[-1])]
    return np.stack(rows)


def _match(search: Search, columns: Columns, around: NDArray[np.intp], reading: Reading) -> dict[str, Scores]:
    """How well the candidate, the question that it answers, and the passages around it match the query."""
    own, before = around[STRETCH], around[STRETCH - 1]
    terms = columns.term_scores / max(float(columns.term_scores.sum(axis=1).max(initial=0)), 1e-6)
    keyword = terms.sum(axis=1)
    spread = max(search.similarity_spread, _LEAST_SPREAD)
    meaning = (columns.similarity - search.similarity_mean) / spread * reading.legibility**2
    answers = _has(columns, Trait.QUESTION)[before]
    context = np.where(_has(columns, Trait.NOTE)[own], own, around)
    return {
        "keyword": keyword[own],
        "keyword_in_question": keyword[before] * answers,
        # Each query term counts once, wherever it is: the terms of one topic are spread over several turns.
        "keyword_nearby": terms[context[STRETCH - NEARBY : STRETCH + NEARBY + 1]].max(axis=0).sum(axis=1),
        "keyword_in_stretch": terms[context].max(axis=0).sum(axis=1),
        "meaning": meaning[own],
        "meaning_of_question": meaning[before] * answers,
        "meaning_in_stretch": meaning[context].max(axis=0),
    }


def _by_named_speaker(search: Search, columns: Columns, reading: Reading) -> Scores:
    """What Mira does is mostly told by Mira, or else by a text that names her and has no speaker."""
    names = [place for place, term in enumerate(search.terms) if search.speakers_called([term])]
    written_about = (columns.speaker == 0) & columns.term_scores[:, names].any(axis=1)
    named: Scores = (np.isin(columns.speaker, search.speakers_called(search.terms)) | written_about).astype(np.float32)
    return named


def _time(search: Search, numbers: Numbers, dated: NDArray[np.bool_], reading: Reading) -> dict[str, Scores]:
    days = search.days_outside(numbers, reading.period) if reading.period else np.full(len(numbers), np.inf, np.float32)
    return {
        "in_period": (days == 0).astype(np.float32),
        # People tell of an event some days after it, without saying when it was.
        "near_period": np.exp(-days / _NEAR_DAYS),
        "has_date": (dated & reading.asks_when).astype(np.float32),
    }


def _substance(columns: Columns, known: Numbers, around: NDArray[np.intp]) -> dict[str, Scores]:
    """Whether a passage is the kind that states something, whatever the query."""
    own = around[STRETCH]
    spoken = columns.speaker[own] > 0
    return {
        "length": np.clip(np.log(np.maximum(columns.tokens[own], 1) / _USUAL_TOKENS, dtype=np.float32), -1, 1) * spoken,
        "names": np.log1p(np.clip(columns.names[own] - 1, 0, 2), dtype=np.float32) * spoken,
        "first_person": _has(columns, Trait.FIRST_PERSON)[own] * spoken,
        # A conversation opens with its news.
        "opening": ((known[around[STRETCH - 2]] == 0) & spoken).astype(np.float32),
        "question": _has(columns, Trait.QUESTION)[own],
    }


def _gate(match: dict[str, Scores]) -> Scores | float:
    return 1.0


def _has(columns: Columns, trait: Trait) -> Scores:
    return (columns.traits & trait.value > 0).astype(np.float32)
