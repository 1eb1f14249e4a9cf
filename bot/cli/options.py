"""The options that several commands share."""

import datetime
from pathlib import Path
from typing import Annotated

import typer

from .console import fail

ReportArgument = Annotated[
    str, typer.Argument(metavar="SOURCE", help="An issue's URL, a saved report, a .py file, or - for standard input.")
]
DateOption = Annotated[datetime.datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The day of the report.")]
VersionsOption = Annotated[
    list[str] | None, typer.Option("--with", metavar="PACKAGE==VERSION", help="Use this version. Repeatable.")
]
FlagsOption = Annotated[
    list[str] | None, typer.Option("--flag", metavar="NAME=VALUE", help="Set this compiler flag. Repeatable.")
]
TreeOption = Annotated[
    Path | None, typer.Option("--tree", metavar="DIR", help="Run this working tree, with its uncommitted edits.")
]
CommitOption = Annotated[
    str | None,
    typer.Option("--commit", metavar="REVISION", help="Run this commit of --checkout, or of the clone here."),
]
CheckoutOption = Annotated[
    Path | None,
    typer.Option("--checkout", metavar="GIT_DIR", help="The project's repository, for its tests and commits."),
]
ToolchainOption = Annotated[
    str | None, typer.Option("--toolchain", metavar="NAME", help="The compiler, if the script leaves it open.")
]
PythonOption = Annotated[str | None, typer.Option("--python", metavar="X.Y", help="Prefer this Python.")]
ArchitectureOption = Annotated[
    int | None,
    typer.Option("--arch", min=30, max=200, metavar="N", help="The stand-in GPU's architecture: 90 for sm_90."),
]
FilesOption = Annotated[
    list[Path] | None, typer.Option("--file", metavar="PATH", help="Put this file beside the script. Repeatable.")
]
SecondsOption = Annotated[int, typer.Option("--timeout", min=1, max=86_400, metavar="SECONDS", help="The time limit.")]


def versions_in(words: list[str] | None, option: str = "--with") -> dict[str, str]:
    return _pairs(words, "==", f"{option} PACKAGE==VERSION")


def flags_in(words: list[str] | None) -> dict[str, str]:
    return _pairs(words, "=", "--flag NAME=VALUE")


def _pairs(words: list[str] | None, separator: str, form: str) -> dict[str, str]:
    parts = [word.partition(separator) for word in words or ()]
    if loose := next((word for word, found, _ in parts if not found), None):
        fail(f"{loose!r} is not complete. Write it as {form}.")
    return {name: value for name, _, value in parts}
