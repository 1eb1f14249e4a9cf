"""Runs the lanes side by side, and gives them their work."""

import time
from collections.abc import Sequence
from functools import partial

from bot.github import GitHubAccess
from bot.triage.later_jobs import LaterJobs

from .handlers.on_command import OnCommand
from .handlers.on_event import OnEvent
from .handlers.on_later import OnLater
from .handlers.on_run import Investigate, OnRun
from .handlers.repositories import Repositories
from .handlers.summaries import PublishesPages, Summaries
from .job_loop import JobLoop
from .metrics import Metrics
from .store.inbox import Inbox
from .store.job import Lane
from .store.jobs import Store
from .store.quotas import Quotas
from .store.watchlist import Watchlist


class Lanes:
    def __init__(
        self,
        github: GitHubAccess,
        store: Store,
        quotas: Quotas,
        watchlist: Watchlist,
        investigate: Investigate,
        later_jobs: LaterJobs,
        metrics: Metrics,
        retry_delays: Sequence[float],
        concurrent_runs: int = 1,
        pages: PublishesPages | None = None,
    ) -> None:
        self.store = store
        self.inbox = Inbox(store, self._wake)
        # The lanes share an interpreter with the webhook, and of all of them only it has a deadline.
        loop = partial(
            JobLoop, store=store, metrics=metrics, retry_delays=retry_delays, on_change=self._wake,
            gives_way=self.inbox.in_burst,
        )  # fmt: skip
        repositories = Repositories(github, later_jobs.settings.cache_dir)
        summaries = Summaries(store, watchlist, pages)
        self._loops = [
            loop(Lane.COMMANDS, OnCommand(github, store, quotas)),
            loop(Lane.EVENTS, OnEvent(github, store, quotas)),
            loop(
                Lane.RUNS,
                OnRun(github, store, summaries, later_jobs, repositories, investigate),
                width=concurrent_runs,
            ),
            # Narrower, so that first comments always find a worker.
            loop(
                Lane.LATER,
                OnLater(github, store, watchlist, summaries, later_jobs, repositories, investigate),
                width=concurrent_runs // 2 or 1,
            ),
        ]

    @property
    def alive(self) -> bool:
        return all(loop.alive for loop in self._loops)

    def start(self) -> None:
        for loop in self._loops:
            loop.start()

    def stop(self, grace_seconds: float) -> None:
        deadline = time.monotonic() + grace_seconds
        for loop in self._loops:
            loop.ask_to_stop()
        for loop in self._loops:
            loop.join(max(0.0, deadline - time.monotonic()))

    def _wake(self) -> None:
        for loop in self._loops:
            loop.wake()
