"""The `reprobot` command. Heavy modules are imported inside the commands, so that `--help` is quick."""

import datetime
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, NoReturn

import typer

app = typer.Typer(
    help="Reproduce a compiler bug report in a sandbox and measure its cause.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


class Format(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    JSON = "json"


@app.command()
def triage(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="The report as text or Markdown; - reads standard input.")
    ],
    date: Annotated[datetime.datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The day of the report.")] = None,
    checkout: Annotated[
        Path | None,
        typer.Option(metavar="GIT_DIR", exists=True, file_okay=False, help="The project's repository, for its tests."),
    ] = None,
    output: Annotated[
        Format, typer.Option("--format", help="markdown is the comment that the App would post.")
    ] = Format.TEXT,
) -> None:
    """Triage one report, with no GitHub. Exits 0 with any verdict."""
    from pydantic import ValidationError

    from repro_runners import sandbox
    from repro_runners.errors import RunnerError
    from repro_runners.settings import RunnerSettings

    from . import report
    from . import triage as triaging
    from .intake import MAX_BYTES, Report, decode

    try:
        with sys.stdin.buffer if file == "-" else Path(file).open("rb") as stream:
            text = decode(stream.read(4 * MAX_BYTES))
        settings = RunnerSettings()
        sandbox.check()
        findings = triaging.triage(
            Report(text, date=date.date() if date else None), settings, _progress, checkout=checkout
        )
    except OSError as error:
        _fail(f"{error.filename or file}: {error.strerror}")
    except ValidationError as error:
        if error.title != "RunnerSettings":
            raise
        _fail(f"REPROBOT_{str(error.errors()[0]['loc'][0]).upper()}: {error.errors()[0]['msg']}")
    except RunnerError as error:
        _fail(str(error))
    render = {Format.TEXT: report.render_text, Format.MARKDOWN: report.render_comment, Format.JSON: report.as_json}
    sys.stdout.write(render[output](findings))


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8080,
) -> None:
    """Run the GitHub App: POST /webhook, GET /healthz."""
    from repro_runners.errors import RunnerError

    from . import service

    try:
        service.serve(host, port)
    except (service.SettingsError, RunnerError) as error:
        _fail(str(error))


def _progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _fail(message: str) -> NoReturn:
    print(f"reprobot: {message}", file=sys.stderr)
    raise typer.Exit(2)


def main() -> None:
    app()
