"""`reprobot triage`. Heavy modules are imported inside the command, so that `--help` is quick."""

import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from . import options
from .console import emit, fail, say, showing_progress


class Format(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    JSON = "json"


def triage(
    source: options.ReportArgument,
    date: options.DateOption = None,
    versions: options.VersionsOption = None,
    flags: options.FlagsOption = None,
    checkout: options.CheckoutOption = None,
    commit: options.CommitOption = None,
    tree: options.TreeOption = None,
    history: Annotated[bool, typer.Option("--history", help="Find when it broke, and whether it is fixed.")] = False,
    reduce: Annotated[bool, typer.Option("--reduce", help="Find the smallest repro, and write it as a test.")] = False,
    no_suspects: Annotated[bool, typer.Option("--no-suspects", help="Stop at the App's first comment.")] = False,
    output: Annotated[
        Format, typer.Option("--format", help="markdown is the comment that the App would post.")
    ] = Format.TEXT,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write the full report, DIR/report.html.")
    ] = None,
) -> None:
    """Triage one report, posting nothing. Exits 0 with any verdict."""
    from bot.triage import limited_process

    limited_process.start_early("bot.intake")
    emit("", end="")  # now, so that a closed output costs no investigation

    from bot import report
    from bot.triage import api

    pins, variables = options.versions_in(versions), options.flags_in(flags)
    try:
        if out:
            out.mkdir(parents=True, exist_ok=True)  # now, so that a bad folder costs no investigation
        with showing_progress() as progress:
            result = api.triage(
                source, date=date.date() if date else None, versions=pins, flags=variables, checkout=checkout,
                commit=commit, tree=tree, history=history, reduce=reduce, suspects=not no_suspects,
                dumps=out is not None, progress=progress,
            )  # fmt: skip
        if output is Format.TEXT:
            emit(report.render_text(result.findings, sys.stdout.isatty() and not os.environ.get("NO_COLOR")), end="")
        else:
            emit(report.as_json(result.findings) if output is Format.JSON else result.comment, end="")
        if out:
            say(f"The full report is in {result.write_page(out)}")
    except api.TriageError as error:
        fail(str(error))
    except OSError as error:
        fail(f"{error.filename or out}: {error.strerror}. Choose another --out.")
