"""Works through the stored jobs on a thread of its own, retrying those that fail."""

import logging
import threading
import traceback
from collections.abc import Sequence
from functools import partial

from bot.github import GitHubError
from repro_runners.errors import RunnerError

from .responder import Responder
from .store import Store, StoredJob

log = logging.getLogger(__name__)

RETRY_DELAYS = (5.0, 30.0, 120.0, 600.0)
"""The seconds to wait after each failed attempt. A job that fails once more is given up."""
_STORE_FAULT_DELAY = 5.0


class _Interrupted(BaseException):
    """Unwinds an investigation at shutdown; not an Exception, so that nothing on the way takes it for a result."""


class JobLoop:
    def __init__(self, store: Store, responder: Responder, retry_delays: Sequence[float] = RETRY_DELAYS) -> None:
        self._store = store
        self._responder = responder
        self._retry_delays = retry_delays
        self._wakeup = threading.Event()
        self._stopping = threading.Event()
        # A daemon, so that a long trial cannot hold up the exit.
        self._thread = threading.Thread(target=self._run, name="jobs", daemon=True)

    @property
    def alive(self) -> bool:
        return self._thread.is_alive()

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._wakeup.set()

    def stop(self, grace_seconds: float) -> None:
        """Let a post finish, interrupt an investigation, and leave what is unfinished for the next start."""
        self._stopping.set()
        self.wake()
        self._thread.join(grace_seconds)
        self._store.requeue_running(count_attempt=False)

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                # A job marked as running at this point was cut short by a crash, or by a fault of the store.
                self._store.requeue_running(count_attempt=True)
                self._work_until_stopped()
            except _Interrupted:
                return
            except Exception as error:
                log.error("the job store failed: %s", _describe(error))
                self._stopping.wait(_STORE_FAULT_DELAY)

    def _work_until_stopped(self) -> None:
        while True:
            self._wakeup.clear()  # Before looking, or a call that comes in between would be missed.
            if self._stopping.is_set():
                return
            if job := self._store.claim():
                self._attempt(job)
            else:
                self._wakeup.wait(self._store.seconds_until_due())

    def _attempt(self, job: StoredJob) -> None:
        if job.attempts > len(self._retry_delays) + 1:
            self._give_up(job, "the server died during the last attempt")
            return
        _log(logging.INFO, job, f"attempt {job.attempts}")
        try:
            note = self._responder.respond(job, partial(self._progress, job))
        except Exception as error:
            if not self._stopping.is_set():
                self._failed(job, _describe(error))
        else:
            self._store.finish(job, "done", note)
            _log(logging.INFO, job, note)

    def _progress(self, job: StoredJob, message: str) -> None:
        # The signal that stops us may have killed a trial too, which must not be reported as the compiler's crash.
        if self._stopping.is_set():
            raise _Interrupted
        _log(logging.INFO, job, repr(message))

    def _failed(self, job: StoredJob, cause: str) -> None:
        if job.attempts > len(self._retry_delays):
            self._give_up(job, cause)
            return
        delay = self._retry_delays[job.attempts - 1]
        self._store.retry_later(job, delay, cause)
        _log(logging.WARNING, job, f"trying again in {delay:g} s after {cause}")

    def _give_up(self, job: StoredJob, cause: str) -> None:
        _log(logging.ERROR, job, f"giving up: {cause}")
        try:
            self._responder.admit_failure(job)
        except Exception as error:
            _log(logging.ERROR, job, f"could not say so on the issue: {_describe(error)}")
        self._store.finish(job, "failed", cause)


def _log(level: int, job: StoredJob, message: str) -> None:
    log.log(level, "delivery %s, %s: %s", job.delivery, job.request.issue, message)


def _describe(error: Exception) -> str:
    """The message may quote an issue, so it is escaped; a bug of ours gets its stack as well."""
    summary = f"{type(error).__name__}: {str(error)[:2000]!r}"
    if isinstance(error, GitHubError | RunnerError):
        return summary
    return "\n".join([summary, "".join(traceback.format_tb(error.__traceback__)).rstrip()])
