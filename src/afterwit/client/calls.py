"""One definition of a method serves both clients: it blocks on one, and runs in a thread on the other."""

import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import CancelledError
from contextvars import ContextVar
from functools import partial, wraps
from types import MethodType
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, overload

from anyio import CapacityLimiter, to_thread
from anyio.lowlevel import RunVar

from afterwit.client.connection import Connection

P = ParamSpec("P")
T = TypeVar("T")


class Blocking:
    """Tells a type checker that methods return their results."""


class Awaited:
    """Tells a type checker that methods return coroutines."""


Mode = TypeVar("Mode", bound=Blocking | Awaited)

# Our own threads, so that slow calls never use up those of the application, such as FastAPI's.
_THREADS = 64
_limiter: RunVar[CapacityLimiter] = RunVar("afterwit")
_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)


class Resource(Generic[Mode]):
    _awaited = False

    def __init__(self, connection: Connection, awaited: bool) -> None:
        self._connection = connection
        self._awaited = awaited


class method(Generic[P, T]):
    """Decorates a blocking method of a resource. Such a method calls plain helpers, never another like it."""

    def __init__(self, function: Callable[Concatenate[Any, P], T]) -> None:
        @wraps(function)
        async def awaited(*args: Any, **kwargs: Any) -> T:
            return await _in_thread(partial(function, *args, **kwargs))

        self._blocking, self._awaited = function, awaited
        self.__doc__ = function.__doc__

    @overload
    def __get__(self, resource: None, owner: type) -> Callable[Concatenate[Any, P], Any]: ...
    @overload
    def __get__(self, resource: Resource[Blocking], owner: type) -> Callable[P, T]: ...
    @overload
    def __get__(self, resource: Resource[Awaited], owner: type) -> Callable[P, Coroutine[Any, Any, T]]: ...
    def __get__(self, resource: Any, owner: Any) -> Any:
        function = self._awaited if (resource or owner)._awaited else self._blocking
        return function if resource is None else MethodType(function, resource)


def pause(seconds: float) -> None:
    """Sleep between polls, but give up once the coroutine that asked has been cancelled."""
    abandoned = _abandoned.get()
    if abandoned is None:
        time.sleep(seconds)
    elif abandoned.wait(seconds):
        raise CancelledError


async def _in_thread(call: Callable[[], T]) -> T:
    if _limiter.get(None) is None:
        _limiter.set(CapacityLimiter(_THREADS))
    abandoned = threading.Event()

    def run() -> T:
        _abandoned.set(abandoned)
        return call()

    try:
        return await to_thread.run_sync(run, abandon_on_cancel=True, limiter=_limiter.get())
    finally:
        abandoned.set()
