"""Does a cache that the script turns on stay empty, because it is set too late or its entries are too small?"""

import functools
import re

from repro_runners.experiments.result import NOTHING, ExperimentResult, LabelledTrial
from repro_runners.experiments.subject import Setup
from repro_runners.model import Trial, code
from repro_runners.scripts.switching import switches_in
from repro_runners.toolchains import ForcedSwitch, Role
from repro_runners.trials.controls import forcing


def cache_stays_empty(setup: Setup) -> ExperimentResult:
    toolchain, caches = setup.toolchain, setup.toolchain.caches

    def is_filled(trial: Trial) -> bool:
        return any(re.search(caches.files, path) for step in setup.run(trial).steps for path in step.written)

    own = [switch for switch in switches_in(setup.script, toolchain) if switch.role is Role.CACHES]
    if not (caches.keeping_all and own) or is_filled(setup.trial):
        return NOTHING
    early = [ForcedSwitch(switch.name, switch.value) for switch in own]
    controls = {
        "when its own settings are made before the import, as variables, so they come too late": early,
        **{f"with {code(one)}": [one] for one in caches.keeping_all},
        f"with {code(' '.join(map(str, caches.keeping_all)))}": caches.keeping_all,
    }
    for label, switches in controls.items():
        trial = functools.reduce(lambda trial, one: forcing(trial, one, toolchain), switches, setup.trial)
        if is_filled(trial):
            return ExperimentResult(
                preface=f"It writes nothing to the compilation cache. It does {label}.",
                entries=(LabelledTrial(label.partition(",")[0], trial, "fills the cache"),),
            )
    return NOTHING
