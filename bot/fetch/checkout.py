"""Reads a git repository. Nothing in it is checked out or run here."""

import datetime
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from repro_runners.model import Commit


@dataclass(frozen=True)
class Checkout:
    """Each method gives None, or nothing, for a revision that the repository lacks."""

    folder: Path

    @property
    def is_repository(self) -> bool:
        return self._git("rev-parse", "--git-dir") is not None

    def commit(self, revision: str) -> str | None:
        return self._line("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    def has(self, commit: str, path: str) -> bool:
        return self._git("cat-file", "-e", f"{commit}:{path}") is not None

    def fork_point(self, one: str, other: str) -> str | None:
        return self._line("merge-base", "--end-of-options", one, other)

    def day_of(self, revision: str) -> datetime.date | None:
        day = self._line("log", "-1", "--format=%cs", "--end-of-options", revision, "--")
        try:
            return datetime.date.fromisoformat(day or "")
        except ValueError:
            return None

    def archive(self, revision: str, folders: Sequence[str]) -> bytes | None:
        commit = self.commit(revision)
        command = ("--literal-pathspecs", "archive", "--format=tar.gz", "--prefix=source/")
        return self._git(*command, commit, "--", *folders) if commit else None

    def commits(self, after: str, until: str, *filters: str, paths: Sequence[str] = ()) -> list[Commit]:
        """Oldest first, along first parents: a merged pull request is one commit."""
        listing = ("log", "--first-parent", "--reverse", "--no-show-signature", "--format=%H %s", *filters)
        text = self._line(*listing, "--end-of-options", f"{after}..{until}", "--", *paths) or ""
        pairs = (line.partition(" ") for line in text.split("\n") if line)
        return [Commit(id=name, subject=subject[:200]) for name, _, subject in pairs]

    def _line(self, *arguments: str) -> str | None:
        output = self._git(*arguments)
        return None if output is None else output.decode(errors="replace").strip()

    def _git(self, *arguments: str) -> bytes | None:
        done = subprocess.run(["git", "-C", str(self.folder), *arguments], capture_output=True)
        return None if done.returncode else done.stdout
