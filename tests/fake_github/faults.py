"""The ways in which the fake GitHub fails: on the calls that a test names, or at random."""

import math
import random
import re
import time
from dataclasses import dataclass, field

from tests.fake_github.calls import Answer, error


@dataclass
class Fault:
    method: str
    path: str
    answer: Answer | None
    """None hangs up."""
    times: int = 1
    after_effect: bool = False

    def strikes(self, call):
        if self.times and re.fullmatch(self.method, call.method) and re.search(self.path, call.path):
            self.times -= 1
            return True
        return False


@dataclass
class RandomFaults:
    share: float
    generator: random.Random
    struck: list = field(default_factory=list)

    def draw(self, call):
        if self.generator.random() >= self.share:
            return None
        answer = failure(self.generator.choice((500, 502, 503, 504, None)))
        self.struck.append(Fault(call.method, call.path, answer, after_effect=self.generator.random() < 0.5))
        return self.struck[-1]


def failure(status):
    return error(status, "Server Error") if status else None


def rate_headers(remaining, seconds):
    return {
        "X-RateLimit-Limit": "5000",
        "X-RateLimit-Remaining": str(remaining),
        "X-RateLimit-Used": str(5000 - remaining),
        "X-RateLimit-Reset": str(math.ceil(time.time() + seconds)),
        "X-RateLimit-Resource": "core",
    }


def primary_limit(status, seconds):
    return error(status, "API rate limit exceeded for installation.", rate_headers(0, seconds))


def secondary_limit(status, seconds):
    message = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
    return error(status, message, {} if seconds is None else {"Retry-After": str(math.ceil(seconds))})
