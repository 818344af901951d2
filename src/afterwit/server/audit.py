"""Writing the audit log."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from anyio import CancelScope, to_thread

from afterwit.domain.errors import Unavailable
from afterwit.domain.history import AuditEntry
from afterwit.domain.time import now
from afterwit.store.banks import Banks
from afterwit.store.database import Store
from afterwit.store.history import AuditLog

log = logging.getLogger(__name__)


@asynccontextmanager
async def audited(store: Store, banks: Banks, action: str, transport: str) -> AsyncIterator[None]:
    """Note a call in the log of each bank that it reached and that keeps one, whether or not it succeeds."""
    started, outcome = now(), "ok"
    try:
        yield
    except BaseException as error:
        outcome = type(error).__name__
        raise
    finally:
        if bank_ids := sorted(banks.audited):
            entry = AuditEntry(
                action=action, transport=transport, key_id=banks.grant.key_id, outcome=outcome, started_at=started
            )
            with CancelScope(shield=True):
                await to_thread.run_sync(_write, store, banks.tenant, bank_ids, entry)


def _write(store: Store, tenant: str, bank_ids: list[str], entry: AuditEntry) -> None:
    # The call's own work has committed, so failing it now would invite the caller to repeat it.
    try:
        with store.transaction(write=True) as connection:
            for bank_id in bank_ids:
                AuditLog(connection, tenant, bank_id).add(entry)
    except Unavailable as error:
        log.error("an audit entry for %s was lost: %s", entry.action, error)
