"""Finds the lines that a report quotes in the output of a run."""

import re
from collections import defaultdict
from collections.abc import Sequence

from repro_runners.model import Observation
from repro_runners.toolchains import Toolchain

from .divergence import Differ
from .shortened import find_shortened

_MAX_LINES = 200
_MAX_TRIES = 20_000
_ELLIPSIS = re.compile(r"[\[(<]?(?:\.{3}|…|snip)[\])>]?")
_FOLDER = re.compile(r"(?<![\w.])(?:/[\w.@~+-]{1,80}){1,20}/")


def find_quote(quoted: Sequence[str], text: str, toolchain: Toolchain) -> list[str] | None:
    """Our own lines for the quoted ones, if all are there. Numbered names may differ, if they do so consistently."""
    differ, numbered = Differ(toolchain), re.compile(toolchain.ir.numbered)
    wanted = [line for line in dict.fromkeys(map(_tidy, quoted)) if line and not _ELLIPSIS.fullmatch(line)][:_MAX_LINES]
    if not wanted:
        return None
    by_shape: dict[str, list[str]] = defaultdict(list)
    lines = list(dict.fromkeys(text.split("\n")))
    shapes = differ.shape("\n".join(map(_tidy, lines))).split("\n")
    for shape, line in zip(shapes, lines, strict=True):
        by_shape[shape].append(line)
    # Lines that match to the letter go first, so that the search is short where nothing is renumbered.
    options = [sorted(by_shape[differ.shape(line)], key=lambda ours: _tidy(ours) != line) for line in wanted]
    if not all(options):
        return find_shortened(quoted[:_MAX_LINES], text)
    tries = 0

    def match(position: int, renamed: dict[str, str]) -> list[str] | None:
        nonlocal tries
        if position == len(wanted):
            return []
        for ours in options[position]:
            if (tries := tries + 1) > _MAX_TRIES:
                return None
            pairs = set(zip(numbered.findall(wanted[position]), numbered.findall(ours), strict=False))
            extended = dict(pairs) | renamed
            consistent = pairs <= extended.items() and len(set(extended.values())) == len(extended)
            if consistent and (rest := match(position + 1, extended)) is not None:
                return [ours, *rest]
        return None

    return match(0, {})


def _tidy(line: str) -> str:
    return " ".join(_FOLDER.sub("", line[:2000]).split())


def find_in_run(quoted: Sequence[str], observation: Observation, toolchain: Toolchain) -> list[str] | None:
    """Our own lines for a block that a run prints, or compiles to."""
    return find_quote(quoted, printed_by(observation), toolchain) or find_quote(
        quoted, compiled_by(observation), toolchain
    )


def printed_by(observation: Observation) -> str:
    return "\n".join(text for step in observation.steps for text in (step.output, step.piped or ""))


def compiled_by(observation: Observation) -> str:
    return "\n".join(stage.text for step in observation.steps for stage in step.stages)
