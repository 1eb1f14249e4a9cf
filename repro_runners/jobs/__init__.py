"""What a runner can be asked to do: diagnose a report, then find its suspects or history, compare or reduce it."""

from repro_runners.environments import WorkingTree
from repro_runners.model import Job, Outcome, Progress
from repro_runners.settings import RunnerSettings

from .diagnose.across_builds import diagnose
from .ir import show_ir
from .later import carry_on

__all__ = ["investigate"]


def investigate(
    job: Job, settings: RunnerSettings, progress: Progress = lambda message: None, tree: WorkingTree | None = None
) -> Outcome:
    """Raises RunnerError if the machinery fails. Whatever the script does ends in a verdict.

    `tree` takes the place of every release. It is no part of the job, since no message may name a runner's files.
    """
    if job.kind == "ir":
        return show_ir(job, settings, progress)
    return (diagnose if job.kind == "diagnose" else carry_on)(job, settings, progress, tree)
