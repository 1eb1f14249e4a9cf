"""What does a script whose kernels were not launched do when they are run as Python?"""

from repro_runners.matching.failures import failure_evidence, how_it_went, is_own_check
from repro_runners.matching.quotes import find_quote
from repro_runners.matching.values import values_in
from repro_runners.model import Cause, Complaint, Evidence, Kind, Script, code
from repro_runners.scripts.by_hand import commands
from repro_runners.scripts.kernels import checks_itself
from repro_runners.toolchains import ForcedSwitch
from repro_runners.trials.controls import forcing

from .passes.kernel_code import compiled_code
from .result import NOTHING, ExperimentResult, LabelledTrial
from .script_errors.at_run_time import overrun_in
from .subject import Setup

_LINES = 8


def simulated(setup: Setup) -> ExperimentResult:
    """Its values are the simulator's, so they are shown as that and decide no verdict."""
    forced = setup.toolchain.references.simulator
    if forced is None or not setup.baseline.steps[-1].skipped_launch or not _runs_a_known_good_kernel(setup, forced):
        return NOTHING
    trial, how = setup.forcing(forced), f"With {code(forced)}, which runs the kernels as Python on the CPU,"
    result = setup.run(trial).steps[-1]
    entries = (LabelledTrial(f"with {code(forced)}", trial, how_it_went(result)),)
    if overrun := overrun_in(setup, forced):
        return ExperimentResult(cause=overrun.model_copy(update={"basis": "inferred"}), entries=entries)
    if is_own_check(result):
        return ExperimentResult(entries=entries, evidence=(failure_evidence(result, f"{how} its own check fails"),))
    if not result.passed or result.skipped_launch:  # a simulator lacks much, so its errors say nothing
        return NOTHING
    lines = [line[:400] for line in result.stdout.strip("\n").splitlines()]
    is_quoted = any(find_quote(block, result.stdout, setup.toolchain) for block in setup.claim.outputs)
    title = f"{how} it prints{' what the report quotes' if is_quoted else ''}"
    evidence = (Evidence(title=title, text="\n".join(lines[-_LINES:])),) if lines else ()
    is_right = None if is_quoted else _what_is_right(setup, lines)
    if is_right is None or Complaint.WRONG_RESULT not in setup.claim.complaints or setup.claim.errors:
        return ExperimentResult(entries=entries, evidence=evidence)
    cause = Cause(
        kind=Kind.WRONG_RESULT,
        basis="inferred",
        summary=f"{how} {is_right}. So the difference comes with compiling them, or with running them on a GPU.",
        evidence=(*evidence, *compiled_code(setup)),
        commands=commands({"as reported": setup.script, f"with {forced}": trial.script}),
    )
    return ExperimentResult(cause=cause, entries=entries)


def _runs_a_known_good_kernel(setup: Setup, forced: ForcedSwitch) -> bool:
    """With a dependency that is too new for it, a simulator may lose every store and say nothing."""
    good = setup.trial.running(Script.of(setup.toolchain.runtime.launch))
    return setup.run(forcing(good, forced, setup.toolchain)).steps[-1].passed


def _what_is_right(setup: Setup, printed: list[str]) -> str | None:
    expected, ours = setup.claim.expected, [values_in(line) for line in printed[:200]]
    if any(map(values_in, expected)) and all(values_in(line) in ours for line in expected):
        return "the script prints the values that the report expects"
    return "the script's own checks pass" if checks_itself(setup.script, setup.toolchain) else None
