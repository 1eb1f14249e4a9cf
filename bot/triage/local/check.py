"""Is a report's symptom there in a working tree?"""

import hashlib
import json
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from packaging.version import Version
from pydantic import ValidationError

from bot.fetch.checkout import Checkout
from bot.intake import Report
from bot.triage import pipeline
from bot.triage.from_source import trees
from bot.triage.from_source.native_changes import unlike_the_wheel
from bot.triage.in_tree import triage_in_tree
from bot.triage.inputs import BadInput
from bot.triage.later_jobs import LaterJobs
from bot.triage.later_jobs.job_sender import JobSender
from bot.triage.runner import LocalRunner
from repro_runners.environments import WorkingTree
from repro_runners.files import checked
from repro_runners.model import Build, Evidence, Findings, Progress, Reading, Sighting, Target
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
    doubt: str = ""
    """Why its absence settles nothing."""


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
    demanded = report.overrides.versions.get(toolchain.package)
    sighting = _look(sender, demanded)
    if sighting.composition is None:
        return Checked(sighting.reading, findings, (), sighting.failure)
    about = toolchain, sighting.version, sighting.composition
    notes = (*trees.provenance(*about), *trees.warnings(tree, *about))
    if sighting.reading is Reading.ABSENT and (doubt := _doubt(sender, sighting, tree)):
        return Checked(Reading.OTHER, findings, notes, doubt=doubt)
    return Checked(sighting.reading, findings, notes, sighting.failure)


def _look(sender: JobSender, version: str | None) -> Sighting:
    build = Build(package=sender.toolchain.package, version=version) if version else None
    return sender.look_for_symptom(Target(build=build), confirm=bool(sender.witness.missed_in))


def _doubt(sender: JobSender, absent: Sighting, tree: WorkingTree) -> str:
    """An earlier wheel than the diagnosed one may be what lacks the fault, in a library or a dependency."""
    environment, toolchain = sender.findings.environment, sender.toolchain
    if environment is None or absent.version == "0" or Version(absent.version) >= Version(environment.version):
        return ""
    again = _look(sender, environment.version)
    if again.reading is Reading.SHOWN and again.version == environment.version:
        return f"the symptom is gone on the wheel of {absent.version}, and is there on that of {environment.version}."
    unbuilt = unlike_the_wheel(Checkout(tree.folder), toolchain, absent.version, absent.composition, None)
    if again.reading is Reading.OTHER and unbuilt:
        return f"the symptom is gone on the libraries of {absent.version}, which are not this tree's. Build it."
    return ""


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
