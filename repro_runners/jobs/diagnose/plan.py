"""Which experiments explain a symptom, and in what order."""

from collections.abc import Callable, Iterator

from repro_runners.experiments.back_end.levels import optimiser_changes_result
from repro_runners.experiments.back_end.rejection import back_end_failure
from repro_runners.experiments.bad_environment import bad_environment
from repro_runners.experiments.caches.reuse import reused_code
from repro_runners.experiments.caches.stale import cache_brings_failure
from repro_runners.experiments.empty_error import empty_error
from repro_runners.experiments.front_end import front_end_failure
from repro_runners.experiments.own_controls import own_controls
from repro_runners.experiments.passes.failing import failing_pass
from repro_runners.experiments.passes.miscompiling import miscompiling_pass
from repro_runners.experiments.printer_failure import printer_failure
from repro_runners.experiments.references import check_passes_in_reference
from repro_runners.experiments.result import ExperimentResult
from repro_runners.experiments.script_errors.at_run_time import out_of_bounds, race, same_in_python
from repro_runners.experiments.script_errors.frozen_state import frozen_state
from repro_runners.experiments.script_errors.missing_import import missing_import
from repro_runners.experiments.script_errors.rejection import rejected
from repro_runners.experiments.subject import Subject
from repro_runners.experiments.switches.breaks_all import switch_breaks_all
from repro_runners.experiments.switches.crashes import switch_crashes
from repro_runners.experiments.switches.set_too_late import set_too_late
from repro_runners.experiments.tiers import fails_without_compiler, tier_that_matters
from repro_runners.experiments.workarounds import workarounds
from repro_runners.model import Kind, Progress

_Experiments = dict[str, Callable[[Subject], ExperimentResult]]

# Each rules out an explanation that would make the later ones a false accusation.
_OF_FAILURES: _Experiments = {
    "Trying the dependencies of the release's day": bad_environment,
    "Comparing empty and used caches": cache_brings_failure,
    "Setting the script's variables before the import": set_too_late,
    "Turning the reporter's switches off": switch_crashes,
    "Trying the reporter's variables on another program": switch_breaks_all,
    "Running it without the compiler": fails_without_compiler,
    "Stopping the compiler after each layer": tier_that_matters,
    "Compiling each call afresh": reused_code,
    "Looking behind the error": empty_error,
    "Checking the script's imports": missing_import,
    "Checking whose call was rejected": rejected,
    "Checking the script's indices": out_of_bounds,
    "Running it as plain Python": same_in_python,
    "Running it on one thread": race,
    "Checking the printer": printer_failure,
    "Looking below the compiler": back_end_failure,
    "Walking the frames": front_end_failure,
    "Watching the passes": failing_pass,
    "Leaving out passes": miscompiling_pass,
    "Lowering the optimisation level": optimiser_changes_result,
    "Running the check without the compiler": check_passes_in_reference,
}
_OF_VALUES: _Experiments = {
    "Reading the script's globals": frozen_state,
    "Stopping the compiler after each layer": tier_that_matters,
    "Compiling each call afresh": reused_code,
    "Checking the script's indices": out_of_bounds,
    "Running it on one thread": race,
    "Leaving out passes": miscompiling_pass,
    "Lowering the optimisation level": optimiser_changes_result,
}
_WORTH_A_WORKAROUND = (
    Kind.EMPTY_ERROR, Kind.PASS_FAILURE, Kind.FRONTEND_FAILURE, Kind.BACKEND_FAILURE, Kind.WRONG_RESULT,
)  # fmt: skip


def explain(subject: Subject, progress: Progress) -> Iterator[ExperimentResult]:
    """One result at a time, so that a spent budget loses none. The first cause ends the search."""
    cause = None
    for doing, experiment in (_OF_FAILURES if subject.failure else _OF_VALUES).items():
        progress(doing)
        yield (result := experiment(subject))
        if cause := result.cause:
            break
    if cause is None or cause.kind in _WORTH_A_WORKAROUND:
        progress("Running the report's own controls")
        yield own_controls(subject)
        progress("Trying workarounds")
        yield workarounds(subject)
