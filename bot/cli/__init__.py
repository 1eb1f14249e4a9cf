"""The `reprobot` command. Heavy modules are imported inside the commands, so that `--help` is quick."""

import io
import sys

import typer

from . import action, doctor, env, fleet, jobs, preview, serve, setup, triage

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
    app()
