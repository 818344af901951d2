"""What routes are given: the caller's view of the engine, and the usual query parameters."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial, wraps
from typing import Annotated, Any, ParamSpec, TypeVar

from anyio import CapacityLimiter, to_thread
from anyio.lowlevel import RunVar
from fastapi import APIRouter, Depends, Query, Request
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from afterwit.domain import limits
from afterwit.domain.bank import Bank
from afterwit.domain.filters import TagFilter, TagMatch
from afterwit.domain.paging import Listing, Paging, TimeRange
from afterwit.domain.time import parse_time
from afterwit.engine import Engine
from afterwit.server.route import ONLY_READS, Route, parse_json
from afterwit.server.wire.common import Scoped
from afterwit.store.banks import Banks
from afterwit.store.session import Session, Write

P = ParamSpec("P")
R = TypeVar("R")

BANK = "/v1/default/banks/{bank_id}"


def new_router(prefix: str = BANK) -> APIRouter:
    return APIRouter(prefix=prefix, route_class=Route)


@dataclass(frozen=True, slots=True)
class Access:
    engine: Engine
    banks: Banks

    def in_bank(self, bank_id: str) -> "BankAccess":
        return BankAccess(self.engine, self.banks, bank_id)


@dataclass(frozen=True, slots=True)
class BankAccess(Access):
    bank_id: str

    def get(self) -> Bank:
        return self.banks.get(self.bank_id)

    def ensure(self) -> Bank:
        return self.banks.ensure(self.bank_id)

    def read(self) -> AbstractContextManager[Session]:
        return self.engine.store.read(self.get())

    def write(self) -> AbstractContextManager[Write]:
        return self.engine.store.write(self.get())


async def _access(request: Request) -> Access:
    engine: Engine = request.app.state.engine
    return Access(engine, getattr(request.state, "banks", None) or engine.banks(request.state.grant))


Caller = Annotated[Access, Depends(_access)]


async def _bank_access(caller: Caller, bank_id: str) -> BankAccess:
    return caller.in_bank(bank_id)


InBank = Annotated[BankAccess, Depends(_bank_access)]

Limit = Annotated[int, Query(ge=0, le=limits.PAGE_SIZE)]
Offset = Annotated[int, Query(ge=0, le=2**31)]
TagQuery = Annotated[list[str] | None, Query(max_length=limits.TAGS)]
Search = Annotated[str | None, Query(max_length=2000)]


async def _paging(limit: Limit = 100, offset: Offset = 0) -> Paging:
    return Paging(limit, offset)


Paged = Annotated[Paging, Depends(_paging)]


async def _tag_filter(
    tags: TagQuery = None, tags_match: TagMatch = "any", tag_groups: str | None = None
) -> TagFilter | None:
    try:
        groups = parse_json(tag_groups) if tag_groups else None
        return Scoped(tags=tags, tags_match=tags_match, tag_groups=groups).tag_filter()
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None


Tagged = Annotated[TagFilter | None, Depends(_tag_filter)]


def time_range(field: str | None, start: str | None, end: str | None) -> TimeRange | None:
    if not (field or start or end):
        return None
    return TimeRange(field or "created_at", parse_time(start) if start else None, parse_time(end) if end else None)


def page_fields(listing: Listing[Any], paging: Paging) -> dict[str, Any]:
    return {"total": listing.total, "limit": paging.limit, "offset": paging.offset}


def only_reads(route: Callable[P, R]) -> Callable[P, R]:
    """Let a key that can only read call a route that is not a GET."""
    setattr(route, ONLY_READS, True)
    return route


def in_own_threads(count: int) -> Callable[[Callable[P, R]], Callable[P, Awaitable[R]]]:
    """Run a slow route outside the shared thread pool, so that a crowd of its calls cannot starve recall."""

    def decorate(route: Callable[P, R]) -> Callable[P, Awaitable[R]]:
        limiters: RunVar[CapacityLimiter] = RunVar(route.__name__)

        @wraps(route)
        async def run(*args: P.args, **kwargs: P.kwargs) -> R:
            if limiters.get(None) is None:
                limiters.set(CapacityLimiter(count))
            return await to_thread.run_sync(partial(route, *args, **kwargs), limiter=limiters.get())

        return run

    return decorate
