"""Each document's write log, and each bank's audit log."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta

from sqlalchemy import Connection, func, insert, select, true

from afterwit.domain.errors import NotFound
from afterwit.domain.history import AuditEntry, DocumentEvent
from afterwit.domain.paging import Listing, Paging, TimeRange
from afterwit.store.schema import audit_log, document_events
from afterwit.store.session import AnySelect, Session, Write, as_row, columns, during, paged, step_of


def note(db: Write, events: Iterable[DocumentEvent]) -> None:
    db.insert(document_events, (as_row(event) | {"number": db.next_number()} for event in events))


def of_document(db: Session, document_id: str, paging: Paging) -> Listing[DocumentEvent]:
    own = (db.owns(document_events), document_events.c.document_id == document_id)
    query = select(*columns(document_events, DocumentEvent)).where(*own).order_by(document_events.c.number.desc())
    rows = paged(db.connection, query, paging)
    return Listing([DocumentEvent(*row) for row in rows.items], rows.total)


class AuditLog:
    """Kept under the bank's name rather than its key, so that it outlives the bank and shows who deleted that."""

    def __init__(self, connection: Connection, tenant: str, bank_id: str) -> None:
        self._connection = connection
        self._name = {"tenant": tenant, "bank_id": bank_id}

    def add(self, entry: AuditEntry) -> None:
        self._connection.execute(insert(audit_log).values(as_row(entry) | self._name))

    def get(self, entry_id: str) -> AuditEntry:
        if row := self._connection.execute(self._entries(id=entry_id)).first():
            return AuditEntry(**row._asdict())
        raise NotFound(f"Audit entry '{entry_id}' not found")

    def page(
        self, action: str | None, transport: str | None, times: TimeRange | None, paging: Paging
    ) -> Listing[AuditEntry]:
        query = self._entries(action=action, transport=transport).where(during(audit_log, times))
        rows = paged(self._connection, query.order_by(audit_log.c.started_at.desc()), paging)
        return Listing([AuditEntry(**row._asdict()) for row in rows.items], rows.total)

    def by_step(self, action: str | None, start: datetime, step: timedelta) -> dict[int, Counter[str]]:
        query = self._entries(action=action).where(audit_log.c.started_at >= start)
        query = query.with_only_columns(step_of(audit_log.c.started_at, start, step), audit_log.c.action, func.count())
        counts: dict[int, Counter[str]] = defaultdict(Counter)
        for index, name, count in self._connection.execute(query.group_by("step", audit_log.c.action)):
            counts[index][name] = count
        return counts

    def _entries(self, **wanted: str | None) -> AnySelect:
        given = {name: value for name, value in (wanted | self._name).items() if value is not None}
        return select(*columns(audit_log, AuditEntry)).where(
            true(), *(audit_log.c[name] == given[name] for name in given)
        )
