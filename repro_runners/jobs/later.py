"""The jobs that start from a diagnosis: its suspects, its history, a smaller script, and other builds."""

import contextlib

from repro_runners.environments import WorkingTree
from repro_runners.errors import RunnerError
from repro_runners.model import Job, Outcome, Progress
from repro_runners.sandbox.gpus import borrow, find_gpus
from repro_runners.settings import RunnerSettings
from repro_runners.toolchains import TOOLCHAINS

from .build_first import build_first
from .build_opener import BuildOpener
from .compare import look_for_symptom
from .history import release_history
from .reduce import reduce
from .suspects import with_suspects


def carry_on(job: Job, settings: RunnerSettings, progress: Progress, tree: WorkingTree | None) -> Outcome:
    earlier = job.earlier
    if earlier is None or earlier.witness is None or earlier.environment is None:
        raise RunnerError(f"A {job.kind} job needs the findings of a report that was reproduced.")
    toolchain, gpu = TOOLCHAINS[job.repro.toolchain], None
    with contextlib.ExitStack() as stack:
        if earlier.environment.device == "gpu":
            if not (gpus := find_gpus()):
                return Outcome(findings=earlier, needs="gpu")
            build_first(job, settings, progress)
            gpu = stack.enter_context(borrow(gpus, job.repro.architecture, settings.cache_dir / "gpus"))
            toolchain = toolchain.on_gpu()
        builds = BuildOpener(job, earlier.witness, earlier.environment, toolchain, settings, progress, gpu, tree)
        sightings = tuple(look_for_symptom(builds, target, job.confirm) for target in job.targets)
        if job.kind == "history":
            earlier = earlier.model_copy(update={"history": release_history(builds)})
        elif job.kind == "locate":
            earlier = with_suspects(builds, earlier)
        elif job.kind == "reduce":
            earlier = reduce(builds, earlier)
    findings = earlier.model_copy(update={"runs": earlier.runs + builds.budget.used, "build_logs": builds.logs})
    return Outcome(findings=findings, sightings=sightings, needs="build" if builds.lacks_source else None)
