"""The `afterwit` command."""

import typer

app = typer.Typer()


@app.callback()
def root() -> None:
    """Long-term memory for AI agents."""


@app.command()
def serve(host: str | None = None, port: int | None = None) -> None:
    """Run the server."""
    from afterwit.domain.settings import Settings
    from afterwit.server.serve import serve

    serve(Settings.load(host=host, port=port))


def main() -> None:
    app()
