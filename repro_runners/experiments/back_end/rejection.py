"""Does a lower compiler reject what it is given, or break down on it? And which line is that?"""

import re

from repro_runners.experiments.native_stack import native_stack
from repro_runners.experiments.result import NOTHING, ExperimentResult
from repro_runners.experiments.subject import Subject
from repro_runners.matching.bearing import short_function
from repro_runners.matching.failures import failure_evidence, is_own_check
from repro_runners.matching.output import spaced
from repro_runners.matching.statements import around
from repro_runners.model import Cause, Evidence, Kind, Script, StepResult, code, short_path
from repro_runners.scripts.by_hand import commands
from repro_runners.toolchains import BackEnd

from .levels import level_that_matters

_FRAMES = 2
_LONGEST_LINE = 600


def back_end_failure(subject: Subject) -> ExperimentResult:
    failure = subject.failure
    if failure is None or is_own_check(failure):
        return NOTHING
    said = "\n".join([str(failure.error), *failure.error.chained] if failure.error else [failure.stderr[-20_000:]])
    for back_end in subject.toolchain.back_ends:
        if re.search(back_end.rejects, said):
            return _found(
                subject,
                back_end,
                f"The error is {back_end.name}'s.",
                _rejected(subject.script, failure, back_end, said),
            )
    inner = native_stack(subject)[:_FRAMES] if failure.ending == "signal" and subject.toolchain.back_ends else []
    for back_end in subject.toolchain.back_ends:
        if inner and all(re.search(back_end.symbols, symbol) for symbol in inner):
            stack = Evidence(
                title="The innermost native frames", text="\n".join(dict.fromkeys(map(short_function, inner)))
            )
            return _found(subject, back_end, f"The crash is inside {back_end.name}.", (None, [stack]))
    return NOTHING


def _found(
    subject: Subject, back_end: BackEnd, summary: str, line: tuple[str | None, list[Evidence]]
) -> ExperimentResult:
    assert subject.failure is not None
    (site, shown), level = line, level_that_matters(subject, back_end)
    cause = Cause(
        kind=Kind.BACKEND_FAILURE,
        summary=" ".join(
            filter(None, [summary, site and f"The line that it rejects comes from {code(site)}.", level.sentence])
        ),
        switch=level.switch,
        pass_name=level.pass_name,
        site=site,
        evidence=(failure_evidence(subject.failure), *shown, *level.evidence),
        commands=commands({"as reported": subject.script, **level.scripts}),
    )
    return ExperimentResult(cause=cause, entries=level.entries)


def _rejected(script: Script, failure: StepResult, back_end: BackEnd, said: str) -> tuple[str | None, list[Evidence]]:
    """The script's line that it came from, if the code says, and the line itself."""
    number = re.search(back_end.line_number, said)
    quoted = {spaced(line) for line in said.split("\n")[:200] if len(line.strip()) > 8}
    for stage in [stage for stage in failure.stages if stage.name == back_end.stage][-1:]:
        lines = [line[:_LONGEST_LINE] for line in stage.text.split("\n")]
        # A compiler prints an instruction in its own way, without the quotes and attachments that it was given.
        alike = (at for at, line in enumerate(lines) if spaced(line.replace('"', "").partition(", !")[0]) in quoted)
        index = int(number[1]) - 1 if number else next(alike, -1)
        if 0 <= index < len(lines):
            site = _source_line(lines, index)
            text = "\n".join([around(lines, index), *_typed(script, site)])
            return site, [Evidence(title=f"The line that {back_end.name} rejects", text=text, is_ir=True)]
    code_lines = [line for line in said.split("\n")[1:200] if re.match(r"\s+(?:%[\w.]+ = |store |ret |\S.*;$)", line)]
    shown = Evidence(title=f"What {back_end.name} quotes", text="\n".join(code_lines[:4]), is_ir=True)
    return None, [shown] if code_lines else []


def _source_line(lines: list[str], index: int) -> str | None:
    """By PTX's `.loc`, or by LLVM's `!dbg`."""
    text = "\n".join(lines)
    if attached := re.search(r"!dbg (!\d+)", lines[index]):
        location = re.search(rf"(?m)^{attached[1]} = .*\bline: (\d{{1,9}})", text)
        files = set(re.findall(r'DIFile\(.*filename: "([^"]+)"', text))
        return f"{short_path(files.pop())}:{location[1]}" if location and len(files) == 1 else None
    places = (re.match(r"\s*\.loc\s+(\d+) (\d{1,9})", line) for line in reversed(lines[:index]))
    if place := next(filter(None, places), None):
        file = re.search(rf'\.file\s+{place[1]} "([^"]+)"', text)
        return f"{short_path(file[1])}:{place[2]}" if file and place[2] != "0" else None
    return None


def _typed(script: Script, site: str | None) -> list[str]:
    file, _, number = (site or "").rpartition(":")
    lines = script.files[file].split("\n")[int(number) - 1 : int(number)] if file in script.files else []
    return [f"from {site}: {line.strip()}" for line in lines]
