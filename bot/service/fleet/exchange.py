"""The server's two uses of the broker: it publishes orders, and listens for results while it watches the queues."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from repro_runners.worker.broker import BROKER_ERRORS, HEARTBEAT_SECONDS, TIMEOUT_SECONDS, celery_app
from repro_runners.worker.messages import ORDERS, QUEUES, RESULTS, TASK, QueueName
from repro_runners.worker.settings import BrokerSettings

log = logging.getLogger(__name__)

_LOOK_SECONDS = 1.0
_PREFETCH = 8


class QueueState(NamedTuple):
    workers: int
    waiting: int


class Exchange:
    def __init__(self, settings: BrokerSettings) -> None:
        self._app = celery_app(settings)
        self._app.finalize()
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None
        self._served_at = dict.fromkeys(QUEUES, time.monotonic())
        self.queues: dict[QueueName, QueueState] = {}
        """Empty while the broker is out of reach."""

    def served_at(self, queue: QueueName) -> float:
        """When the queue was last seen with a worker, or else the server's start, on the monotonic clock."""
        return self._served_at[queue]

    def publish(self, queue: QueueName, order: bytes) -> bool:
        """Whether the broker has it on disk."""
        try:
            with self._app.connection_for_write(heartbeat=0) as connection:
                connection.connect()
                self._app.send_task(
                    TASK, [order.decode()], connection=connection, exchange=ORDERS, routing_key=queue, queue=queue,
                    declare=[], retry=False, ignore_result=True, timeout=TIMEOUT_SECONDS,
                    confirm_timeout=TIMEOUT_SECONDS, argsrepr="(order)",  # Or a worker's log would hold the token.
                )  # fmt: skip
        except BROKER_ERRORS as error:
            log.warning("could not send a job to the %s queue: %r", queue, error)
            return False
        return True

    def start(self, on_reply: Callable[[bytes], None]) -> None:
        """The broker keeps a reply until `on_reply` has returned."""
        self._thread = threading.Thread(target=self._keep_listening, args=(on_reply,), name="results", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread:
            self._thread.join(2 * _LOOK_SECONDS)

    def _keep_listening(self, on_reply: Callable[[bytes], None]) -> None:
        said = None
        while not self._stopping.is_set():
            try:
                self._listen(on_reply)
            except Exception as error:
                if (self.queues or repr(error) != said) and not self._stopping.is_set():
                    log.error("no results can be taken from the broker: %s", said := repr(error))
            self.queues = {}
            self._stopping.wait(_LOOK_SECONDS)

    def _listen(self, on_reply: Callable[[bytes], None]) -> None:
        with self._app.connection_for_read(heartbeat=HEARTBEAT_SECONDS) as connection:
            connection.connect()
            channel = connection.channel()
            # The bare channel, as the layers above would decode and decompress as a worker's headers tell them to.
            channel.auto_decode = False

            def receive(message: Any) -> None:
                on_reply(bytes(message.body or b""))
                channel.basic_ack(message.delivery_tag)

            channel.basic_qos(0, _PREFETCH, False)
            channel.basic_consume(RESULTS, callback=receive)
            log.info("connected to the broker")
            looked_at = 0.0
            while not self._stopping.is_set():
                if time.monotonic() > looked_at + _LOOK_SECONDS:
                    looked_at = time.monotonic()
                    connection.heartbeat_check()
                    self._look(channel)
                with contextlib.suppress(TimeoutError):
                    connection.drain_events(timeout=_LOOK_SECONDS / 4)

    def _look(self, channel: Any) -> None:
        queues = {}
        for name in QUEUES:
            _, waiting, workers = channel.queue_declare(name, passive=True)
            queues[name] = QueueState(workers, waiting)
            if workers:
                self._served_at[name] = time.monotonic()
        self.queues = queues
