"""Finds the versions that a report gives for its packages and for Python."""

import contextlib
import itertools
import re
from collections.abc import Iterator

from packaging.version import InvalidVersion, Version

from repro_runners.toolchains import Toolchain

_VERSION = (
    r"(\d{1,4}\.\d{1,4}(?:\.\d{1,4}){0,2}(?:[ -]?(?:rc|release candidate)[ .]?\d{1,2}\b(?!\.\d))?"
    r"(?:\.?(?:a|b|rc|post|dev)\d{0,12}){0,2}"
    r"(?:\+[0-9a-z.]{0,40}[0-9a-z])?)(?!\.?\d)"
)
_MARKS = r"[`*'\"]{0,4}+"
# From a name to its version: on the same line, or below a form's heading, `pip show` or a query of `__version__`.
_BETWEEN = (
    rf"{_MARKS}(?:\[\w{{1,10}}\])?(?:"
    rf"(?:[ ._]{{1,3}}version(?:__)?\b)?{_MARKS}(?: is| at| from (?:pip|PyPI|conda|source))?[ \t:=|(@,-]{{1,60}}+"
    rf"{_MARKS} ?(?:version:? )?"
    rf"|[ ._]{{1,3}}version(?:__)?[)\"'*:?]{{0,4}}\n{{1,3}}(?:Out\[\d{{1,4}}\]: )?|\nVersion: | ?v(?=\d)"
    rf"){_MARKS}v?"
)
_BARE = re.compile(
    r"(?:^|\(|\b(?:the|on|in|with|is|to|using|tag|(?P<said>version|release|build))[:* ]{1,5})[`v]{0,2}"
    + _VERSION.replace("(", "(?P<version>", 1),
    re.I | re.M,
)
_GOOD_BEFORE = re.compile(
    r"\b(?:works?|worked|working|fine|fixed|passes|passed|good|ok|(?:upgrad|updat|mov)\w{1,3} from|downgrad\w{1,3}"
    r"|(?:not|n't) (?:happen|occur|reproduce))\b(?:(?!but|fail|break|crash|\bto \d)[^.,;\n]){0,30}$",
    re.I,
)
_GOOD_AFTER = re.compile(r"[`)]?[:,]? \(?(?:\w{1,8} ){0,2}(?:works|worked|fine|passes|passed|ok|good)\b", re.I)
_NEGATED = re.compile(r"(?:not|n't|never|no longer|stopped) (?:\w{1,10} )?(?:work|fine|fixed|pass)", re.I)
_PYTHON = re.compile(rf"\bc?python3?{_BETWEEN}(3\.\d\d?)\b", re.I)
_PYTHON_PATH = re.compile(r"\bpython(3\.\d\d?)\b")
_MAX_MENTIONS = 200
_MAX_LENGTH = 64


def packages(text: str, sentences: str, toolchain: Toolchain) -> dict[str, str]:
    """The toolchain's packages that the text gives a version for. One that is said to work is passed over."""
    found = {}
    # A script may print a result under the package's name: a colon, and a number below 1.
    text = re.sub(rf"(?m)^{re.escape(toolchain.package)}: +0\.\d+$", "", text)
    lowered = text.lower()
    for package in sorted(toolchain.distribution.pinnable - {toolchain.package}):
        if package.partition("-")[0] in lowered and (named := _named(text, package)):
            found[package] = max(named)
    # A name may be followed by the version of CUDA, so an alias counts only with a version of the right shape.
    aliased = [version for version in _named(text, *toolchain.in_reports.aliases) if _has_shape(version, toolchain)]
    in_step = [version for package, version in found.items() if package == toolchain.distribution.in_step]
    own = aliased or _named(text, toolchain.package) or in_step
    if own := own or _unnamed(sentences, set(found.values()), toolchain):
        found[toolchain.package] = max(own)
    return {package: str(version) for package, version in found.items() if len(str(version)) <= _MAX_LENGTH}


def python(text: str) -> str | None:
    mentions = itertools.islice(_PYTHON.finditer(text), _MAX_MENTIONS)
    named = next((mention for mention in mentions if not _is_said_to_work(mention)), None) or _PYTHON_PATH.search(text)
    return named[1] if named and named[1].isascii() else None


def _named(text: str, *spellings: str) -> list[Version]:
    name = "|".join(re.escape(spelling).replace(r"\-", "[-_]") for spelling in spellings)
    pattern = re.compile(rf"(?<![\w./-])(?:{name}){_BETWEEN}(?P<version>{_VERSION})", re.I)
    return [version for version, _ in _affected(pattern, text)]


def _unnamed(sentences: str, taken: set[Version], toolchain: Toolchain) -> list[Version]:
    """A number with one dot may be a result, unless the sentence calls it a version."""
    return [
        version
        for version, mention in _affected(_BARE, sentences)
        if version not in taken
        and _has_shape(version, toolchain)
        and (mention["said"] or version.pre or re.match(toolchain.in_reports.version_shape, str(version)))
    ]


def beside_query(text: str, toolchain: Toolchain) -> str:
    """The comments on the lines that print its version."""
    names = "|".join(map(re.escape, (toolchain.package, *toolchain.in_reports.aliases)))
    return "\n".join(re.findall(rf"\b(?:{names})\.__version__[^#\n]{{0,20}}#[ >]*([^\n]{{0,200}})", text))


def _has_shape(version: Version, toolchain: Toolchain) -> bool:
    return bool(re.match(toolchain.in_reports.version_shape, f"{version.major}.{version.minor}.{version.micro}"))


def _affected(pattern: re.Pattern[str], text: str) -> Iterator[tuple[Version, re.Match[str]]]:
    for mention in itertools.islice(pattern.finditer(text), _MAX_MENTIONS):
        if not _is_said_to_work(mention):
            with contextlib.suppress(InvalidVersion):
                yield Version(mention["version"].lower().replace("release candidate", "rc").replace(" ", "")), mention


def _is_said_to_work(mention: re.Match[str]) -> bool:
    before = mention.string[max(0, mention.start() - 50) : mention.start()]
    after = mention.string[mention.end() : mention.end() + 40]
    if good := _GOOD_BEFORE.search(before):
        return not _NEGATED.search(before[max(0, good.start() - 20) :])
    good = _GOOD_AFTER.match(after)
    return good is not None and not _NEGATED.search(good[0])
