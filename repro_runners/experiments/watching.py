"""Runs a trial with its passes in view: through the probe, or through the compiler's own log of them."""

import re

from ..model import Observation, PassRun, StepResult, Trial, Watch
from ..scripts.switching import turn_knob
from ..toolchains import PassLog
from .case import Case

_MAX_PASSES = 2000


def with_passes(case: Case, trial: Trial, verify: bool = False) -> Observation:
    log = case.toolchain.pass_log
    if log is None:
        return case.lab.run(trial.watching(Watch(passes=True, verify=verify)))
    steps = case.lab.run(trial.running(turn_knob(trial.script, log.switch, case.toolchain))).steps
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
