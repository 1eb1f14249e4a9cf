"""Compares the output that a report quotes with that of a run which ends well."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from repro_runners.experiments.subject import Setup
from repro_runners.matching.mentions import Mentions
from repro_runners.matching.output import SteadyOutput, spaced
from repro_runners.matching.quotes import compiled_by, find_quote, printed_by
from repro_runners.matching.values import has_other_values, is_same_but_for_rounding, values_in
from repro_runners.model import Complaint, Observation

QuotedLines = tuple[str, ...]
_MAX_LINES = 200
_VERSION_LINE = re.compile(r"[\w :='\"-]{0,40}\d\.\d+\.\d[\w.+]{0,60}['\"]?")


@dataclass(frozen=True)
class QuotedOutput:
    is_any: bool = False
    """The report quotes some output as what it gets."""
    found: tuple[QuotedLines, ...] = ()
    """The blocks that our run has too."""
    ours: tuple[str, ...] = ()
    """Our own lines for those."""
    counts: bool = False
    """That is enough to say that we see what the reporter does."""
    is_whole: bool = True
    """No quoted block is lacking. One that is may be the fault, and the rest only what is right."""
    is_replaced: bool = False
    """Our run prints the quoted lines with another value or word in them."""


def quoted_output(setup: Setup, mentions: Mentions) -> QuotedOutput:
    run, claim = setup.baseline, setup.claim
    if printed := tuple(line for step in run.steps for line in mentions.printed_errors(step)):
        return QuotedOutput(True, (printed,), printed, counts=True)
    told = [*((step.quoted, i) for i, step in enumerate(setup.script.steps)), *((one, None) for one in claim.outputs)]
    quotes = [(block, step) for whole, step in told if (block := _without_versions(whole, setup))]
    of_steps = [(block, step) for block, step in quotes if step is not None]
    matches = [_find(setup, block, step) for block, step in quotes]
    found = tuple(block for (block, _), lines in zip(quotes, matches, strict=True) if lines)
    missed = [(block, step) for (block, step), lines in zip(quotes, matches, strict=True) if not lines]
    instead = tuple(dict.fromkeys(line for block, step in missed for line in _counterparts(setup, block, step)))
    ours = tuple(dict.fromkeys(line for lines in matches for line in lines or ()))
    # Output may be quoted for what it lacks, as the good run of a pair, or as a part of what the reporter wants.
    is_vetoed = bool(
        claim.errors
        or instead
        or any(step is not None for _, step in missed)
        or (Complaint.MISSING_OUTPUT in claim.complaints and not _is_compiled(setup, found))
        or (setup.prints_expected(run) and _tidy(ours) <= _tidy(claim.expected))
        or _tidy([line for block in found for line in block]) <= _tidy(claim.expected)
        or any(_tidy(one) < _tidy(other) for one in claim.outputs for other in claim.outputs if other in found)
    )
    # A sentence may quote one value of a line that is quoted whole elsewhere.
    words = {word for block in found for line in block for word in line.split()}
    is_whole = all(set(block) <= words for block, _ in missed) or _is_compiled(setup, found)
    is_last_other = len(of_steps) > 1 and of_steps[-1] in missed and bool(_counterparts(setup, *of_steps[-1]))
    is_replaced = bool(instead) and (is_last_other or not (found or _has_values_of(setup, claim.outputs)))
    return QuotedOutput(bool(quotes), found, ours, bool(found) and not is_vetoed, is_whole, is_replaced)


def _without_versions(block: QuotedLines, setup: Setup) -> QuotedLines:
    """A printed version is no symptom where it matches, and no sign of a fix where it does not."""
    if not any("__version__" in text for text in setup.script.sources):
        return block
    return tuple(line for line in block if not _VERSION_LINE.fullmatch(line.strip()))


def _part(run: Observation, step: int | None) -> Observation:
    return run if step is None else Observation(steps=(run.steps[step],))


def _find(setup: Setup, block: QuotedLines, step: int | None) -> list[str] | None:
    part = _part(setup.baseline, step)
    if lines := find_quote(block, compiled_by(part), setup.toolchain):
        return lines
    # Values from a kernel that never ran prove nothing.
    has_run = not any(result.skipped_launch for result in part.steps)
    return find_quote(block, printed_by(part), setup.toolchain) if has_run else None


def _has_values_of(setup: Setup, blocks: Sequence[QuotedLines]) -> bool:
    """Whether the run prints the values of one, as another release of numpy would space them."""
    printed = [values_in(line) for line in printed_by(setup.baseline).split("\n")[:_MAX_LINES]]
    return any(all(values_in(line) in printed for line in block) and any(map(values_in, block)) for block in blocks)


def _is_compiled(setup: Setup, blocks: Sequence[QuotedLines]) -> bool:
    return any(find_quote(block, compiled_by(setup.baseline), setup.toolchain) for block in blocks)


def _counterparts(setup: Setup, block: QuotedLines, step: int | None) -> list[str]:
    """For a block whose every line we print too, or nearly: our lines that are only nearly the same."""
    part = _part(setup.baseline, step)
    if any(result.skipped_launch for result in part.steps):
        return []
    steady = SteadyOutput(setup.run.twice(setup.trial), setup.toolchain)
    printed = [line for line in printed_by(part).split("\n")[:_MAX_LINES] if line.strip()]
    lacking = [line for line in _tidy(block[:_MAX_LINES]) - _tidy(printed) if not steady.is_noise(line)]
    # Another row of an array is nearly the same too, so a line that we print to fewer digits is not lacking.
    lacking = [line for line in lacking if not any(is_same_but_for_rounding(line, ours) for ours in printed)]
    near = [[ours for ours in printed if not steady.is_noise(ours) and _is_near(line, ours)] for line in lacking]
    return [lines[0] for lines in near] if all(near) else []


def _is_near(quoted: str, ours: str) -> bool:
    one, other = quoted.split(), ours.split()
    is_one_word_off = len(one) == len(other) > 2 and sum(a != b for a, b in zip(one, other, strict=True)) == 1
    return has_other_values(quoted, ours) or (is_one_word_off and not any(map(str.isdigit, quoted)))


def _tidy(lines: Sequence[str]) -> set[str]:
    return {spaced(line) for line in lines if line.strip()}
