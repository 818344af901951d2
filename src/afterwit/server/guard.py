"""Checks that come before routing: the key and the size of the body."""

import hmac

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from afterwit.domain import limits
from afterwit.domain.errors import TooLarge
from afterwit.domain.settings import Settings

OPEN_PATHS = {"/health", "/health/ready", "/health/live", "/version", "/v1/version"}
_TOO_LARGE = f"a request body is limited to {limits.BODY_BYTES >> 20} MiB"


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._key = settings.api_key.get_secret_value().encode() if settings.api_key else None
        self._base_path = settings.base_path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        # Route on the encoded path, so that a slash written %2F stays inside its bank or document id.
        scope["path"] = scope["raw_path"].decode(errors="replace")
        scope["root_path"] = self._base_path or scope.get("root_path", "")
        refusal = self._refusal(scope["path"].removeprefix(self._base_path), Headers(scope=scope))
        await (refusal or self._app)(scope, _bounded(receive), send)
        return None

    def _refusal(self, path: str, headers: Headers) -> JSONResponse | None:
        if self._key and path not in OPEN_PATHS:
            offered = headers.get("authorization", "").encode("latin-1")
            offered = offered[7:] if offered[:7].lower() == b"bearer " else offered
            if not hmac.compare_digest(offered.strip(), self._key):
                return JSONResponse({"detail": "the API key is missing or wrong"}, 401, {"WWW-Authenticate": "Bearer"})
        length = headers.get("content-length", "")
        if length.isdecimal() and int(length) > limits.BODY_BYTES:
            return JSONResponse({"detail": _TOO_LARGE}, 413)
        return None


def _bounded(receive: Receive) -> Receive:
    """A chunked body declares no length, so it is counted as it arrives."""
    received = 0

    async def receive_within_limit() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limits.BODY_BYTES:
            raise TooLarge(_TOO_LARGE)
        return message

    return receive_within_limit
