"""Runs one script of a user's own in a build of their choice, with no diagnosis."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from repro_runners.environments import Builder, EnvironmentSpec, Release, Unbuilt, Unresolvable, WorkingTree
from repro_runners.environments.choice import choose, is_settled, published
from repro_runners.errors import RunnerError
from repro_runners.model import CommitSource, Composition, Progress, StepResult, Trial
from repro_runners.settings import RunnerSettings
from repro_runners.toolchains import Toolchain
from repro_runners.trials.runner import Budget, Run, TrialRunner
from repro_runners.trials.watching import with_passes

_LOG_LINES = 20


class NotRunnable(RunnerError):
    """There is no such build. Trying again would not help."""


@dataclass(frozen=True)
class WantedBuild:
    toolchain: Toolchain
    versions: Mapping[str, str] = field(default_factory=dict)
    source: CommitSource | WorkingTree | None = None
    python: str | None = None
    imports: frozenset[str] = frozenset()


@dataclass(frozen=True)
class RunByHand:
    result: StepResult
    toolchain: Toolchain
    release: Release
    composition: Composition | None

    @property
    def title(self) -> str:
        return f"{self.toolchain.name} {self.release.name}"


def run_by_hand(
    wanted: WantedBuild, trial: Trial, settings: RunnerSettings, progress: Progress, passes: bool = False
) -> RunByHand:
    """Raises NotRunnable. Of a source's releases, the first with which the compiler can be imported is used."""
    builder, toolchain, done = Builder(settings, progress), wanted.toolchain, None
    pins = {name: version for name, version in wanted.versions.items() if name != toolchain.package}
    problem = f"The package index has no wheel of {toolchain.package}. Give --tree, or register a build."
    for release in _releases(builder, wanted):
        try:
            with builder.open(EnvironmentSpec(toolchain, release, wanted.imports, pins, wanted.python)) as built:
                runner = TrialRunner(built.jail, Budget(math.inf, runs=4), parallel=1)
                observation = with_passes(trial, Run(runner), toolchain) if passes else runner.run(trial)
        except Unbuilt as unbuilt:
            log = unbuilt.log.text.splitlines()[-_LOG_LINES:] if unbuilt.log else []
            raise NotRunnable("\n".join([str(unbuilt), *log])) from None
        except Unresolvable as error:
            problem = f"{release.package} {release.name} cannot be installed ({str(error)[:300]})."
            continue
        last = observation.steps[-1]
        done = RunByHand(last, toolchain, release, built.composition)
        if last.used_compiler or not (last.error and last.error.type in ("ImportError", "ModuleNotFoundError")):
            break
    if done is None:
        raise NotRunnable(problem)
    return done


def _releases(builder: Builder, wanted: WantedBuild) -> list[Release]:
    toolchain, source = wanted.toolchain, wanted.source
    named, releases = wanted.versions.get(toolchain.package), builder.releases(toolchain, math.inf)
    if not is_settled(releases, named, source.day if source else None):
        releases = builder.releases(toolchain)
    if named is None:
        return builder.bases(source, toolchain, releases) if source else published(releases)[-1:]
    choice = choose(releases, named, None)
    if choice.remark or not choice.releases:
        latest = ", ".join(str(release.version) for release in published(releases)[-5:]) or "none"
        raise NotRunnable(f"There is no wheel of {toolchain.package}=={named}. The latest releases are: {latest}.")
    return [choice.releases[-1].under(source) if source else choice.releases[-1]]
