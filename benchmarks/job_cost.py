"""What one job costs on one core, with its environments cached, and how many cores a day's issues need."""

import math
import os
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import psutil
from measuring import MEASURED_REPORTS, REPROBOT, TINY

ISSUES_A_DAY = (100, 1_000, 10_000, 100_000)
BUSY_SHARE = 0.5  # of the day, which leaves room for its peak


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def tree_megabytes(root: psutil.Process) -> float:
    """Shared pages count once."""
    try:
        return sum(member.memory_full_info().pss for member in (root, *root.children(recursive=True))) / 1e6
    except psutil.Error:
        return 0


def measure(report: Path, cores: set[int], *options: str) -> Cost:
    command = ["taskset", "--cpu-list", ",".join(map(str, cores)), REPROBOT, "triage", report, *options]
    started, peak = time.perf_counter(), 0.0
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, tree_megabytes(process))
            time.sleep(0.2)
    assert process.returncode == 0, command
    return Cost(time.perf_counter() - started, peak)


def cores_needed(issues: int, costs: list[Cost]) -> int:
    return math.ceil(issues * statistics.mean(cost.seconds for cost in costs) / (86_400 * BUSY_SHARE))


def main() -> None:
    cores = os.sched_getaffinity(0)
    diagnoses, histories = [], []
    print("| Report | Diagnosis | With history | Peak memory |\n|" + " --- |" * 4)
    for name, (report, _) in MEASURED_REPORTS.items():
        if TINY:
            diagnosis = history = measure(report, cores)
        else:
            measure(report, cores, "--history")  # builds the environments
            diagnosis, history = measure(report, {min(cores)}), measure(report, {min(cores)}, "--history")
        diagnoses.append(diagnosis)
        histories.append(history)
        peak = max(diagnosis.megabytes, history.megabytes)
        print(f"| {name} | {diagnosis.seconds:.0f} s | {history.seconds:.0f} s | {peak:.0f} MB |", flush=True)
    print("\n| Issues a day | Cores, diagnosis only | Cores, with history |\n|" + " --- |" * 3)
    for issues in ISSUES_A_DAY:
        print(f"| {issues:,} | {cores_needed(issues, diagnoses)} | {cores_needed(issues, histories)} |")


if __name__ == "__main__":
    main()
