"""Turns what a user hands to `triage` into a report."""

import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path

from bot.fetch.checkout import MAIN, Checkout
from bot.intake import MAX_BYTES, Overrides, Report, decode
from bot.intake.arguments import Mistyped, read_arguments
from bot.report.escaping import printable
from bot.settings import PUBLIC_GITHUB_API, github_api_url

_ISSUE_URL = re.compile(r"https?://([^/]+)/([\w-]+/[\w.-]+)/(?:issues|pull)/([1-9]\d{0,9})/?(?:[?#].*)?", re.ASCII)


class BadInput(Exception):
    """The message is one line, and says what to do."""


def read_input(source: str | os.PathLike[str] | None, text: str | None) -> Report:
    if (source is None) == (text is None):
        raise BadInput("Give a file or a URL, or else text=, and not both.")
    if text is not None:
        return Report(text)
    name = os.fspath(source or "")
    if re.match(r"https?://", name):
        return _from_github(name)
    if name == "-" and sys.stdin is None:
        raise BadInput("Standard input is closed. Pipe a report into it, or name a file.")
    try:
        with sys.stdin.buffer if name == "-" else open(name, "rb") as stream:
            content = decode(stream.read(4 * MAX_BYTES))
    except OSError as error:
        raise BadInput(f"{name}: {error.strerror}. Give a saved report, a .py file or an issue's URL.") from None
    return Report(_about_script(Path(name).name, content) if name.endswith(".py") else content)


def read_overrides(versions: Mapping[str, str], flags: Mapping[str, str]) -> Overrides:
    words = [*(f"{name}=={version}" for name, version in versions.items()), *map("=".join, flags.items())]
    try:
        return read_arguments(words, None)
    except Mistyped as hint:
        raise BadInput(printable(str(hint))) from None


def read_checkout(folder: str | os.PathLike[str] | None) -> Checkout | None:
    repository = Checkout(Path(folder)) if folder else None
    if repository and not repository.is_repository:
        raise BadInput(f"{folder} is not a git repository. Give the folder of a clone, bare or not.")
    return Checkout(repository.top or repository.folder) if repository else None


def read_commit(repository: Checkout, revision: str) -> str:
    commit = repository.commit(revision) or (repository.main if revision in MAIN else None)
    if commit is None:
        raise BadInput(f"{repository.folder} has no commit {printable(revision)!r}. Fetch it, or name another.")
    return commit


def _about_script(name: str, script: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", script))])
    name = name if re.fullmatch(r"\w[\w.-]{0,99}", name, re.ASCII) else "repro.py"
    return f"`{name}`:\n{fence}python\n{script.rstrip()}\n{fence}\n\n```console\n$ python {name}\n```\n"


def _from_github(url: str) -> Report:
    from bot.github.without_app import Unreadable, read_issue  # PyGithub is slow to import

    if not (issue := _ISSUE_URL.fullmatch(url)):
        raise BadInput("That is not an issue's URL. It looks like https://github.com/OWNER/REPO/issues/NUMBER.")
    api_url = github_api_url()
    # The token goes to the configured API alone, never to a host that a URL names.
    if (issue[1].lower().removeprefix("www.") == "github.com") != (api_url.rstrip("/") == PUBLIC_GITHUB_API):
        raise BadInput(
            f"That issue is not on the server of REPROBOT_GITHUB_API_URL, which for github.com is {PUBLIC_GITHUB_API}."
        )
    try:
        return read_issue(issue[2], int(issue[3]), api_url, os.environ.get("GITHUB_TOKEN"))
    except Unreadable as error:
        raise BadInput(str(error)) from None
