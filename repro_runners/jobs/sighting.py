"""Looks for a witness's own symptom. Whatever else goes wrong is neither that symptom nor its absence."""

from repro_runners.matching.failures import failure_evidence
from repro_runners.model import Reading, Script, Sighting, Trial, Witness
from repro_runners.symptoms import restore
from repro_runners.toolchains import Toolchain
from repro_runners.trials.obstacles import hard_obstacle, lacks_a_package
from repro_runners.trials.runner import Run, TrialRunner


def trial_of(witness: Witness, script: Script) -> Trial:
    repro = witness.repro
    return Trial(script=script, attachments=repro.attachments, architecture=repro.architecture, seconds=witness.seconds)


def sighting_of(
    witness: Witness, script: Script, toolchain: Toolchain, runner: TrialRunner, is_awaited: bool = False
) -> Sighting:
    """If someone is waiting, a control that may not be needed is run at once, on the other core."""
    symptom, trial = restore(witness, toolchain), trial_of(witness, script)
    beside = [symptom.control_of(trial)] if is_awaited and runner.parallel > 1 else []
    runner.repeat(symptom.trials(trial), 1, beside=beside)
    reading = symptom.check(trial, Run(runner))
    failed = next((step for step in runner.run(trial).steps[::-1] if not step.passed), None)
    instead = failure_evidence(failed, "What happens instead") if failed and reading is Reading.OTHER else None
    is_ours = failed is not None and bool(hard_obstacle(failed) or lacks_a_package(failed))
    return Sighting(reading=reading, failure=instead, is_the_builds=bool(instead) and not is_ours)
