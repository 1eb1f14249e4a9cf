"""Which pass, left out, cures a wrong result?"""

from ..model import Cause, Control, Kind, PassRun, Reading, Trial, code
from ..scripts.by_hand import commands
from ..scripts.rewriting import skipping_pass
from .case import Case
from .contrast import contrast
from .failing_pass import before_and_after
from .watching import with_passes

_MAX_PASSES = 40


def miscompiling_pass(case: Case) -> Cause | None:
    # Other output is not yet right output: a cure needs the script's own check, or the values that were expected.
    if not case.is_about_values or not case.toolchain.skip_pass or not (case.failure or case.seen):
        return None
    if not case.failure and not case.expected and not case.toolchain.interpreter:
        return None
    watched = with_passes(case, case.trial)
    if case.symptom.read(watched) is not Reading.SHOWN:
        return None
    # Last first: leaving out an earlier pass often only starves the faulty one of its input.
    candidates = list(_that_changed_ir(watched.steps[-1].passes).values())[::-1][:_MAX_PASSES]
    for start in range(0, len(candidates), case.lab.parallel):
        batch = {run.name: (run, _skipping(case, run)) for run in candidates[start : start + case.lab.parallel]}
        case.read_all([trial for _, trial in batch.values()])
        for run, trial in batch.values():
            if case.is_right(trial) and case.cures(trial):
                return _cause(case, run, trial)
    return None


def _that_changed_ir(passes: tuple[PassRun, ...]) -> dict[str, PassRun]:
    """By name, in order; without the pipelines, whose removal would cure much and name nothing."""
    changed = [run for run in passes if run.before and run.after and run.before != run.after]
    return {run.name: run for run in changed if not run.is_pipeline}


def _skipping(case: Case, run: PassRun) -> Trial:
    trial = case.trial.running(skipping_pass(case.script, run.name, case.toolchain))
    case.lab.name(f"without the pass {code(run.name)}", trial)
    return trial


def _cause(case: Case, run: PassRun, without: Trial) -> Cause:
    name = code(run.name)
    result, evidence = contrast(case, without, "every pass", f"{name} left out")
    case.lab.tabulate(f"without the pass {name}", without, result)
    case.testify_to_cure(Control(skipping=run.name))
    return Cause(
        kind=Kind.PASS_FAILURE,
        summary=f"The result is right with the pass {name} left out, and with no later pass left out instead.",
        pass_name=run.name,
        evidence=(*before_and_after(case, run), *evidence),
        next_step=f"Check what {name} does to this IR.",
        commands=commands({"as reported": case.script, f"without {name}": without.script}),
    )
