"""Writes and triages reports for the tests that use real compilers. Few releases, so few environments."""

import textwrap

from bot.intake import Report
from bot.triage import triage
from repro_runners.settings import RunnerSettings

NUMBA = "numba 0.61.0"
NUMBA_CUDA = "numba-cuda 0.7.0"
TVM = "apache-tvm 0.26.0"


def report(prose, script, *more):
    """Prose, a Python block, and then further blocks such as a transcript or an error."""
    blocks = [f"```python\n{textwrap.dedent(script).strip()}\n```"]
    blocks += [f"```\n{textwrap.dedent(block).strip()}\n```" for block in more]
    return "\n\n".join([prose, *blocks]) + "\n"


def findings_for(prose, script, *more):
    return triage(Report(report(prose, script, *more)), RunnerSettings())


def blamed(findings):
    return [str(cause.kind) for cause in findings.causes if cause.basis == "measured" and cause.kind != "as-reported"]


def evidence(cause):
    return "\n".join(item.text for item in cause.evidence)
