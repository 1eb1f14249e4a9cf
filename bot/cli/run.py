"""`reprobot run`."""

import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from . import options
from .console import emit, fail, input_errors, read_settings, say
from .for_bisect import own_failures

if TYPE_CHECKING:
    from repro_runners.model import StepResult

_AFTER_A_SIGNAL = 128


def run(
    script: Annotated[Path, typer.Argument(metavar="SCRIPT", help="A Python file, or a .sh file that runs `python`.")],
    arguments: Annotated[list[str] | None, typer.Argument(metavar="[-- ARGUMENT...]", help="For the script.")] = None,
    versions: options.VersionsOption = None,
    flags: options.FlagsOption = None,
    tree: options.TreeOption = None,
    commit: options.CommitOption = None,
    checkout: options.CheckoutOption = None,
    toolchain: options.ToolchainOption = None,
    python: options.PythonOption = None,
    architecture: options.ArchitectureOption = None,
    files: options.FilesOption = None,
    with_pytest: Annotated[bool, typer.Option("--pytest", help="Run it with pytest.")] = False,
    seconds: options.SecondsOption = 600,
) -> None:
    """Run a script in the sandbox, with a stand-in for the GPU. Exits as the script does, or 125 if it could not."""
    with own_failures(), input_errors():
        from bot.report.escaping import for_terminal
        from bot.triage.local.scripts import ScriptRequest, run_script

        request = ScriptRequest(
            script=script, arguments=arguments or (), versions=options.versions_in(versions),
            flags=options.flags_in(flags), tree=tree, commit=commit, checkout=checkout, toolchain=toolchain,
            python=python, architecture=architecture, files=files or (), with_pytest=with_pytest, seconds=seconds,
        )  # fmt: skip
        result = run_script(request, read_settings(), lambda message: say(f"reprobot: {message}")).result
        emit(for_terminal(result.stdout, sys.stdout), end="")
        say(for_terminal(result.stderr, sys.stderr), end="")
        if result.skipped_launch:
            say("reprobot: kernels were compiled and not launched, so their values and prints mean nothing.")
        status = _exit_status(result)
    raise typer.Exit(status)


def _exit_status(result: "StepResult") -> int:
    number = result.detail.removeprefix("exit status ")
    if result.passed:
        return 0
    if result.ending == "error" and number.isdecimal():
        return int(number[:3]) % 256 or 1
    if result.ending != "signal":
        limit = "time; raise --timeout" if result.ending == "timeout" else repr(result.detail)
        fail(f"the script ran into a limit of the sandbox ({limit}).")
    known = signal.Signals.__members__.get(result.detail, signal.SIGKILL)
    say(f"reprobot: the script was ended by {known.name}.")
    return _AFTER_A_SIGNAL + known
