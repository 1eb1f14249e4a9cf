"""The time to name the pass behind a wrong result, beside PyTorch's own bisector. It takes another report's path.

The bisector runs in the same jail, so both have the precompiled header. It is handed a test function, and we the text.
"""

import sys
import time
from pathlib import Path

from measuring import ROOT, bare

from bot.intake import Report
from bot.triage.pipeline import triage
from repro_runners.model import Script, Trial
from repro_runners.settings import RunnerSettings

BISECT = """\
import torch
from torch._inductor.compiler_bisector import CompilerBisector

tries = []

def passes():
    tries.append(torch._dynamo.reset())
    try:
        exec({program!r}, {{}})
    except AssertionError:
        return False
    return True

found = CompilerBisector.do_bisect(passes)
print(f"{{found.subsystem}}.{{found.debug_info}}, {{len(tries)}} runs")
"""


def main() -> None:
    given = [Path(word) for word in sys.argv[1:] if not word.startswith("-")]
    report = given[0] if given else ROOT / "benchmarks/reports/attention.md"
    with bare(report) as runner:
        script = Script.of(BISECT.format(program=runner.script.longest_source))
        step = runner.built.jail.run(Trial(script=script, seconds=600)).steps[0]
    assert step.passed, step.output
    (found,) = (line for line in step.stdout.splitlines() if line.endswith(" runs"))  # it prints as it exits too
    print(f"CompilerBisector: {step.seconds:.1f} s ({found})", flush=True)

    started, steps = time.perf_counter(), {}
    findings = triage(
        Report(report.read_text()), RunnerSettings(), lambda doing: steps.update({doing: time.perf_counter()})
    )
    whole, named = time.perf_counter() - started, steps["Running the report's own controls"] - started
    blamed = findings.causes[0].pass_name
    print(f"reprobot: {named:.1f} s ({blamed}); with workarounds {whole:.1f} s, {findings.runs} runs")


if __name__ == "__main__":
    main()
