"""The reproduced issues that are run again when their toolchain has a new release."""

import time
from collections.abc import Callable

from bot.github import IssueRef, Request
from repro_runners.model import Findings

from .database import Database
from .job import Plan
from .jobs import DAY, Store

_WATCH_DAYS = 730
_SPACING_SECONDS = 60.0
"""Between rechecks, so that a new issue's history never waits for all of them."""


class Watchlist:
    def __init__(self, database: Database, store: Store) -> None:
        self._transaction, self._run, self._store = database.transaction, database.run, store

    def watch(self, issue: IssueRef, findings: Findings) -> None:
        """Only if a CPU runner could look for the symptom in the releases."""
        history, environment = findings.history, findings.environment
        if history and history.releases and environment and environment.device != "gpu":
            release = history.latest.version if history.latest else ""
            row = (str(issue), issue.model_dump_json(), environment.toolchain, release, findings.model_dump_json())
            self._run("INSERT OR REPLACE INTO watched VALUES (?, ?, ?, ?, ?, ?)", (*row, time.time()))

    def forget(self, issue: IssueRef) -> None:
        self._run("DELETE FROM watched WHERE issue = ?", (str(issue),))

    def findings(self, issue: IssueRef) -> Findings | None:
        rows = self._run("SELECT findings FROM watched WHERE issue = ?", (str(issue),))
        return Findings.model_validate_json(rows[0]["findings"]) if rows else None

    def queue_rechecks(self, latest_release: Callable[[str], str | None], delay_seconds: float = 0) -> int:
        """Once for each issue and release. Gives how many were queued."""
        self._run("DELETE FROM watched WHERE watched_at < ?", (time.time() - _WATCH_DAYS * DAY,))
        queued = 0
        for (toolchain,) in self._run("SELECT DISTINCT toolchain FROM watched"):
            if (release := latest_release(toolchain)) is None:
                continue
            with self._transaction():
                behind = "UPDATE watched SET release = ?1 WHERE toolchain = ?2 AND release != ?1 RETURNING ref"
                for (ref,) in self._run(behind, (release, toolchain)):
                    request = Request(
                        issue=IssueRef.model_validate_json(ref), sender="reprobot", sender_is_author=False
                    )
                    plan, due_in = Plan(asked=False, is_recheck=True), delay_seconds + queued * _SPACING_SECONDS
                    self._store.queue_later(f"recheck:{request.issue}:{release}", request, plan, due_in)
                    queued += 1
        return queued
