"""Runs a trial with its passes in view: through the probe, or through the compiler's own log of them."""

import re

from repro_runners.model import Observation, PassRun, StepResult, Trial, Watch
from repro_runners.toolchains import PassLog, Toolchain

from .controls import forcing
from .runner import Run

_MAX_PASSES = 2000


def watched(trial: Trial, toolchain: Toolchain, verify: bool = False) -> Trial:
    for layer in toolchain.layers:
        trial = (
            forcing(trial, layer.log.switch, toolchain)
            if layer.log
            else trial.watching(Watch(passes=True, verify=verify))
        )
    return trial


def with_passes(trial: Trial, run: Run, toolchain: Toolchain, verify: bool = False) -> Observation:
    logs = [layer.log for layer in toolchain.layers if layer.log]

    def completed(step: StepResult) -> StepResult:
        logged = (one for log in logs for one in _from_log(step, log))
        return step.model_copy(update={"passes": (*step.passes, *logged)})

    observation = run(watched(trial, toolchain, verify))
    return Observation(steps=tuple(map(completed, observation.steps))) if logs else observation


def _from_log(result: StepResult, log: PassLog) -> tuple[PassRun, ...]:
    """The log has the IR before each pass, which is the IR after the one before."""
    _, *parts = re.split(log.header, result.stderr)
    names, texts = parts[::2], [text.strip("\n") for text in parts[1::2]]
    interrupted = result.ending in ("signal", "timeout") or bool(re.search(log.interrupted, str(result.error)))
    runs = [
        PassRun(name=name, before=before, after=after, finished=after is not None or not interrupted)
        for name, before, after in zip(names, texts, [*texts[1:], None], strict=False)
    ]
    return tuple(runs[-_MAX_PASSES:])
