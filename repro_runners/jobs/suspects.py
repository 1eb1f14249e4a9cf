"""Which files of the compiler to read first, for a symptom that has been diagnosed."""

import contextlib
import re
from dataclasses import replace

from repro_runners.environments import Unresolvable
from repro_runners.experiments.subject import Subject
from repro_runners.experiments.suspects.leads import Lead
from repro_runners.experiments.suspects.locating import locate
from repro_runners.model import Findings, Suspect
from repro_runners.model.base import SOURCE_PATH
from repro_runners.symptoms import restore
from repro_runners.trials.forking import forking
from repro_runners.trials.runner import BudgetSpent

from .build_opener import BuildOpener
from .repository_tests import as_revision, revision_of
from .sighting import trial_of

_MAX_TOUCHED = 12


def with_suspects(builds: BuildOpener, findings: Findings) -> Findings:
    witness, toolchain, release = builds.witness, builds.toolchain, builds.diagnosed
    findings = findings.model_copy(update={"touched": ()})
    if release is None:
        return findings
    with contextlib.suppress(Unresolvable, BudgetSpent), builds.jail(release, witness.pins) as jail:
        runner = builds.runner(jail)
        may_fork = builds.settings.fork_server and not builds.gpu
        with forking(jail, toolchain, builds.script, may_fork) as runner.forks:
            # An operator's build and a working tree have the number of a release, and other lines.
            revision = release.commit.id[:40] if release.commit else None
            if not (release.origin or release.source):
                revision = revision_of(toolchain, str(release.version), runner)
            symptom = (
                replace(restore(witness, toolchain), control=None) if witness.failure else restore(witness, toolchain)
            )
            subject = Subject(
                trial=trial_of(witness, builds.script), runner=runner, toolchain=toolchain, symptom=symptom
            )
            found = locate(subject, findings.causes[0], witness.neighbours, findings.triggers)
        paths = (located[1] for file in found.touched if (located := toolchain.source.locate(file)))
        update = {
            "suspects": tuple(filter(None, (_suspect(lead, builds, revision) for lead in found.suspects))),
            "touched": tuple(path for path in paths if re.fullmatch(SOURCE_PATH, path))[:_MAX_TOUCHED],
            "remarks": (*found.remarks, *findings.remarks),
            "evidence": (*findings.evidence, *found.evidence),
        }
        return findings.model_copy(update=update)
    return findings


def _suspect(lead: Lead, builds: BuildOpener, revision: str | None) -> Suspect | None:
    """None for a path that no repository would have: it came out of the sandbox."""
    located = builds.toolchain.source.locate(lead.file)
    if located is None or not re.fullmatch(SOURCE_PATH, located[1]):
        return None
    root, path = located
    if root.package not in (None, builds.toolchain.package):
        revision = builds.environment.packages.get(root.package or "")
    return Suspect(
        file=path,
        name=(lead.function or "")[:120] or None,
        why=lead.why,
        line=lead.line if lead.line and lead.line > 0 else None,
        repository=root.repository,
        revision=as_revision(revision or ""),
    )
