"""Which pass is at fault for a failure: one that left ill-formed IR, or else the one that was running?"""

import contextlib
import keyword
import re

from repro_runners.experiments.native_stack import native_stack_evidence
from repro_runners.experiments.result import NOTHING, ExperimentResult
from repro_runners.experiments.subject import Subject
from repro_runners.matching.bearing import failure_site, site_of
from repro_runners.matching.failures import failure_evidence, how_it_ended, is_own_check
from repro_runners.matching.frames import compiler_functions, is_diagnostic, place
from repro_runners.model import Cause, Evidence, Frame, Kind, PassRun, Reading, StepResult, code
from repro_runners.trials.runner import BudgetSpent
from repro_runners.trials.watching import watched, with_passes

from .earlier import brought_in_earlier, made_earlier
from .showing import before_and_after, given_to, showing_by_hand
from .unprinted_state import with_unprinted_state

_VARIABLE = re.compile(r"(?<![\w.])[A-Za-z_]\w*+(?![.(=])")


def failing_pass(subject: Subject) -> ExperimentResult:
    failure = subject.failure
    if failure is None or is_own_check(failure) or not (result := watched_failure(subject)):
        return NOTHING
    running = open_pass(result)
    if cause := _ill_formed(subject, failure, result, running) or made_earlier(subject, failure, result, running):
        return ExperimentResult(cause=cause)
    if running is None:
        return NOTHING
    found = ExperimentResult(cause=_running(subject, failure, result, running))
    # Even a message that is meant for users is wrong about IR whose own text passes.
    with contextlib.suppress(BudgetSpent):
        if (explained := with_unprinted_state(subject, found, result, running)) is not found:
            return explained
    return found if _is_its_own(subject, failure) else NOTHING


def watched_failure(subject: Subject) -> StepResult | None:
    """The failure with its passes. Watching may disturb, so it counts only if it fails just as the plain runs do."""
    for verify in (True, False):
        if subject.symptom.check(watched(subject.trial, subject.toolchain, verify), subject.run) is Reading.SHOWN:
            return with_passes(subject.trial, subject.run, subject.toolchain, verify).steps[-1]
    return None


def _is_its_own(subject: Subject, failure: StepResult) -> bool:
    """A pass may run the script's own code, and may reject the script's IR with a message that is meant for users."""
    error = failure.error
    if error is None:
        return True
    if any(frame.in_script for frame in (error.origin or error.frames)[-1:]):
        return False
    return not is_diagnostic(error, subject.toolchain) or _rejected_call(subject, failure) is not None


def _rejected_call(subject: Subject, failure: StepResult) -> Frame | None:
    """Where a pass that is written in Python makes a call that the compiler itself rejects."""
    toolchain = subject.toolchain
    functions = compiler_functions(failure.error, toolchain) if failure.error else []
    entered = [index for index, frame in enumerate(functions) if re.search(toolchain.errors.pass_entry, place(frame))]
    return functions[-2] if entered and len(functions) - entered[0] > 2 and not toolchain.errors.reads_source else None


def open_pass(result: StepResult) -> PassRun | None:
    """The innermost pass that the failure interrupted."""
    unfinished = [run for run in reversed(result.passes) if not run.finished]
    raised = [str(result.error), *result.error.chained] if result.error and result.ending == "error" else []
    # An exception may be wrapped or rebuilt on its way out, and other passes may have raised and been forgiven.
    for run in unfinished:
        if run.error and any((run.error.message.strip()[:200] or run.error.type) in said for said in raised):
            return run
    return next((run for run in unfinished if not run.error), None)


def _ill_formed(subject: Subject, failure: StepResult, result: StepResult, running: PassRun | None) -> Cause | None:
    finished = [run for run in result.passes if run.finished]
    still_ill_formed = running.complaint_before if running else finished and finished[-1].complaint_after
    culprit = next((run for run in reversed(finished) if run.complaint_after and not run.complaint_before), None)
    if not still_ill_formed or not culprit or not _bears_on(subject, failure, culprit):
        return None
    name, later = code(culprit.name), f"in {code(running.name)}" if running else "further on"
    complaint = Evidence(title=f"The verifier, on the output of {name}", text=culprit.complaint_after or "")
    return Cause(
        kind=Kind.PASS_FAILURE,
        summary=f"The pass {name} is given well-formed IR and leaves it ill-formed. The failure comes later, {later}.",
        pass_name=culprit.name,
        evidence=(complaint, *before_and_after(subject, culprit), failure_evidence(failure)),
        next_step=f"Look at what {name} emits for this input.",
        commands=showing_by_hand(subject, culprit),
    )


def _bears_on(subject: Subject, failure: StepResult, run: PassRun) -> bool:
    """Verifiers also complain of healthy IR, so a complaint needs a tie to the failure."""
    complaint = run.complaint_after or ""
    if failure.ending == "signal" and failure.detail in complaint:
        return True
    said, objected = failure.error.message[:2000] if failure.error else "", complaint.split("\n")[0]
    shared = set.intersection(*(set(_VARIABLE.findall(text)) for text in (said, objected, run.after or "")))
    if any(
        not keyword.iskeyword(name) and re.search(rf"\b{name}(?:: | = )|\"{name}\"", run.after or "") for name in shared
    ):
        return True
    return subject.read(subject.skipping(run.name)) is Reading.ABSENT


def _running(subject: Subject, failure: StepResult, result: StepResult, run: PassRun) -> Cause:
    toolchain, error = subject.toolchain, failure.error
    doubt = " Its input does not pass the verifier either." if run.complaint_before else ""
    call = _rejected_call(subject, failure) if error and is_diagnostic(error, toolchain) else None
    rules = [frame for frame in failure.frames if re.search(toolchain.errors.rules, place(frame))]
    rule = f", in its rule {code('/'.join(rules[0].file.split('/')[-2:]))}" if rules else ""
    shown = [failure_evidence(failure), *native_stack_evidence(subject)]
    shown += [Evidence(title="The pass's own call", text=f"{call.site}: {call.source}")] if call else []
    return Cause(
        kind=Kind.PASS_FAILURE,
        summary=f"The script {how_it_ended(failure)} inside the pass {code(run.name)}{rule}.{doubt}",
        pass_name=run.name,
        site=site_of(call, toolchain) if call else failure_site(failure, toolchain),
        evidence=(*shown, *given_to(run, failure, toolchain)),
        next_step=brought_in_earlier(subject, failure, result)
        or "That is where it shows; the fault may also be in what the pass was given.",
        commands=showing_by_hand(subject, run),
    )
