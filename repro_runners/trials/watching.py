"""Runs a trial with its passes in view: through the probe, or through the compiler's own log of them."""

import itertools

from repro_runners.model import Observation, PassRun, Script, StepResult, Trial, Watch
from repro_runners.scripts.switching import force_beside
from repro_runners.toolchains import Toolchain

from .runner import Run

_MAX_PASSES = 2000


def watched(trial: Trial, toolchain: Toolchain, verify: bool = False) -> Trial:
    is_hooked = any(layer.log is None for layer in toolchain.layers)
    trial = trial.running(logging_passes(trial.script, toolchain))
    return trial.watching(Watch(passes=True, verify=verify)) if is_hooked else trial


def logging_passes(script: Script, toolchain: Toolchain) -> Script:
    for switch in (switch for layer in toolchain.layers if layer.log for switch in layer.log.switches):
        script = force_beside(script, switch, toolchain)
    return script


def with_passes(trial: Trial, run: Run, toolchain: Toolchain, verify: bool = False) -> Observation:
    def completed(step: StepResult) -> StepResult:
        logged = _logged(step, toolchain)
        if logged and not logged[-1].name:
            good = run(watched(trial.running(Script.of(toolchain.source.everyday)), toolchain)).steps[-1]
            logged = _with_last_named(logged, _logged(good, toolchain))
        return step.model_copy(update={"passes": (*step.passes, *logged)}) if logged else step

    return Observation(steps=tuple(map(completed, run(watched(trial, toolchain, verify)).steps)))


def _logged(result: StepResult, toolchain: Toolchain) -> list[PassRun]:
    return [run for layer in toolchain.layers if layer.log for run in layer.log.read(result)][-_MAX_PASSES:]


def _with_last_named(runs: list[PassRun], usual: list[PassRun]) -> list[PassRun]:
    """As the pass that follows the last finished one in a good run; dropped if there is no one such pass."""
    *finished, last = runs
    pairs = itertools.pairwise(["", *(run.name for run in usual)])
    following = {after for before, after in pairs if before == (finished[-1].name if finished else "")}
    return [*finished, last.model_copy(update={"name": following.pop()})] if len(following) == 1 else finished
