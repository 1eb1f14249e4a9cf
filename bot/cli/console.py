"""How every command prints its result, its steps and its errors."""

import contextlib
import os
import signal
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NoReturn

import typer

if TYPE_CHECKING:
    from repro_runners.settings import RunnerSettings


def say(message: str, end: str = "\n") -> None:
    if sys.stderr:  # `print` takes None for standard output
        with contextlib.suppress(OSError):
            print(message, end=end, file=sys.stderr, flush=True)


def emit(text: str, end: str = "\n") -> None:
    """A command's result. A reader that has had enough, as `head` has, is no error to tell of."""
    if sys.stdout is None:
        fail("standard output is closed, so the result would be lost.")
    try:
        print(text, end=end, flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would flush again as it exits
        if isinstance(error, BrokenPipeError):
            raise typer.Exit(128 + signal.SIGPIPE) from None
        fail(f"standard output: {error.strerror}.")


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


@contextlib.contextmanager
def showing_progress() -> Iterator[Callable[[str], None]]:
    """One live line on a terminal, and a line for each step elsewhere."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield say
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=Console(stderr=True), transient=True) as live:
        task = live.add_task("Reading the report", total=None)
        yield lambda message: live.update(task, description=message, refresh=True)


@contextlib.contextmanager
def input_errors() -> Iterator[None]:
    """Also those of the machinery. Their text may quote a stranger's."""
    from bot.report.escaping import printable
    from bot.triage.api import TriageError, as_triage_error

    try:
        with as_triage_error():
            yield
    except TriageError as error:
        fail(printable(str(error)))
