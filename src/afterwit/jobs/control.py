"""What a caller may do to an operation. Acting on a parent acts on its children."""

from afterwit.domain.errors import Conflict, NotFound
from afterwit.domain.operation import UNFINISHED, Operation
from afterwit.domain.time import now
from afterwit.store import files, operations
from afterwit.store.session import Write


def cancel(db: Write, operation_id: str) -> None:
    jobs = [job for job in _jobs(db, operation_id) if job.status in UNFINISHED]
    if not jobs:
        raise Conflict(f"Operation {operation_id} has finished, so it cannot be cancelled")
    for job in jobs:
        operations.finish(db, job, "cancelled")


def retry(db: Write, operation_id: str) -> None:
    jobs = _jobs(db, operation_id)
    stopped = [job for job in jobs if job.status in ("failed", "cancelled")]
    deferred = [job for job in jobs if job.status == "pending" and job.due_at and job.due_at > now()]
    if not stopped and not deferred:
        raise Conflict(f"Operation {operation_id} is not failed, cancelled or deferred, so it cannot be retried")
    for job in stopped:
        operations.requeue(db, job)
    for job in deferred:
        operations.postpone(db, job, now())


def delete(db: Write, operation_id: str) -> None:
    if any(job.status in UNFINISHED for job in _jobs(db, operation_id)):
        raise Conflict(f"Operation {operation_id} has not finished; cancel it first")
    files.discard_upload(db, operation_id)
    operations.remove(db, operation_id)


def _jobs(db: Write, operation_id: str) -> list[Operation]:
    operation = operations.find(db, operation_id)
    if operation is None:
        raise NotFound(f"Operation {operation_id} not found")
    return [operation] if operation.lane else operations.children(db, operation_id)
