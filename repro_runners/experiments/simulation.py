"""What does a script whose kernels were not launched do when they are run as Python?"""

from repro_runners.matching.failures import failure_evidence, how_it_went, is_own_check
from repro_runners.matching.quotes import find_quote
from repro_runners.model import Evidence, code

from .result import NOTHING, ExperimentResult, LabelledTrial
from .subject import Setup

_LINES = 8


def simulated(setup: Setup) -> ExperimentResult:
    """Its values are the simulator's, so they are shown as that and decide no verdict."""
    forced = setup.toolchain.references.simulator
    if forced is None or not setup.baseline.steps[-1].skipped_launch:
        return NOTHING
    trial, how = setup.forcing(forced), f"With {code(forced)}, which runs the kernels as Python on the CPU,"
    result = setup.run(trial).steps[-1]
    entries = (LabelledTrial(f"with {code(forced)}", trial, how_it_went(result)),)
    if is_own_check(result):
        return ExperimentResult(entries=entries, evidence=(failure_evidence(result, f"{how} its own check fails"),))
    if not result.passed or result.skipped_launch:  # a simulator lacks much, so its errors say nothing
        return NOTHING
    if not (lines := result.stdout.strip("\n").splitlines()):
        return ExperimentResult(entries=entries)
    is_quoted = any(find_quote(block, result.stdout, setup.toolchain) for block in setup.claim.outputs)
    title = f"{how} it prints{' what the report quotes' if is_quoted else ''}"
    evidence = Evidence(title=title, text="\n".join(line[:400] for line in lines[-_LINES:]))
    return ExperimentResult(entries=entries, evidence=(evidence,))
