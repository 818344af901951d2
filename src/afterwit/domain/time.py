"""Instants and periods. Every datetime in Afterwit carries a zone."""

from dataclasses import dataclass
from datetime import UTC, datetime

from afterwit.domain.errors import InvalidInput


@dataclass(frozen=True, slots=True)
class Period:
    """A stretch of time, both ends included."""

    start: datetime
    end: datetime


def now() -> datetime:
    return datetime.now(UTC)


def parse_time(value: str | datetime) -> datetime:
    """Read an ISO 8601 date or time, keeping its offset. No zone means UTC."""
    try:
        moment = datetime.fromisoformat(value.strip()) if isinstance(value, str) else value
    except ValueError:
        raise InvalidInput(f"{str(value)[:60]!r} is not an ISO 8601 time, such as 2024-05-31T14:00:00Z") from None
    # The first and last years stand for "no date" in many languages, and overflow when shifted by a zone.
    if moment.year in (1, 9999):
        raise InvalidInput(f"the year {moment.year} is out of range; use 2 to 9998")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
