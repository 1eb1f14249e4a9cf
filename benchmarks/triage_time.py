"""The whole `triage` command against one bare run and a maintainer's loop. Exits with 1 if a target is missed."""

import functools
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from measuring import MEASURED_REPORTS, REPROBOT, TINY, Bare, bare, median_seconds, seconds, triage, verdict

from repro_runners.model import Trial
from repro_runners.toolchains import Role

CORES = 2


def observing_flags(runner: Bare) -> list[dict[str, str]]:
    flags = runner.toolchain.switches.flags.items()
    return [{name: flag.on} for name, flag in flags if flag.role is Role.OBSERVES and not flag.modifies]


def shell_loop(runner: Bare) -> None:
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(functools.partial(runner.run, times=2), [{}, *observing_flags(runner)]))


def sandbox_overhead(runner: Bare) -> float:
    """In pairs, since the machine's speed drifts."""
    jailed = functools.partial(runner.built.jail.run, Trial(script=runner.script))
    return statistics.median(seconds(jailed) / seconds(runner.run) for _ in range(1 if TINY else 9)) - 1


def main() -> bool:
    to_bare, to_loop, overheads = [], [], []
    print("| Report | Bare run | Shell loop | reprobot | In bare runs | Of the loop | Trials |\n|" + " --- |" * 7)
    for name, (report, kind) in MEASURED_REPORTS.items():
        answer = triage(report)
        assert [cause["kind"] for cause in answer["causes"]] == [kind] * bool(kind), (name, answer["causes"])
        with bare(report) as runner:
            limit, loop = median_seconds(runner.run, 5), seconds(functools.partial(shell_loop, runner))
            ours = median_seconds(functools.partial(triage, report), 3)
            to_bare.append(ours / limit)
            to_loop += [ours / loop] if TINY or len(observing_flags(runner)) >= 10 else []
            if not runner.toolchain.runtime.compiles_for_gpu:  # the others' bare runs have the probe already
                overheads.append(sandbox_overhead(runner))
        print(
            f"| {name} | {limit:.2f} s | {loop:.1f} s | {ours:.1f} s | {ours / limit:.1f} | {ours / loop:.2f} "
            f"| {answer['runs']} |",
            flush=True,
        )
    helping = median_seconds(lambda: subprocess.run([REPROBOT, "--help"], capture_output=True, check=True), 9)
    return all(
        [
            verdict("Median, in bare runs", statistics.median(to_bare), 6),
            verdict("Median share of the loop, with ten or more flags", statistics.median(to_loop), 1 / 3),
            verdict("The sandbox and the probe add", 100 * statistics.median(overheads), 10, "%"),
            verdict("--help", helping, 0.4, " s"),
        ]
    )


if __name__ == "__main__":
    sys.exit(not main())
