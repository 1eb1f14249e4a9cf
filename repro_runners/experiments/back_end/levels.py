"""At which optimisation level of a lower compiler does the symptom begin, and with which of LLVM's passes?"""

import bisect
import re
from dataclasses import dataclass, field, replace

from repro_runners.experiments.contrast import contrast
from repro_runners.experiments.result import NOTHING, ExperimentResult, LabelledTrial
from repro_runners.experiments.script_errors.at_run_time import is_about_values
from repro_runners.experiments.subject import Subject
from repro_runners.matching.failures import is_own_check
from repro_runners.model import Cause, Evidence, Kind, Reading, Script, Trial, code
from repro_runners.scripts.by_hand import commands
from repro_runners.scripts.rewriting import with_prelude
from repro_runners.scripts.switching import switches_in
from repro_runners.symptoms import DisagreesWithReference
from repro_runners.toolchains import BackEnd, Role

_RUNNING = re.compile(r"(?m)^BISECT: running pass \((\d+)\) (.{1,200}?) on ")
_ALL = 2**30


@dataclass(frozen=True)
class LevelFinding:
    sentence: str = ""
    switch: str | None = None
    pass_name: str | None = None
    cured: Trial | None = None
    evidence: tuple[Evidence, ...] = ()
    entries: tuple[LabelledTrial, ...] = ()
    scripts: dict[str, Script] = field(default_factory=dict)


def optimiser_changes_result(subject: Subject) -> ExperimentResult:
    """Other output is not yet right output, so this needs the script's own check or a reference."""
    is_checked = (
        is_own_check(subject.failure) if subject.failure else isinstance(subject.symptom, DisagreesWithReference)
    )
    if not (is_checked and is_about_values(subject)) or _is_licensed(subject):
        return NOTHING
    for back_end in subject.toolchain.back_ends:
        if (level := level_that_matters(subject, back_end)).cured:
            _, values = contrast(subject, level.cured, "the usual level", code(level.switch))
            cause = Cause(
                kind=Kind.BACKEND_FAILURE,
                summary=f"The result depends on {back_end.name}'s optimiser. {level.sentence}",
                switch=level.switch,
                pass_name=level.pass_name,
                evidence=(*values, *level.evidence),
                next_step="Either that is wrong, or the IR that it is given has undefined behaviour.",
                commands=commands({"as reported": subject.script, **level.scripts}),
            )
            return ExperimentResult(cause=cause, entries=level.entries)
    return NOTHING


def _is_licensed(subject: Subject) -> bool:
    """An option of the script's, such as fast math, may allow the optimiser to change values."""
    options = [s for s in switches_in(subject.script, subject.toolchain) if s.role is Role.TUNES and s.form == "option"]
    return bool(options) and subject.read(subject.without(options)) is Reading.ABSENT


def level_that_matters(subject: Subject, back_end: BackEnd) -> LevelFinding:
    trials = {str(level): subject.forcing(level) for level in back_end.levels}
    trials = {level: trial for level, trial in trials.items() if trial != subject.trial}
    if not trials:
        return LevelFinding()
    lowest = next(iter(trials))
    if not subject.cures(trials[lowest]):
        is_same = subject.read(trials[lowest]) is Reading.SHOWN
        return LevelFinding(
            entries=(LabelledTrial(f"with {code(lowest)}", trials[lowest], "no change"),) if is_same else ()
        )
    readings = dict(zip(trials, subject.read_all(list(trials.values())), strict=True))
    good = [level for level, reading in readings.items() if reading is Reading.ABSENT]
    words = {Reading.ABSENT: "gone", Reading.SHOWN: "still there", Reading.OTHER: "another failure"}
    rows = [*(f"{level}: {words[reading]}" for level, reading in readings.items()), "as reported: still there"]
    found = LevelFinding(
        f"It is gone with {' or '.join(map(code, good))}.",
        switch=good[-1],
        cured=trials[lowest],
        evidence=(Evidence(title=f"At each of {back_end.name}'s levels", text="\n".join(rows)),),
        entries=(LabelledTrial(f"with {code(lowest)}", trials[lowest], "the symptom is gone"),),
        scripts={f"with {good[-1]}": trials[good[-1]].script},
    )
    if name := _first_bad_pass(subject, back_end):
        stop = f"It is gone too if the optimiser stops just before a run of {code(name)}, and not if just after."
        return replace(found, sentence=f"{found.sentence} {stop}", pass_name=name)
    return found


def _first_bad_pass(subject: Subject, back_end: BackEnd) -> str | None:
    def limited(count: int) -> Trial:
        return subject.trial.running(with_prelude(subject.script, f"LIMIT = {count}\n{back_end.pass_limit}"))

    if not back_end.pass_limit or subject.read_all([limited(0), limited(_ALL)]) != [Reading.ABSENT, Reading.SHOWN]:
        return None
    total = len(_RUNNING.findall(subject.run(limited(_ALL)).steps[-1].stderr))
    first = bisect.bisect_left(range(total), True, key=lambda count: subject.read(limited(count)) is Reading.SHOWN)
    if not first or not subject.cures(limited(first - 1), against=limited(first)):
        return None
    return dict(_RUNNING.findall(subject.run(limited(first)).steps[-1].stderr)).get(str(first))
