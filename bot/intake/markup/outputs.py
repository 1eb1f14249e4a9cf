"""Knows the kinds of pasted output: failures, logs, and listings of the reporter's machine."""

import re
from collections.abc import Sequence

from repro_runners.toolchains import in_any

from .text import without_quote_marks

NATIVE_CRASH = re.compile(
    r"[Ss]egmentation fault|Segfault|SIG(?:SEGV|ABRT|BUS|ILL|FPE)|core dumped|^Aborted|Abort trap|[Bb]us error"
    r"|[Ii]llegal (?:hardware )?instruction|double free|Windows fatal exception|exit (?:code|status) (?:139|134|-11)\b",
    re.M,
)
# A compiler's own, and those of pip, conda, torch's collect_env and nvidia-smi.
_MACHINE_HEADING = re.compile(
    rf" *+(?:{in_any(lambda toolchain: toolchain.in_reports.machine_heading)}|Package ++Version\b"
    r"|# packages in environment|# Name ++Version|Collecting environment information|\| NVIDIA-SMI |nvcc: NVIDIA)"
)
_MACHINE_ROW = re.compile(
    r" *+(?:[-*] )?(?:[A-Za-z][\w.-]{1,60}+(?:==?| ++|: ++)v?\d++\.\d++\.(?:\d|dev)"
    r"|(?:[\w-]{1,30}+ ){0,3}(?:[Vv]ersion|OS|Platform) *+:)"
)
_LOG_LINE = re.compile(r" *+(?:\[?(?:20\d\d-\d\d-\d\d[ T])?\d\d:\d\d:\d\d|\[?(?:INFO|DEBUG|WARNING)[\]: ])")
_REMARK = re.compile(
    r"[(<\[](?:no |nothing|empty|hangs?|blank|never )[^()<>]{0,80}[)>\]]|# (?:no |nothing|hangs|<-).*|\^C.*|[$%]", re.I
)
_POINTER = re.compile(r" (?:#? ?<-++ |\u2190| # |# (?:should|expected|wrong|correct))")
_MAX_LINES = 200


def starts_machine_listing(line: str) -> bool:
    return bool(_MACHINE_HEADING.match(line))


def describes_machine(lines: Sequence[str]) -> bool:
    head = [line for line in lines[:40] if line]
    if any(line.lstrip().startswith("Traceback") for line in head):
        return False
    return any(map(starts_machine_listing, head)) or 2 * sum(bool(_MACHINE_ROW.match(x)) for x in head) > len(head)


def without_marks(lines: Sequence[str]) -> list[str]:
    """A `>` before every line is the reporter's mark of a quote. Before only some, it is output, as from `diff`."""
    is_marked = all(line.lstrip().startswith(">") for line in lines if line)
    return [without_quote_marks(line) for line in lines] if is_marked else list(lines)


def quotable(lines: Sequence[str]) -> tuple[str, ...]:
    """What another run could print again: no log lines, and none of the reporter's own remarks."""
    filled = [line for line in without_marks(lines) if line.strip() and not _REMARK.fullmatch(line.strip())]
    kept = [line for line in filled if not _LOG_LINE.match(line)]
    if len(kept) > 3 and 2 * len(kept) < len(filled):  # the rest of a log is the log's too
        return ()
    return tuple(line[: _pointer_at(line)].rstrip() for line in kept[:_MAX_LINES])


def _pointer_at(line: str) -> int | None:
    pointer = _POINTER.search(line, len(line) - len(line.lstrip()))
    return pointer.start() if pointer else None
