"""The `Runner` that does nothing itself, and chooses the queue."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from repro_runners.model import Attachment, Findings, Job, Outcome, Progress
from repro_runners.model.job import ASK_FOR_GPU
from repro_runners.worker.messages import ArchiveListing, Investigated, Investigation, Listed, QueueName

from .dispatcher import POLL_SECONDS, Dispatcher, NoWorker

NO_GPU_WORKER = "No GPU worker is running, so this ran without a GPU."


@dataclass(frozen=True)
class FleetRunner:
    dispatcher: Dispatcher
    _building: threading.Lock = field(default_factory=threading.Lock)

    def run(self, job: Job, progress: Progress) -> Outcome:
        """One native build is out at a time, and never with the only worker: first comments would wait for it."""
        if not job.may_build:
            return self._on_fitting_worker(job, progress)
        if self.dispatcher.workers("gpu" if job.gpu == "always" else "cpu") == 1:
            return Outcome(findings=job.earlier or Findings(verdict="inconclusive"), needs="build")
        while not self._building.acquire(timeout=POLL_SECONDS):
            progress("")
        try:
            return self._on_fitting_worker(job, progress)
        finally:
            self._building.release()

    def _on_fitting_worker(self, job: Job, progress: Progress) -> Outcome:
        """A GPU worker gets only what a maintainer sent there, or what a CPU worker could not decide."""
        if job.gpu == "always":
            return self._on_gpu(job, progress) or self._on("cpu", job, progress).remarking_on_gpu(NO_GPU_WORKER)
        outcome = self._on("cpu", job, progress)
        if outcome.needs != "gpu":
            return outcome
        if job.gpu == "never":
            return outcome.remarking_on_gpu(NO_GPU_WORKER if self.dispatcher.is_deserted("gpu") else ASK_FOR_GPU)
        return self._on_gpu(job, progress) or outcome.remarking_on_gpu(NO_GPU_WORKER)

    def python_files(self, attachments: Sequence[Attachment], progress: Progress) -> dict[str, str]:
        answer = self.dispatcher.ask("cpu", ArchiveListing(attachments=tuple(attachments)), progress)
        assert isinstance(answer, Listed)
        return answer.files

    def _on_gpu(self, job: Job, progress: Progress) -> Outcome | None:
        # Many fleets have no GPU, and their jobs should not each wait to find that out.
        if not self.dispatcher.is_deserted("gpu"):
            with suppress(NoWorker):
                return self._on("gpu", job, progress)
        return None

    def _on(self, queue: QueueName, job: Job, progress: Progress) -> Outcome:
        job = job.model_copy(update={"gpu": "always" if queue == "gpu" else "never"})
        answer = self.dispatcher.ask(queue, Investigation(job=job), progress)
        assert isinstance(answer, Investigated)
        return answer.outcome
