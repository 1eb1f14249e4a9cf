"""Gives a job the commits of its issue's repository."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bot.fetch.checkout import Checkout
from bot.fetch.mirrors import MAX_KILOBYTES, mirror
from bot.fetch.source_trees import NoSource
from bot.github import GitHubAccess, IssueRef
from bot.service.store.job import Plan
from bot.triage.from_source.on_commits import CommitAccess


@dataclass(frozen=True)
class Repositories:
    github: GitHubAccess
    cache_dir: Path

    def mirror(self, issue: IssueRef, revisions: Sequence[str] = ()) -> Checkout:
        """Raises NoSource for one that is too large."""
        remote = self.github.remote(issue)
        if remote.kilobytes > MAX_KILOBYTES:
            raise NoSource("No commit was run: the bot fetches no repository of over 2 GB.")
        return mirror(remote, revisions, self.cache_dir)

    def access(self, issue: IssueRef, plan: Plan, may_build: bool) -> CommitAccess:
        return CommitAccess(lambda: self.mirror(issue), may_build, plan.by_maintainer)
