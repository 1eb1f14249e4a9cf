"""What the sandbox and the probe add to a trial, on each back end that starts here."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from measuring import TINY

from repro_runners.environments.pythons import find_pythons
from repro_runners.errors import SandboxUnavailable
from repro_runners.model import Script, Step, Trial
from repro_runners.sandbox import Jail, check

ROUNDS = 1 if TINY else 21


def median_ms(action: Callable[[], object]) -> float:
    times = []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times)


def main() -> None:
    python = find_pythons(Path(sys.prefix))[0]
    trial = Trial(script=Script(files={}, steps=(Step(argv=(python.executable.name, "-c", "pass")),)))
    bare = median_ms(partial(subprocess.run, [python.executable, "-c", "pass"], env={}, check=True))
    print(f"an empty script with no sandbox: {bare:.0f} ms")
    for backend in ("bubblewrap", "gvisor"):
        try:
            check(backend)
        except SandboxUnavailable as error:
            print(f"{backend}: {error}")
            continue
        jail = Jail(str(python.executable), python.mounts, backend=backend)
        assert jail.run(trial).steps[0].passed
        print(f"{backend} and the probe add {median_ms(partial(jail.run, trial)) - bare:.0f} ms")


if __name__ == "__main__":
    main()
