"""`reprobot setup`."""

from pathlib import Path
from typing import Annotated

import typer

from .console import fail, say


def setup(
    webhook_url: Annotated[str, typer.Option(metavar="URL", help="Where GitHub can reach `reprobot serve`.")],
    name: Annotated[str, typer.Option(help="The App's name, which must be free on GitHub.")] = "reprobot",
    org: Annotated[str | None, typer.Option(help="The organization that will own it. Default: you.")] = None,
    github_url: Annotated[
        str, typer.Option(metavar="URL", help="For GitHub Enterprise Server.")
    ] = "https://github.com",
    public: Annotated[bool, typer.Option("--public", help="Let other accounts install it.")] = False,
    folder: Annotated[Path, typer.Option("--dir", help="Where to save the settings.")] = Path("~/.config/reprobot"),
    port: Annotated[int, typer.Option(min=0, max=65535, help="For the local page. Default: any free one.")] = 0,
) -> None:
    """Create the GitHub App, and save its settings."""
    from .operator.app_setup import AppSetup, SetupError

    try:
        AppSetup(webhook_url, folder.expanduser(), name, org, github_url, public).run(port, say)
    except (SetupError, OSError) as error:
        fail(str(error))
