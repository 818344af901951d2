"""Looking for faults. Nothing is changed."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import Connection

from afterwit.admin.work import STUCK_AFTER
from afterwit.domain.time import now
from afterwit.encoders import Embedder
from afterwit.index.encoding import embedder_key
from afterwit.store import upkeep
from afterwit.store.database import Store


@dataclass(frozen=True, slots=True)
class Fault:
    check: str
    problem: str
    count: int = 1
    tenant: str | None = None
    bank: str | None = None


def check(store: Store, embedder: Embedder) -> list[Fault]:
    """Each check is one statement, so writes made meanwhile cannot pass for faults."""
    with store.transaction() as connection:
        if damage := upkeep.damage(connection):
            return [Fault("database", f"{line}; restore a backup") for line in damage]
        names = upkeep.bank_names(connection)
        return [
            Fault(name, problem, count, *names.get(key, (None, None)))
            for name, problem, counts in _findings(connection, embedder_key(embedder))
            for key, count in counts.items()
        ]


def _findings(connection: Connection, embedder: int) -> Iterator[tuple[str, str, upkeep.Counts]]:
    for column, counts in upkeep.dangling(connection):
        yield "references", f"{column} leads to a row that is gone", counts
    yield "citations", "a derived memory cites nothing", upkeep.unsourced(connection)
    yield "quotes", "a quote is not in the memory that it cites", upkeep.misquoted(connection)
    yield "spans", "a passage lies outside its chunk", upkeep.misplaced(connection)
    foreign = upkeep.foreign_vectors(connection, embedder)
    yield "vectors", "made by another embedder; run `afterwit admin re-embed`", foreign
    yield "work", "stuck; see `afterwit admin operations`", upkeep.stuck(connection, now() - STUCK_AFTER)
