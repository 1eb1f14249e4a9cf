"""Writes and triages reports for the tests that use real compilers. Few releases, so few environments."""

import textwrap
from collections import defaultdict
from unittest import mock

from bot.intake import Report
from bot.triage.pipeline import triage
from repro_runners.environments import Builder, EnvironmentSpec
from repro_runners.jobs.diagnose import in_build
from repro_runners.model import Script, Step, Trial
from repro_runners.settings import RunnerSettings
from repro_runners.toolchains import TOOLCHAINS
from repro_runners.trials.runner import TrialRunner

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


def findings_for_each(wordings, script, *more):
    """By wording. The triages share their real runs, so a further wording costs only the trials that it adds."""
    runs = defaultdict(lambda: {"_fresh": {}, "_forked": {}})

    def sharing(jail, *arguments):
        return TrialRunner(jail, *arguments, **runs[repr(jail.mounts)])

    with mock.patch.object(in_build, "TrialRunner", sharing):
        return {prose: findings_for(prose, script, *more) for prose in wordings}


def blamed(findings):
    return [str(cause.kind) for cause in findings.causes if cause.basis == "measured" and cause.kind != "as-reported"]


def evidence(cause):
    return "\n".join(item.text for item in cause.evidence)


def by_hand(findings, commands):
    """Runs a comment's commands through a shell, in the sandbox and the environment of the findings."""
    builder, environment = Builder(RunnerSettings()), findings.environment
    toolchain = TOOLCHAINS[environment.toolchain]
    release = next(r for r in builder.index.releases(toolchain.package) if str(r.version) == environment.version)
    with builder.open(EnvironmentSpec(toolchain, release)) as built:
        assert built.packages == environment.packages
        script = Script(files={"by_hand.sh": f"exec 2>&1\n{commands}"}, steps=(Step(argv=("sh", "by_hand.sh")),))
        return built.jail.run(Trial(script=script)).steps[0].stdout
