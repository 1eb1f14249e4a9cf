"""Limits how many runs a user and a repository get in any 24 hours."""

from dataclasses import dataclass

from bot.github import Request

from .jobs import Store


@dataclass(frozen=True)
class Quotas:
    store: Store
    per_user: int
    per_repository: int

    def exceeded(self, request: Request, *, by_maintainer: bool) -> str | None:
        """Which limit stands in the way, in words for the sender.

        Maintainers' commands have an allowance of their own, so that nobody else can use it up.
        """
        used = self.store.runs_in_last_day
        if used("repository", request.issue.repository, by_maintainer=by_maintainer) >= self.per_repository:
            return f"this repository has reached its limit of runs for 24 hours ({self.per_repository})"
        if not by_maintainer and used("sender", request.sender, by_maintainer=False) >= self.per_user:
            return f"one user has a limit of runs for 24 hours ({self.per_user})"
        return None
