"""Is the compiler just doing its job? The script is suspected before any pass is."""

import re

from ..compare.failures import failure_evidence, failure_site, is_own_check
from ..compare.output import Prints
from ..model import Cause, Evidence, Kind, Observation, Reading, Trial, code
from ..scripts.by_hand import commands
from ..scripts.switching import switches_in, turn_knob
from ..toolchains import Knob
from .case import CONFIRMATIONS, Case


def script_fault(case: Case) -> Cause | None:
    if cause := _diagnostic(case):
        return cause
    if not case.is_about_values:
        return None
    return _out_of_bounds(case) or _same_in_interpreter(case) or _race(case)


def _diagnostic(case: Case) -> Cause | None:
    failure, toolchain = case.failure, case.toolchain
    if failure is None or failure.error is None or "parse-back-failed" in failure.notes:
        return None
    names = "\n".join(f"{name}: {failure.error.message}" for name in (failure.error.type, *failure.error.bases[:1]))
    if not re.search(toolchain.diagnostics, names) or re.search(toolchain.internal_errors, str(failure.error)):
        return None
    return Cause(
        kind=Kind.SCRIPT_ERROR,
        summary=f"This {code(failure.error.type)} is the compiler declining the script on purpose, not a crash.",
        site=failure_site(failure),
        evidence=(failure_evidence(failure, "The compiler's diagnostic"),),
        next_step=(
            "Changing the script as the message says should get past it. If it ought to work, it is a missing feature."
        ),
        commands=commands({"as reported": case.script}),
    )


def _with(case: Case, knob: Knob) -> Trial:
    return case.trial.running(turn_knob(case.script, knob, case.toolchain))


def _out_of_bounds(case: Case) -> Cause | None:
    """The interpreter has the last word: a bounds check may also fire inside the compiler's own library."""
    knobs = [knob for knob in (case.toolchain.interpreter, case.toolchain.bounds_check) if knob]
    results = [run.steps[-1] for run in case.lab.run_all([_with(case, knob) for knob in knobs])]
    if not results or results[0].passed:
        return None
    caught = [
        (knob, result)
        for knob, result in zip(knobs, results, strict=True)
        if result.error and result.error.type == "IndexError"
    ]
    if not caught:
        return None
    for knob, _ in caught:
        case.lab.tabulate(f"with {code(knob)}", _with(case, knob))
    knob, result = caught[0]
    site = next(
        (frame.site for frame in reversed(result.error.frames if result.error else ()) if frame.in_script), None
    )
    return Cause(
        kind=Kind.SCRIPT_ERROR,
        summary="The script reaches outside an array, which compiled code does not check. It is easy to miss.",
        site=site,
        evidence=(failure_evidence(result, f"With {code(knob)}"),),
        next_step=f"Check the index{f' at {code(site)}' if site else ''}.",
        commands=commands({"as reported": case.script, f"with {knob}": _with(case, knob).script}),
    )


def _same_in_interpreter(case: Case) -> Cause | None:
    if (knob := case.toolchain.interpreter) is None:
        return None
    interpreted = _with(case, knob)
    result = case.lab.run(interpreted).steps[-1]
    error = case.failure.error if case.failure else None
    # An exception from compiled code has no frames of its own, so only its type can be compared.
    same_exception = error and result.error and not is_own_check(result) and result.error.type == error.type
    if case.read(interpreted) is not Reading.SHOWN and not same_exception:
        case.lab.tabulate(
            f"with {code(knob)}", interpreted, "other output" if result.passed and not case.failure else None
        )
        return None
    case.lab.tabulate(f"with {code(knob)}", interpreted, "no change")
    if case.failure is None:  # nothing says that this output is wrong, so there is no fault to assign
        case.remarks.append("Plain Python, with the compiler turned off, prints the same.")
        return None
    return Cause(
        kind=Kind.SCRIPT_ERROR,
        summary="The script fails the same way in plain Python, so the compiler is following the code as written.",
        evidence=(failure_evidence(result, f"With {code(knob)}"),),
        next_step=f"It can be debugged as ordinary Python with {code(knob)}.",
        commands=commands({"as reported": case.script, f"with {knob}": interpreted.script}),
    )


def _race(case: Case) -> Cause | None:
    knob = case.toolchain.one_thread
    if knob is None or not any(
        s.name in case.toolchain.parallel_options for s in switches_in(case.script, case.toolchain)
    ):
        return None
    serial = _with(case, knob)
    evidence = _cured_on_one_thread(case, serial)
    if evidence is None:
        return None
    case.lab.tabulate(f"with {code(knob)}", serial, "passes" if case.failure else "steady output")
    return Cause(
        kind=Kind.SCRIPT_ERROR,
        summary="It goes away on one thread, which points to parallel iterations that depend on each other: a race.",
        evidence=(evidence,),
        next_step="Look for two iterations that write the same element, or read what another writes.",
        commands=commands({"as reported": case.script, f"with {knob}": serial.script}),
    )


def _cured_on_one_thread(case: Case, serial: Trial) -> Evidence | None:
    if case.failure:
        return failure_evidence(case.failure, "On several threads") if case.cures(serial) else None
    parallel, single = case.lab.repeat([case.trial, serial], CONFIRMATIONS)
    if not all(run.steps[-1].passed for run in single) or len(set(map(_values, single))) > 1:
        return None
    varies = len(set(map(_values, parallel))) > 1
    mended = _values(parallel[0]) != _values(single[0]) and case.prints_expected(single[0])
    if not (varies or mended):
        return None
    lines = [f"several threads: {text[-200:]}" for text in dict.fromkeys(map(_values, parallel))]
    return Evidence(title="What it prints", text="\n".join([*lines, f"one thread: {_values(single[0])[-200:]}"]))


def _values(observation: Observation) -> str:
    """Sorted, since the order of prints from a parallel loop is no fault."""
    return " | ".join(sorted(Prints.untimed(observation.steps[-1].stdout)))
