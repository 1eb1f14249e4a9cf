"""`reprobot preview`."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from bot.settings import github_api_url

from .console import emit, fail, one_line_errors, read_settings, say


def preview(
    repository: Annotated[str, typer.Argument(metavar="OWNER/REPO")],
    limit: Annotated[int, typer.Option(min=1, help="How many recent issues.")] = 10,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write an overview and each report. Run it again to go on.")
    ] = None,
    history: Annotated[bool, typer.Option("--history", help="Find when each broke, and whether it is fixed.")] = False,
) -> None:
    """Show what the bot would have posted on recent issues. Posts nothing."""
    from bot.intake import Report
    from bot.triage import pipeline
    from bot.triage.later_jobs import LaterJobs
    from bot.triage.runner import LocalRunner
    from repro_runners import sandbox
    from repro_runners.files.blobs import BlobStore
    from repro_runners.model import Findings

    from .operator import preview as previewing
    from .operator.backlog import Backlog

    settings, api_url, token = read_settings(), github_api_url(), os.environ.get("GITHUB_TOKEN")
    backlog = Backlog(out, repository, BlobStore(settings.blobs_dir), history) if out else None
    with one_line_errors(), _progress_bar() as (count, step):

        def investigate(report: Report) -> Findings:
            findings = pipeline.triage(report, settings, step, dumps=out is not None)
            answers = LaterJobs(settings, LocalRunner(settings)).extend(findings, step, history=history, reduce=False)
            return [findings, *answers][-1]

        sandbox.check()
        try:
            for text in previewing.preview(repository, limit, api_url, token, investigate, backlog, count):
                emit(text)
        except previewing.PreviewError as error:
            fail(str(error))
    if backlog:
        say(f"The overview is in {backlog.overview}")


@contextlib.contextmanager
def _progress_bar() -> Iterator[tuple[Callable[[int, int], None], Callable[[str], None]]]:
    """What to tell the number of issues done and each step. Off a terminal, each gets a line."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield (lambda done, total: say(f"Issue {done + 1} of {total}")), say
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = BarColumn(20), MofNCompleteColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task("Listing the issues", total=None)
        yield (
            lambda done, total: bar.update(task, completed=done, total=total),
            lambda message: bar.update(task, description=message),
        )
