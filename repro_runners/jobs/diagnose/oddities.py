"""Lists what is odd about a run that ends well, without reading the report, and then asks which oddity it means."""

from collections.abc import Callable, Iterator

from repro_runners.experiments.caches.stale import cache_changes_output, cache_serves_old_code, caching_changes_output
from repro_runners.experiments.caches.unfilled import cache_stays_empty
from repro_runners.experiments.other_course import takes_other_course
from repro_runners.experiments.passes.lost_output import lost_output
from repro_runners.experiments.references import disagrees_with_reference
from repro_runners.experiments.result import ExperimentResult
from repro_runners.experiments.script_errors.unchecked import unnoticed_overrun
from repro_runners.experiments.subject import Setup
from repro_runners.experiments.switches.changes_ir import other_switch_changes_ir, own_switch_changes_ir
from repro_runners.experiments.switches.line_info import line_info_changes_code
from repro_runners.experiments.switches.silent import silent_switch
from repro_runners.experiments.wrong_values import unwritten_memory, varies_with_threads
from repro_runners.matching.mentions import Mentions
from repro_runners.matching.values import has_other_values
from repro_runners.model import Complaint, Progress, Reading
from repro_runners.symptoms import Prints

from .quoted_output import QuotedOutput
from .reported_failure import OTHER_FAULTS

FAULTS = OTHER_FAULTS | {Complaint.CRASHES}
"""The complaints that say what goes wrong. The others say when, or only that something does."""

_MAX_LINES = 40

# A cache comes first, since it can make any of the others seem so.
_CHECKS: dict[str, Callable[[Setup], ExperimentResult]] = {
    "Comparing empty and used caches": cache_changes_output,
    "Comparing cached and fresh code": cache_serves_old_code,
    "Turning caching off": caching_changes_output,
    "Checking that the cache is filled": cache_stays_empty,
    "Following prints and asserts": lost_output,
    "Comparing the IR with switches off and on": own_switch_changes_ir,
    "Comparing the code with and without line information": line_info_changes_code,
    "Checking what the switches print": silent_switch,
    "Checking the script's indices": unnoticed_overrun,
    "Filling fresh memory": unwritten_memory,
    "Running it without the compiler": disagrees_with_reference,
    "Comparing its course without the compiler": takes_other_course,
    "Running it on one thread": varies_with_threads,
    "Trying the other dump flags": other_switch_changes_ir,
}


def survey(setup: Setup, progress: Progress) -> Iterator[ExperimentResult]:
    # A script of one step starts from empty caches, so only a second run that the report leaves unsaid meets one.
    can_wait = len(setup.script.python_steps) == 1 and setup.claim.complaints & FAULTS == {Complaint.WRONG_RESULT}
    last = (cache_changes_output, other_switch_changes_ir) if can_wait else ()
    for doing, check in sorted(_CHECKS.items(), key=lambda item: item[1] in last):
        progress(doing)
        yield check(setup)


def is_meant(result: ExperimentResult, setup: Setup, mentions: Mentions, quoted: QuotedOutput) -> bool:
    """Whether the report quotes or describes this oddity."""
    oddity, complaints = result.oddity, setup.claim.complaints
    told = (error.type or error.message for error in setup.claim.errors)
    if oddity and oddity.control and any(words and words in oddity.control.output for words in told):
        return True
    if oddity is None or not oddity.about or (setup.claim.errors and not quoted.counts):
        return False
    if _takes_quote_away(result, setup, quoted) or mentions.lines_among(oddity.lines):
        return True
    if setup.claim.errors:
        return False
    if mentions.misses(oddity.lacking):
        return True
    if Complaint.WRONG_RESULT in oddity.about and _is_quoted_with_other_values(oddity.lines, setup):
        return True
    return mentions.has_fragment_of(oddity.lines) or bool(oddity.about & (complaints & FAULTS or complaints))


def needs_no_words(result: ExperimentResult, setup: Setup, quoted: QuotedOutput) -> bool:
    """Whether it is a fault in itself, in a report that quotes and describes no other."""
    is_silent = not (setup.claim.errors or quoted.is_any or setup.claim.complaints & FAULTS)
    return result.oddity is not None and result.oddity.is_strong and is_silent


def ends_the_survey(result: ExperimentResult, setup: Setup, quoted: QuotedOutput) -> bool:
    """The caches come first, so only a report of a fault that comes and goes may still mean a later oddity."""
    return needs_no_words(result, setup, quoted) and Complaint.FLAKY not in setup.claim.complaints


def _is_quoted_with_other_values(lines: tuple[str, ...], setup: Setup) -> bool:
    """Garbage differs between machines, and the report may quote only the values that it wants."""
    quoted = [*(line for block in setup.claim.outputs for line in block), *setup.claim.expected]
    return any(has_other_values(ours, theirs) for ours in lines[:_MAX_LINES] for theirs in quoted[:_MAX_LINES])


def _takes_quote_away(result: ExperimentResult, setup: Setup, quoted: QuotedOutput) -> bool:
    if not quoted.counts or result.symptom is None:
        return False
    prints = Prints(toolchain=setup.toolchain, quotes=quoted.found)
    trial = result.trial or setup.trial
    control = result.symptom.trials(trial)[-1]
    return prints.check(trial, setup.run) is Reading.SHOWN and prints.check(control, setup.run) is not Reading.SHOWN
