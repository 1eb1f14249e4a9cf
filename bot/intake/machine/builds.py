"""Tells which build of the compiler the reporter ran: a commit, or anything else that is no release."""

import re

from packaging.version import Version

from bot.intake.markup import clauses
from repro_runners.toolchains import TOOLCHAINS, Toolchain

_OTHER_COMMIT = re.compile(r"\b(?:fix|introduc|bisect|caus|revert|regress|llvm)[^.\n]*+$", re.I)
_BRANCH = r"`?(?:main|master|trunk|HEAD|tip|TOT)\b`?"
_NEWEST = r"(?:latest|current|newest|recent|today's|upstream)"
_UNRELEASED = re.compile(
    # "The main loop" and "called from main" are no branches, and "or from source" is a template's choice.
    rf"{_BRANCH} (?:branch|build)\b|(?:\b(?:on|against|using|tried|tested|(?:buil[dt]|installed|compiled) from)"
    rf"|\b{_NEWEST}(?: \w++)?|\b(?:branch|version|commit)\W{{1,5}}) ?{_BRANCH}"
    r"(?=$|[^\w (]| \(| (?:at|as|and|it|I|this|the|too|from|with|is|has)\b)"
    r"|(?<!or )\bfrom (?:the )?(?:sources?|git(?:hub)?)\b(?! (?:code|file|line|to|array|buffer|tensor|string|issue))"
    rf"|\b(?:source|dev|development|local|git) (?:build|version|checkout|install)\b|\b{_NEWEST} (?:commit|dev|git)\b"
    r"|(?<=\d)[ -]dev\b|\bnightly\b(?! (?:CI|job|test|run))|\b(?:built|compiled) (?:it|this|\w++) (?:myself|ourselves)",
    re.I,
)
_COMPILERS = "|".join(re.escape(alias) for known in TOOLCHAINS.values() for alias in known.in_reports.aliases)
_OTHER_PROJECT = re.compile(rf"\b(llvm|llvmlite|c?python|numpy|scipy|cupy|onnx\w*+|{_COMPILERS})\b", re.I)
_CHECKOUT_INSTALL = r"pip3? install [^\n]{{0,80}}?git\+\S{{0,80}}/(?:{names})(?:\.git|@|$| )"
_PLAIN_LOCAL = re.compile(r"cpu|cu\d+|rocm[\d.]*")
_MAX_MENTIONS = 200


def commit(text: str, toolchain: Toolchain) -> str | None:
    """The commit that the reporter built, and not one that is said to cause or to fix the fault."""
    pattern = (
        r"(?:\+(?:\d{1,5}\.)?g(?:it)?|\d-g"
        rf"|(?:\b|_)(?:commit|sha|revision|hash|main|master|HEAD|dev\d{{0,4}}|{_names(toolchain)})"
        r"(?:`?[ _]\(?(?:id|hash|branch|version|at|is))*+[ :=`(@*,]{1,6})([0-9a-f]{7,40})\b"
    )
    for named in re.finditer(pattern, text, re.I | re.ASCII):
        if not _OTHER_COMMIT.search(text[max(0, named.start() - 40) : named.start()]):
            return named[1].lower()
    return None


def is_unreleased(sentences: str, commands: str, version: str | None, toolchain: Toolchain) -> bool:
    """Whether the version or the words tell of main, a nightly or a build from source. A candidate is a release."""
    if version and ((built := Version(version)).is_devrelease or not _PLAIN_LOCAL.fullmatch(built.local or "cpu")):
        return True
    if re.search(_CHECKOUT_INSTALL.format(names=_names(toolchain)), commands, re.I | re.M):
        return True
    for _, mention in zip(range(_MAX_MENTIONS), _UNRELEASED.finditer(sentences), strict=False):
        before, after = clauses.around(sentences, mention.start(), mention.end())
        near = f"{' '.join(before.split()[-3:])} {mention[0]} {' '.join(after.split()[:2])}"
        is_another = _OTHER_PROJECT.search(near) and not re.search(_names(toolchain), near, re.I)
        if not is_another and clauses.says_it_happens(before, after):
            return True
    return False


def _names(toolchain: Toolchain) -> str:
    return "|".join(map(re.escape, toolchain.in_reports.aliases))
