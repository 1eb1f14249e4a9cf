"""`reprobot check`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from . import options
from .console import emit, input_errors, read_settings, showing_progress
from .for_bisect import CANNOT_TELL, own_failures

_STATUS = {"absent": 0, "shown": 1, "other": CANNOT_TELL}


def check(
    source: options.ReportArgument,
    tree: Annotated[Path, typer.Option(metavar="DIR", help="The working tree, with its uncommitted edits.")] = Path(),
    date: options.DateOption = None,
    versions: options.VersionsOption = None,
    flags: options.FlagsOption = None,
    afresh: Annotated[bool, typer.Option("--afresh", help="Diagnose the report again.")] = False,
) -> None:
    """Is the report's symptom in a working tree? Exits 0 if it is gone, 1 if it is there, 125 if that is unclear."""
    with own_failures(), input_errors():
        from bot.report.checks import render_check
        from bot.triage.inputs import read_input, read_overrides
        from bot.triage.local import check as checking

        overrides = read_overrides(options.versions_in(versions), options.flags_in(flags))
        report = read_input(source, None)
        report = replace(report, date=date.date() if date else report.date, overrides=overrides)
        with showing_progress() as progress:
            checked = checking.check(report, tree, read_settings(), progress, afresh)
        emit(render_check(checked.reading, checked.diagnosis, checked.notes, checked.instead, checked.doubt))
    raise typer.Exit(_STATUS[checked.reading])
