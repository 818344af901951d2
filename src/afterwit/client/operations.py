"""Watching and steering background work."""

import math
import time

from afterwit.client.calls import Mode, Resource, method, pause
from afterwit.client.request import bank_path, given, item_path
from afterwit.domain.errors import AfterwitError, Conflict, NotFound, TimedOut
from afterwit.domain.operation import UNFINISHED, Status
from afterwit.server.wire.operations import OperationChanged, OperationDetail, OperationList

_FIRST_PAUSE, _LONGEST_PAUSE = 0.01, 0.5


class Operations(Resource[Mode]):
    """Background work, such as a retain with `background=True`."""

    @method
    def list(
        self,
        bank: str,
        *,
        status: Status | None = None,
        type: str | None = None,
        exclude_parents: bool = False,
        limit: int = 20,
        offset: int = 0,
    ) -> OperationList:
        """A page of operations, in `.operations`."""
        query = given(status=status, type=type, exclude_parents=exclude_parents, limit=limit, offset=offset)
        return self._connection.call(OperationList, "GET", bank_path(bank, "/operations"), **query)

    @method
    def get(self, bank: str, operation_id: str, *, include_payload: bool = False) -> OperationDetail:
        """An operation as it stands now."""
        return self._get(bank, operation_id, include_payload)

    @method
    def wait(self, bank: str, operation_id: str | None, *, timeout: float | None = None) -> OperationDetail:
        """Return an operation once it has completed.

        Raises `AfterwitError` if it failed, `Conflict` if it was cancelled, and `TimedOut` after `timeout` seconds.
        """
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        seconds = _FIRST_PAUSE
        # A response's `operation_id` is optional, so it is taken as it comes, and refused if it is None.
        while (operation := self._get(bank, operation_id or "")).status in UNFINISHED:
            if (left := deadline - time.monotonic()) <= 0:
                raise TimedOut(f"operation {operation_id} is still {operation.status} after {timeout:g} seconds")
            pause(min(seconds, left))
            seconds = min(seconds * 1.5, _LONGEST_PAUSE)
        if operation.status == "cancelled":
            raise Conflict(f"operation {operation_id} was cancelled")
        if operation.status == "failed":
            raise AfterwitError(f"operation {operation_id} failed: {operation.error_message}")
        return operation

    @method
    def cancel(self, bank: str, operation_id: str) -> OperationChanged:
        """Stop an operation that has not finished."""
        return self._connection.call(OperationChanged, "DELETE", item_path(bank, "/operations", operation_id))

    @method
    def retry(self, bank: str, operation_id: str) -> OperationChanged:
        """Queue a failed or cancelled operation again."""
        return self._connection.call(OperationChanged, "POST", item_path(bank, "/operations", operation_id) + "/retry")

    @method
    def delete(self, bank: str, operation_id: str) -> OperationChanged:
        """Remove the record of a finished operation."""
        path = item_path(bank, "/operations", operation_id) + "/delete"
        return self._connection.call(OperationChanged, "DELETE", path)

    def _get(self, bank: str, operation_id: str, include_payload: bool = False) -> OperationDetail:
        path = item_path(bank, "/operations", operation_id)
        operation = self._connection.call(OperationDetail, "GET", path, include_payload=include_payload)
        if operation.status == "not_found":
            raise NotFound(f"bank {bank!r} has no operation {operation_id}")
        return operation
