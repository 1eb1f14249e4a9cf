"""The time to the first comment, in bare runs of the report's own script. Exits with 1 if a target is missed.

Words on the command line choose the reports whose names have one of them.
"""

import functools
import json
import shutil
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measuring import ROOT, TINY, Bare, Timed, bare, median_seconds, seconds, timed, verdict

from repro_runners.model import Trial

HANG_SECONDS = 30
MEGABYTES = 300
REPORTS = ROOT / "benchmarks/reports"


@dataclass(frozen=True)
class Case:
    name: str
    report: Path
    kind: str | None
    target: float
    """In bare runs; for a hang, in time limits."""


CASES = (
    Case("Flag changes IR (numba-cuda)", ROOT / "examples/dump-flag-changes-ir.md", "flag-changes-ir", 5),
    Case("Flag crashes (numba)", REPORTS / "flag-crashes.md", "flag-crashes", 5),
    Case("Pass fails (TVM)", ROOT / "examples/tvm-pass-crash.md", "pass-failure", 5),
    Case("Pass fails (Triton)", REPORTS / "triton-pass.md", "pass-failure", 5),
    Case("Healthy (numba)", REPORTS / "healthy.md", None, 5),
    Case("Healthy (JAX)", REPORTS / "jax-healthy.md", None, 5),
    Case("Stale cache (numba)", REPORTS / "stale-cache.md", "stale-cache", 7),
    Case("Stale cache (JAX)", REPORTS / "jax-cache.md", "stale-cache", 7),
    Case("Wrong result (JAX)", REPORTS / "jax-rows.md", "pass-failure", 12),
    Case("Wrong result (torch)", REPORTS / "attention.md", "pass-failure", 12),
    Case("Second check (numba)", REPORTS / "flag-crashes.md", None, 1.5),
    Case("Second check (JAX)", REPORTS / "jax-rows.md", None, 1.5),
    Case("Hang (numba)", REPORTS / "hang.md", "as-reported", 2.5),
    Case("Hang (JAX)", REPORTS / "jax-hang.md", "as-reported", 2.5),
)


@dataclass(frozen=True)
class Measured:
    unit: float
    """The seconds of a bare run, or of the time limit."""
    done: Timed
    runs: int | None = None

    @property
    def ratio(self) -> float:
        return self.done.seconds / self.unit


def first_comment(case: Case, unit: float) -> Measured:
    done = timed("triage", case.report, "--no-suspects", "--format", "json")
    answer = json.loads(done.stdout)
    assert [cause["kind"] for cause in answer["causes"]] == [case.kind] * bool(case.kind), answer["comment"]
    return Measured(unit, done, answer["runs"])


def second_check(case: Case, runner: Bare, tree: Path) -> Measured:
    """The tree is a copy of the release's package, and one file is edited before each check."""
    package = runner.toolchain.package
    command = ("check", case.report, "--tree", tree, "--with", f"{package}=={runner.built.packages[package]}")
    if not (tree / package).exists():
        shutil.copytree(next(runner.venv.glob(f"lib/*/site-packages/{package}")), tree / package)
        timed(*command)
    with (tree / package / "__init__.py").open("a") as file:
        file.write("\n")
    done = timed(*command)
    assert done.status == 1, done.stdout
    return Measured(median_seconds(runner.run, 3), done)


def measure(case: Case) -> Measured:
    """The middle one of three, each beside its own bare runs, since the machine's speed drifts."""
    if case.name.startswith("Hang"):
        return first_comment(case, HANG_SECONDS)
    with bare(case.report) as runner, tempfile.TemporaryDirectory() as tree:
        rounds = [
            second_check(case, runner, Path(tree))
            if case.name.startswith("Second check")
            else first_comment(case, median_seconds(runner.run, 3))
            for _ in range(1 if TINY or runner.toolchain.name == "torch" else 3)
        ]
    return sorted(rounds, key=lambda one: one.ratio)[len(rounds) // 2]


def sandbox_overhead() -> float:
    """In pairs, since the machine's speed drifts."""
    with bare(REPORTS / "healthy.md") as runner:
        jailed = functools.partial(runner.built.jail.run, Trial(script=runner.script))
        return statistics.median(seconds(jailed) / seconds(runner.run) for _ in range(9)) - 1


def main() -> bool:
    words = ["TVM"] if TINY else sys.argv[1:]
    is_met, results = True, {}
    print("| Report | Bare run | reprobot | Ratio | Target | Runs | Memory |\n|" + " --- |" * 7)
    for case in (case for case in CASES if not words or any(word in case.name for word in words)):
        results[case] = one = measure(case)
        is_met &= TINY or one.ratio <= case.target
        print(
            f"| {case.name} | {one.unit:.2f} s | {one.done.seconds:.1f} s | {one.ratio:.1f} "
            f"| {case.target:g}{'' if one.ratio <= case.target else ', missed'} | {one.runs or ''} "
            f"| {one.done.megabytes:.0f} MB |",
            flush=True,
        )
    ratios = [one.ratio for case, one in results.items() if not case.name.startswith(("Hang", "Second check"))] or [0]
    print(f"A triage takes {statistics.median(ratios):.1f} bare runs at the median, and at most {max(ratios):.1f}.")
    is_met &= verdict("The bot's own memory", max(one.done.megabytes for one in results.values()), MEGABYTES, " MB")
    if not words:
        is_met &= verdict("The sandbox and the probe add", 100 * sandbox_overhead(), 10, "%")
        is_met &= verdict("--help", median_seconds(lambda: timed("--help"), 9), 0.4, " s")
    return is_met


if __name__ == "__main__":
    sys.exit(not main())
