"""Which experiments to run on a symptom, and in what order."""

from collections.abc import Callable

from ..model import Cause
from .cache import stale_cache
from .failing_pass import failing_pass
from .switch_changes_ir import switch_changes_ir
from .switch_crashes import switch_crashes
from .tools.case import Case
from .tools.lab import BudgetSpent, Progress

_EXPERIMENTS: dict[str, Callable[[Case], Cause | None]] = {
    "Comparing empty and used caches": stale_cache,
    "Turning the reporter's switches off": switch_crashes,
    "Comparing the IR with dump flags off and on": switch_changes_ir,
    "Watching the passes": failing_pass,
}


def find_causes(case: Case, progress: Progress) -> tuple[list[Cause], str | None]:
    """The causes, and the budget that ran out, if one did. The first cause ends the search."""
    try:
        for doing, experiment in _EXPERIMENTS.items():
            progress(doing)
            if cause := experiment(case):
                return [cause], None
    except BudgetSpent as spent:
        return [], str(spent)
    return [], None
