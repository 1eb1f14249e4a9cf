"""Makes a job's native builds before it takes a GPU, for which other jobs would have to wait."""

import contextlib

from packaging.version import Version

from repro_runners.environments import Builder, EnvironmentSpec, Unresolvable
from repro_runners.model import Job, Progress, Target
from repro_runners.settings import RunnerSettings
from repro_runners.toolchains import TOOLCHAINS


def build_first(job: Job, settings: RunnerSettings, progress: Progress) -> None:
    builder, toolchain = Builder(settings, progress), TOOLCHAINS[job.repro.toolchain]
    for target in job.targets or [Target(commit=job.commit)]:
        if target.commit and target.commit.whole:
            releases, build = builder.releases(toolchain), target.build
            named = [one.under(target.commit) for one in releases if build and one.version == Version(build.version)]
            release = (named or builder.bases(target.commit, toolchain, releases))[0]
            request = EnvironmentSpec(toolchain, release, python=job.repro.python)
            with contextlib.suppress(Unresolvable), builder.open(request):
                pass
