"""Carries out one order: takes the lease, fetches the files, does the work and sends back the dumps."""

import contextlib
import logging
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from repro_runners.errors import RunnerError
from repro_runners.files.blobs import BlobStore
from repro_runners.jobs import archives, investigate
from repro_runners.model import Job, Outcome
from repro_runners.settings import RunnerSettings

from .messages import Answer, ArchiveListing, BadMessage, Failed, Investigated, Listed, Order, Reply
from .server_link import Recalled, ServerLink
from .settings import WorkerSettings

log = logging.getLogger(__name__)

MAX_ORDER_SECONDS = 2 * 3600
"""A job keeps to its own budget. This is for one that hangs all the same."""


class _OneJobsSettings(RunnerSettings):
    """A job's files are in a folder of its own, so that a worker's disk does not fill with them."""

    folder: Path

    @property
    def blobs_dir(self) -> Path:
        return self.folder


@dataclass(frozen=True)
class Orders:
    settings: WorkerSettings
    runner_settings: RunnerSettings
    investigate: Callable[[Job, RunnerSettings, Callable[[str], None]], Outcome] = investigate

    def carry_out(self, body: bytes) -> bytes | None:
        """The reply, if anyone waits for one."""
        try:
            order = Order.decode(body)
        except BadMessage as bad:
            problem = f"A worker could not read the order: {bad}"
            log.error("%s", problem)
            return Reply(token=bad.token, answer=Failed.because(problem)).encode() if bad.token else None
        try:
            return Reply(token=order.token, answer=self._answer(order)).encode()
        except Recalled:
            log.info("dropped: the job is no longer out")
            return None
        except BadMessage as bad:
            problem = f"A worker could not send its result: {bad}"
        except Exception as error:
            problem = f"{type(error).__name__}: {error}"
            if not isinstance(error, RunnerError):
                log.exception("a fault of the worker")
        log.error("failed: %r", problem)
        return Reply(token=order.token, answer=Failed.because(problem)).encode()

    def _answer(self, order: Order) -> Answer:
        server, task = ServerLink(self.settings, order.token), order.task
        with server.lease(order.beat_seconds) as progress, self._settings_for_one_job() as settings:
            log.info("started: %s", task.do)
            blobs = BlobStore(settings.blobs_dir)
            for digest in task.blobs:
                server.fetch(digest, blobs)
            if isinstance(task, ArchiveListing):
                return Listed(files=archives.python_files(task.attachments, settings))
            outcome = self.investigate(task.job, settings, progress)
            # Findings without a dump are worth more than none.
            sent = tuple(artifact for artifact in outcome.artifacts if server.send(artifact.sha256, blobs))
            if left_out := len(outcome.artifacts) - len(sent):
                log.warning("left out %d dumps that are over the server's limits", left_out)
            return Investigated(outcome=outcome.model_copy(update={"artifacts": sent}))

    @contextlib.contextmanager
    def _settings_for_one_job(self) -> Iterator[RunnerSettings]:
        parent = self.runner_settings.cache_dir / "orders"
        parent.mkdir(parents=True, exist_ok=True)
        for folder in parent.iterdir():  # What a killed worker left.
            with contextlib.suppress(FileNotFoundError):
                if folder.stat().st_mtime < time.time() - MAX_ORDER_SECONDS:
                    shutil.rmtree(folder, ignore_errors=True)
        with tempfile.TemporaryDirectory(dir=parent) as name:
            yield _OneJobsSettings.model_construct(**dict(self.runner_settings), folder=Path(name))
