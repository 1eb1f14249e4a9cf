"""Builds reports and reads them, for the intake tests."""

from bot.intake import Refusal, Report, read_report
from repro_runners.model import Repro

SCRIPT = """\
import numpy as np
from numba import njit

@njit(cache=True)
def clip_sum(values, limit):
    total = 0
    for value in values:
        if value < limit:
            total += value
    return total

print("sum", clip_sum(np.arange(5), 3))
"""


def fence(text, label=""):
    return f"```{label}\n{text.strip(chr(10))}\n```"


def prefixed(prefix, text):
    return "".join(prefix + line for line in text.splitlines(keepends=True))


def read(*paragraphs, **fields):
    result = read_report(Report("\n\n".join(paragraphs), **fields))
    assert isinstance(result, Repro), result
    return result


def read_with_script(*paragraphs, **fields):
    return read(fence(SCRIPT, "python"), *paragraphs, **fields)


def refusal(*paragraphs):
    result = read_report(Report("\n\n".join(paragraphs)))
    assert isinstance(result, Refusal), result
    return result.reason


def commands(repro):
    """The likeliest script's steps, as a shell would spell them."""
    steps = repro.scripts[0].steps
    return [" ".join([*(f"{name}={value}" for name, value in step.env.items()), *step.argv]) for step in steps]
