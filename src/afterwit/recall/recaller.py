"""The stages of a recall, in order."""

import math
from dataclasses import replace

import numpy as np

from afterwit.domain.bank import Bank
from afterwit.domain.errors import InvalidInput, Unavailable
from afterwit.domain.filters import Filter, matches, resolve_fuzzy
from afterwit.domain.memory import Memory
from afterwit.encoders.models import Encoders
from afterwit.index.indexes import Indexes
from afterwit.index.search import Search
from afterwit.recall import change, rerank, signals
from afterwit.recall.pack import observations_first, overlaps, within_budget
from afterwit.recall.query import Floors, Query, Recalled, Result
from afterwit.recall.ranking import Ranking
from afterwit.recall.reading import Reading, read
from afterwit.recall.retrieve import Pool, gather
from afterwit.recall.trace import Stopwatch, explain
from afterwit.store import memories
from afterwit.store.database import Store


class Recaller:
    def __init__(self, store: Store, indexes: Indexes, encoders: Encoders) -> None:
        self._store = store
        self._indexes = indexes
        self._encoders = encoders

    def recall(self, bank: Bank, query: Query) -> Recalled:
        watch = Stopwatch()
        embedder = self._encoders.embedder
        with self._indexes.current(bank, embedder) as (index, db):
            speaker_terms = index.speakers_by_term
        watch.lap("catch_up")
        # The index is let go meanwhile, so that queries of one bank are embedded side by side.
        reading = read(query, bank.config, embedder, speaker_terms)
        watch.lap("read_query")
        with self._indexes.current(bank, embedder) as (index, db):
            tags = query.filter.tags and resolve_fuzzy(query.filter.tags, index.tags)
            query = replace(query, filter=replace(query.filter, tags=tags))
            search = Search(index, query.filter, reading.vector, reading.terms)
            pool = gather(db, search, query, reading)
            watch.lap("retrieve")
            ranking = _score(search, pool, reading)
            redundant = overlaps(db, ranking, query.prefer_observations)
            rivals = change.rivals(db, search, pool, reading, ranking)
            echoes = search.echoes_of(pool.numbers) if query.prefer_observations else {}
        watch.lap("score")
        fallback = None
        try:
            self._rerank(bank, query, reading, ranking)
        except Unavailable as error:
            fallback = f"the reranker failed, so the order is the first stage's: {error}"
        watch.lap("rerank")
        change.put_in_order(ranking, rivals)
        order = _above_floors(ranking, query.floors)
        leading = self._load(bank, query.filter, ranking, order[: query.leading])
        if query.prefer_observations:
            order = observations_first(order, ranking, redundant)
            ranking.numbers = np.array([echoes.get(number, number) for number in ranking.numbers.tolist()], np.int64)
        chosen = within_budget(order, ranking.tokens.tolist(), query.max_tokens, redundant)
        results = self._results(bank, query, ranking, chosen)
        watch.lap("pack")
        trace = explain(query, reading, pool, ranking, results, watch) if query.trace else None
        return Recalled(list(results.values()), list(leading.values()), trace, fallback)

    def _rerank(self, bank: Bank, query: Query, reading: Reading, ranking: Ranking) -> None:
        has_floor = query.floors.reranker is not None
        depth = rerank.DEPTH["mid" if has_floor and query.budget == "low" else query.budget]
        reranker = self._encoders.reranker if depth and bank.config.enable_reranking else None
        if reranker is None and has_floor:
            raise InvalidInput("min_scores.reranker cannot apply, since reranking is turned off")
        if reranker and (top := self._load(bank, query.filter, ranking, ranking.order()[:depth].tolist())):
            rerank.rerank(reranker, reading.gist, ranking, np.array(list(top)), [each.text for each in top.values()])

    def _results(self, bank: Bank, query: Query, ranking: Ranking, chosen: list[int]) -> dict[int, Result]:
        scores = ranking.scores()
        return {
            place: Result(
                memory=memory,
                score=float(scores[place]),
                reranker=None if math.isnan(ranking.reranker[place]) else float(ranking.reranker[place]),
                semantic=float(ranking.semantic[place]),
                keyword=float(ranking.keyword[place]) or None,
            )
            for place, memory in self._load(bank, query.filter, ranking, chosen).items()
        }

    def _load(self, bank: Bank, wanted: Filter, ranking: Ranking, places: list[int]) -> dict[int, Memory]:
        """The memories at these places, less any that were deleted, invalidated or retagged since the search."""
        if not places:
            return {}
        numbers = ranking.numbers[places].tolist()
        with self._store.read(bank) as db:
            stored = memories.by_number(db, numbers)
        return {
            place: memory
            for place, number in zip(places, numbers, strict=True)
            if (memory := stored.get(number)) and not memory.invalidated_at and matches(wanted.tags, memory.tags)
        }


def _score(search: Search, pool: Pool, reading: Reading) -> Ranking:
    own = search.columns(pool.numbers)
    return Ranking(
        numbers=pool.numbers,
        tokens=own.tokens,
        traits=own.traits,
        claims=own.claim,
        is_observation=own.is_observation,
        semantic=own.similarity,
        keyword=own.term_scores.sum(axis=1),
        reranker=np.full(len(pool.numbers), np.nan, np.float32),
        signals=signals.weighted(signals.measure(search, pool, reading)),
    )


def _above_floors(ranking: Ranking, floors: Floors) -> list[int]:
    order = ranking.order()
    if floors.final is not None:
        order = order[ranking.scores()[order] >= floors.final]
    if floors.reranker is not None:
        order = order[ranking.reranker[order] >= floors.reranker]
    return list(order.tolist())
