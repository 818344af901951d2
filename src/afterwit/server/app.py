"""The ASGI application."""

from importlib.metadata import version

from fastapi import FastAPI
from starlette.routing import Route

from afterwit.engine import Engine
from afterwit.server import ui
from afterwit.server.auth import Doorkeeper
from afterwit.server.failures import handle_failures
from afterwit.server.guard import Guard
from afterwit.server.mcp import routes as mcp
from afterwit.server.metrics import Measured, Metrics
from afterwit.server.rest import (
    aliases,
    banks,
    directives,
    documents,
    entities,
    extraction,
    files,
    forget,
    health,
    history,
    memories,
    mental_models,
    observations,
    operations,
    pages,
    recall,
    reflect,
    retain,
    spend,
    stats,
    templates,
    transfer,
    webhooks,
)

# Starlette tries routes in order, so the busiest come first.
_RESOURCES = (
    recall,
    retain,
    reflect,
    health,
    memories,
    history,
    documents,
    entities,
    operations,
    stats,
    directives,
    extraction,
    spend,
    observations,
    mental_models,
    pages,
    templates,
    transfer,
    files,
    forget,
    webhooks,
    aliases,
    banks,
)


def create_app(engine: Engine, *, embedded: bool = False, probes_only: bool = False) -> FastAPI:
    """The caller owns the engine and closes it. Nothing stands between an `embedded` program and its own store."""
    # FastAPI's documentation pages load scripts from another host, so only the schema is served.
    app = FastAPI(
        title="Afterwit",
        version=version("afterwit"),
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        # It would hand the text of exceptions and invalid requests to any OpenTelemetry exporter in the process.
        telemetry={"logs": False, "operation_spans": False},
    )
    app.state.engine = engine
    app.state.metrics = Metrics(engine)
    app.state.doorkeeper = Doorkeeper(engine.store, engine.settings, embedded=embedded)
    for resource in (health,) if probes_only else _RESOURCES:
        app.include_router(resource.router)
    if engine.settings.mcp_enabled and not probes_only:
        app.include_router(mcp.router)
    for path in () if probes_only else ui.PATHS:
        app.router.routes.append(Route(path, ui.Ui(), name="ui", include_in_schema=False))
    handle_failures(app)
    app.add_middleware(Guard, settings=engine.settings, doorkeeper=app.state.doorkeeper)
    app.add_middleware(Measured, metrics=app.state.metrics)
    return app
