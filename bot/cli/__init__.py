"""The `reprobot` command. Heavy modules are imported inside the commands, so that `--help` is quick."""

import gc
import io
import sys

import typer

from . import action, check, doctor, env, fleet, ir, jobs, preview, run, serve, setup, triage
from .for_bisect import BisectableCommand

_YOUNG_OBJECTS = 20_000
"""The imports make many objects that all stay, and collecting them at Python's own pace slows every command."""

app = typer.Typer(
    help="Reproduce a compiler bug report in a sandbox and measure its cause.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(env.app, name="env")
app.add_typer(jobs.app, name="jobs")
app.command()(triage.triage)
app.command(cls=BisectableCommand)(check.check)
app.command(cls=BisectableCommand)(run.run)
app.command()(ir.ir)
app.command()(serve.serve)
app.command()(action.action)
app.command()(fleet.worker)
app.command()(fleet.broker_definitions)
app.command()(setup.setup)
app.command()(preview.preview)
app.command()(doctor.doctor)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a report may hold what the locale cannot print
    gc.set_threshold(_YOUNG_OBJECTS)
    app()
