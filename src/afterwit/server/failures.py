"""Errors as the contract writes them."""

from dataclasses import asdict

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect

from afterwit.domain.errors import (
    AfterwitError,
    Blocked,
    Conflict,
    Forbidden,
    InvalidInput,
    NotFound,
    Overloaded,
    TimedOut,
    TooLarge,
    Unavailable,
)

_STATUS = {
    TooLarge: 413,
    InvalidInput: 400,
    Forbidden: 403,
    Overloaded: 429,
    NotFound: 404,
    Conflict: 409,
    TimedOut: 504,
    Unavailable: 503,
}
_MOST_PROBLEMS = 20


def status_of(error: AfterwitError) -> int:
    return next((status for kind, status in _STATUS.items() if isinstance(error, kind)), 500)


def handle_failures(app: FastAPI) -> None:
    @app.exception_handler(AfterwitError)
    async def refused(_: Request, error: AfterwitError) -> Response:
        status = status_of(error)
        return JSONResponse({"detail": str(error)}, status, {"Retry-After": "1"} if status in (429, 503) else None)

    @app.exception_handler(Blocked)
    async def blocked(_: Request, error: Blocked) -> Response:
        return JSONResponse({"detail": {"violations": list(map(asdict, error.violations))}}, 422)

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> Response:
        # The offending input is left out: it can be megabytes long.
        problems = [{key: each[key] for key in ("loc", "msg", "type")} for each in error.errors()[:_MOST_PROBLEMS]]
        return JSONResponse({"detail": problems}, 422)

    @app.exception_handler(ClientDisconnect)
    async def abandoned(_: Request, __: ClientDisconnect) -> Response:
        return Response(status_code=400)

    @app.exception_handler(Exception)
    async def broken(_: Request, __: Exception) -> Response:
        return JSONResponse({"detail": "internal error; see the server's log"}, 500)
