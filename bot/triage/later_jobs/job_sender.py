"""Hands a runner the jobs that start from one report's findings."""

import time
from dataclasses import dataclass
from typing import Any

from bot.triage.from_source.commit_sources import CommitSources
from bot.triage.runner import Runner
from repro_runners.model import (
    Build,
    CommitSource,
    Evidence,
    Findings,
    Job,
    Outcome,
    Progress,
    Reading,
    Sighting,
    Target,
    Witness,
)
from repro_runners.toolchains import TOOLCHAINS, Toolchain

_SECONDS, _RUNS = 600, 500
_MAX_LOGS = 8


@dataclass
class JobSender:
    findings: Findings
    witness: Witness
    runner: Runner
    progress: Progress
    sources: CommitSources | None = None
    builds: int = 0
    """How many native builds it has asked for."""
    build_seconds: float = 0
    refusal: str = ""
    """Why a native build that it wanted was not made."""
    _asked: int = 0

    @property
    def toolchain(self) -> Toolchain:
        return TOOLCHAINS[self.witness.repro.toolchain]

    def ask(self, kind: str, **details: Any) -> Outcome:
        """Adds the job's runs and build logs to `findings`, and takes nothing else from its outcome."""
        diagnosed = self.witness.commit if kind != "compare" else None
        if diagnosed and self.sources:  # another worker may have made its build
            return self.sources.run(diagnosed, lambda commit: self._ask(kind, commit=commit, **details))
        return self._ask(kind, commit=diagnosed, **details)

    def _ask(self, kind: str, **details: Any) -> Outcome:
        on_gpu = self.findings.environment is not None and self.findings.environment.device == "gpu"
        self._asked += 1
        earlier = self.findings.model_copy(update={"build_logs": ()})
        fields = {"kind": kind, "repro": self.witness.repro, "earlier": earlier, "serial": self._asked}
        budget = {"seconds": _SECONDS, "runs": _RUNS, "gpu": "always" if on_gpu else "never"}
        outcome = self.runner.run(Job.model_validate(fields | budget | details), self.progress)
        logs = tuple(dict.fromkeys((*self.findings.build_logs, *outcome.findings.build_logs)))
        self.update(runs=outcome.findings.runs, build_logs=logs[:_MAX_LOGS])
        return outcome

    def update(self, **fields: object) -> Findings:
        self.findings = self.findings.model_copy(update=fields)
        return self.findings

    def adopt(self, answer: Findings, *fields: str) -> Findings:
        return self.update(**{field: getattr(answer, field) for field in fields})

    def look_for_symptom(self, target: Target, confirm: bool = False) -> Sighting:
        return _sighting(self._ask("compare", targets=(target,), confirm=confirm))

    def look_at_commit(self, source: CommitSource | None, build: Build | None, confirm: bool = False) -> Sighting:
        """With the dependencies of `build`, or else of the commit's day."""
        if source is None or self.sources is None:
            return Sighting(reading=Reading.OTHER)

        def ask(commit: CommitSource) -> Outcome:
            started = time.monotonic()
            outcome = self._ask("compare", targets=(Target(build=build, commit=commit),), confirm=confirm)
            if commit.whole and outcome.needs != "build":
                self.builds, self.build_seconds = self.builds + 1, self.build_seconds + time.monotonic() - started
            return outcome

        outcome = self.sources.run(source, ask)
        if outcome.needs != "build":
            return _sighting(outcome)
        self.refusal = self.sources.refusal(source)
        return Sighting(reading=Reading.OTHER, failure=Evidence(title="It was not built", text=self.refusal))


def _sighting(outcome: Outcome) -> Sighting:
    return outcome.sightings[0] if outcome.sightings else Sighting(reading=Reading.OTHER)
