"""Which pass is at fault for a failure: one that left ill-formed IR, or else the one that was running?"""

import keyword
import re

from ..compare.divergence import Differ
from ..compare.failures import failure_evidence, failure_site, is_own_check, outcome
from ..model import Cause, Evidence, Kind, PassRun, Reading, StepResult, code
from ..scripts.by_hand import commands
from ..scripts.rewriting import showing_passes, skipping_pass
from ..scripts.switching import turn_knob
from .case import Case
from .watching import with_passes

_IR_LINES = 60
_VARIABLE = re.compile(r"(?<![\w.])[A-Za-z_]\w*+(?![.(=])")


def failing_pass(case: Case) -> Cause | None:
    failure = case.failure
    if failure is None or is_own_check(failure) or not (watched := watched_failure(case)):
        return None
    running = open_pass(watched)
    return _ill_formed(case, failure, watched, running) or (_running(case, failure, running) if running else None)


def watched_failure(case: Case) -> StepResult | None:
    """The failure with its passes. Watching may disturb, so it counts only if it fails just as the plain runs do."""
    for verify in (True, False):
        observation = with_passes(case, case.trial, verify)
        if case.symptom.read(observation) is Reading.SHOWN:
            return observation.steps[-1]
    return None


def open_pass(result: StepResult) -> PassRun | None:
    """The innermost pass that the failure interrupted."""
    unfinished = [run for run in reversed(result.passes) if not run.finished]
    raised = [str(result.error), *result.error.chained] if result.error and result.ending == "error" else []
    # An exception may be wrapped or rebuilt on its way out, and other passes may have raised and been forgiven.
    for run in unfinished:
        if run.error and any((run.error.message.strip()[:200] or run.error.type) in said for said in raised):
            return run
    return next((run for run in unfinished if not run.error), None)


def before_and_after(case: Case, run: PassRun) -> list[Evidence]:
    change = Differ(case.toolchain).diff(code(run.name), run.before or "", run.after or "")
    return [change.evidence("the IR before (-) and after (+)")] if change else []


def _ill_formed(case: Case, failure: StepResult, watched: StepResult, running: PassRun | None) -> Cause | None:
    finished = [run for run in watched.passes if run.finished]
    still_ill_formed = running.complaint_before if running else finished and finished[-1].complaint_after
    culprit = next((run for run in reversed(finished) if run.complaint_after and not run.complaint_before), None)
    if not still_ill_formed or not culprit or not _bears_on(case, failure, culprit):
        return None
    name, later = code(culprit.name), f"in {code(running.name)}" if running else "further on"
    complaint = Evidence(title=f"The verifier, on the output of {name}", text=culprit.complaint_after or "")
    return Cause(
        kind=Kind.PASS_FAILURE,
        summary=f"The pass {name} is given well-formed IR and leaves it ill-formed. The failure comes later, {later}.",
        pass_name=culprit.name,
        evidence=(complaint, *before_and_after(case, culprit), failure_evidence(failure)),
        next_step=f"Look at what {name} emits for this input.",
        commands=_by_hand(case, culprit),
    )


def _bears_on(case: Case, failure: StepResult, run: PassRun) -> bool:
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
    return case.read(case.trial.running(skipping_pass(case.script, run.name, case.toolchain))) is Reading.ABSENT


def _running(case: Case, failure: StepResult, run: PassRun) -> Cause:
    name = code(run.name)
    given = "\n".join((run.before or "").splitlines()[:_IR_LINES])
    doubt = " Its input does not pass the verifier either." if run.complaint_before else ""
    return Cause(
        kind=Kind.PASS_FAILURE,
        summary=f"The script {outcome(failure)} inside the pass {name}.{doubt}",
        pass_name=run.name,
        site=failure_site(failure),
        evidence=(failure_evidence(failure), *[Evidence(title="The IR given to the pass", text=given)] * bool(given)),
        next_step=f"Run {name} alone on the IR that it was given." if given else f"Step through {name} on this input.",
        commands=_by_hand(case, run),
    )


def _by_hand(case: Case, run: PassRun) -> str:
    log, shown = case.toolchain.pass_log, showing_passes(case.script, run.name, case.toolchain)
    return commands(
        {"as reported, with the passes shown": turn_knob(shown, log.switch, case.toolchain) if log else shown}
    )
