"""Is a report's symptom there in a working tree?"""

import hashlib
import json
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import ValidationError

from bot.fetch.checkout import Checkout
from bot.intake import Report
from bot.triage import pipeline
from bot.triage.from_source import trees
from bot.triage.in_tree import triage_in_tree
from bot.triage.inputs import BadInput
from bot.triage.later_jobs import LaterJobs
from bot.triage.later_jobs.job_sender import JobSender
from bot.triage.runner import LocalRunner
from repro_runners.files import checked
from repro_runners.model import Evidence, Findings, Progress, Reading, Target
from repro_runners.settings import RunnerSettings
from repro_runners.toolchains import TOOLCHAINS

_UNSEEN_SECONDS = 86_400
"""How long it is believed that no release shows a symptom."""


@dataclass(frozen=True)
class Checked:
    reading: Reading
    diagnosis: Findings
    notes: tuple[str, ...] = ()
    instead: Evidence | None = None
    """What happened, if it was neither the symptom nor its absence."""


def check(report: Report, folder: Path, settings: RunnerSettings, progress: Progress, afresh: bool = False) -> Checked:
    """The symptom is first seen on a release, or else in the tree, and is kept for every later check."""
    if not folder.is_dir():
        raise BadInput(f"{folder} is not a folder. Give the compiler's working tree.")
    place = settings.cache_dir / "diagnoses" / f"{_key(report)}.json.gz"
    if afresh or (findings := _kept(place, settings)) is None:
        progress("Diagnosing the report, which is done once")
        findings = pipeline.triage(report, settings, progress, checkout=Checkout(folder).top)
        checked.keep(place, findings.model_dump_json().encode())
    if findings.witness is None and findings.verdict != "no-repro":
        progress("No release shows it, so it is diagnosed in the tree")
        findings = triage_in_tree(report, folder, settings, progress)[0]
        if findings.witness:
            checked.keep(place, findings.model_dump_json().encode())
    if (witness := findings.witness) is None:
        return Checked(Reading.OTHER, findings, findings.remarks, next(iter(findings.evidence), None))
    toolchain = TOOLCHAINS[witness.repro.toolchain]
    tree = trees.read_tree(folder, toolchain)
    sender = JobSender(findings, witness, LocalRunner(settings, tree), progress)
    sighting = sender.look_for_symptom(Target(), confirm=bool(witness.missed_in))
    notes = []
    if sighting.composition:
        about = toolchain, sighting.version, sighting.composition
        notes = [*trees.provenance(*about), *trees.warnings(tree, *about)]
    return Checked(sighting.reading, findings, tuple(notes), sighting.failure)


def _key(report: Report) -> str:
    return hashlib.sha256(json.dumps(asdict(report), default=str).encode()).hexdigest()[:32]


def _kept(place: Path, settings: RunnerSettings) -> Findings | None:
    try:
        findings = Findings.model_validate_json(checked.kept(place) or b"")
    except ValidationError:
        return None
    if findings.witness is None:
        return findings if place.stat().st_mtime > time.time() - _UNSEEN_SECONDS else None
    return findings if LaterJobs(settings, LocalRunner(settings)).has_files_of(findings) else None
