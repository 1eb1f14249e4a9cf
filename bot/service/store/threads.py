"""Keeps what is known about each issue, for its summary, its duplicates and its repository's overview."""

import time
from dataclasses import dataclass

from bot.github import IssueRef
from bot.report.beside import Duplicate
from bot.triage.thread import Thread

from .database import Database


@dataclass(frozen=True)
class KnownIssue:
    number: int
    is_open: bool
    checked_at: float
    thread: Thread


class Threads:
    def __init__(self, database: Database) -> None:
        self._run = database.run

    def get(self, issue: IssueRef) -> Thread:
        rows = self._run("SELECT thread FROM threads WHERE issue = ?", (str(issue),))
        return Thread.model_validate_json(rows[0]["thread"]) if rows else Thread()

    def keep(self, issue: IssueRef, thread: Thread, *, is_open: bool, is_pull_request: bool = False) -> None:
        signature = thread.findings.signature if thread.findings and not is_pull_request else None
        row = (str(issue), issue.repository, issue.number, is_open, signature, thread.model_dump_json(), time.time())
        self._run("INSERT OR REPLACE INTO threads VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def note_check(self, issue: IssueRef) -> None:
        self._run("UPDATE threads SET checked_at = ? WHERE issue = ?", (time.time(), str(issue)))

    def first_with(self, signature: str | None, before: IssueRef) -> Duplicate | None:
        """In the same repository alone: another's issues may be private."""
        first = "SELECT * FROM threads WHERE repository = ? AND signature = ? AND number < ? ORDER BY number LIMIT 1"
        for row in self._run(first, (before.repository, signature, before.number)):
            if findings := Thread.model_validate_json(row["thread"]).findings:
                return Duplicate(number=row["number"], is_open=row["is_open"], findings=findings)
        return None

    def state_of(self, repository: str) -> tuple[object, ...]:
        """It changes whenever one of the repository's threads does."""
        summed = "SELECT count(*), max(checked_at), total(is_open * number) FROM threads WHERE repository = ?"
        return tuple(self._run(summed, (repository,))[0])

    def newest_in(self, repository: str, limit: int) -> list[KnownIssue]:
        rows = self._run("SELECT * FROM threads WHERE repository = ? ORDER BY number DESC LIMIT ?", (repository, limit))
        return [
            KnownIssue(
                row["number"], bool(row["is_open"]), row["checked_at"], Thread.model_validate_json(row["thread"])
            )
            for row in rows
        ]
