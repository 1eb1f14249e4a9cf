"""The store's schema, as the numbered steps that build it."""

import sqlite3
from collections.abc import Sequence

# A file's `user_version` is the number of steps it has had. Add steps at the end, and never change one.
MIGRATIONS = (
    # 1
    """
    CREATE TABLE jobs (
        id          INTEGER PRIMARY KEY,
        delivery    TEXT NOT NULL UNIQUE,
        issue       TEXT NOT NULL,
        request     TEXT NOT NULL,
        received_at REAL NOT NULL,
        due_at      REAL NOT NULL,
        state       TEXT NOT NULL DEFAULT 'queued',
        attempts    INTEGER NOT NULL DEFAULT 0,
        findings    TEXT,
        note        TEXT NOT NULL DEFAULT ''
    );
    CREATE INDEX jobs_by_state ON jobs (state);
    CREATE INDEX jobs_by_issue ON jobs (issue, state);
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
