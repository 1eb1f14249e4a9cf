"""Hands a runner the jobs that start from one report's findings."""

from dataclasses import dataclass
from typing import Any

from bot.fetch.checkout import Checkout
from bot.triage.runner import Runner
from repro_runners.files.blobs import BlobStore
from repro_runners.model import Attachment, Findings, Job, Outcome, Progress, Reading, Sighting, Target, Witness
from repro_runners.toolchains import TOOLCHAINS, Toolchain

_SECONDS, _RUNS = 600, 500


@dataclass
class JobSender:
    findings: Findings
    witness: Witness
    runner: Runner
    blobs: BlobStore
    progress: Progress
    _asked: int = 0

    @property
    def toolchain(self) -> Toolchain:
        return TOOLCHAINS[self.witness.repro.toolchain]

    def ask(self, kind: str, **details: Any) -> Outcome:
        """Adds the job's runs to `findings`, and takes nothing else from its outcome."""
        on_gpu = self.findings.environment is not None and self.findings.environment.device == "gpu"
        self._asked += 1
        fields = {"kind": kind, "repro": self.witness.repro, "earlier": self.findings, "serial": self._asked}
        budget = {"seconds": _SECONDS, "runs": _RUNS, "gpu": "always" if on_gpu else "never"}
        outcome = self.runner.run(Job.model_validate(fields | budget | details), self.progress)
        self.update(runs=outcome.findings.runs)
        return outcome

    def update(self, **fields: object) -> Findings:
        self.findings = self.findings.model_copy(update=fields)
        return self.findings

    def adopt(self, answer: Findings, *fields: str) -> Findings:
        return self.update(**{field: getattr(answer, field) for field in fields})

    def look_for_symptom(self, target: Target | None, confirm: bool = False) -> Sighting:
        sightings = self.ask("compare", targets=(target,), confirm=confirm).sightings if target else ()
        return sightings[0] if sightings else Sighting(reading=Reading.OTHER)

    def source_at(self, checkout: Checkout, commit: str) -> Attachment | None:
        """The package's folder, as an archive that only the sandbox opens."""
        folder = self.toolchain.repository.python_source
        archive = checkout.archive(commit, [folder]) if folder else None
        return Attachment(name="commit-source", sha256=self.blobs.put(archive)) if archive else None
