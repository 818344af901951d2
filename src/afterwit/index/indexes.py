"""The resident indexes of all banks, under one memory budget."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from afterwit.domain.bank import Bank
from afterwit.encoders import Embedder
from afterwit.index.encoding import embedder_key
from afterwit.index.resident import ResidentIndex
from afterwit.store.database import Store
from afterwit.store.session import Session

_BYTES_OF_AN_EMPTY_INDEX = 8192


@dataclass
class _Entry:
    lock: threading.Lock = field(default_factory=threading.Lock)
    index: ResidentIndex | None = None
    nbytes: int = 0


class Indexes:
    def __init__(self, store: Store, budget_bytes: int) -> None:
        self._store = store
        self._budget = budget_bytes
        self._entries: OrderedDict[int, _Entry] = OrderedDict()
        self._total = 0
        self._lock = threading.Lock()

    @contextmanager
    def current(self, bank: Bank, embedder: Embedder) -> Iterator[tuple[ResidentIndex, Session]]:
        """The bank's index, holding every commit made before this call, for the caller's sole use."""
        with self._lock:
            entry = self._entries.setdefault(bank.key, _Entry())
            self._entries.move_to_end(bank.key)
        # The lock comes before the connection, so callers that wait for a cold bank do not drain the pool.
        with entry.lock, self._store.read(bank) as db:
            # If catching up fails half-way, the index is not put back.
            index, entry.index = entry.index, None
            if index is None or index.is_mostly_dead:
                index = ResidentIndex(embedder_key(embedder), embedder.dimensions)
            index.catch_up(db)
            entry.index = index
            self._account(bank.key, entry, index.nbytes + _BYTES_OF_AN_EMPTY_INDEX)
            yield index, db

    def _account(self, key: int, entry: _Entry, nbytes: int) -> None:
        with self._lock:
            if self._entries.get(key) is entry:
                self._total += nbytes - entry.nbytes
                entry.nbytes = nbytes
            while self._total > self._budget and len(self._entries) > 1:
                self._total -= self._entries.popitem(last=False)[1].nbytes
