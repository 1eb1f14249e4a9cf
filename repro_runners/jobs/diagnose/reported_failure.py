"""Is a failure of our run the one that the report is about?"""

from dataclasses import dataclass

from repro_runners.matching.failures import is_own_check
from repro_runners.matching.frames import compiler_functions, is_diagnostic, is_explicit_check
from repro_runners.matching.mentions import Mentions, Quoting, is_bare_traceback
from repro_runners.model import Claim, Complaint, Script, StepResult
from repro_runners.toolchains import Toolchain
from repro_runners.trials.obstacles import hard_obstacle, incomplete_script, lacks_a_package

OTHER_FAULTS = frozenset({Complaint.HANGS, Complaint.WRONG_RESULT, Complaint.MISSING_OUTPUT, Complaint.CHANGES_CODE})
"""The complaints that no exception or signal bears out."""


@dataclass(frozen=True)
class BuildStanding:
    """How the build that is run stands to the reporter's."""

    doubt: str | None = None
    """Why a run that ends well here would prove nothing."""
    is_reporters: bool = True
    is_later: bool = False
    """The reporter's is too old to be installed."""
    question: str = ""
    """What to ask the reporter, if one answer would remove the doubt."""
    has_failed_before: bool = False
    """A known-good program failed when its environment was built."""


@dataclass(frozen=True)
class FailureMatcher:
    """A quote is proof. Without one a failure must be a fault in itself, and the report must tell of no other."""

    claim: Claim
    mentions: Mentions
    toolchain: Toolchain
    standing: BuildStanding

    def is_reported(self, result: StepResult, script: Script, is_later_step: bool = False) -> bool:
        if result.passed or hard_obstacle(result) or lacks_a_package(result) or self.has_lost_its_crash(result):
            return False
        if result.ending == "timeout":
            return Complaint.HANGS in self.claim.complaints
        quoting = self.mentions.quoting(result)
        if quoting is Quoting.MESSAGE:
            return True
        if incomplete_script(result):
            return False
        if quoting is Quoting.TYPE:
            has_text = bool(result.error and result.error.message.strip())
            return not (script.speculative or (has_text and self.standing.is_later))
        if script.speculative:
            return False
        if result.ending == "signal":
            return self._is_the_crash(result)
        return not self.claim.errors and self._is_the_error(result, script, is_later_step)

    def has_lost_its_crash(self, result: StepResult) -> bool:
        """The report has a diagnostic and then a signal. We have the diagnostic alone, which is what was asked for."""
        error = result.error if result.ending == "error" else None
        is_deliberate = error is not None and is_diagnostic(error, self.toolchain)
        return is_deliberate and bool(self.mentions.signals) and self.mentions.quoting(result) is Quoting.MESSAGE

    def _is_the_crash(self, result: StepResult) -> bool:
        complaints = self.claim.complaints
        if self.mentions.tells_of_other_crash(result) or (self.claim.errors and not self.mentions.signals):
            return False
        is_told_of = Complaint.CRASHES in complaints or result.detail in self.mentions.signals
        return is_told_of or not (complaints & OTHER_FAULTS or self.standing.is_later)

    def _is_the_error(self, result: StepResult, script: Script, is_later_step: bool) -> bool:
        complaints, error = self.claim.complaints, result.error
        if Complaint.CRASHES in complaints or self.mentions.signals or self.mentions.tells_of_other_stack(result):
            return False
        if is_own_check(result):
            # An assertion may state the fault, and then fails where the fault is not.
            may_state_it = not (result.stages or complaints) and error is not None and not error.message
            return result.used_compiler and Complaint.HANGS not in complaints and not may_state_it
        if self.mentions.has_stack_of(result) and not self.standing.is_later:
            return True
        outputs = [block for block in self.claim.outputs if not is_bare_traceback(block)]
        if complaints & OTHER_FAULTS or outputs or any(step.quoted for step in script.steps):
            return False
        says_it_fails = bool(complaints & {Complaint.FAILS, Complaint.EMPTY_ERROR} or self.claim.outputs)
        if error and error.type == "NotImplementedError" and not says_it_fails:  # it may be for this machine only
            return False
        if error is None or all(frame.in_script for frame in error.frames[-1:]):
            return says_it_fails and (result.used_compiler or is_later_step)
        if is_explicit_check(error, self.toolchain) and (
            is_diagnostic(error, self.toolchain) or len(compiler_functions(error, self.toolchain)) <= 1
        ):  # on another build it may be the very check that a fix added
            return says_it_fails and self.standing.is_reporters
        is_compilers = bool(compiler_functions(error, self.toolchain)) or result.used_compiler
        return is_compilers and not self.standing.is_later and (says_it_fails or self.standing.is_reporters)
