"""Diagnoses a report: which releases, dependencies and device to try, within what budget."""

import math
from dataclasses import dataclass, replace

from repro_runners.environments import Builder, EnvironmentSpec, NeedsBuild, Release, Unbuilt, Unresolvable, WorkingTree
from repro_runners.environments.choice import Choice, choose, is_settled
from repro_runners.files.blobs import BlobStore
from repro_runners.jobs.build_first import build_first
from repro_runners.model import Attachment, Complaint, Job, Kind, Outcome, Progress, Script, code
from repro_runners.model.job import ASK_FOR_GPU, NO_GPU
from repro_runners.model.repro import UNSAID_DEVICE
from repro_runners.sandbox.gpus import Gpu, borrow, find_gpus
from repro_runners.scripts import source
from repro_runners.scripts.attached_paths import relocate
from repro_runners.scripts.porting import port
from repro_runners.settings import RunnerSettings
from repro_runners.toolchains import TOOLCHAINS
from repro_runners.trials.obstacles import Obstacle
from repro_runners.trials.runner import Budget

from .in_build import DiagnosisInBuild
from .reported_failure import BuildStanding
from .verdict import Attempt, blocked

_NO_VERSION = "the bot found no version in the report"
_NO_DEVICE = "the report does not say which device it used, and this run had only the CPU"


def diagnose(job: Job, settings: RunnerSettings, progress: Progress, tree: WorkingTree | None) -> Outcome:
    return _Diagnosis(job, settings, progress, tree).run()


@dataclass
class _Diagnosis:
    job: Job
    settings: RunnerSettings
    progress: Progress
    tree: WorkingTree | None

    def __post_init__(self) -> None:
        self.repro = self.job.repro
        self.toolchain = TOOLCHAINS[self.repro.toolchain]
        self.builder = Builder(self.settings, self.progress)
        self.gpu: Gpu | None = None
        self.budget = Budget(self.job.seconds, self.job.runs)
        self.source = self.tree or self.job.commit
        named, day = self.repro.versions.get(self.toolchain.package), self.repro.date
        if self.source and not self.repro.version_is_demanded:
            named, day = None, self.source.day
        releases = self.builder.releases(self.toolchain, max_age=math.inf)
        if not is_settled(releases, named, day):
            releases = self.builder.releases(self.toolchain)
        self.choice = choose(releases, named, day)
        if self.source and named:
            self.choice = replace(self.choice, releases=[one.under(self.source) for one in self.choice.releases])
        elif self.source:
            self.choice = Choice(self.builder.bases(self.source, self.toolchain, releases))

    def run(self) -> Outcome:
        """Compile-only first. A GPU is taken only for a symptom that needs values or a launch."""
        gpus = find_gpus()
        if not (gpus and self.job.gpu == "always"):
            outcome = self._on_releases()
            if not (gpus and outcome.needs == "gpu" and self.job.gpu == "if-needed"):
                return self._with_gpu_remark(outcome, bool(gpus))
        build_first(self.job, self.settings, self.progress)
        self.progress("Waiting for a GPU")
        with borrow(gpus, self.repro.architecture, self.settings.cache_dir / "gpus") as self.gpu:
            self.toolchain = self.toolchain.on_gpu()
            return self._on_releases()

    def _with_gpu_remark(self, outcome: Outcome, has_gpu: bool) -> Outcome:
        if outcome.needs != "gpu" and self.job.gpu != "always":
            return outcome
        remark = ASK_FOR_GPU if has_gpu else NO_GPU
        return outcome.remarking_on_gpu(remark)

    def _on_releases(self) -> Outcome:
        attempts: list[Attempt] = []
        if self.repro.version_is_demanded and self.choice.remark and self.toolchain.package in self.repro.versions:
            wanted = code(f"{self.toolchain.package}=={self.repro.versions[self.toolchain.package]}")
            reason = f"The bot has no wheel of {wanted}, and ran no other release in its place."
            return Outcome(findings=blocked(Obstacle(reason)).findings)
        for release in self.choice.releases:
            try:
                attempts.append(self._on_release(release))
            except Unbuilt as unbuilt:
                attempts += [] if attempts else [_unbuilt(unbuilt)]
                break
            # The next release's dependencies are worth a try only if the source could not run with these.
            if attempts[-1].final or (self.source and attempts[-1].ran_through):
                break
        if not attempts:
            reason = f"The package index has no wheel of {code(self.toolchain.package)} for this machine."
            if not self.toolchain.distribution.is_on_index:
                reason = (
                    f"{self.toolchain.name} runs only from a tree, a commit or a build that the operator registers."
                )
            attempts.append(blocked(Obstacle(reason)))
        best = max(attempts, key=lambda attempt: attempt.rank)
        others = [attempt.as_remark() for attempt in attempts if attempt is not best and not self.source]
        remarks = (*best.findings.remarks, *self.repro.remarks, self.choice.remark, *others)
        findings = best.updated(remarks=tuple(filter(None, remarks)), runs=self.budget.used).findings
        blobs = BlobStore(self.settings.blobs_dir)
        kept = [blobs.put(best.dossier.model_dump_json().encode())] if best.dossier else []
        artifacts = tuple(Attachment(name="dossier.json", sha256=digest) for digest in kept)
        return Outcome(findings=findings, needs=best.needs, source=attempts[-1].source, artifacts=artifacts)

    def _on_release(self, release: Release) -> Attempt:
        self.progress(f"Preparing {release.package} {release.name}")
        forms = [self._forms(script, release) for script in self.repro.scripts]
        imports = source.modules_needed([script for scripts in forms for script in scripts])
        allowed = set() if self.choice.is_later else self.toolchain.distribution.pinnable - {release.package}
        named = {name: version for name, version in self.repro.versions.items() if name in allowed}
        of_the_day = EnvironmentSpec(self.toolchain, release, imports, {}, self.repro.python)
        if self.gpu:
            of_the_day = of_the_day.for_gpu(self.gpu)
        if not named or of_the_day.forced:
            return self._attempt(of_the_day, forms) or _no_wheels(release)
        theirs = self._attempt(replace(of_the_day, pins=named), forms)
        if theirs and (theirs.ran_through or theirs.needs):
            return theirs
        # pip lets a user break a release's own bounds, and that may be the very fault.
        if theirs is None and (self.repro.claim.errors or Complaint.CRASHES in self.repro.claim.complaints):
            forced = self._attempt(replace(of_the_day, pins=named, forced=True), forms)
            if forced and any(cause.kind is Kind.BAD_ENVIRONMENT for cause in forced.findings.causes):
                return forced
        ours = self._attempt(of_the_day, forms)
        if ours is None or (theirs and not ours.ran_through):
            return theirs or _no_wheels(release)
        versions = code(" ".join(f"{name}=={version}" for name, version in named.items()))
        trouble = "The script could not be run with" if theirs else "The bot could not install, beside this release,"
        return ours.remarking(f"{trouble} {versions}, so the release's own day's versions were used.")

    def _attempt(self, request: EnvironmentSpec, forms: list[list[Script]], afresh: bool = False) -> Attempt | None:
        """None if there is no such environment. One that fails a known-good program is built again, once."""
        try:
            with self.builder.open(request, afresh) as built:
                diagnosis = DiagnosisInBuild(
                    self.repro,
                    request,
                    built,
                    self.builder,
                    self.budget,
                    self.settings,
                    self.progress,
                    self.gpu,
                    self.job.dumps,
                )
                attempt = diagnosis.best_of(forms, self._standing(request.release))
        except Unbuilt:
            raise
        except Unresolvable:
            return None
        if attempt.is_broken and not built.is_new:
            self.progress("Building the environment again")
            return self._attempt(request, forms, afresh=True)
        return attempt

    def _forms(self, script: Script, release: Release) -> list[Script]:
        """A script as typed, and then as ported, in case the first stumbles over an old API."""
        script = relocate(script) if self.repro.attachments else script
        ported = port(script, self.toolchain, release.version)
        return [script] if ported is script else [script, ported]

    def _standing(self, release: Release) -> BuildStanding:
        choice = self.choice
        is_reporters = release == choice.releases[0] and not (choice.remark or self.repro.is_unreleased)
        if self.source:
            is_reporters = bool(
                release.commit and self.repro.commit and release.commit.id.startswith(self.repro.commit)
            )
        doubt = self._doubt()
        questions = {
            _NO_VERSION: f"Which version of {code(self.toolchain.package)} did you use?",
            _NO_DEVICE: "Did it run on the CPU, a GPU or a TPU?",
        }
        return BuildStanding(doubt, is_reporters, choice.is_later, questions.get(doubt or "", ""))

    def _doubt(self) -> str | None:
        """Why a passing run here would prove nothing."""
        if self.choice.reporter_is_ahead:
            return "the reporter's build is newer than any release that the bot has"
        if self.repro.platform not in (None, UNSAID_DEVICE):
            return f"the report names {code(self.repro.platform)}, and this runner is not that"
        if self.gpu and self.repro.architecture not in (None, self.gpu.architecture):
            return f"the report is about sm_{self.repro.architecture}, and this GPU is sm_{self.gpu.architecture}"
        if self.repro.platform == UNSAID_DEVICE:
            return _NO_DEVICE
        if self.choice.is_later or self.source:  # the verdict says which source it is about
            return None
        if self.repro.is_unreleased and not self.repro.version_is_demanded:
            return "the report may be about an unreleased build, and this is a release"
        if self.choice.remark:
            return "this may not be the reporter's own build"
        return None if self.toolchain.package in self.repro.versions else _NO_VERSION


def _unbuilt(unbuilt: Unbuilt) -> Attempt:
    attempt = blocked(Obstacle(str(unbuilt))).updated(build_logs=(unbuilt.log,) if unbuilt.log else ())
    return replace(attempt, needs="build") if isinstance(unbuilt, NeedsBuild) else attempt


def _no_wheels(release: Release) -> Attempt:
    reason = f"The bot found no set of wheels for {release.package} {release.name} that fits a Python on this runner."
    return blocked(Obstacle(reason, other_release_may_help=True))
