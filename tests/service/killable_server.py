"""The real service around a quick stand-in for the investigation, as a process. It prints its URL once it listens."""

import asyncio
import time

from bot.github import redelivery
from bot.service.logs import configure_logging
from bot.service.server import running_service
from bot.service.settings import ServiceSettings
from repro_runners.model import Cause, Findings, Kind, Repro, Script, Witness

# An attempt takes several calls, and most attempts fail when a fifth of all calls do.
RETRY_DELAYS = (0.02,) * 100


def investigate(report, progress):
    progress("running")
    time.sleep(0.02)  # So that some kills land inside an investigation.
    cause = Cause(kind=Kind.FLAG_CRASHES, switch="NUMBA_DUMP_SSA=1", summary=f"Measured for `{report.title}`.")
    witness = Witness(sign="failure", repro=Repro(toolchain="numba", scripts=(Script.of("pass"),)))
    return Findings(verdict="reproduced", causes=(cause,), witness=witness, touched=())


async def serve():
    async with running_service(ServiceSettings(), investigate, "127.0.0.1", 0, retry_delays=RETRY_DELAYS) as service:
        print(service.url, flush=True)
        await asyncio.sleep(600)  # A bound, in case the test that should kill it dies first.


if __name__ == "__main__":
    configure_logging([])
    redelivery.SECONDS_BETWEEN_REQUESTS = 0  # It is killed more often than once a second.
    asyncio.run(serve())
