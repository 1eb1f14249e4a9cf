"""The App's webhook: sends deliveries, keeps GitHub's list of the attempts, and sends again when asked."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import requests

from tests.fake_github import shapes
from tests.fake_github.deliveries import Delivery

NO_ANSWER = 0


@dataclass
class Attempt:
    id: int
    delivery: Delivery
    status_code: int
    redelivery: bool
    time: float

    def json(self):
        payload = self.delivery.payload if isinstance(self.delivery.payload, dict) else {}
        failure = f"Invalid HTTP Response: {self.status_code}" if self.status_code else "failed to connect to host"
        return {
            "id": self.id,
            "guid": self.delivery.id,
            "delivered_at": shapes.timestamp(self.time),
            "redelivery": self.redelivery,
            "duration": 0.0,
            "status": "OK" if 200 <= self.status_code < 300 else failure,
            "status_code": self.status_code,
            "event": self.delivery.event,
            "action": payload.get("action"),
            "installation_id": payload.get("installation", {}).get("id"),
            "repository_id": payload.get("repository", {}).get("id"),
        }


class Hook:
    def __init__(self):
        self.server_url = None
        self.attempts = []  # Oldest first.
        self._lock = threading.Lock()
        self._sender = ThreadPoolExecutor(1)

    def deliver(self, delivery, redelivery=False):
        try:
            status = delivery.send(self.server_url).status_code if self.server_url else NO_ANSWER
        except requests.RequestException:
            status = NO_ANSWER
        return self.record(delivery, status, redelivery)

    def record(self, delivery, status, redelivery=False):
        with self._lock:
            self.attempts.append(Attempt(len(self.attempts) + 1, delivery, status, redelivery, time.time()))
        return status

    def redeliver(self, delivery):
        """Like GitHub, this accepts the request first and sends later."""
        self._sender.submit(self.deliver, delivery, redelivery=True)

    def close(self):
        self._sender.shutdown(cancel_futures=True)
