"""Takes from a report's text what it says of the reporter's set-up."""

import contextlib
import datetime
import re

from bot.intake.shell.steps import describes_their_machine
from repro_runners.toolchains import Toolchain

_GPUS = {
    "V100": 70, "T4": 75, "RTX ?20[678]0": 75, "A100|A800|A30": 80, "A10G?|A40|A[456]000|RTX ?30[5-9]0": 86,
    "L4|L40S?|RTX ?40[5-9]0": 89, "H100|H200|H800|H20|GH200|Hopper": 90,
    "G?B200|B100|Blackwell": 100, "RTX ?50[5-9]0": 120,
}  # fmt: skip
_CARD = re.compile(rf"(?<![\w%])(?:{'|'.join(f'({card})' for card in _GPUS)})\b(?![\[(=]| =)")
_CAPABILITY = re.compile(
    r"\b(?:sm_?|compute_)(\d{1,2})(\d)[af]?\b|\b(?:compute capability|cc)[ :=(]{1,60}+(\d{1,2})[., ]{1,2}(\d)\b", re.I
)
_MAX_SWITCHES = 12
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_DATED = re.compile(
    r"(?:[Oo]pened(?: this issue)?|commented|[Pp]osted|[Rr]eported|wrote|^Date:|^On|^Sent:)"
    r"(?: on)? {1,4}(?:[A-Za-z]{3,9}, )?"
    r"(?:(?P<month>[A-Za-z]{3,9})\.? (?P<day>\d\d?),? |(?P<day2>\d\d?) (?P<month2>[A-Za-z]{3,9}),? )(?P<year>20\d\d)",
    re.M,
)
_ISO_DATE = re.compile(
    r"(?:^\[?|(?:[Oo]pened|commented|[Rr]eported|[Pp]osted)(?: on|:)? |Date: "
    r"|Report started \(local time\) {0,60}: )(20\d\d)[-/](\d\d)[-/](\d\d)\b",
    re.M,
)


def architecture(text: str) -> int | None:
    named = _CAPABILITY.search(text)
    if named and 50 <= (capability := int("".join(filter(None, named.groups())))) <= 200:
        return capability
    card = _CARD.search(text)
    return list(_GPUS.values())[card.lastindex - 1] if card and card.lastindex else None


def date(text: str) -> datetime.date | None:
    """The day in a pasted page's or mail's header, else in the first log line."""
    with contextlib.suppress(ValueError):
        if written := _DATED.search(text):
            month = _MONTHS.index((written["month"] or written["month2"])[:3].lower()) + 1
            return datetime.date(int(written["year"]), month, int(written["day"] or written["day2"]))
        if logged := _ISO_DATE.search(text):
            return datetime.date(*map(int, logged.groups()))
    return None


def switches(sentences: str, toolchain: Toolchain) -> dict[str, str]:
    """The toolchain's flags that the prose names, with or without a value."""
    prefixes = "|".join(map(re.escape, toolchain.switches.flag_prefixes))
    mention = (
        rf"\b((?:{prefixes})[A-Z0-9_]{{2,60}})\b"
        r"(?:(?: ?= ?|['\"]\] ?= ?|`? (?:set )?to (?=[`\"']|\d))[`\"']?([\w,=/.-]{0,200}[\w/]))?"
    )
    found: dict[str, str] = {}
    defaults = {}
    for name, value in re.findall(mention, sentences, re.ASCII):
        # A report that contrasts 0 with another value is about the other.
        if value and found.get(name, "0") == "0":
            found[name] = value
        elif name in toolchain.switches.flags:
            defaults[name] = toolchain.switches.flags[name].on
    merged = defaults | {name: value for name, value in found.items() if value != "0" or name not in defaults}
    return dict([item for item in merged.items() if not describes_their_machine(item[0])][:_MAX_SWITCHES])
