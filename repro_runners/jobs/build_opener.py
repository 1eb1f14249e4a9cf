"""Opens the builds of a toolchain for one witness, and looks for its symptom in them."""

import contextlib
import math
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from packaging.version import Version

from repro_runners.environments import Builder, EnvironmentSpec, NeedsBuild, Release, Unbuilt, Unresolvable, WorkingTree
from repro_runners.environments.choice import is_settled, published
from repro_runners.model import (
    CommitSource,
    Composition,
    Environment,
    Evidence,
    Job,
    Progress,
    Reading,
    Script,
    Sighting,
    Witness,
)
from repro_runners.sandbox import Jail
from repro_runners.sandbox.gpus import Gpu
from repro_runners.scripts import source
from repro_runners.scripts.porting import port
from repro_runners.settings import RunnerSettings
from repro_runners.toolchains import Toolchain
from repro_runners.trials.runner import Budget, BudgetSpent, RunsTrials, TrialRunner

from .gpu_trust import failed_launch
from .sighting import sighting_of


@dataclass
class BuildOpener:
    job: Job
    witness: Witness
    environment: Environment
    toolchain: Toolchain
    settings: RunnerSettings
    progress: Progress
    gpu: Gpu | None
    tree: WorkingTree | None = None

    logs: tuple[Evidence, ...] = ()
    """Of the native builds that were found to fail."""
    lacks_source: bool = False
    composition: Composition | None = None
    """Of the build that was opened last."""

    def __post_init__(self) -> None:
        self.budget = Budget(self.job.seconds, self.job.runs)
        self.script = self.witness.repro.scripts[0]
        self._builder = Builder(self.settings, self.progress)
        # These stay in the build that was diagnosed, which needs no network.
        stays = self.job.kind in ("locate", "reduce")
        self.releases = self._builder.releases(self.toolchain, math.inf)
        # Another worker may have diagnosed it, from a newer list.
        if not ((stays and self.diagnosed) or (self.tree and is_settled(self.releases, None, self.tree.day))):
            self.releases = self._builder.releases(self.toolchain)
        self.published = published(self.releases)

    @property
    def diagnosed(self) -> Release | None:
        """None if it is no longer on offer, as happens to a nightly."""
        packages = self.environment.packages
        source = self.tree or self.job.commit
        same = [
            release
            for release in (self.bases(source) if source else self.releases)
            if str(release.version) == self.environment.version
        ]
        return next((release for release in same if release.package in packages), next(iter(same), None))

    def bases(self, source: CommitSource | WorkingTree) -> list[Release]:
        return self._builder.bases(source, self.toolchain, self.releases)

    def release(self, package: str, version: str) -> Release | None:
        return next((r for r in self.releases if (r.package, r.version) == (package, Version(version))), None)

    @contextlib.contextmanager
    def jail(self, release: Release, pins: Mapping[str, str] | None = None) -> Iterator[Jail]:
        """With its own day's dependencies and a Python that it supports. Raises Unresolvable."""
        imports = source.modules_needed([self.script, port(self.script, self.toolchain, release.version)])
        request = EnvironmentSpec(self.toolchain, release, imports, pins or {}, self.witness.repro.python)
        request = request.for_gpu(self.gpu) if self.gpu else request
        started = time.monotonic()
        with contextlib.ExitStack() as stack:
            try:
                built = stack.enter_context(self._builder.open(request))
            except Unbuilt as unbuilt:
                self.lacks_source |= isinstance(unbuilt, NeedsBuild)
                self.logs += (unbuilt.log,) if unbuilt.log else ()
                raise
            if not (release.commit and release.commit.whole):  # a native build has a limit of its own
                self.budget.seconds -= time.monotonic() - started  # building is most of a history's cost
            self.composition = built.composition
            jail = built.jail.with_gpu(self.gpu) if self.gpu else built.jail
            if self.gpu and failed_launch(jail, self.toolchain):
                raise Unresolvable("a known-good kernel does not run on this GPU with these wheels")
            yield jail

    def runner(self, jail: RunsTrials) -> TrialRunner:
        return TrialRunner(jail, self.budget, 1 if self.gpu else self.settings.parallel_trials)

    def look(self, jail: RunsTrials, release: Release, script: Script | None = None) -> Sighting:
        """One fresh reading: of the script as it is, or ported if that stumbles."""
        script = script or self.script
        runner, ported = self.runner(jail), port(script, self.toolchain, release.version)
        sighting = sighting_of(self.witness, script, self.toolchain, runner, is_awaited=self.tree is not None)
        if sighting.reading is Reading.OTHER and ported is not script:
            sighting = sighting_of(self.witness, ported, self.toolchain, runner)
        return sighting.model_copy(update={"version": str(release.version), "composition": self.composition})

    def read(self, release: Release) -> Reading:
        if self.budget.seconds <= 0:
            raise BudgetSpent("time")
        try:
            with self.jail(release) as jail:
                return self.look(jail, release).reading
        except Unresolvable:
            return Reading.OTHER
