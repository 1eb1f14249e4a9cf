"""The `reprobot` command. Heavy modules are imported inside the commands, so that `--help` is quick."""

import contextlib
import datetime
import functools
import io
import math
import os
import sys
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from .service import fleet_commands, jobs_command

if TYPE_CHECKING:
    from repro_runners.settings import RunnerSettings

app = typer.Typer(
    help="Reproduce a compiler bug report in a sandbox and measure its cause.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
env = typer.Typer(help="List, pre-build and prune environments.", no_args_is_help=True, rich_markup_mode=None)
app.add_typer(env, name="env")
app.add_typer(jobs_command.app, name="jobs")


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
        typer.Option(
            metavar="GIT_DIR", exists=True, file_okay=False, help="The project's repository, for tests and commits."
        ),
    ] = None,
    history: Annotated[bool, typer.Option("--history", help="Find when it broke, and whether it is fixed.")] = False,
    reduce: Annotated[bool, typer.Option("--reduce", help="Find the smallest repro, and write it as a test.")] = False,
    output: Annotated[
        Format, typer.Option("--format", help="markdown is the comment that the App would post.")
    ] = Format.TEXT,
) -> None:
    """Triage one report, with no GitHub. Exits 0 with any verdict."""
    from repro_runners import sandbox
    from repro_runners.errors import RunnerError

    from . import report
    from . import triage as triaging
    from .checkout import Checkout
    from .follow_ups import FollowUps
    from .intake import MAX_BYTES, Report, decode
    from .runner import LocalRunner

    try:
        with sys.stdin.buffer if file == "-" else Path(file).open("rb") as stream:
            text = decode(stream.read(4 * MAX_BYTES))
        settings = _settings()
        sandbox.check()
        findings = triaging.triage(
            Report(text, date=date.date() if date else None), settings, _progress, checkout=checkout
        )
        follow_ups = FollowUps(settings, LocalRunner(settings))
        repository = Checkout(checkout) if checkout else None
        *_, findings = (
            findings,
            *follow_ups.extend(findings, _progress, history=history, reduce=reduce, checkout=repository),
        )
    except OSError as error:
        _fail(f"{error.filename or file}: {error.strerror}")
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


app.command()(fleet_commands.worker)
app.command()(fleet_commands.broker_definitions)


@app.command()
def setup(
    webhook_url: Annotated[str, typer.Option(metavar="URL", help="Where GitHub can reach `reprobot serve`.")],
    name: Annotated[str, typer.Option(help="The App's name, which must be free on GitHub.")] = "reprobot",
    org: Annotated[str | None, typer.Option(help="The organization that will own it. Default: you.")] = None,
    github_url: Annotated[
        str, typer.Option(metavar="URL", help="For GitHub Enterprise Server.")
    ] = "https://github.com",
    public: Annotated[bool, typer.Option("--public", help="Let other accounts install it.")] = False,
    folder: Annotated[Path, typer.Option("--dir", help="Where to save the settings.")] = Path("~/.config/reprobot"),
    port: Annotated[int, typer.Option(min=0, max=65535, help="For the local page. Default: any free one.")] = 0,
) -> None:
    """Create the GitHub App, and save its settings."""
    from .operator.app_setup import Setup, SetupError

    try:
        Setup(webhook_url, folder.expanduser(), name, org, github_url, public).run(port, _progress)
    except (SetupError, OSError) as error:
        _fail(str(error))


@app.command()
def preview(
    repository: Annotated[str, typer.Argument(metavar="OWNER/REPO")],
    limit: Annotated[int, typer.Option(min=1, help="How many recent issues.")] = 10,
) -> None:
    """Show what the bot would have posted on recent issues. Posts nothing."""
    from repro_runners import sandbox

    from . import triage as triaging
    from .operator import preview as previewing

    settings, api_url = _settings(), os.environ.get("REPROBOT_GITHUB_API_URL") or "https://api.github.com"
    investigate = functools.partial(triaging.triage, settings=settings, progress=_progress)
    with _one_line_errors():
        sandbox.check()
        try:
            for text in previewing.preview(repository, limit, api_url, os.environ.get("GITHUB_TOKEN"), investigate):
                print(text, flush=True)
        except previewing.PreviewError as error:
            _fail(str(error))


@app.command()
def doctor() -> None:
    """Check this machine, and say how to mend it. Exits 1 if triage could not work."""
    from .operator.doctor import Level, examine

    levels = set()
    for check in examine(_settings()):
        print(check, flush=True)
        levels.add(check.level)
    raise typer.Exit(1 if Level.FAILED in levels else 0)


@env.command("list")
def env_list() -> None:
    """Show the cached environments, the most recently used first."""
    from .operator import environments

    with _one_line_errors():
        print(environments.listing(_settings()))


@env.command("build")
def env_build(
    toolchain: str,
    version: Annotated[str | None, typer.Argument(help="A version, or nightly. Default: the latest release.")] = None,
    package: Annotated[str | None, typer.Option(help="Which package, if the release comes in several.")] = None,
    python: Annotated[str | None, typer.Option(metavar="X.Y", help="As for a report that names this Python.")] = None,
    imports: Annotated[
        list[str] | None, typer.Option("--import", metavar="MODULE", help="As for a script that imports this.")
    ] = None,
) -> None:
    """Build an environment before a report needs it."""
    from .operator import environments

    with _one_line_errors():
        said = environments.build(
            _settings(), toolchain, version, package=package, python=python, imports=imports or (), progress=_progress
        )
    print(said)


@env.command("prune")
def env_prune(
    everything: Annotated[bool, typer.Option("--all", help="Remove every environment that is not in use.")] = False,
    older_than: Annotated[
        float | None, typer.Option(metavar="DAYS", help="Also remove those unused for this many days.")
    ] = None,
) -> None:
    """Shrink the cache to its limit. An environment in use is never removed."""
    from .operator import environments

    if older_than is not None and everything:
        _fail("Give --all or --older-than, not both.")
    if older_than is not None and not older_than >= 0:
        _fail("--older-than takes a number of days, 0 or more.")
    with _one_line_errors():
        print(environments.prune(_settings(), 0 if everything else math.inf if older_than is None else older_than))


def _settings() -> "RunnerSettings":
    from pydantic import ValidationError

    from repro_runners.settings import RunnerSettings

    try:
        return RunnerSettings()
    except ValidationError as error:
        _fail(f"REPROBOT_{str(error.errors()[0]['loc'][0]).upper()}: {error.errors()[0]['msg']}")


@contextlib.contextmanager
def _one_line_errors() -> Iterator[None]:
    from repro_runners.errors import RunnerError

    try:
        yield
    except RunnerError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error}. Run `reprobot doctor`.")


def _progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _fail(message: str) -> NoReturn:
    print(f"reprobot: {message}", file=sys.stderr)
    raise typer.Exit(2)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a report may hold what the locale cannot print
    app()
