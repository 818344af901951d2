"""The web UI. Its pages and libraries load on the first visit, so a server without visitors pays nothing."""

from importlib import import_module

from anyio import to_thread
from starlette.types import ASGIApp, Receive, Scope, Send

PATHS = ("/", "/ui", "/ui/{page:path}")


def is_ui(path: str) -> bool:
    return path in ("", "/", "/ui") or path.startswith("/ui/")


class Ui:
    def __init__(self) -> None:
        self._site: ASGIApp | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._site is None:
            self._site = (await to_thread.run_sync(import_module, "afterwit.server.ui.site")).site
        await self._site(dict(scope), receive, send)
