"""The server's log. It holds no memory's text."""

import json
import logging
import traceback
from datetime import UTC, datetime

from afterwit.domain.settings import Settings


def set_up_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(as_json=settings.log_format == "json"))
    # Other libraries stay at warnings, since their debug lines quote requests.
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.getLogger("afterwit").setLevel(settings.log_level.upper())


class _Formatter(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # Where and of what type, but not the message: that often quotes the value that went wrong.
            fields["exception"] = "\n" + "".join(traceback.format_tb(error.__traceback__)) + type(error).__name__
        return json.dumps(fields) if self._as_json else " ".join(fields.values())
