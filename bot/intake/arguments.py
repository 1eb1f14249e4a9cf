"""Reads the words after `/repro`."""

import difflib
import re
from collections.abc import Sequence
from typing import Literal, get_args

from packaging.version import InvalidVersion, Version

from repro_runners.model import Frozen, code
from repro_runners.model.base import VersionText
from repro_runners.toolchains import TOOLCHAINS

from .overrides import Overrides

HELP = """\
| Comment | Effect |
| --- | --- |
| `/repro` | Run this report, or run it again. A code block in the same comment replaces its script. |
| `/repro PACKAGE==VERSION` | Use that version. |
| `/repro main` | Run the tip of the main branch. |
| `/repro COMMIT` | Run that commit, given by 7 or more digits of its id. |
| `/repro FLAG=VALUE` | Set that flag of the compiler. |
| `/repro gpu` | Run on a real GPU. For maintainers. |
| `/repro bisect` | Also find the commits that brought it and fixed it. |
| `/repro reduce` | Also find the smallest script, and write it as a test. |
| `/repro ir [PASS] [A..B]` | Show the IR after that pass, or its difference between two releases. |
| `/repro #135` | On a pull request: run that issue's repro on the base and the head. |
| `/repro cancel` | Stop the run that is under way. |"""
Extra = Literal["bisect", "reduce"]
_KEYWORDS = ("gpu", *get_args(Extra))
_MAX_WORDS = 12
_ISSUE = re.compile(r"#([1-9][0-9]{0,9})")
_COMMIT = re.compile(r"main|master|[0-9a-f]{7,40}", re.I)
_RANGE = re.compile(r"v?([0-9][0-9A-Za-z.+]{0,40}?)\.\.\.?v?([0-9][0-9A-Za-z.+]{0,40})")
_MAX_PASS_NAME = 200
_VERSION = re.compile(r"([A-Za-z][\w.-]{0,63})==v?([0-9][0-9A-Za-z.+]{0,63})", re.ASCII)
_SWITCH = re.compile(r"([A-Z][A-Z0-9_]{0,99})=([\w,=/.()-]{0,200})", re.ASCII)
_PACKAGES = {
    **{name: name for toolchain in TOOLCHAINS.values() for name in toolchain.distribution.pinnable},
    **{toolchain.name: toolchain.package for toolchain in TOOLCHAINS.values()},
}


class IrWanted(Frozen):
    after: str | None = None
    between: tuple[VersionText, VersionText] | None = None


class Mistyped(Exception):
    """The message is a hint for the commenter, with backticks for code."""


def read_arguments(words: Sequence[str], blocks: str | None) -> Overrides:
    if len(words) > _MAX_WORDS:
        raise Mistyped(f"It takes at most {_MAX_WORDS} arguments.")
    versions, switches = {}, {}
    commits = [word.lower() for word in words if _COMMIT.fullmatch(word)]
    if len(commits) > 1:
        raise Mistyped("It takes one commit.")
    for word in words:
        if version := _VERSION.fullmatch(word):
            versions[_package(version[1])] = _checked(version[2], word)
        elif (switch := _SWITCH.fullmatch(word)) and any(
            known.switches.role_of(switch[1]) for known in TOOLCHAINS.values()
        ):
            switches[switch[1]] = switch[2]
        elif word.lower() not in (*_KEYWORDS, *commits) and not _ISSUE.fullmatch(word):
            raise Mistyped(f"{code(word, 60)} is not an argument that it takes.{_suggestion(word)}")
    gpu, commit = "gpu" in map(str.lower, words), next(iter(commits), None)
    return Overrides(versions=versions, switches=switches, gpu=gpu, code=blocks, commit=commit)


def split_ir(words: Sequence[str]) -> tuple[IrWanted | None, list[str]]:
    """What follows a leading `ir`, and the words that are left for `read_arguments`. A pass's name may have spaces."""
    if [word.lower() for word in words[:1]] != ["ir"]:
        return None, list(words)
    settings = [word for word in words[1:] if "=" in word]
    ranges = [word for word in words[1:] if ".." in word and word not in settings]
    name = " ".join(word for word in words[1:] if word not in (*settings, *ranges))
    between = _RANGE.fullmatch(ranges[0]) if len(ranges) == 1 else None
    if ranges and not between:
        raise Mistyped(f"{code(ranges[-1], 60)} is not one range of two releases, such as `0.6.0..0.7.0`.")
    if len(name) > _MAX_PASS_NAME:
        raise Mistyped(f"{code(name, 60)} is too long for the name of a pass.")
    ends = (_checked(between[1], ranges[0]), _checked(between[2], ranges[0])) if between else None
    return IrWanted(after=name or None, between=ends), settings


def read_extras(words: Sequence[str]) -> tuple[frozenset[Extra], int | None]:
    """What is asked beyond the diagnosis, and the number of the issue that is named."""
    extras = frozenset(extra for extra in get_args(Extra) if extra in map(str.lower, words))
    issues = [int(issue[1]) for word in words if (issue := _ISSUE.fullmatch(word))]
    if len(issues) > 1 or (issues and extras):
        raise Mistyped("It takes one issue's number, and then neither `bisect` nor `reduce`.")
    return extras, next(iter(issues), None)


def _package(written: str) -> str:
    name = written.lower().replace("_", "-")
    if name not in _PACKAGES:
        raise Mistyped(f"{code(written)} is not a package that the bot installs.{_nearest(name, list(_PACKAGES))}")
    return _PACKAGES[name]


def _checked(version: str, word: str) -> str:
    try:
        Version(version)
    except InvalidVersion:
        raise Mistyped(f"{code(word, 60)} does not end in a version.") from None
    return version


def _suggestion(word: str) -> str:
    if word.lower() in ("cancel", "help"):
        return f" {code(f'/repro {word.lower()}')} stands alone."
    if word.lower() == "ir":
        return " `ir` comes first."
    if loose := re.fullmatch(r"([a-z][\w-]{1,40})[=@<>~]{1,2}(\d[\w.]{0,20})", word):
        return f" Did you mean {code(f'{loose[1]}=={loose[2]}')}?"
    flags = [
        f"{name}={flag.on}" for toolchain in TOOLCHAINS.values() for name, flag in toolchain.switches.flags.items()
    ]
    return _nearest(word, [*_KEYWORDS, "main", "cancel", "help", *flags])


def _nearest(word: str, known: list[str]) -> str:
    return "".join(f" Did you mean {code(near)}?" for near in difflib.get_close_matches(word[:100], known, 1))
