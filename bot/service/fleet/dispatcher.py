"""Sees one order through: sends it, waits for its answer, sends it again if it is lost, and knows when to stop."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from bot.service.store.job import Interrupted
from bot.triage.runner import Abandoned
from repro_runners.errors import RunnerError
from repro_runners.model import Progress
from repro_runners.worker.messages import Answer, BadMessage, Failed, Investigated, Order, QueueName, Reply, Task

from .exchange import Exchange
from .order_store import MAX_STARTS, OrderStore, StoredOrder

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5
_BEATS_IN_A_SILENCE = 12
_LONGEST_BEAT_SECONDS = 1.0  # The answer to a heartbeat is how a worker hears of a cancel.
MAX_LOSSES = 5  # A worker that cannot reach the server takes every order, and starts none.


class NoWorker(Abandoned):
    pass


@dataclass
class _Wait:
    heard_at: float = field(default_factory=time.monotonic)
    """The last word from a worker, or else the start of the wait."""
    accounted_for_at: float = field(default_factory=time.monotonic)
    """The last time that silence had an innocent explanation."""
    step: str = ""
    answered: threading.Event = field(default_factory=threading.Event)


class Dispatcher:
    def __init__(
        self,
        orders: OrderStore,
        exchange: Exchange,
        job_id: Callable[[], int],
        wait_seconds: float,
        silence_seconds: float,
    ) -> None:
        """`job_id` names the stored job that the calling thread works on."""
        self._orders = orders
        self._exchange = exchange
        self._job_id = job_id
        self._wait_seconds = wait_seconds
        self._silence_seconds = silence_seconds
        self._waits: dict[int, _Wait] = {}

    def is_deserted(self, queue: QueueName) -> bool:
        """Whether it has had no worker for as long as a job would wait for one."""
        return time.monotonic() > self._exchange.served_at(queue) + self._wait_seconds

    def workers(self, queue: QueueName) -> int:
        state = self._exchange.queues.get(queue)
        return state.workers if state else 0

    def ask(self, queue: QueueName, task: Task, progress: Progress) -> Answer:
        """Blocks. Raises Abandoned if no answer will come, and RunnerError for a failure that may pass."""
        number = self._orders.enter(self._job_id(), queue, task)
        if number is None:
            raise Interrupted
        wait = self._waits[number] = _Wait()
        try:
            answer = self._await(number, wait, queue, task, progress)
            if isinstance(answer, Failed):
                raise RunnerError(f"A {queue} worker failed: {answer.problem}")
            if answer.did != task.do:
                raise RunnerError(f"A {queue} worker answered another question than it was asked.")
            return answer
        except RunnerError:
            self._orders.remove(number)  # The next attempt starts afresh. After an interruption it takes up this one.
            raise
        finally:
            del self._waits[number]

    def hear(self, entry: StoredOrder, step: str) -> None:
        """A worker is at it."""
        if wait := self._waits.get(entry.id):
            wait.heard_at, wait.step = time.monotonic(), step

    def receive(self, body: bytes) -> None:
        """Take a message from the results queue, which any worker can write anything to."""
        token: str | None
        try:
            reply = Reply.decode(body)
            token, answer = reply.token, reply.answer
        except BadMessage as bad:
            log.warning("a malformed result: %s", bad)
            token, answer = bad.token, Failed.because(f"its result could not be read: {bad}")
        if token is None:
            return
        if (entry := self._orders.out_with(token)) is None:
            log.info("dropped a result for a job that is not out")
            return
        # Or a worker could have any file of the server's shown, if it knew the hash.
        if isinstance(answer, Investigated) and any(
            artifact.sha256 not in entry.uploads for artifact in answer.outcome.artifacts
        ):
            answer = Failed.because("its result names a dump that it did not send")
        self._orders.answer(entry, answer)
        if wait := self._waits.get(entry.id):
            wait.answered.set()

    def _await(self, number: int, wait: _Wait, queue: QueueName, task: Task, progress: Progress) -> Answer:
        progress(f"Waiting for a {queue} worker")
        said, losses = "", 0
        while entry := self._orders.get(number):
            if entry.answer:
                return entry.answer
            patience = max(self._wait_seconds, self._silence_seconds if entry.is_taken else 0)
            if self.is_deserted(queue) and time.monotonic() > wait.heard_at + patience:
                raise NoWorker("No worker was there to run it.")
            if self._is_lost(entry, wait, queue):
                if entry.starts >= MAX_STARTS:
                    raise Abandoned(f"It was started {MAX_STARTS} times, and each time the worker stopped answering.")
                if (losses := losses + 1) == MAX_LOSSES:
                    raise Abandoned(f"It was sent {MAX_LOSSES} times, and no worker saw it through.")
                progress("The job was lost on its way or with its worker; sending it again")
                self._send(number, wait, queue, task)
            elif not entry.is_sent and not entry.is_taken and queue in self._exchange.queues:
                self._send(number, wait, queue, task)
            wait.answered.wait(POLL_SECONDS)
            step = wait.step
            progress(step if step != said else "")
            said = step
        raise Interrupted

    def _is_lost(self, entry: StoredOrder, wait: _Wait, queue: QueueName) -> bool:
        """The broker itself hands on a dead worker's job. This is for a frozen worker, or a broker that forgot."""
        state, now = self._exchange.queues.get(queue), time.monotonic()
        # With the broker away a result may be waiting in it, and in a queue that is not empty so may the order.
        if state is None or (not entry.is_taken and (state.waiting or not entry.is_sent)):
            wait.accounted_for_at = now
        return now > max(wait.heard_at, wait.accounted_for_at) + self._silence_seconds

    def _send(self, number: int, wait: _Wait, queue: QueueName, task: Task) -> None:
        beat_seconds = min(self._silence_seconds / _BEATS_IN_A_SILENCE, _LONGEST_BEAT_SECONDS)
        try:
            order = Order(token=self._orders.new_token(number), task=task, beat_seconds=beat_seconds).encode()
        except BadMessage as bad:
            raise Abandoned(f"The job cannot be sent to a worker: {bad}.") from None
        if self._exchange.publish(queue, order):
            self._orders.note_sent(number)
        wait.accounted_for_at = time.monotonic()
