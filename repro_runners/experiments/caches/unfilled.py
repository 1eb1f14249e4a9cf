"""Does a cache that the script turns on stay empty, only because its entries are too small or too quickly made?"""

import functools
import re

from repro_runners.experiments.result import NOTHING, ExperimentResult, LabelledTrial
from repro_runners.experiments.subject import Setup
from repro_runners.model import Trial, code
from repro_runners.scripts.switching import switches_in
from repro_runners.toolchains import Role
from repro_runners.trials.controls import forcing


def cache_stays_empty(setup: Setup) -> ExperimentResult:
    caches = setup.toolchain.caches

    def is_filled(trial: Trial) -> bool:
        return any(re.search(caches.files, path) for step in setup.run(trial).steps for path in step.written)

    is_asked_for = any(switch.role is Role.CACHES for switch in switches_in(setup.script, setup.toolchain))
    if not (caches.keeping_all and is_asked_for) or is_filled(setup.trial):
        return NOTHING
    keeping = functools.reduce(lambda trial, one: forcing(trial, one, setup.toolchain), caches.keeping_all, setup.trial)
    if not is_filled(keeping):
        return NOTHING
    label = f"with {code(' '.join(map(str, caches.keeping_all)))}"
    return ExperimentResult(
        remarks=(f"The script writes nothing to the compilation cache. It does {label}.",),
        entries=(LabelledTrial(label, keeping, "fills the cache"),),
    )
