"""`reprobot ir`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from . import options
from .console import emit, input_errors, read_settings, say


def ir(
    script: Annotated[Path, typer.Argument(metavar="SCRIPT", help="A Python file.")],
    versions: options.VersionsOption = None,
    against: Annotated[
        list[str] | None, typer.Option(metavar="PACKAGE==VERSION", help="Print a diff from this release. Repeatable.")
    ] = None,
    after: Annotated[
        str | None, typer.Option(metavar="PASS", help="A pass or a stage. An unknown one lists them all.")
    ] = None,
    flags: options.FlagsOption = None,
    tree: options.TreeOption = None,
    commit: options.CommitOption = None,
    checkout: options.CheckoutOption = None,
    toolchain: options.ToolchainOption = None,
    python: options.PythonOption = None,
    architecture: options.ArchitectureOption = None,
    files: options.FilesOption = None,
    seconds: options.SecondsOption = 600,
) -> None:
    """Print a script's IR, or how that differs between two builds."""
    from bot.report.escaping import for_terminal, printable
    from bot.triage.local.scripts import ScriptRequest, run_script
    from repro_runners.jobs import ir as showing

    request = ScriptRequest(
        script=script, versions=options.versions_in(versions), flags=options.flags_in(flags), tree=tree, commit=commit,
        checkout=checkout, toolchain=toolchain, python=python, architecture=architecture, files=files or (),
        seconds=seconds,
    )  # fmt: skip
    others, settings, runs = options.versions_in(against, "--against"), read_settings(), []
    with input_errors():
        runs.append(run_script(request, settings, say, passes=after is not None))
        if others:
            released = replace(request, versions={**request.versions, **others}, toolchain=runs[0].toolchain.name)
            runs.append(run_script(replace(released, tree=None, commit=None), settings, say, passes=after is not None))
        for ending in filter(None, map(showing.ending_of, runs)):
            say(printable(ending))
        text = showing.diff(runs[1], runs[0], after) if others else showing.listing(showing.ir_of(runs[0], after))
    emit(for_terminal(text, sys.stdout), end="")
    if not text:
        say("The IR is the same." if others else "The script generated no code. --after shows the IR of a pass.")
