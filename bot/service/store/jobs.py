"""Keeps jobs in SQLite, so that a delivery that was answered outlives the process."""

import json
import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, get_args

from bot.github import Content, Installed, IssueRef, Reopened, Request, Withdrawal
from repro_runners.model import Findings

from . import State, renames
from .database import Database, open_database
from .job import Admission, Lane, Plan, StoredJob
from .threads import Threads

DAY = 86_400.0
_COMMENT_MEMORY_DAYS, _THREAD_MEMORY_DAYS = 365, 730
_UNFINISHED = "state IN ('queued', 'running')"

# The first job that is ready in the repository that has waited longest. An issue's jobs keep their order within a
# lane, so that a retry never overwrites a later result, and an event waits to see what an earlier command becomes.
_NEXT = """
    SELECT (
        SELECT id FROM jobs INDEXED BY jobs_in_line
        WHERE state = 'queued' AND lane = :lane AND by_maintainer = :by_maintainer AND repository = turns.repository
        AND due_at <= :now AND issue NOT IN (SELECT value FROM json_each(:busy)) AND NOT EXISTS (
            SELECT 1 FROM jobs AS earlier INDEXED BY jobs_by_issue
            WHERE earlier.issue = jobs.issue AND earlier.id < jobs.id AND earlier.state IN ('queued', 'running')
            AND (earlier.lane = :lane OR (:lane = 'events' AND earlier.lane = 'commands'))
        )
        ORDER BY id LIMIT 1
    ) AS job
    FROM turns WHERE lane = :lane AND job IS NOT NULL ORDER BY served_at, joined_at LIMIT 1
"""


class Store:
    """Any thread may call it; a change is on disk when the call returns."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._transaction = database.transaction
        self._run = database.run
        self.threads = Threads(database)

    @property
    def is_damaged(self) -> bool:
        return self._database.is_damaged

    # Deliveries

    def add(self, deliveries: Iterable[tuple[str, Content]]) -> list[bool]:
        """Take them in with one write to disk, and say of each whether it is new."""
        with self._transaction():
            return [self._take_in(delivery, content) for delivery, content in deliveries]

    def _take_in(self, delivery: str, content: Content) -> bool:
        if isinstance(content, Withdrawal):
            return self._withdraw(delivery, content)
        if isinstance(content, Reopened):
            if is_new := self._note_change(delivery):
                self._run("UPDATE threads SET is_open = 1 WHERE issue = ?", (str(content.issue),))
            return is_new
        if isinstance(content, Installed):
            for repository_id, name in content.repositories.items():
                renames.follow(self._database, repository_id, name, content.installation)
            return True
        is_new = self._queue(delivery, content)
        if is_new and content.repository_id:
            renames.follow(self._database, content.repository_id, content.issue.repository, content.issue.installation)
        return is_new

    def knows(self, delivery: str) -> bool:
        known = "SELECT 1 FROM jobs WHERE delivery = :id UNION SELECT 1 FROM withdrawals WHERE delivery = :id"
        return bool(self._run(known, {"id": delivery}))

    def _queue(self, delivery: str, request: Request) -> bool:
        now, issue = time.time(), request.issue
        lane = Lane.COMMANDS if request.asked else Lane.EVENTS
        self._join_lane(lane, issue)
        added = self._run(
            "INSERT INTO jobs (delivery, installation, repository, issue, sender, asked, lane, received_at, due_at, "
            "request) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (delivery) DO NOTHING RETURNING id",
            (delivery, issue.installation, issue.repository, str(issue), request.sender, request.asked, lane, now, now,
             request.model_dump_json()),
        )  # fmt: skip
        return bool(added)

    def queue_later(self, name: str, request: Request, plan: Plan, seconds: float) -> None:
        """A job of the bot's own, with `name` for its delivery."""
        if self._queue(name, request):
            self._join_lane(Lane.LATER, request.issue)
            moving = "UPDATE jobs SET lane = ?, plan = ?, due_at = due_at + ? WHERE delivery = ?"
            self._run(moving, (Lane.LATER, plan.model_dump_json(), seconds, name))

    def _join_lane(self, lane: Lane, issue: IssueRef) -> None:
        joining = "INSERT OR IGNORE INTO turns (lane, repository, joined_at) VALUES (?, ?, ?)"
        self._run(joining, (lane, issue.repository, time.time()))

    def _note_change(self, delivery: str) -> bool:
        """Whether a delivery that makes no job is new."""
        return bool(self._run("INSERT OR IGNORE INTO withdrawals VALUES (?, ?) RETURNING 1", (delivery, time.time())))

    def _withdraw(self, delivery: str, withdrawal: Withdrawal) -> bool:
        if not self._note_change(delivery):
            return False
        if withdrawal.leaves_it:
            change = "UPDATE threads SET is_open = 0" if withdrawal.leaves_it == "closed" else "DELETE FROM threads"
            self._run(f"{change} WHERE issue = ?", (str(withdrawal.issue),))
        scope = "installation = :installation"
        if withdrawal.issue:
            scope = "issue = :issue"
        elif withdrawal.repositories:
            scope += " AND repository IN (SELECT value FROM json_each(:repositories))"
        self._run(
            f"UPDATE jobs SET state = 'cancelled', note = :note WHERE {scope} AND {_UNFINISHED} "
            "AND NOT (asked AND :spares_commands)",
            {
                "note": f"cancelled: {withdrawal.reason}",
                "installation": withdrawal.installation,
                "issue": str(withdrawal.issue),
                "repositories": json.dumps(withdrawal.repositories),
                "spares_commands": withdrawal.spares_commands,
            },
        )
        return True

    # The queue

    def claim(self, lane: Lane, in_hand: Collection[StoredJob] = ()) -> StoredJob | None:
        """Start the lane's next job. The attempt counts from now, so one that kills the server counts too.

        The issues of the jobs `in_hand` wait: a cancelled job's thread may not have noticed yet.
        """
        now, busy = time.time(), json.dumps([str(job.request.issue) for job in in_hand])
        with self._transaction():
            for by_maintainer in (True, False) if lane in (Lane.RUNS, Lane.LATER) else (False,):
                if found := self._run(_NEXT, {"lane": lane, "by_maintainer": by_maintainer, "now": now, "busy": busy}):
                    (job,) = self._jobs(
                        "UPDATE jobs SET state = 'running', attempts = attempts + 1 WHERE id = ? RETURNING *",
                        found[0]["job"],
                    )
                    self._run(
                        "UPDATE turns SET served_at = ? WHERE lane = ? AND repository = ?",
                        (now, lane, job.request.issue.repository),
                    )
                    return job
        return None

    def next_due(self, lane: Lane, after: float) -> float | None:
        due = "SELECT min(due_at) FROM jobs WHERE state = 'queued' AND lane = ? AND due_at > ?"
        due_at: float | None = self._run(due, (lane, after))[0][0]
        return due_at

    def requeue_running(
        self, lane: Lane, *, count_attempt: bool, seconds: float = 0, but: Collection[StoredJob] = ()
    ) -> None:
        self._run(
            "UPDATE jobs SET state = 'queued', attempts = attempts - ?, due_at = ? "
            "WHERE state = 'running' AND lane = ? AND id NOT IN (SELECT value FROM json_each(?))",
            (not count_attempt, time.time() + seconds, lane, json.dumps([job.id for job in but])),
        )

    # A running job. Once it is cancelled, nothing that its thread does changes its state.

    def is_running(self, job: StoredJob) -> bool:
        return bool(self._run("SELECT 1 FROM jobs WHERE id = ? AND state = 'running'", (job.id,)))

    def admit(self, job: StoredJob, admission: Admission) -> None:
        now, plan = time.time(), admission.plan
        with self._transaction():
            if self._change(
                job, lane=Lane.RUNS, state="queued", attempts=0, due_at=now, admitted_at=now, note="admitted",
                asked=plan.asked, by_maintainer=plan.by_maintainer, plan=plan.model_dump_json(),
                fingerprint=admission.fingerprint,
            ):  # fmt: skip
                self._join_lane(Lane.RUNS, job.request.issue)
                self.cancel(admission.supersedes, f"superseded by job {job.id}", by=job)

    def hand_over(self, job: StoredJob, note: str) -> None:
        with self._transaction():
            if self._change(job, lane=Lane.LATER, state="queued", attempts=0, due_at=time.time(), note=note):
                self._join_lane(Lane.LATER, job.request.issue)

    def keep_findings(self, job: StoredJob, findings: Findings) -> None:
        self._change(job, findings=findings.model_dump_json())

    def keep_fingerprint(self, job: StoredJob, fingerprint: str | None) -> None:
        self._change(job, fingerprint=fingerprint)

    def finish(self, job: StoredJob, state: Literal["done", "failed"], note: str) -> None:
        self._change(job, state=state, note=note)

    def retry_later(self, job: StoredJob, seconds: float, note: str, *, count_attempt: bool = True) -> None:
        attempts = job.attempts if count_attempt else job.attempts - 1
        self._change(job, state="queued", due_at=time.time() + seconds, note=note, attempts=attempts)

    def _change(self, job: StoredJob, **columns: object) -> bool:
        assignments = ", ".join(f"{name} = :{name}" for name in columns)
        change = f"UPDATE jobs SET {assignments} WHERE id = :id AND state = 'running' RETURNING id"
        return bool(self._run(change, columns | {"id": job.id}))

    # Any job

    def cancel(self, jobs: Iterable[StoredJob], reason: str, by: StoredJob | None = None) -> int:
        cancelled = self._run(
            "UPDATE jobs SET state = 'cancelled', note = ?, cancelled_by = ? "
            f"WHERE id IN (SELECT value FROM json_each(?)) AND +{_UNFINISHED} RETURNING id",
            (f"cancelled: {reason}", by.id if by else None, json.dumps([job.id for job in jobs])),
        )
        return len(cancelled)

    def revive(self, job: StoredJob) -> bool:
        """Queue a failed or cancelled job afresh, in the lane where it stopped."""
        revived = self._run(
            "UPDATE jobs SET state = 'queued', attempts = 0, due_at = ?, cancelled_by = NULL, "
            "findings = iif(lane = 'later', findings, NULL), "
            "note = 'retried: by the operator' WHERE id = ? AND state IN ('failed', 'cancelled') RETURNING id",
            (time.time(), job.id),
        )
        return bool(revived)

    def prune(self, keep_days: float) -> int:
        """Forget the finished jobs that are older, and give their number."""
        now = time.time()
        cutoff = now - keep_days * DAY
        with self._transaction():
            pruned = self._run(f"DELETE FROM jobs WHERE received_at < ? AND NOT {_UNFINISHED} RETURNING id", (cutoff,))
            self._run("DELETE FROM withdrawals WHERE received_at < ?", (cutoff,))
            self._run("DELETE FROM turns WHERE repository NOT IN (SELECT repository FROM jobs)")
            forgotten = min(cutoff, now - _COMMENT_MEMORY_DAYS * DAY)
            self._run(
                "DELETE FROM commented_issues WHERE commented_at < ? AND issue NOT IN (SELECT issue FROM watched)",
                (forgotten,),
            )
            self._run("DELETE FROM threads WHERE checked_at < ?", (min(cutoff, now - _THREAD_MEMORY_DAYS * DAY),))
            renames.forget_unused(self._database)
        return len(pruned)

    # What the policies and the operator ask

    def get(self, delivery: str) -> StoredJob | None:
        return next(iter(self._jobs("SELECT * FROM jobs WHERE delivery = ?", delivery)), None)

    def numbered(self, number: int) -> StoredJob | None:
        return next(iter(self._jobs("SELECT * FROM jobs WHERE id = ?", number)), None)

    def newest(self, limit: int, state: str | None = None, repository: str | None = None) -> list[StoredJob]:
        return self._jobs(
            "SELECT * FROM jobs WHERE state = coalesce(?, state) "
            "AND repository = coalesce(?, repository) COLLATE NOCASE ORDER BY id DESC LIMIT ?",
            state, repository, limit,
        )  # fmt: skip

    def counts(self) -> dict[str, int]:
        counted = self._run("SELECT state, count(*) FROM jobs GROUP BY state")
        return dict.fromkeys(get_args(State), 0) | {row[0]: row[1] for row in counted}

    def unfinished_before(self, job: StoredJob) -> list[StoredJob]:
        """The earlier jobs on the same issue that have yet to end."""
        earlier = f"SELECT * FROM jobs INDEXED BY jobs_by_issue WHERE issue = ? AND id < ? AND {_UNFINISHED}"
        return self._jobs(f"{earlier} ORDER BY id", str(job.request.issue), job.id)

    def has_cancelled_any(self, job: StoredJob) -> bool:
        cancelled = "SELECT 1 FROM jobs WHERE issue = ? AND cancelled_by = ?"
        return bool(self._run(cancelled, (str(job.request.issue), job.id)))

    def has_later_run(self, job: StoredJob) -> bool:
        """Whether a newer run on the issue has been admitted and has not come to nothing."""
        return self._latest_run(job.request.issue, after=job.id) is not None

    def last_fingerprint(self, issue: IssueRef) -> str | None:
        latest = self._latest_run(issue)
        return latest["fingerprint"] if latest else None

    def _latest_run(self, issue: IssueRef, after: int = 0) -> sqlite3.Row | None:
        rows = self._run(
            "SELECT fingerprint FROM jobs INDEXED BY jobs_by_issue WHERE issue = ? AND id > ? "
            "AND admitted_at IS NOT NULL AND state NOT IN ('failed', 'cancelled') ORDER BY id DESC LIMIT 1",
            (str(issue), after),
        )
        return rows[0] if rows else None

    def runs_in_last_day(self, column: Literal["sender", "repository"], name: str, *, by_maintainer: bool) -> int:
        runs = f"SELECT count(*) FROM jobs WHERE {column} = ? AND by_maintainer = ? AND admitted_at > ?"
        return int(self._run(runs, (name, by_maintainer, time.time() - DAY))[0][0])

    def note_comment(self, issue: IssueRef) -> None:
        self._run("INSERT OR REPLACE INTO commented_issues VALUES (?, ?)", (str(issue), time.time()))

    def has_commented(self, issue: IssueRef) -> bool:
        return bool(self._run("SELECT 1 FROM commented_issues WHERE issue = ?", (str(issue),)))

    def _jobs(self, statement: str, *values: object) -> list[StoredJob]:
        return [_job_from(row) for row in self._run(statement, values)]


def _job_from(row: sqlite3.Row) -> StoredJob:
    return StoredJob(
        id=row["id"],
        delivery=row["delivery"],
        request=Request.model_validate_json(row["request"]),
        lane=Lane(row["lane"]),
        state=row["state"],
        attempts=row["attempts"],
        received_at=row["received_at"],
        plan=Plan.model_validate_json(row["plan"]) if row["plan"] else None,
        findings=Findings.model_validate_json(row["findings"]) if row["findings"] else None,
        note=row["note"],
    )


@contextmanager
def open_store(data_dir: Path, *, as_server: bool = True) -> Iterator[Store]:
    with open_database(data_dir, as_server=as_server) as database:
        yield Store(database)
