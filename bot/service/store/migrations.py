"""The store's schema, as the numbered steps that build it."""

import sqlite3
from collections.abc import Sequence

# A file's `user_version` is the number of steps it has had. Add steps at the end, and never change one.
MIGRATIONS = (
    # 1
    """
    CREATE TABLE jobs (
        id            INTEGER PRIMARY KEY AUTOINCREMENT,
        delivery      TEXT NOT NULL UNIQUE,
        installation  INTEGER NOT NULL,
        repository    TEXT NOT NULL,
        issue         TEXT NOT NULL,
        sender        TEXT NOT NULL,
        asked         INTEGER NOT NULL,
        lane          TEXT NOT NULL,
        state         TEXT NOT NULL DEFAULT 'queued',
        by_maintainer INTEGER NOT NULL DEFAULT 0,
        attempts      INTEGER NOT NULL DEFAULT 0,
        received_at   REAL NOT NULL,
        due_at        REAL NOT NULL,
        admitted_at   REAL,
        cancelled_by  INTEGER,
        fingerprint   TEXT,
        note          TEXT NOT NULL DEFAULT '',
        request       TEXT NOT NULL,
        plan          TEXT,
        findings      TEXT
    );
    CREATE INDEX jobs_in_line ON jobs (lane, by_maintainer, repository, id, due_at) WHERE state = 'queued';
    CREATE INDEX jobs_by_state ON jobs (state, lane, due_at);
    CREATE INDEX jobs_by_issue ON jobs (issue);
    CREATE INDEX runs_by_repository ON jobs (repository, by_maintainer, admitted_at) WHERE admitted_at IS NOT NULL;
    CREATE INDEX runs_by_sender ON jobs (sender, by_maintainer, admitted_at) WHERE admitted_at IS NOT NULL;

    -- When each lane last served each repository.
    CREATE TABLE turns (
        lane       TEXT NOT NULL,
        repository TEXT NOT NULL,
        served_at  REAL NOT NULL DEFAULT 0,
        joined_at  REAL NOT NULL,
        PRIMARY KEY (lane, repository)
    ) WITHOUT ROWID;
    CREATE INDEX turns_in_order ON turns (lane, served_at, joined_at);

    CREATE TABLE withdrawals (delivery TEXT PRIMARY KEY, received_at REAL NOT NULL) WITHOUT ROWID;
    CREATE TABLE commented_issues (issue TEXT PRIMARY KEY, commented_at REAL NOT NULL) WITHOUT ROWID;
    """,
    # 2
    """
    -- What a job has asked of the fleet. `task` and `token` are hashes; `blobs` and `uploads` are lists of hashes.
    CREATE TABLE orders (
        id           INTEGER PRIMARY KEY AUTOINCREMENT,
        job          INTEGER NOT NULL,
        task         TEXT NOT NULL,
        token        TEXT UNIQUE,
        is_sent      INTEGER NOT NULL DEFAULT 0,
        is_taken     INTEGER NOT NULL DEFAULT 0,
        starts       INTEGER NOT NULL DEFAULT 0,
        upload_count INTEGER NOT NULL DEFAULT 0,
        upload_bytes INTEGER NOT NULL DEFAULT 0,
        blobs        TEXT NOT NULL,
        uploads      TEXT NOT NULL DEFAULT '[]',
        answer       TEXT,
        UNIQUE (job, task)
    );
    CREATE TRIGGER orders_end_with_their_job AFTER UPDATE OF state ON jobs
    WHEN new.state NOT IN ('queued', 'running') BEGIN DELETE FROM orders WHERE job = new.id; END;
    """,
    # 3
    """
    -- `release` is the latest that the issue was run on, or is in line for.
    CREATE TABLE watched (
        issue      TEXT PRIMARY KEY,
        ref        TEXT NOT NULL,
        toolchain  TEXT NOT NULL,
        release    TEXT NOT NULL,
        findings   TEXT NOT NULL,
        watched_at REAL NOT NULL
    );
    CREATE INDEX watched_by_release ON watched (toolchain, release);
    """,
    # 4
    """
    -- No table changes. The JSON columns gain keys and values that a release of version 3 would fail on, row by row.
    """,
    # 5
    """
    -- The name and installation that each repository's rows are under.
    CREATE TABLE repositories (id INTEGER PRIMARY KEY, name TEXT NOT NULL, installation INTEGER NOT NULL);
    """,
    # 6
    """
    -- What is known about each issue. It starts from the watched findings, or else the latest that a job still has.
    CREATE TABLE threads (
        issue      TEXT PRIMARY KEY,
        repository TEXT NOT NULL,
        number     INTEGER NOT NULL,
        is_open    INTEGER NOT NULL DEFAULT 1,
        signature  TEXT,
        thread     TEXT NOT NULL,
        checked_at REAL NOT NULL
    );
    CREATE INDEX threads_by_signature ON threads (repository, signature, number);
    INSERT INTO threads (issue, repository, number, thread, checked_at)
    SELECT issue, json_extract(ref, '$.repository'), json_extract(ref, '$.number'),
        json_object('findings', json(findings), 'is_as_reported', json('true')), watched_at
    FROM watched WHERE json_valid(findings) AND json_valid(ref);
    INSERT OR IGNORE INTO threads (issue, repository, number, thread, checked_at)
    SELECT issue, repository, json_extract(request, '$.issue.number'),
        json_object('findings', json(findings)), received_at
    FROM jobs WHERE state = 'done' AND json_valid(findings) AND json_valid(plan) AND json_valid(request)
        AND json_extract(plan, '$.about') IS NULL AND issue IN (SELECT issue FROM commented_issues)
    ORDER BY id DESC;
    """,
)


class NewerStore(Exception):
    """A later release wrote the file."""


def migrate(database: sqlite3.Connection, migrations: Sequence[str] = MIGRATIONS) -> None:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > len(migrations):
        raise NewerStore(f"its version is {version}, and this reprobot knows up to {len(migrations)}")
    for number, statements in enumerate(migrations[version:], start=version + 1):
        with database:  # Rolls back a step that fails half way.
            database.executescript(f"BEGIN; {statements}; PRAGMA user_version = {number}; COMMIT;")
