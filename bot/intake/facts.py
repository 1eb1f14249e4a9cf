"""Takes from a report's text what it says of the reporter's set-up."""

import contextlib
import datetime
import re
from collections.abc import Iterator

from packaging.version import InvalidVersion, Version

from repro_runners.toolchains import Toolchain

_VERSION = (
    r"(\d{1,4}\.\d{1,4}(?:\.\d{1,4}){0,2}(?:\.?(?:a|b|rc|post|dev)\d{0,12}){0,2}"
    r"(?:\+[0-9a-z.]{0,40}[0-9a-z])?)(?!\.?\d)"
)
_BETWEEN = (
    r"[`*'\"]{0,3}(?:\[\w{1,10}\])?(?:[ ._]{1,3}version(?:__)?\b)?[`*]{0,3}(?: is| at)?[ \t:=|(-]{1,60}+[`*'\"]{0,3}v?"
)
_BARE = re.compile(
    rf"(?:^|\(|\b(?:the|on|in|with|is|to|since|using|version|release|build)[: ]{{1,3}})[`v]{{0,2}}{_VERSION}",
    re.I | re.M,
)
_GOOD_BEFORE = re.compile(
    r"(?:\bworks?|\bworked|\bfine|\bfixed|\bpasses|\bgood|\bok|upgrad\w{1,3} from|downgrad\w{1,3})\b[^.,;\n]{0,30}$",
    re.I,
)
_GOOD_AFTER = re.compile(r"[`)]? (?:\w{1,8} ){0,2}(?:works|worked|fine|passes|ok|good)\b", re.I)
_NEGATED = re.compile(r"(?:not|n't|never|no longer|stopped) (?:\w{1,10} )?(?:work|fine|fixed|pass)", re.I)
_GPUS = {
    "V100": 70, "T4": 75, "RTX ?20[678]0": 75, "A100|A800|A30": 80, "A10G?|A40|A[456]000|RTX ?30[5-9]0": 86,
    "L4|L40S?|RTX ?40[5-9]0": 89, "H100|H200|H800|H20|GH200|Hopper": 90,
    "G?B200|B100|Blackwell": 100, "RTX ?50[5-9]0": 120,
}  # fmt: skip
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_DATED = re.compile(
    r"(?:opened(?: this issue)?|commented|posted|wrote|^Date:|^On|^Sent:)(?: on)? {1,4}(?:[A-Za-z]{3,9}, )?"
    r"(?:(?P<month>[A-Za-z]{3,9})\.? (?P<day>\d\d?),? |(?P<day2>\d\d?) (?P<month2>[A-Za-z]{3,9}),? )(?P<year>20\d\d)",
    re.M,
)
_ISO_DATE = re.compile(
    r"(?:^\[?|opened |commented |Date: |Report started \(local time\) {0,60}: )(20\d\d)[-/](\d\d)[-/](\d\d)\b", re.M
)
_OTHER_SYSTEM = re.compile(r"\b(?:Windows|macOS|Mac OS|OS ?X|Darwin|win32|win-64)\b")
_OTHER_PROCESSOR = re.compile(
    r"\b(?:aarch64|arm64|Apple (?:M\d|Silicon)|ppc64le|s390x|riscv64|ROCm|MI[23]\d0X?|gfx9\w{2})\b"
)


def versions(text: str, sentences: str, toolchain: Toolchain) -> dict[str, str]:
    """The toolchain's packages that the text gives a version for. One that is said to work is passed over."""
    found = {}
    for package in sorted(toolchain.pinnable):
        spellings = (*toolchain.aliases, package) if package == toolchain.package else (package,)
        name = "|".join(re.escape(spelling).replace(r"\-", "[-_]") for spelling in spellings)
        if named := list(_affected(re.compile(rf"(?<![\w./-])(?:{name}){_BETWEEN}{_VERSION}", re.I), text)):
            found[package] = str(max(named))
    if toolchain.package not in found:
        bare = [version for version in _affected(_BARE, sentences) if re.match(toolchain.version_shape, str(version))]
        if bare := [version for version in bare if str(version) not in found.values()]:
            found[toolchain.package] = str(max(bare))
    return {package: version for package, version in found.items() if len(version) <= 64}


def _affected(pattern: re.Pattern[str], text: str) -> Iterator[Version]:
    for mention in pattern.finditer(text):
        before, after = text[max(0, mention.start() - 50) : mention.start()], text[mention.end() : mention.end() + 40]
        is_good = _GOOD_BEFORE.search(before) or _GOOD_AFTER.match(after)
        if not is_good or _NEGATED.search(before[-30:] + after[:24]):
            with contextlib.suppress(InvalidVersion):
                yield Version(mention[1])


def python_version(text: str) -> str | None:
    named = re.search(rf"\bpython{_BETWEEN}(3\.\d\d?)\b", text, re.I) or re.search(r"\bpython(3\.\d\d?)\b", text)
    return named[1] if named else None


def cuda_version(text: str) -> str | None:
    named = re.search(rf"\bcuda(?: toolkit| runtime)?{_BETWEEN}(1\d(?:\.\d\d?)?)\b", text, re.I)
    return named[1] if named else None


def architecture(text: str) -> int | None:
    named = re.search(r"\bsm_?(\d{1,2})(\d)[af]?\b|compute capability[ :=(]{1,60}+(\d{1,2})[., ]{1,2}(\d)", text, re.I)
    if named and 50 <= (capability := int("".join(filter(None, named.groups())))) <= 200:
        return capability
    return next(
        (capability for card, capability in _GPUS.items() if re.search(rf"(?<![\w%])(?:{card})\b(?![\[(=]| =)", text)),
        None,
    )


def commit(text: str) -> str | None:
    named = re.search(
        r"(?:\+(?:\d{1,5}\.)?g(?:it)?|\b(?:commit|sha|revision|hash)(?: id| hash)?[ :=`(]{1,4}"
        r"|\bmain ?@ ?)([0-9a-f]{7,40})\b",
        text,
        re.I,
    )
    return named[1].lower() if named else None


def date(text: str) -> datetime.date | None:
    """The day in a pasted page's or mail's header, else in the first log line."""
    with contextlib.suppress(ValueError):
        if written := _DATED.search(text):
            month = _MONTHS.index((written["month"] or written["month2"])[:3].lower()) + 1
            return datetime.date(int(written["year"]), month, int(written["day"] or written["day2"]))
        if logged := _ISO_DATE.search(text):
            return datetime.date(*map(int, logged.groups()))
    return None


def platform(text: str) -> str | None:
    """A system or processor unlike a runner's, unless the report names Linux on x86 too."""
    system = None if re.search(r"linux|ubuntu|debian|wsl", text, re.I) else _OTHER_SYSTEM.search(text)
    processor = None if re.search(r"x86|amd64", text) and "ROCm" not in text else _OTHER_PROCESSOR.search(text)
    return named[0] if (named := system or processor) else None


def switches(sentences: str, toolchain: Toolchain) -> dict[str, str]:
    """The toolchain's flags that the prose names, with or without a value."""
    prefixes = "|".join(map(re.escape, toolchain.flag_prefixes))
    found: dict[str, str] = {}
    bare = {}
    for name, value in re.findall(
        rf"\b((?:{prefixes})[A-Z0-9_]{{2,60}})\b(?:=[\"']?([\w,=/.-]{{0,200}}[\w/]))?", sentences
    ):
        if value and found.get(name, "0") == "0":
            found[name] = value
        elif name in toolchain.flags:
            bare[name] = toolchain.flags[name].on
    return dict(
        list((bare | {name: value for name, value in found.items() if value != "0" or name not in bare}).items())[:12]
    )
