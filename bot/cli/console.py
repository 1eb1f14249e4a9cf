"""What every command prints on standard error."""

import contextlib
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, NoReturn

import typer

if TYPE_CHECKING:
    from repro_runners.settings import RunnerSettings


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def fail(message: str) -> NoReturn:
    say(f"reprobot: {message}")
    raise typer.Exit(2)


@contextlib.contextmanager
def one_line_errors() -> Iterator[None]:
    from repro_runners.errors import RunnerError, as_one_line

    try:
        yield
    except (RunnerError, OSError) as error:
        fail(as_one_line(error))


def read_settings() -> "RunnerSettings":
    from repro_runners.settings import runner_settings

    with one_line_errors():
        return runner_settings()
