"""The real worker around a quick stand-in for `investigate`, which does what a word in the script says."""

import os
import signal
import sys
import time
from pathlib import Path

from bot.service.logs import configure_logging
from repro_runners.model import Cause, Findings, Kind, Outcome
from repro_runners.settings import RunnerSettings
from repro_runners.worker.orders import Orders
from repro_runners.worker.process import work
from repro_runners.worker.settings import WorkerSettings


def investigate(job, settings, progress):
    script = job.model_dump_json()
    if "KILL" in script:
        os.kill(os.getpid(), signal.SIGKILL)
    while "HOLD" in script and not Path(sys.argv[2]).exists():
        progress("holding")
        time.sleep(0.2)
    cause = Cause(kind=Kind.PASS_FAILURE, summary=f"Seen by a {sys.argv[1]} worker.", pass_name="Unroll")
    needs = "gpu" if "VALUES" in script and job.gpu == "never" else None
    return Outcome(findings=Findings(verdict="reproduced", causes=(cause,)), needs=needs)


if __name__ == "__main__":
    configure_logging([])
    sys.exit(work(Orders(WorkerSettings(), RunnerSettings(), investigate), sys.argv[1], 1))
