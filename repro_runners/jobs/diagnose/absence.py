"""Was the reported fault tested for, and found absent? That a script ends well does not show it."""

import re
from collections.abc import Iterator, Sequence

from repro_runners.experiments.result import Absence, ExperimentResult
from repro_runners.experiments.subject import Setup
from repro_runners.matching.mentions import Mentions
from repro_runners.model import Complaint, Evidence
from repro_runners.scripts.devices import leaves_device_count_open
from repro_runners.scripts.kernels import checks_itself

from .oddities import FAULTS
from .quoted_output import QuotedOutput

_OUTPUT_LINES = 6
_ANY = frozenset(Complaint)


def tested_absence(
    setup: Setup, results: Sequence[ExperimentResult], mentions: Mentions, quoted: QuotedOutput
) -> Absence | None:
    """One that stands for all that the report complains of."""
    if setup.claim.errors and quoted.ours:  # the error may be a side remark, and that output the fault
        return None
    if leaves_device_count_open(setup.script, setup.toolchain):  # the fault may take the reporter's number
        return None
    if plain := _of_quotes(setup, quoted):
        return plain
    complaints = setup.claim.complaints
    wanted = complaints & FAULTS or complaints & {Complaint.FAILS}
    absences = [*(result.absence for result in results if result.absence), *_of_the_run(setup)]
    printed = setup.baseline.steps[-1].stdout.split("\n")
    # The reporter may call a value wrong that Python gives too, or quote something that we cannot place.
    if quoted.ours or (mentions.has_value_of(printed) and not checks_itself(setup.script, setup.toolchain)):
        absences = [absence for absence in absences if Complaint.WRONG_RESULT not in absence.about]
    if quoted.is_any and not wanted & {Complaint.MISSING_OUTPUT, Complaint.CRASHES, Complaint.HANGS}:
        return None
    chosen = [next((one for one in absences if complaint in one.about), None) for complaint in sorted(wanted)]
    if not chosen or None in chosen:
        return None
    distinct = list({absence.sentence: absence for absence in chosen if absence}.values())
    evidence = tuple(item for absence in distinct for item in absence.evidence)
    sentences = " ".join(absence.sentence for absence in distinct)
    needs_launch, is_luck = any(one.needs_launch for one in distinct), any(one.is_luck for one in distinct)
    return Absence(wanted, sentences, evidence, needs_launch, is_luck)


def printed_output(setup: Setup) -> tuple[Evidence, ...]:
    last = setup.baseline.steps[-1]
    lines = (last.shown if last.piped is not None or not last.stdout.strip() else last.stdout).splitlines()
    if not lines or last.skipped_launch or len(lines) > 10 * _OUTPUT_LINES:
        return ()
    return (Evidence(title="What it prints", text="\n".join(line[:400] for line in lines[-_OUTPUT_LINES:])),)


def _of_quotes(setup: Setup, quoted: QuotedOutput) -> Absence | None:
    claim, toolchain = setup.claim, setup.toolchain
    if claim.errors:
        said = "\n".join(f"{error.type}: {error.message}" for error in claim.errors)
        is_from_compiling = any(
            re.search(sign or "(?!)", said) for sign in (toolchain.errors.diagnostics, toolchain.errors.preamble)
        )
        return Absence(_ANY, "The script runs to its end without the quoted error.", needs_launch=not is_from_compiling)
    if claim.complaints & {Complaint.CRASHES, Complaint.HANGS}:
        return None
    # A report may quote a good run beside the bad one, so lines that we do print do not count against this.
    if setup.prints_expected(setup.baseline) and {line.strip() for line in quoted.ours} <= set(
        map(str.strip, claim.expected)
    ):
        return Absence(_ANY, "The script prints what the report expects.")
    if quoted.is_replaced and not claim.expected:
        return Absence(_ANY, "The script does not print the quoted output.")
    return None


def _of_the_run(setup: Setup) -> Iterator[Absence]:
    """ "It fails" may mean any fault, so that is ruled out only for a script that has no output to be wrong."""
    yield Absence(
        {Complaint.CRASHES, Complaint.HANGS}, "The script runs to its end, with no crash or hang.", is_luck=True
    )
    prints = any(step.stdout.strip() for step in setup.baseline.steps)
    if checks_itself(setup.script, setup.toolchain):
        about = {Complaint.WRONG_RESULT, Complaint.FAILS}
        yield Absence(about, "The script runs to its end, and its own checks pass.")
    elif not prints:
        yield Absence({Complaint.FAILS}, "The script runs to its end with no error.", is_luck=True)
