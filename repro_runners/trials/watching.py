"""Runs a trial with its passes in view: through the probe, or through the compiler's own log of them."""

import re

from repro_runners.model import Observation, PassRun, StepResult, Trial, Watch
from repro_runners.toolchains import PassLog, Toolchain

from .controls import forcing
from .runner import Run

_MAX_PASSES = 2000


def watched(trial: Trial, toolchain: Toolchain, verify: bool = False) -> Trial:
    log = toolchain.pass_log
    return forcing(trial, log.switch, toolchain) if log else trial.watching(Watch(passes=True, verify=verify))


def with_passes(trial: Trial, run: Run, toolchain: Toolchain, verify: bool = False) -> Observation:
    observation, log = run(watched(trial, toolchain, verify)), toolchain.pass_log
    if log is None:
        return observation
    steps = observation.steps
    return Observation(steps=tuple(step.model_copy(update={"passes": _from_log(step, log)}) for step in steps))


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
