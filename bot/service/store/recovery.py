"""Makes a sound store from what can still be read of a damaged one."""

import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from repro_runners.files.locks import locked

from .database import FILE_NAME
from .migrations import MIGRATIONS, migrate

_TABLES = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
_TURNS = "INSERT OR IGNORE INTO turns (lane, repository, joined_at) SELECT lane, repository, received_at FROM jobs"


def recover(data_dir: Path) -> tuple[Path, list[str]]:
    """Gives the folder with the damaged file, and the tables that lost rows. Raises BlockingIOError beside a server."""
    with locked(data_dir / "serve.lock", wait=False):
        path, draft = data_dir / FILE_NAME, data_dir / "recovering.sqlite3"
        draft.unlink(missing_ok=True)
        old = sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)
        with closing(old), closing(sqlite3.connect(draft)) as new:
            # Its rows fit the tables of its own version, and the later steps then migrate them.
            migrate(new, MIGRATIONS[: _version_of(old)])
            with new:
                cut_short = [table for (table,) in new.execute(_TABLES).fetchall() if not _copy(table, old, new)]
                new.execute(_TURNS)
            migrate(new)
        (kept := data_dir / f"damaged-{time.time_ns()}").mkdir()
        for file in list(data_dir.glob(f"{FILE_NAME}*")):
            file.rename(kept / file.name)
        draft.rename(path)
    return kept, cut_short


def _version_of(old: sqlite3.Connection) -> int:
    """The latest, if the file's header is what is damaged."""
    with suppress(sqlite3.DatabaseError):
        (version,) = old.execute("PRAGMA user_version").fetchone()
        return int(version) or len(MIGRATIONS)
    return len(MIGRATIONS)


def _copy(table: str, old: sqlite3.Connection, new: sqlite3.Connection) -> bool:
    """Whether all of it was copied. A row that breaks a constraint is lost too."""
    is_whole = True
    try:
        for row in old.execute(f"SELECT * FROM {table} NOT INDEXED"):
            is_whole &= bool(
                new.execute(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(row))})", row).rowcount
            )
    except sqlite3.DatabaseError:
        return False
    return is_whole
