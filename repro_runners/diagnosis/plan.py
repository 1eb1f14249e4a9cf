"""Which experiments to run on a symptom, and in what order."""

from collections.abc import Callable

from ..experiments.bad_environment import bad_environment
from ..experiments.cache import stale_cache
from ..experiments.case import Case
from ..experiments.empty_error import empty_error
from ..experiments.failing_pass import failing_pass
from ..experiments.lost_output import lost_output
from ..experiments.miscompiling_pass import miscompiling_pass
from ..experiments.printer_failure import printer_failure
from ..experiments.script_fault import script_fault
from ..experiments.silent_switch import silent_switch
from ..experiments.switch_changes_ir import switch_changes_ir
from ..experiments.switch_crashes import switch_crashes
from ..experiments.triggers import note_triggers
from ..model import Cause, Kind
from ..trials.runner import BudgetSpent, Progress

# In the order of the kinds: each rules out an explanation that would make the later ones a false accusation.
_EXPERIMENTS: dict[str, Callable[[Case], Cause | None]] = {
    "Trying the dependencies of the release's day": bad_environment,
    "Comparing empty and used caches": stale_cache,
    "Following prints and asserts": lost_output,
    "Turning the reporter's switches off": switch_crashes,
    "Comparing the IR with switches off and on": switch_changes_ir,
    "Checking what the switches print": silent_switch,
    "Looking behind the error": empty_error,
    "Checking the script itself": script_fault,
    "Checking the printer": printer_failure,
    "Watching the passes": failing_pass,
    "Leaving out passes": miscompiling_pass,
}
_WORTH_A_WORKAROUND = (Kind.EMPTY_ERROR, Kind.PASS_FAILURE)


def find_causes(case: Case, progress: Progress) -> tuple[list[Cause], str | None]:
    """The causes, and the budget that ran out, if one did. The first measured cause ends the search."""
    causes: list[Cause] = []
    try:
        for doing, experiment in _EXPERIMENTS.items():
            progress(doing)
            if cause := experiment(case):
                causes.append(cause)
                if cause.basis == "measured":
                    break
        if not causes or causes[-1].kind in _WORTH_A_WORKAROUND:
            progress("Trying workarounds")
            note_triggers(case)
    except BudgetSpent as spent:
        return causes, str(spent)
    return causes, None
