"""`reprobot jobs`: look at the store and steer it, whether or not the server runs."""

import datetime
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from bot.service.store import State

from .console import emit, fail

if TYPE_CHECKING:
    from bot.service.store.job import StoredJob
    from bot.service.store.jobs import Store

app = typer.Typer(help="Look at the server's jobs, and steer them.", no_args_is_help=True, rich_markup_mode=None)

JobName = Annotated[str, typer.Argument(metavar="JOB", help="A job's number, or its delivery id.")]
_NOTE_WIDTH = 70


@app.command("list")
def list_jobs(
    state: Annotated[State | None, typer.Option(help="Only jobs in this state.")] = None,
    repository: Annotated[str | None, typer.Option(metavar="OWNER/REPO", help="Only this repository's.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=1_000_000)] = 50,
) -> None:
    """List jobs, the newest first."""
    from .operator.formatting import table

    with _store() as store:
        jobs = store.newest(limit, state, repository)
    if not jobs:
        emit("No jobs.")
        return
    rows = [("JOB", "RECEIVED (UTC)", "STATE", "ISSUE", "TRIGGER", "NOTE")]
    for job in jobs:
        note = _printable(job.note.partition("\n")[0])[:_NOTE_WIDTH]
        rows.append((str(job.id), _received(job), job.state, str(job.request.issue), _trigger(job), note))
    emit(table(rows))


@app.command()
def show(name: JobName) -> None:
    """Show one job, with its findings if it has any."""
    from bot.report import render_text

    with _store() as store:
        job = _find(store, name)
    fields = {
        "job": job.id,
        "delivery": job.delivery,
        "received": f"{_received(job)} UTC",
        "issue": job.request.issue,
        "trigger": _trigger(job),
        "options": job.plan.overrides.model_dump_json(exclude_defaults=True) if job.plan else "{}",
        "state": f"{job.state}, in the {job.lane} lane",
        "attempts": job.attempts,
        "note": job.note,
    }
    for field, value in fields.items():
        emit(f"{field:<10}{_printable(str(value))}".replace("\n", "\n" + " " * 10))
    if job.findings:
        emit(f"\n{_printable(render_text(job.findings)).rstrip()}")


@app.command()
def retry(name: JobName) -> None:
    """Queue a failed or cancelled job again."""
    with _store() as store:
        job = _find(store, name)
        if store.has_later_run(job):
            fail(f"{job.request.issue} has a newer run, whose findings job {job.id} would overwrite")
        if not store.revive(job):
            fail(f"job {job.id} is {job.state}: only a failed or cancelled job can be retried")
    emit(f"Job {job.id} is queued.")


@app.command()
def cancel(name: JobName) -> None:
    """Cancel a queued or running job. Nothing is said on the issue."""
    with _store() as store:
        job = _find(store, name)
        if not store.cancel([job], "by the operator"):
            fail(f"job {job.id} has already ended")
    emit(f"Job {job.id} is cancelled.")


@app.command()
def recover() -> None:
    """Replace a damaged store with what can be read of it. The server must be stopped."""
    from bot.service.settings import SettingsError, StoreSettings, from_environment
    from bot.service.store import recovery

    try:
        kept, cut_short = recovery.recover(from_environment(StoreSettings).data_dir)
    except BlockingIOError:
        fail("a server is using the store: stop it first")
    except (SettingsError, OSError, sqlite3.Error) as error:
        fail(f"the store could not be recovered: {error}")
    losses = f"These tables lost rows: {', '.join(cut_short)}." if cut_short else "Nothing is lost."
    emit(f"{losses} The old file is in {kept}.")


@contextmanager
def _store() -> Iterator["Store"]:
    from bot.service.settings import SettingsError, StoreSettings, from_environment
    from bot.service.store.jobs import open_store

    try:
        with open_store(from_environment(StoreSettings).data_dir, as_server=False) as store:
            yield store
    except SettingsError as error:
        fail(str(error))
    except sqlite3.Error as error:
        fail(f"the store failed: {error}")


def _find(store: "Store", name: str) -> "StoredJob":
    name = _printable(name)
    job = store.numbered(int(name)) if name.isdecimal() and len(name) < 19 else None
    return job or store.get(name) or fail(f"there is no job {name!r}: see `reprobot jobs list`")


def _trigger(job: "StoredJob") -> str:
    request = job.request
    what = "/repro" if request.asked else "edited" if request.edit else "labelled" if request.label else "opened"
    return f"{what} by {request.sender}"


def _received(job: "StoredJob") -> str:
    return f"{datetime.datetime.fromtimestamp(job.received_at, datetime.UTC):%Y-%m-%d %H:%M:%S}"


def _printable(text: str) -> str:
    """Notes and findings may quote an issue, which must not steer the terminal."""
    return "".join(char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in text)
