"""Whatever runs strangers' code for the bot: this machine's sandbox, or a fleet of workers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from repro_runners.environments import WorkingTree
from repro_runners.errors import RunnerError
from repro_runners.jobs import archives, investigate
from repro_runners.model import Attachment, Job, Outcome, Progress
from repro_runners.settings import RunnerSettings


class Abandoned(RunnerError):
    """The runner has done its own waiting and retrying. The message is a sentence of ours, fit for a comment."""


class Runner(Protocol):
    """Both calls block, and raise RunnerError if the machinery fails. Files go in and out by the caller's BlobStore."""

    def run(self, job: Job, progress: Progress) -> Outcome: ...

    def python_files(self, attachments: Sequence[Attachment], progress: Progress) -> dict[str, str]:
        """The text of the Python files in attached archives, by name."""


@dataclass(frozen=True)
class LocalRunner:
    settings: RunnerSettings
    tree: WorkingTree | None = None

    def run(self, job: Job, progress: Progress) -> Outcome:
        return investigate(job, self.settings, progress, self.tree)

    def python_files(self, attachments: Sequence[Attachment], progress: Progress) -> dict[str, str]:
        return archives.python_files(attachments, self.settings)
