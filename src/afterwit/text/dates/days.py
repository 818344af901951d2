"""Calendar arithmetic on runs of whole days. Dates that do not exist raise ValueError or OverflowError."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta, tzinfo
from enum import IntEnum
from typing import NamedTuple

from afterwit.domain.time import Period

EARLIEST = date(2, 1, 1)
LATEST = date(9998, 12, 31)
DAY = timedelta(days=1)


class Unit(IntEnum):
    """In the order that each language lists its words for them."""

    DAY = 1
    WEEK = 2
    WEEKEND = 3
    MONTH = 4
    YEAR = 5
    HOUR = 6
    MINUTE = 7
    QUARTER = 8
    DECADE = 9
    FORTNIGHT = 10


_MONTHS = {Unit.MONTH: 1, Unit.QUARTER: 3, Unit.YEAR: 12, Unit.DECADE: 120}
_DAYS = {Unit.DAY: 1, Unit.WEEK: 7, Unit.WEEKEND: 7, Unit.FORTNIGHT: 14}


class Days(NamedTuple):
    first: date
    last: date

    def period(self, zone: tzinfo) -> Period:
        return Period(datetime.combine(self.first, time.min, zone), datetime.combine(self.last, time.max, zone))

    def is_valid(self) -> bool:
        return EARLIEST <= self.first <= self.last <= LATEST


def one(day: date) -> Days:
    return Days(day, day)


def months(year: int, month: int, count: int = 1) -> Days:
    """`count` whole months. `month` may run past either end of the year."""
    start, stop = divmod(year * 12 + month - 1, 12), divmod(year * 12 + month - 1 + count, 12)
    return Days(date(start[0], start[1] + 1, 1), date(stop[0], stop[1] + 1, 1) - DAY)


def moved(day: date, unit: Unit, count: int) -> date:
    if unit in _DAYS:
        return day + DAY * count * _DAYS[unit]
    first, last = months(day.year, day.month + count * _MONTHS[unit])
    return first.replace(day=min(day.day, last.day))


def around(day: date, unit: Unit) -> Days:
    """The calendar unit that holds the day. A week runs from Monday, and ends with its weekend."""
    if unit in _MONTHS:
        size = _MONTHS[unit]
        return months(0, (day.year * 12 + day.month - 1) // size * size + 1, size)
    if unit is Unit.DAY:
        return one(day)
    monday = day - DAY * day.weekday()
    return Days(monday + DAY * (5 if unit is Unit.WEEKEND else 0), monday + DAY * 6)


def weekday_in(day: date, weekday: int) -> Days:
    """The weekday, with Monday as 1, of the week that holds the day."""
    return one(day + DAY * (weekday - day.isoweekday()))


def part_of(days: Days, part: int) -> Days:
    """The early (1), middle (2) or late (3) third, or the first (4) or second (5) half."""
    index, pieces = (part - 1, 3) if part <= 3 else (part - 4, 2)
    length = (days.last - days.first).days + 1
    if length < pieces:
        return days
    count = round(length / 30.4)
    if count == 120:
        start, stop = (round(10 * edge / pieces) for edge in (index, index + 1))
        return months(days.first.year + start, 1, 12 * (stop - start))
    if count >= pieces and count % pieces == 0:
        return months(days.first.year, days.first.month + index * count // pieces, count // pieces)
    if count == 1:
        step = 30 // pieces
        first = days.first + DAY * step * index
        return Days(first, days.last if index == pieces - 1 else first + DAY * (step - 1))
    return Days(days.first + DAY * (length * index // pieces), days.first + DAY * (length * (index + 1) // pieces - 1))


def nth_of(days: Days, nth: int, kind: Unit, weekday: int | None = None) -> Days:
    """The nth day, week, weekend, month, quarter or weekday of a longer run. 0 means the last."""
    if weekday or kind is Unit.WEEKEND:
        wanted = weekday or 6
        if nth:
            day = days.first + DAY * ((wanted - days.first.isoweekday()) % 7 + 7 * (nth - 1))
        else:
            day = days.last - DAY * ((days.last.isoweekday() - wanted) % 7)
        return one(day) if weekday else Days(day, day + DAY)
    if not nth:
        return Days(moved(days.last + DAY, kind, -1), days.last)
    return Days(moved(days.first, kind, nth - 1), min(days.last, moved(days.first, kind, nth) - DAY))


def occurrences(in_cycle: Callable[[int], Days], reach: int) -> list[Days]:
    """Something that recurs, in each nearby cycle that has it: most years lack 29 February."""
    found = []
    for cycle in range(-reach, reach + 1):
        try:
            found.append(in_cycle(cycle))
        except (ValueError, OverflowError):
            continue
    return found
