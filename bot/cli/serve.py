"""`reprobot serve`."""

from typing import Annotated

import typer

from .console import fail


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8080,
) -> None:
    """Run the GitHub App: POST /webhook, GET /healthz."""
    from bot.service import server
    from bot.service.settings import SettingsError
    from repro_runners.errors import RunnerError

    try:
        server.serve(host, port)
    except (SettingsError, RunnerError) as error:
        fail(str(error))
