"""The smallest script that keeps the symptom, whose control still passes, and which a fixed release gets right."""

import contextlib
import functools

from repro_runners.environments import Release, Unresolvable
from repro_runners.experiments.subject import CONFIRMATIONS
from repro_runners.matching.failures import is_own_check
from repro_runners.model import Findings, Reading, RegressionTest, Script, Step, Trial
from repro_runners.sandbox import Jail
from repro_runners.scripts import source
from repro_runners.scripts.by_hand import command_line
from repro_runners.scripts.switching import force
from repro_runners.search.shrinking import Shrinker
from repro_runners.trials.runner import BudgetSpent

from .build_opener import BuildOpener
from .regression_test import write_test
from .sighting import trial_of

_RESERVED_RUNS, _RESERVED_SECONDS = 30, 60
"""Kept back from the search, to confirm its result and to try the test."""
# It says itself where it failed, since the probe would record the error of the test's child process.
_CALL_TEST = """\
import pathlib, sys, tempfile, traceback, test_repro
sys.excepthook = lambda kind, error, trace: print(kind.__name__, traceback.extract_tb(trace)[-1].line)
test_repro.test_repro(pathlib.Path(tempfile.mkdtemp()))
print("passed")
"""
_OpenRelease = tuple[Jail, Release]


def reduce(builds: BuildOpener, findings: Findings) -> Findings:
    went = findings.history.went if findings.history else None
    later = builds.release(went.after.package, went.after.version) if went and not went.after.is_commit else None
    try:
        with contextlib.ExitStack() as stack:
            if (release := builds.diagnosed) is None:
                raise Unresolvable
            bad = stack.enter_context(builds.jail(release, builds.witness.pins)), release
            fixed = (stack.enter_context(builds.jail(later)), later) if later else None
            return _Reduction(builds, bad, fixed).of(findings)
    except Unresolvable:
        return _remarking(findings, "the build that showed it can no longer be installed")
    except BudgetSpent as spent:
        return _remarking(findings, f"the budget of {spent} ran out before a smaller script was confirmed")


def _remarking(findings: Findings, why: str) -> Findings:
    return findings.model_copy(update={"remarks": (f"The script was not reduced: {why}.", *findings.remarks)})


class _Reduction:
    def __init__(self, builds: BuildOpener, bad: _OpenRelease, fixed: _OpenRelease | None) -> None:
        self._builds, self._witness, self._bad, self._fixed = builds, builds.witness, bad, fixed
        failure = self._witness.failure
        # Many a cut makes a script fail its own check, loop for ever or write out of bounds. So something else must
        # show that the smaller script is sound.
        may_be_own = failure is not None and (is_own_check(failure) or any(f.in_script for f in failure.stack[-1:]))
        self._needs_reference = may_be_own and not (self._witness.control or fixed)

    def of(self, findings: Findings) -> Findings:
        script = self._builds.script
        if not script.sources or script.repository_folders:
            return _remarking(findings, "its code is not in the report")
        if self._needs_reference and not self._passes_interpreted(script):
            return _remarking(findings, "a cut could cause such a failure too, and no control passes")
        script = self._smallest(script)
        if not all(self._shows(script) for _ in range(1 if self._witness.missed_in else CONFIRMATIONS)):
            return _remarking(findings, "the smallest script did not show the symptom again")
        commands = "\n".join(command_line(step) for step in script.steps)
        update = {"reduced": _listing(script), "reduced_command": commands, "regression_test": self._test(script)}
        return findings.model_copy(update=update)

    def _smallest(self, script: Script) -> Script:
        budget = self._builds.budget
        budget.runs, budget.seconds = budget.runs - _RESERVED_RUNS, budget.seconds - _RESERVED_SECONDS
        for text in sorted(set(script.sources), key=len, reverse=True):
            with_text = functools.partial(source.swapping, script, text)
            shrinker = Shrinker(text, lambda smaller, swap=with_text: self._keeps_it(swap(smaller)))  # type: ignore[misc]
            with contextlib.suppress(BudgetSpent):
                shrinker.shrink()
            script = with_text(shrinker.best)
        budget.runs, budget.seconds = budget.runs + _RESERVED_RUNS, max(budget.seconds, 0) + _RESERVED_SECONDS
        return script

    def _keeps_it(self, script: Script) -> bool:
        self._builds.progress(f"Trying {sum(text.count(chr(10)) for text in script.sources)} lines")
        if not self._shows(script) or (self._needs_reference and not self._passes_interpreted(script)):
            return False
        return self._fixed is None or self._builds.look(*self._fixed, script).reading is Reading.ABSENT

    def _shows(self, script: Script) -> bool:
        witness = self._witness
        for _ in range(1 + 3 * witness.missed_in // witness.shown_in + 2 * bool(witness.missed_in)):
            if (reading := self._builds.look(*self._bad, script).reading) is not Reading.ABSENT:
                return reading is Reading.SHOWN
        return False

    def _passes_interpreted(self, script: Script) -> bool:
        toolchain = self._builds.toolchain
        if toolchain.references.interpreter is None:
            return False
        trial = trial_of(self._witness, force(script, toolchain.references.interpreter, toolchain))
        return self._builds.runner(self._bad[0]).run(trial).steps[-1].passed

    def _test(self, script: Script) -> RegressionTest | None:
        """Offered only if it has been seen to fail, and to pass where the symptom is gone."""
        text = write_test(self._witness, script, self._builds.toolchain)
        if text is None:
            return None
        self._builds.progress("Trying the regression test")
        calling = Script(files={"test_repro.py": text}, steps=(Step(argv=("python", "-c", _CALL_TEST)),))
        trial = Trial(script=calling, architecture=self._witness.repro.architecture, seconds=4 * self._witness.seconds)
        try:
            failure = self._builds.runner(self._bad[0]).run(trial).steps[0].stdout
            passes = self._fixed is None or self._builds.runner(self._fixed[0]).run(trial).steps[0].stdout == "passed\n"
        except BudgetSpent:
            return None
        if not passes or failure != f"AssertionError {text.splitlines()[-1].strip()}\n":
            return None
        passes_on = str(self._fixed[1].version) if self._fixed else None
        bad = self._bad[1]
        return RegressionTest(text=text, fails_on=bad.source_name or str(bad.version), passes_on=passes_on)


def _listing(script: Script) -> str:
    saved = (script.files, *(step.writes for step in script.steps))
    files = list(dict.fromkeys(item for files in saved for item in files.items() if item[0].endswith(".py")))
    return files[0][1] if len(files) == 1 else "\n".join(f"# {name}\n{text}" for name, text in files)
