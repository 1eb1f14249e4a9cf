"""The real server and a worker's real `Orders` in one process. Two lists stand in for the broker."""

import math
import queue
import time
from collections import defaultdict

import requests

from bot.service.fleet.exchange import QueueState
from repro_runners.model import Cause, Findings, Kind, Outcome
from repro_runners.settings import RunnerSettings
from repro_runners.worker.messages import QUEUES, Investigated, Order, Reply
from repro_runners.worker.orders import Orders
from repro_runners.worker.settings import WorkerSettings

BROKER_URL = "amqp://account:password@127.0.0.1:1/reprobot"  # Never connected to.


def outcome(summary="Seen by a worker.", remarks=(), **more):
    cause = Cause(kind=Kind.PASS_FAILURE, summary=summary, pass_name="Unroll")
    return Outcome(findings=Findings(verdict="reproduced", causes=(cause,), remarks=remarks), **more)


class Broker:
    """Has the methods of `Exchange`."""

    def __init__(self):
        self.orders = defaultdict(queue.Queue)
        self.workers = dict.fromkeys(QUEUES, 1)
        self.refusals = 0

    @property
    def queues(self):
        return {name: QueueState(count, self.orders[name].qsize()) for name, count in self.workers.items()}

    def served_at(self, name):
        return time.monotonic() if self.workers.get(name) else -math.inf

    def publish(self, name, order):
        self.refusals -= 1
        if self.refusals < 0:
            self.orders[name].put(order)
        return self.refusals < 0

    def start(self, on_reply):
        self.deliver = on_reply

    def stop(self):
        pass

    def take(self, name="cpu"):
        return Order.decode(self.orders[name].get(timeout=60))

    def reply(self, order, result=None):
        self.deliver(Reply(token=order.token, answer=Investigated(outcome=result or outcome())).encode())


def call(server, order, method, path, data=b""):
    headers = {"Authorization": f"Bearer {order.token}"}
    return requests.request(method, f"{server.url}/blobs/{path}", data=data, headers=headers)


def worker(url, cache, investigate, **settings):
    return Orders(
        WorkerSettings(broker_url=BROKER_URL, server_url=url, **settings), RunnerSettings(cache_dir=cache), investigate
    )
