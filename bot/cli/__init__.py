"""The `reprobot` command. Heavy modules are imported inside the commands, so that `--help` is quick."""

import contextlib
import functools
import io
import math
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from . import fleet as fleet_commands
from . import jobs as jobs_command
from . import triage as triage_command
from .console import fail, say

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


app.command()(triage_command.triage)


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8080,
) -> None:
    """Run the GitHub App: POST /webhook, GET /healthz."""
    from bot import service
    from repro_runners.errors import RunnerError

    try:
        service.serve(host, port)
    except (service.SettingsError, RunnerError) as error:
        fail(str(error))


@app.command()
def action() -> None:
    """Handle the event of a GitHub Actions workflow, with no server. Exits 1 if its job failed."""
    from bot.service.action import run_action
    from bot.service.settings import SettingsError

    with _one_line_errors():
        try:
            ended_well, note = run_action()
        except SettingsError as error:
            fail(str(error))
    # Workflow commands start a line, and a note may quote an issue.
    say(f"reprobot: {' '.join(note.split())}")
    raise typer.Exit(0 if ended_well else 1)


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
    from .operator.app_setup import AppSetup, SetupError

    try:
        AppSetup(webhook_url, folder.expanduser(), name, org, github_url, public).run(port, say)
    except (SetupError, OSError) as error:
        fail(str(error))


@app.command()
def preview(
    repository: Annotated[str, typer.Argument(metavar="OWNER/REPO")],
    limit: Annotated[int, typer.Option(min=1, help="How many recent issues.")] = 10,
) -> None:
    """Show what the bot would have posted on recent issues. Posts nothing."""
    from bot.triage import pipeline as pipeline
    from repro_runners import sandbox

    from .operator import preview as previewing

    settings, api_url = _settings(), os.environ.get("REPROBOT_GITHUB_API_URL") or "https://api.github.com"
    investigate = functools.partial(pipeline.triage, settings=settings, progress=say)
    with _one_line_errors():
        sandbox.check()
        try:
            for text in previewing.preview(repository, limit, api_url, os.environ.get("GITHUB_TOKEN"), investigate):
                print(text, flush=True)
        except previewing.PreviewError as error:
            fail(str(error))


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
            _settings(), toolchain, version, package=package, python=python, imports=imports or (), progress=say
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
        fail("Give --all or --older-than, not both.")
    if older_than is not None and not older_than >= 0:
        fail("--older-than takes a number of days, 0 or more.")
    with _one_line_errors():
        print(environments.prune(_settings(), 0 if everything else math.inf if older_than is None else older_than))


def _settings() -> "RunnerSettings":
    from pydantic import ValidationError

    from repro_runners.settings import RunnerSettings

    try:
        return RunnerSettings()
    except ValidationError as error:
        fail(f"REPROBOT_{str(error.errors()[0]['loc'][0]).upper()}: {error.errors()[0]['msg']}")


@contextlib.contextmanager
def _one_line_errors() -> Iterator[None]:
    from repro_runners.errors import RunnerError

    try:
        yield
    except RunnerError as error:
        fail(str(error))
    except OSError as error:
        fail(f"{error}. Run `reprobot doctor`.")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a report may hold what the locale cannot print
    app()
