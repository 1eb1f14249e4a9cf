"""The script's dump switch prints nothing about the script's code."""

import re
from dataclasses import dataclass

from repro_runners.matching.output import SteadyOutput
from repro_runners.model import Reading, Script, Trial
from repro_runners.scripts.kernels import function_names
from repro_runners.scripts.switching import Switch, observers_in, turn_off
from repro_runners.toolchains import Toolchain
from repro_runners.trials.runner import Run

from .base import Symptom, passed


def dumps_in(script: Script, toolchain: Toolchain) -> list[Switch]:
    """The switches that should print something by themselves."""
    flags = {switch: toolchain.switches.flag(switch.name, switch.value) for switch in observers_in(script, toolchain)}
    return [switch for switch, flag in flags.items() if not (flag and flag.modifies)]


@dataclass(frozen=True, kw_only=True)
class Silent(Symptom):
    sign = "silence"

    def control_of(self, trial: Trial) -> Trial:
        return trial.running(turn_off(trial.script, dumps_in(trial.script, self.toolchain), self.toolchain))

    def trials(self, trial: Trial) -> list[Trial]:
        return [trial, self.control_of(trial)]

    def check(self, trial: Trial, run: Run) -> Reading:
        control = self.control_of(trial)
        if control == trial or not passed(trial, run(trial), run(control)):
            return Reading.OTHER
        loud, quiet, added = run(trial).steps[-1], run(control).steps[-1], self.added_lines(trial, run)
        if len(loud.written) > len(quiet.written) or loud.piped != quiet.piped or self._is_about(trial.script, added):
            return Reading.ABSENT
        is_all_noise = len(loud.output) > len(quiet.output) + 100 and not added  # timings, perhaps
        # A script that compiles nothing gives a dump nothing to print.
        return Reading.SHOWN if loud.stages and not is_all_noise else Reading.OTHER

    def added_lines(self, trial: Trial, run: Run) -> list[str]:
        control = self.control_of(trial)
        loud, quiet = (run(one).steps[-1].model_copy(update={"piped": None}) for one in (trial, control))
        return SteadyOutput(run.twice(control), self.toolchain).gained(quiet, loud)

    def _is_about(self, script: Script, added: list[str]) -> bool:
        """A listing may be of the compiler's own runtime. One of the reporter's code names a function of theirs."""
        flags = [self.toolchain.switches.flags.get(switch.name) for switch in dumps_in(script, self.toolchain)]
        names = function_names(script)[:50]
        if not (names and all(flag and flag.names_functions for flag in flags)):
            return bool(added)
        # As a word, or mangled with its length in front.
        mention = re.compile("|".join(rf"\b{name}\b|{len(name)}{name}" for name in names) + "|lambda")
        return any(map(mention.search, added))
