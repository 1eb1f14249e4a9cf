"""What every command prints on standard error."""

import sys
from typing import NoReturn

import typer


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def fail(message: str) -> NoReturn:
    say(f"reprobot: {message}")
    raise typer.Exit(2)
