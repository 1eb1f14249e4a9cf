"""The trials that others are compared with."""

import re

from repro_runners.matching.divergence import Differ
from repro_runners.model import Control, Script, Trial, Watch
from repro_runners.scripts.rewriting import skipping_pass
from repro_runners.scripts.switching import force_beside, switches_in, turn_off
from repro_runners.toolchains import ForcedSwitch, Reference, Toolchain

from .runner import Run


def controlled(trial: Trial, control: Control, toolchain: Toolchain) -> Trial:
    switches = [switch for switch in switches_in(trial.script, toolchain) if str(switch) in control.without]
    script = turn_off(trial.script, switches, toolchain)
    trial = trial.watching(Watch()) if trial.watch.flag else trial  # with the flag off there are no reads to follow
    trial = trial.running(skipping_pass(script, control.skipping, toolchain) if control.skipping else script)
    return trial.from_empty() if control.from_empty else trial


def forcing(trial: Trial, forced: ForcedSwitch, toolchain: Toolchain) -> Trial:
    return trial.running(force_beside(trial.script, forced, toolchain))


def reference_for(script: Script, toolchain: Toolchain) -> Reference | None:
    if interpreter := toolchain.references.interpreter:
        return Reference("plain Python", interpreter)
    return next((one for one in toolchain.references.others if re.search(one.fits, "\n".join(script.sources))), None)


def eager_reference(script: Script, toolchain: Toolchain) -> Reference | None:
    """One that runs the script's own operations, so that its text and its errors ought to be the same too."""
    pattern = toolchain.references.asks_compiler
    if pattern is None or any(re.search(pattern, text, re.M) for text in script.sources):
        return None
    return reference_for(script, toolchain)


def placebo(trial: Trial, toolchain: Toolchain) -> Trial:
    """Any flag moves objects about in memory. This one does only that."""
    return forcing(trial, ForcedSwitch("PYTHONMALLOC", "malloc"), toolchain)


def unsteady_stages(trial: Trial, run: Run, toolchain: Toolchain) -> set[str]:
    """The stages that differ with no switch to blame."""
    plain, moved = (one.steps[-1].stages for one in run.runner.run_all([trial, placebo(trial, toolchain)]))
    return Differ(toolchain).unsteady_stages(plain, moved)
