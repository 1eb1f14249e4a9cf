"""`reprobot action`: one event of a GitHub Actions workflow, through the same lanes as the server's."""

import json
import os
import tempfile
import time
from pathlib import Path

from bot.fetch.downloads import Downloader
from bot.github import MalformedPayload, Request, WorkflowAccess, read_delivery
from bot.triage.later_jobs import LaterJobs
from bot.triage.pipeline import triage
from bot.triage.runner import LocalRunner
from repro_runners import sandbox
from repro_runners.settings import RunnerSettings

from .lanes import Lanes
from .logs import configure_logging
from .metrics import Metrics
from .settings import SettingsError, from_environment
from .store.database import open_database
from .store.jobs import Store
from .store.quotas import Quotas
from .store.watchlist import Watchlist

_RETRY_DELAYS = (5.0, 30.0)
_DELIVERY = "workflow"
_VARIABLES = ("GITHUB_EVENT_NAME", "GITHUB_EVENT_PATH", "GITHUB_TOKEN")


def run_action() -> tuple[bool, str]:
    """Whether the job ended well, and its last note. Raises SettingsError or SandboxUnavailable."""
    if missing := [name for name in _VARIABLES if not os.environ.get(name)]:
        raise SettingsError(f"{missing[0]} is not set: run this in a workflow, as deploy/reprobot-workflow.yml does")
    token = os.environ.pop("GITHUB_TOKEN")  # nothing that is started from here on inherits it
    request = _read_event(os.environ["GITHUB_EVENT_NAME"], Path(os.environ["GITHUB_EVENT_PATH"]))
    if request is None:
        return True, "ignored: the event asks for nothing"
    settings = from_environment(RunnerSettings)
    sandbox.check()
    configure_logging([token])
    github = WorkflowAccess(token, os.environ.get("GITHUB_API_URL") or "https://api.github.com")
    with tempfile.TemporaryDirectory() as folder, open_database(Path(folder), as_server=True) as database:
        store = Store(database)
        later_jobs, watchlist = LaterJobs(settings, LocalRunner(settings)), Watchlist(database, store)
        # The store holds this one job, so a quota could never be reached.
        lanes = Lanes(
            github,
            store,
            Quotas(store, 1, 1),
            watchlist,
            lambda report, progress, commits: triage(
                report, settings, progress, Downloader(may_postpone=True), commits=commits
            ),
            later_jobs,
            Metrics(),
            _RETRY_DELAYS,
        )
        store.add([(_DELIVERY, request)])
        lanes.start()
        try:
            while (job := store.get(_DELIVERY)) and job.state in ("queued", "running") and lanes.alive:
                time.sleep(0.1)
        finally:
            lanes.stop(5)
    assert job is not None
    return job.state == "done", job.note


def _read_event(name: str, path: Path) -> Request | None:
    try:
        payload = json.loads(path.read_bytes())
        # A workflow's event names no installation, and its token needs none.
        content = read_delivery(name, json.dumps({**payload, "installation": {"id": 1}}).encode())
    except (OSError, ValueError, TypeError, MalformedPayload) as error:
        raise SettingsError(f"GITHUB_EVENT_PATH does not hold an {name} event ({error})") from None
    return content if isinstance(content, Request) else None
