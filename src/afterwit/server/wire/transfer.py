"""Export, import and clone."""

from afterwit.server.wire.common import Shape


class TransferQueued(Shape):
    operation_id: str
    status: str = "pending"
