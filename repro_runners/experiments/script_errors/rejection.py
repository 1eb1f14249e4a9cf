"""Did the compiler reject, on purpose, a call that the script made or code that the script wrote?"""

import itertools
import re

from repro_runners.experiments.result import NOTHING, ExperimentResult
from repro_runners.experiments.subject import Subject
from repro_runners.matching.bearing import failure_site
from repro_runners.matching.failures import failure_evidence, is_own_check
from repro_runners.matching.frames import compiler_functions, is_diagnostic, is_explicit_check, passes_through
from repro_runners.model import Cause, Kind, Raised, Reading, code
from repro_runners.scripts.by_hand import commands
from repro_runners.scripts.kernels import function_names
from repro_runners.scripts.rewriting import ending_function_at
from repro_runners.scripts.switching import switches_in
from repro_runners.toolchains import Role


def rejected(subject: Subject) -> ExperimentResult:
    failure, toolchain = subject.failure, subject.toolchain
    if failure is None or failure.error is None or is_own_check(failure) or "parse-back-failed" in failure.notes:
        return NOTHING
    error = failure.error
    if not is_explicit_check(error, toolchain) or passes_through(error, toolchain.errors.pass_entry):
        return NOTHING
    is_own_code = toolchain.errors.reads_source and is_diagnostic(error, toolchain) and _cites_script(subject, error)
    if not (_is_about_script(subject, error) if is_own_code else len(compiler_functions(error, toolchain)) <= 1):
        return NOTHING
    line = next((frame.site for frame in reversed(error.frames) if frame.in_script), None)
    what = "the script's code" if is_own_code or line is None else f"what the script gives it at {code(line)}"
    cause = Cause(
        kind=Kind.SCRIPT_ERROR,
        summary=f"The {code(error.type)} is a check of the compiler's own, which rejects {what}.",
        site=failure_site(failure, subject.toolchain),
        evidence=(failure_evidence(failure, "The compiler's diagnostic"),),
        next_step="The message says what is rejected. Whether it ought to be accepted, no run can tell.",
        commands=commands({"as reported": subject.script}),
    )
    return ExperimentResult(cause=cause)


def _cites_script(subject: Subject, error: Raised) -> bool:
    return bool(_marked_line(error)) or any(name in error.message for name in subject.script.files)


def _marked_line(error: Raised) -> str | None:
    """The line of source that the message puts a caret under."""
    lines = error.message[:8000].split("\n")
    return next((line.strip() for line, below in itertools.pairwise(lines) if below.strip() == "^"), None)


def _is_about_script(subject: Subject, error: Raised) -> bool:
    """The compiler gives the same diagnostics for its own library, and for code that it has rewritten."""
    said = "\n".join([error.message, *error.chained])
    cited = set(re.findall(r"(?m)^\s*def (\w+)\(", said))
    if re.search(subject.toolchain.errors.cites_other_code, said) or not cited <= set(function_names(subject.script)):
        return False
    marked = _marked_line(error)
    shortened = ending_function_at(subject.script, marked) if marked else subject.script
    if subject.read(subject.trial.running(shortened)) is not Reading.SHOWN:  # then that line is not what is wrong
        return False
    tuning = [switch for switch in switches_in(subject.script, subject.toolchain) if switch.role is Role.TUNES]
    return not tuning or subject.read(subject.without(tuning)) is Reading.SHOWN
