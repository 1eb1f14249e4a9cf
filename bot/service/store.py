"""Keeps jobs in SQLite, so that a delivery that was answered outlives the process."""

import fcntl
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bot.github import Request
from repro_runners.model import Findings

from .migrations import NewerStore, migrate
from .settings import SettingsError

FILE_NAME = "reprobot.sqlite3"
State = Literal["queued", "running", "done", "failed"]

# An issue's jobs run in the order they came, so a retry never overwrites a later result.
_READY = """
    state = 'queued' AND NOT EXISTS (
        SELECT 1 FROM jobs AS earlier
        WHERE earlier.issue = jobs.issue AND earlier.state IN ('queued', 'running') AND earlier.id < jobs.id
    )
"""


@dataclass(frozen=True)
class StoredJob:
    delivery: str
    request: Request
    state: State
    attempts: int
    """How often it has been started, the present run included."""
    findings: Findings | None
    """Kept from an attempt that investigated and could not post."""
    note: str
    """How the last attempt ended."""


class Store:
    """Any thread may call it; a change is on disk when the call returns."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._lock = threading.Lock()

    def add(self, delivery: str, request: Request) -> bool:
        """Queue a job, unless this delivery has been seen before."""
        now = time.time()
        added = self._run(
            "INSERT INTO jobs (delivery, issue, request, received_at, due_at) VALUES (?, ?, ?, ?, ?) "
            "ON CONFLICT (delivery) DO NOTHING RETURNING id",
            (delivery, str(request.issue), request.model_dump_json(), now, now),
        )
        return bool(added)

    def get(self, delivery: str) -> StoredJob | None:
        return _job_in(self._run("SELECT * FROM jobs WHERE delivery = ?", (delivery,)))

    def claim(self) -> StoredJob | None:
        """Start the oldest job that is due. The attempt counts from now, so one that kills the server counts too."""
        claimed = self._run(
            "UPDATE jobs SET state = 'running', attempts = attempts + 1 "
            f"WHERE id = (SELECT id FROM jobs WHERE {_READY} AND due_at <= ? ORDER BY id LIMIT 1) RETURNING *",
            (time.time(),),
        )
        return _job_in(claimed)

    def seconds_until_due(self) -> float | None:
        """None if no job is waiting."""
        due_at: float | None = self._run(f"SELECT min(due_at) FROM jobs WHERE {_READY}")[0][0]
        return None if due_at is None else max(0.0, due_at - time.time())

    def keep_findings(self, job: StoredJob, findings: Findings) -> None:
        self._run("UPDATE jobs SET findings = ? WHERE delivery = ?", (findings.model_dump_json(), job.delivery))

    def finish(self, job: StoredJob, state: Literal["done", "failed"], note: str) -> None:
        self._run("UPDATE jobs SET state = ?, note = ? WHERE delivery = ?", (state, note, job.delivery))

    def retry_later(self, job: StoredJob, seconds: float, note: str) -> None:
        self._run(
            "UPDATE jobs SET state = 'queued', due_at = ?, note = ? WHERE delivery = ?",
            (time.time() + seconds, note, job.delivery),
        )

    def requeue_running(self, *, count_attempt: bool) -> None:
        self._run(
            "UPDATE jobs SET state = 'queued', attempts = attempts - ? WHERE state = 'running'",
            (0 if count_attempt else 1,),
        )

    def _run(self, statement: str, values: tuple[object, ...] = ()) -> list[sqlite3.Row]:
        with self._lock:
            return self._database.execute(statement, values).fetchall()


def _job_in(rows: list[sqlite3.Row]) -> StoredJob | None:
    if not rows:
        return None
    (row,) = rows
    return StoredJob(
        delivery=row["delivery"],
        request=Request.model_validate_json(row["request"]),
        state=row["state"],
        attempts=row["attempts"],
        findings=Findings.model_validate_json(row["findings"]) if row["findings"] else None,
        note=row["note"],
    )


@contextmanager
def open_store(data_dir: Path) -> Iterator[Store]:
    """The store in `data_dir`, made or migrated as needed, for this server alone."""
    path = data_dir / FILE_NAME
    with ExitStack() as stack:
        try:
            data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            # A second server would take this one's running job for one left by a crash, and post it twice.
            fcntl.flock(stack.enter_context((data_dir / "serve.lock").open("w")), fcntl.LOCK_EX | fcntl.LOCK_NB)
            database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            stack.enter_context(closing(database))
            migrate(database)
            database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")
        except BlockingIOError:
            raise SettingsError(
                f"another server is using {data_dir}: stop it, or set REPROBOT_DATA_DIR to another folder"
            ) from None
        except NewerStore as error:
            raise SettingsError(
                f"{path} is from a newer reprobot ({error}): upgrade, or set REPROBOT_DATA_DIR to another folder"
            ) from None
        except (OSError, sqlite3.Error) as error:
            raise SettingsError(
                f"cannot open the store {path} ({error}): mend it, or set REPROBOT_DATA_DIR to a writable folder"
            ) from None
        database.row_factory = sqlite3.Row
        yield Store(database)
