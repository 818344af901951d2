"""`afterwit serve`."""

from typing import Annotated

import typer


def serve(
    host: Annotated[str | None, typer.Option(help="The address to listen on; by default 127.0.0.1.")] = None,
    port: Annotated[int | None, typer.Option(help="The port; by default 8888. 0 picks a free one.")] = None,
    allow_unauthenticated: Annotated[
        bool, typer.Option("--allow-unauthenticated", help="Listen beyond loopback with no key.")
    ] = False,
) -> None:
    """Run the server."""
    from afterwit.domain.settings import Settings

    settings = Settings.load(host=host, port=port, allow_unauthenticated=allow_unauthenticated or None)
    # Imported second, so that a bad setting is reported without delay.
    from afterwit.server.serve import serve as run_server

    run_server(settings)
