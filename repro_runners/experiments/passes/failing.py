"""Which pass is at fault for a failure: one that left ill-formed IR, or else the one that was running?"""

import keyword
import re

from repro_runners.experiments.native_stack import native_stack_evidence
from repro_runners.experiments.result import NOTHING, ExperimentResult
from repro_runners.experiments.subject import Subject
from repro_runners.matching.bearing import failure_site, site_of
from repro_runners.matching.divergence import Differ
from repro_runners.matching.failures import failure_evidence, how_it_ended, is_own_check
from repro_runners.matching.frames import compiler_functions, is_diagnostic, place
from repro_runners.matching.statements import around, body_of, has_name, names_in_error, statement_of
from repro_runners.model import Cause, Evidence, Frame, Kind, PassRun, Reading, StepResult, code
from repro_runners.scripts.by_hand import commands
from repro_runners.scripts.rewriting import showing_passes, skipping_pass
from repro_runners.toolchains import Toolchain
from repro_runners.trials.watching import logging_passes, watched, with_passes

_MAX_NAMES = 5
_QUOTED = re.compile(r"'([^'\s]{4,200})'")
_ASSIGNED = re.compile(r"(?m)^ *([^\s:]{3,200})(?:: [^=\n]{1,200})? = ")
_PUNCTUATION = re.compile(r"[\W_]")
_VARIABLE = re.compile(r"(?<![\w.])[A-Za-z_]\w*+(?![.(=])")


def failing_pass(subject: Subject) -> ExperimentResult:
    failure = subject.failure
    if failure is None or is_own_check(failure) or not (result := watched_failure(subject)):
        return NOTHING
    running = open_pass(result)
    if cause := _ill_formed(subject, failure, result, running) or _made_earlier(subject, failure, result, running):
        return ExperimentResult(cause=cause)
    return (
        ExperimentResult(cause=_running(subject, failure, result, running))
        if running and _is_its_own(subject, failure)
        else NOTHING
    )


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


def _made_earlier(subject: Subject, failure: StepResult, result: StepResult, running: PassRun | None) -> Cause | None:
    """The pass that fails may only trip over a variable that an earlier one made up."""
    said = failure.error.message[:4000] if failure.error else ""
    finished = [run for run in result.passes if run.finished and run.before and not run.is_pipeline]
    for quoted in _QUOTED.findall(said)[:_MAX_NAMES]:
        if any(quoted.partition(".")[0] in text for text in subject.script.sources):
            continue
        maker = next((run for run in finished if _variable_like(quoted, run.after)), None)
        if (
            running
            and maker
            and (name := _variable_like(quoted, maker.after))
            and not _variable_like(quoted, maker.before)
        ):
            return Cause(
                kind=Kind.PASS_FAILURE,
                summary=f"The failure in {code(running.name)} is about the variable {code(name)}, which first appears "
                f"after the pass {code(maker.name)}.",
                pass_name=maker.name,
                evidence=(failure_evidence(failure), _first_use(name, maker), *before_and_after(subject, maker)),
                next_step=f"Look at how {code(maker.name)} makes that variable.",
                commands=_by_hand(subject, maker),
            )
    return None


def _first_use(name: str, maker: PassRun) -> Evidence:
    lines = (maker.after or "").split("\n")
    index = next(index for index, line in enumerate(lines) if name in line)
    return Evidence(title=f"That variable, after {code(maker.name)}", text=around(lines, index), is_ir=True)


def _variable_like(quoted: str, ir: str | None) -> str | None:
    """A message may give a name with its punctuation mangled, and a letter put in front."""
    wanted = _PUNCTUATION.sub("", quoted)
    return next(
        (name for name in _ASSIGNED.findall(ir or "") if _PUNCTUATION.sub("", name) in (wanted, wanted[1:])), None
    )


def open_pass(result: StepResult) -> PassRun | None:
    """The innermost pass that the failure interrupted."""
    unfinished = [run for run in reversed(result.passes) if not run.finished]
    raised = [str(result.error), *result.error.chained] if result.error and result.ending == "error" else []
    # An exception may be wrapped or rebuilt on its way out, and other passes may have raised and been forgiven.
    for run in unfinished:
        if run.error and any((run.error.message.strip()[:200] or run.error.type) in said for said in raised):
            return run
    return next((run for run in unfinished if not run.error), None)


def before_and_after(subject: Subject, run: PassRun) -> list[Evidence]:
    change = Differ(subject.toolchain).diff(code(run.name), run.before or "", run.after or "")
    return [change.evidence("the IR before (-) and after (+)")] if change else []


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
        commands=_by_hand(subject, culprit),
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
    return (
        subject.read(subject.trial.running(skipping_pass(subject.script, run.name, subject.toolchain)))
        is Reading.ABSENT
    )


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
        next_step=_looking_back(subject, failure, result)
        or "That is where it shows; the fault may also be in what the pass was given.",
        commands=_by_hand(subject, run),
    )


def given_to(run: PassRun, failure: StepResult, toolchain: Toolchain) -> list[Evidence]:
    statement, name = statement_of(failure, run.before or "", toolchain), code(run.name)
    texts = {
        f"What the error names, in the IR given to {name}": statement,
        f"The IR given to {name}": body_of(run.before or ""),
    }
    return [Evidence(title=title, text=text, is_ir=True) for title, text in texts.items() if text]


def _looking_back(subject: Subject, failure: StepResult, result: StepResult) -> str | None:
    """The latest pass to bring in something that the error names."""
    names = [name for name in names_in_error(failure) if not any(name in text for text in subject.script.sources)]
    finished = [run for run in result.passes if run.finished and run.before and not run.is_pipeline]
    makers = {}
    for name in (name for name in names if finished and has_name(finished[-1].after, name)):
        lacking = (index for index in reversed(range(len(finished))) if not has_name(finished[index].before, name))
        if (index := next(lacking, None)) is not None and has_name(finished[index].after, name):
            makers[index] = name
    if not makers:
        return None
    name, maker = makers[max(makers)], finished[max(makers)]
    return f"The error names {code(name)}, which the earlier pass {code(maker.name)} brings into the IR."


def _by_hand(subject: Subject, run: PassRun) -> str:
    shown = logging_passes(showing_passes(subject.script, run.name, subject.toolchain), subject.toolchain)
    return commands({"as reported, with the passes shown": shown})
