"""Which experiments explain a symptom, and in what order."""

from collections.abc import Callable, Iterator

from ..experiments.bad_environment import bad_environment
from ..experiments.cache import cache_brings_failure
from ..experiments.empty_error import empty_error
from ..experiments.failing_pass import failing_pass
from ..experiments.late_switch import set_too_late
from ..experiments.miscompiling_pass import miscompiling_pass
from ..experiments.missing_import import missing_import
from ..experiments.printer_failure import printer_failure
from ..experiments.rejection import rejected
from ..experiments.result import Result
from ..experiments.script_fault import out_of_bounds, race, same_in_python
from ..experiments.subject import Subject
from ..experiments.switch_crashes import switch_crashes
from ..experiments.triggers import triggers
from ..model import Kind
from ..trials.runner import Progress

_Experiments = dict[str, Callable[[Subject], Result]]

# Each rules out an explanation that would make the later ones a false accusation.
_OF_FAILURES: _Experiments = {
    "Trying the dependencies of the release's day": bad_environment,
    "Comparing empty and used caches": cache_brings_failure,
    "Setting the script's variables before the import": set_too_late,
    "Turning the reporter's switches off": switch_crashes,
    "Looking behind the error": empty_error,
    "Checking the script's imports": missing_import,
    "Checking whose call was rejected": rejected,
    "Checking the script's indices": out_of_bounds,
    "Running it as plain Python": same_in_python,
    "Running it on one thread": race,
    "Checking the printer": printer_failure,
    "Watching the passes": failing_pass,
    "Leaving out passes": miscompiling_pass,
}
_OF_VALUES: _Experiments = {
    "Checking the script's indices": out_of_bounds,
    "Running it on one thread": race,
    "Leaving out passes": miscompiling_pass,
}
_WORTH_A_WORKAROUND = (Kind.EMPTY_ERROR, Kind.PASS_FAILURE)


def explain(subject: Subject, progress: Progress) -> Iterator[Result]:
    """One result at a time, so that a spent budget loses none. The first cause ends the search."""
    cause = None
    for doing, experiment in (_OF_FAILURES if subject.failure else _OF_VALUES).items():
        progress(doing)
        yield (result := experiment(subject))
        if cause := result.cause:
            break
    if cause is None or cause.kind in _WORTH_A_WORKAROUND:
        progress("Trying workarounds")
        yield triggers(subject)
