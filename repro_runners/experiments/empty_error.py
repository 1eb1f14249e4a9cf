"""What did an error with no text hide?"""

import re

from repro_runners.matching.failures import is_own_check
from repro_runners.matching.frames import place, wraps_bare_assert
from repro_runners.model import Cause, Complaint, Evidence, Kind, Raised, Reading, Watch, code
from repro_runners.scripts.by_hand import commands

from .passes.failing import open_pass, watched_failure
from .passes.showing import given_to
from .result import NOTHING, ExperimentResult
from .subject import Subject


def empty_error(subject: Subject) -> ExperimentResult:
    failure = subject.failure
    if failure is None or failure.error is None or is_own_check(failure) or not _is_empty(subject, failure.error):
        return NOTHING
    error = failure.error
    is_wrapped = wraps_bare_assert(error)
    last = next(reversed(error.origin if is_wrapped else error.frames), None)
    in_python = last is not None and last.source.startswith(("assert", "raise")) and not last.in_script
    # An FFI raises in Python what was thrown in C++.
    if last and last.source.startswith("raise") and re.search(subject.toolchain.errors.plumbing, place(last)):
        in_python = False
    recovered = _recovered(subject) or error
    native_type = None if in_python else recovered.native_type
    watched = watched_failure(subject)
    running = open_pass(watched) if watched else None
    facts = [
        *([f"C++ type: {native_type}"] if native_type else []),
        *([f"{last.site}: {last.source}"] if last and in_python else []),
        *(f"  {name} = {value}" for name, value in recovered.values.items() if in_python and not is_wrapped),
        *(f"while handling {link[:400]}" for link in error.chained if not is_wrapped),
        *([f"open pass: {running.name}"] if running else []),
        *(f"called from {frame.site}: {frame.source}" for frame in [f for f in error.frames if f.in_script][-1:]),
    ]
    hidden = (
        f"It hides the C++ error {code(native_type.rpartition('::')[2])}" if native_type
        else f"It comes from {code(last.source)}" if last and in_python
        else "Only its place could be recovered"
    )  # fmt: skip
    site = last.site if last and in_python else None
    cause = Cause(
        kind=Kind.EMPTY_ERROR,
        summary=f"The {code('AssertionError' if is_wrapped else error.type)} has no text. {hidden}"
        + (f", in the pass {code(running.name)}." if running else "."),
        pass_name=running.name if running else None,
        site=site,
        evidence=(
            Evidence(title="What the error does not say", text="\n".join(facts) or error.type),
            *(given_to(running, failure, subject.toolchain) if running else ()),
        ),
        next_step=f"Start at {code(site)}." if site else "Start where that is thrown.",
        commands=commands({"as reported": subject.script}),
    )
    return ExperimentResult(cause=cause)


def _is_empty(subject: Subject, error: Raised) -> bool:
    text = error.message.strip().removeprefix(f"{error.type}:").strip()
    if not text or wraps_bare_assert(error):
        return True
    # A preamble that names the pass is some text, so it counts as none only if the reporter says so.
    preamble = subject.toolchain.errors.preamble
    return bool(preamble and re.fullmatch(preamble, text)) and Complaint.EMPTY_ERROR in subject.claim.complaints


def _recovered(subject: Subject) -> Raised | None:
    """In a trial of its own: it depends on binary layout, and its crash must cost nothing."""
    trial = subject.trial.watching(Watch(forensics=True))
    return subject.run(trial).steps[-1].error if subject.symptom.check(trial, subject.run) is Reading.SHOWN else None
