"""Picks IR out of a run, and sets two runs' IR side by side."""

import difflib
from collections.abc import Sequence
from dataclasses import replace

from repro_runners.environments import Builder
from repro_runners.environments.choice import choose
from repro_runners.errors import RunnerError
from repro_runners.matching.divergence import Differ
from repro_runners.model import Evidence, Findings, Job, Outcome, Progress, Stage, Trial, code
from repro_runners.scripts import source
from repro_runners.scripts.porting import port
from repro_runners.settings import RunnerSettings
from repro_runners.toolchains import TOOLCHAINS

from .by_hand import NotRunnable, RunByHand, WantedBuild, run_by_hand

_MAX_CHARACTERS = 100_000


class NoSuchIr(RunnerError):
    def __init__(self, sentence: str, names: Sequence[str] = ()) -> None:
        super().__init__("\n  ".join([sentence, *names]))
        self.sentence, self.names = sentence, names


def show_ir(job: Job, settings: RunnerSettings, progress: Progress) -> Outcome:
    """The IR of one build, or a diff between two, as the findings' one piece of evidence."""
    versions = [target.build.version for target in job.targets if target.build]
    try:
        *others, run = (_run(job, version, settings, progress) for version in versions or [""])
        text = diff(others[0], run, job.after) if others else listing(ir_of(run, job.after))
    except NoSuchIr as lacking:
        names = Evidence(title="Passes and stages", text="\n".join(lacking.names))
        return Outcome(findings=Findings(verdict="inconclusive", reason=lacking.sentence, evidence=(names,)))
    except NotRunnable as why:
        return Outcome(findings=Findings(verdict="inconclusive", reason=str(why).partition("\n")[0]))
    what = f"The IR after {code(job.after)}" if job.after else "The generated code"
    title = f"{what}, in {others[0].title} (-) and {run.title} (+)" if others else f"{what}, in {run.title}"
    empty = "" if text else f"{title}, is the same." if others else f"With {run.title}, no code is generated."
    remarks = tuple(filter(None, map(ending_of, (*others, run))))
    shown = Evidence(title=title, text=text[:_MAX_CHARACTERS], is_diff=bool(others), is_ir=True)
    return Outcome(findings=Findings(verdict="inconclusive", reason=empty, evidence=(shown,), remarks=remarks))


def _run(job: Job, version: str, settings: RunnerSettings, progress: Progress) -> RunByHand:
    """As typed, or ported if that compiles nothing."""
    repro, toolchain = job.repro, TOOLCHAINS[job.repro.toolchain]
    commit = None if version else job.commit
    if not (version or commit):
        named = repro.versions.get(toolchain.package)
        nearest = choose(Builder(settings).releases(toolchain), named, repro.date).releases[:1]
        version = str(nearest[0].version) if nearest and not repro.version_is_demanded else named or ""
    script, versions = repro.scripts[0], {toolchain.package: version} if version else {}
    wanted = WantedBuild(toolchain, versions, commit, repro.python, source.modules_needed([script]))
    trial = Trial(
        script=script, attachments=repro.attachments, architecture=repro.architecture, seconds=settings.trial_seconds
    )
    done = run_by_hand(wanted, trial, settings, progress, passes=job.after is not None)
    ported = port(script, toolchain, done.release.version)
    if done.result.stages or done.result.passes or ported is script:
        return done
    wanted = replace(wanted, imports=source.modules_needed([script, ported]))
    return run_by_hand(wanted, trial.running(ported), settings, progress, passes=job.after is not None)


def ending_of(run: RunByHand) -> str | None:
    """For a run that failed."""
    ending = code(str(run.result.error or run.result.detail).partition("\n")[0], 300)
    return None if run.result.passed else f"With {run.title}, the script fails ({ending}), so its IR ends there."


def ir_of(run: RunByHand, after: str | None) -> list[Stage]:
    """With no `after`, all that the compiler hands on. A pass that runs several times gives its IR each time."""
    result = run.result
    passes = [one for one in result.passes if one.after is not None and not one.is_nested]
    known = [*(Stage(name=one.name, text=one.after or "") for one in passes), *result.stages]
    if not known:
        raise NoSuchIr(f"With {run.title}, the script compiled nothing.")
    if after is None:
        return list(result.stages)
    if chosen := [one for one in known if one.name == after] or [
        one for one in known if _short(one.name) == _short(after)
    ]:
        return chosen
    is_open = any(one.name == after and not one.finished for one in result.passes)
    sentence = f"With {run.title}, {code(after)} {'did not finish' if is_open else 'did not run'}. These did:"
    raise NoSuchIr(sentence, list(dict.fromkeys(one.name for one in known)))


def listing(stages: Sequence[Stage]) -> str:
    """One piece of IR stands bare, so that it can be saved and given to a tool."""
    headings = len(stages) > 1
    return "".join(f"==== {stage.name} ====\n" * headings + stage.text.rstrip("\n") + "\n" for stage in stages)


def diff(old: RunByHand, new: RunByHand, after: str | None) -> str:
    """Without the addresses and ids that differ between equal runs."""
    quiet = Differ(new.toolchain).quiet
    before, later = (quiet(listing(ir_of(run, after))).splitlines(keepends=True) for run in (old, new))
    return "".join(difflib.unified_diff(before, later, old.title, new.title))


def _short(name: str) -> str:
    return name.rpartition(".")[2].lower()
