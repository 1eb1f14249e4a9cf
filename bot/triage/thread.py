"""What is known about one issue. A later run adds to it, and only a changed script starts it afresh."""

import hashlib
import json
from dataclasses import replace

from bot.intake import Overrides, Report
from bot.intake.links import find_links
from bot.report.beside import Try
from repro_runners.model import Findings, Frozen, Repro, code
from repro_runners.toolchains import TOOLCHAINS

from .limited_reading import read_within_limits

_MAX_TRIES, _MAX_EARLIER = 10, 5
_OF_THE_FAULT = ("history", "reduced", "reduced_command", "regression_test")
_OF_THE_BUILD = ("suspects", "touched")


class Thread(Frozen):
    title: str = ""
    url: str = ""
    is_listed: bool = False
    """It may stand in its repository's overview, which is as private as the report pages were when it was run."""
    script: str | None = None
    """A digest. None for findings of an earlier release of the bot, which are taken to be about the present script."""
    since: int = 0
    """The first job that ran this script."""
    findings: Findings | None = None
    """Those that lead the summary."""
    flags: str = ""
    is_as_reported: bool = False
    """They are of the report's own build and flags."""
    page_url: str | None = None
    tries: tuple[Try, ...] = ()
    earlier: tuple[Findings, ...] = ()
    """Of the scripts before this one, newest first."""
    asked_in: int | None = None
    """The job that put our one question to the reporter."""

    def about(self, script: str, job: int) -> "Thread":
        if self.script in (None, script):
            return self.model_copy(update={"script": script})
        earlier = (*([self.findings] if self.findings and self.findings.environment else []), *self.earlier)
        return Thread(script=script, since=job, earlier=earlier[:_MAX_EARLIER], asked_in=self.asked_in)

    def adding(self, new: Findings, overrides: Overrides, job: int) -> "Thread":
        """The findings that lead are those that show the fault, and of those the report's own build's."""
        flags, is_as_reported = flags_of(new, overrides), overrides == Overrides(gpu=overrides.gpu, code=overrides.code)
        row = Try(job=job, build=_build_of(new, overrides), flags=flags, verdict=new.verdict)
        old, lead = self.findings, {"findings": new, "flags": flags, "is_as_reported": is_as_reported}
        if old is not None:
            is_rerun = new.environment is not None and (_build_of(old, overrides), self.flags) == (row.build, flags)
            old_rank, rank = _rank(old, self.is_as_reported), _rank(new, is_as_reported)
            if is_rerun or rank > old_rank or (rank == old_rank and (is_as_reported or not old.environment)):
                lead["findings"] = _with_answers_of(new, old, _OF_THE_FAULT + (_OF_THE_BUILD if is_rerun else ()))
                lead["is_as_reported"] = is_as_reported or (is_rerun and self.is_as_reported)
            else:
                lead = {"findings": _with_answers_of(old, new, _OF_THE_FAULT, is_newer=True)}
                row = row.model_copy(update={"detail": _unlike(new, old)})
        # Findings of an earlier release of the bot came with no row.
        tries = self.tries or ((Try(job=0, build=_build_of(old, Overrides()), verdict=old.verdict),) if old else ())
        others = (one for one in tries if one.job != job and (one.build, one.flags) != (row.build, flags))
        return self.model_copy(update=lead | {"tries": (*others, row)[-_MAX_TRIES:]})

    def linking(self, job: int, page_url: str | None) -> "Thread":
        tries = (one.model_copy(update={"page_url": page_url}) if one.job == job else one for one in self.tries)
        return self.model_copy(update={"tries": tuple(tries)})


def script_digest(report: Report) -> str:
    """Of the likeliest reading, whatever version and flags a command asks for."""
    repro = read_within_limits(replace(report, overrides=Overrides(code=report.overrides.code)))
    if isinstance(repro, Repro):
        first = repro.scripts[0]
        read: object = [first.files, [(step.argv, step.env, step.writes) for step in first.steps]]
    else:
        read = sorted({link.url for post in (report.body, *report.comments) for link in find_links(post)})
    return hashlib.sha256(json.dumps(read, sort_keys=True).encode()).hexdigest()


def flags_of(findings: Findings, overrides: Overrides) -> str:
    """With the versions of dependencies that were asked for. The compiler's own is in the name of the build."""
    own = TOOLCHAINS[findings.environment.toolchain].package if findings.environment else None
    pins = (f"{name}=={version}" for name, version in overrides.versions.items() if own not in (None, name))
    return ", ".join(map(code, [*pins, *map("=".join, overrides.switches.items())]))


def _build_of(findings: Findings, overrides: Overrides) -> str:
    if environment := findings.environment:
        return f"{environment.toolchain} {environment.name}{' on a GPU' * (environment.device == 'gpu')}"
    asked = [*filter(None, [overrides.commit]), *map("==".join, overrides.versions.items())]
    return ", ".join(map(code, asked)) or "as reported"


def _rank(findings: Findings, is_as_reported: bool) -> tuple[bool, ...]:
    return findings.verdict == "reproduced", findings.environment is not None, is_as_reported


def _is_same_fault(one: Findings, other: Findings) -> bool:
    if not (one.witness and other.witness):
        return False
    kinds = [[cause.kind for cause in findings.causes[:1]] for findings in (one, other)]
    return (one.signature, one.witness.sign, kinds[0]) == (other.signature, other.witness.sign, kinds[1])


def _with_answers_of(findings: Findings, other: Findings, fields: tuple[str, ...], is_newer: bool = False) -> Findings:
    if not _is_same_fault(findings, other):
        return findings
    first, second = (other, findings) if is_newer else (findings, other)
    return findings.model_copy(update={name: getattr(first, name) or getattr(second, name) for name in fields})


def _unlike(new: Findings, lead: Findings) -> str:
    if new.verdict == "reproduced":
        return "" if _is_same_fault(new, lead) or not new.causes else new.causes[0].summary
    return new.reason if new.verdict == "inconclusive" else ""
