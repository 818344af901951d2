"""The log of model calls, and each day's token count."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, field, fields
from datetime import date, datetime, timedelta

from sqlalchemy import Connection, func, select, true

from afterwit.domain.filters import Tags
from afterwit.domain.paging import Listing, Paging, TimeRange
from afterwit.domain.spend import ModelCall, Tokens
from afterwit.store.schema import banks, daily_tokens, documents, model_calls
from afterwit.store.session import AnyRow, Condition, Session, Write, as_row, during, paged, step_of, upsert

_TOKENS = [each.name for each in fields(Tokens)]
_SUMS = (func.count(), func.count(model_calls.c.error), *(func.sum(model_calls.c[name]) for name in _TOKENS))


@dataclass(frozen=True, slots=True, kw_only=True)
class CallSearch:
    failed: bool | None = None
    purpose: str | None = None
    provider: str | None = None
    trace_id: str | None = None
    document_id: str | None = None
    memory_id: str | None = None
    times: TimeRange | None = None


@dataclass(frozen=True, slots=True)
class Total:
    calls: int = 0
    failed: int = 0
    tokens: Tokens = field(default_factory=Tokens)


def record(db: Write, call: ModelCall) -> None:
    row = as_row(call) | asdict(call.tokens)
    del row["tokens"]
    # The document may have been forgotten during the call, and its id can be a name.
    if call.document_id and not db.count(documents, documents.c.id == call.document_id):
        row["document_id"] = None
    db.insert(model_calls, [row])


def count_toward_caps(connection: Connection, bank: int, call: ModelCall) -> None:
    spent = call.tokens.total_tokens
    row = upsert(connection, daily_tokens).values(day=call.started_at.date().toordinal(), bank=bank, tokens=spent)
    connection.execute(
        row.on_conflict_do_update(index_elements=["day", "bank"], set_={"tokens": daily_tokens.c.tokens + spent})
    )


def spent_on(connection: Connection, day: date, bank: int | None = None) -> int:
    query = select(func.sum(daily_tokens.c.tokens)).where(daily_tokens.c.day == day.toordinal())
    return int(connection.execute(query.where(daily_tokens.c.bank == bank if bank else true())).scalar() or 0)


def page(db: Session, search: CallSearch, paging: Paging) -> Listing[ModelCall]:
    query = db.select(model_calls, *_matching(db, search)).order_by(model_calls.c.started_at.desc())
    rows = paged(db.connection, query, paging)
    return Listing(list(map(_call, rows.items)), rows.total)


def by_step(db: Session, search: CallSearch, start: datetime, step: timedelta) -> dict[int, Total]:
    index = step_of(model_calls.c.started_at, start, step)
    query = select(index, *_SUMS).where(db.owns(model_calls), model_calls.c.started_at >= start, *_matching(db, search))
    return {row[0]: _total(*row[1:]) for row in db.run(query.group_by("step"))}


def by_bank_and_purpose(connection: Connection, tenant: str, since: datetime) -> list[tuple[str, str, Total]]:
    group = (banks.c.id, model_calls.c.purpose)
    query = select(*group, *_SUMS).join(model_calls).where(banks.c.tenant == tenant, model_calls.c.started_at >= since)
    return [(row[0], row[1], _total(*row[2:])) for row in connection.execute(query.group_by(*group).order_by(*group))]


def _matching(db: Session, search: CallSearch) -> list[Condition]:
    names = ("purpose", "provider", "trace_id", "document_id")
    conditions = [model_calls.c[name] == value for name in names if (value := getattr(search, name))]
    if search.failed is not None:
        conditions.append(model_calls.c.error.is_not(None) if search.failed else model_calls.c.error.is_(None))
    if search.memory_id:
        conditions.append(db.tagged(model_calls.c.memory_ids, Tags(frozenset([search.memory_id]), "any_strict")))
    return [*conditions, during(model_calls, search.times)]


def _total(calls: int, failed: int, *sums: int) -> Total:
    return Total(calls, failed, Tokens(*map(int, sums)))


def _call(row: AnyRow) -> ModelCall:
    values = row._asdict()
    tokens = Tokens(*(values.pop(name) for name in _TOKENS))
    del values["bank"]
    return ModelCall(**values, tokens=tokens)


def forget_documents(db: Write, document_ids: Collection[str]) -> None:
    db.update(
        model_calls,
        model_calls.c.document_id.is_not(None),
        db.among(model_calls.c.document_id, document_ids),
        document_id=None,
    )
