"""Reads a git repository. Nothing in it is checked out or run here."""

import datetime
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from repro_runners.model import Commit

MAIN = ("main", "master")
_GITLINK = "160000"


class TreeEntry(NamedTuple):
    mode: str
    id: str
    path: str


class Submodule(NamedTuple):
    path: str
    commit: str
    name: str
    url: str


@dataclass(frozen=True)
class Checkout:
    """Each method gives None, or nothing, for a revision that the repository lacks."""

    folder: Path
    fetch_submodule: Callable[[Submodule], "Checkout | None"] | None = field(default=None, compare=False)
    """For a mirror, which has no submodules of its own."""

    @property
    def is_repository(self) -> bool:
        return self._git("rev-parse", "--git-dir") is not None

    def commit(self, revision: str) -> str | None:
        return self._line("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    @property
    def main(self) -> str | None:
        return next(filter(None, (self.commit(remote + name) for remote in ("", "origin/") for name in MAIN)), None)

    @property
    def top(self) -> Path | None:
        """Of the working tree that `folder` is in."""
        return Path(top) if (top := self._line("rev-parse", "--show-toplevel")) else None

    def as_of(self, commit: str, day: datetime.date) -> str | None:
        return self._line("rev-list", "-1", "--first-parent", f"--until={day}T23:59:59Z", commit) or None

    def last_tag(self, commit: str) -> str | None:
        return self._line("describe", "--tags", "--abbrev=0", commit)

    def refs_containing(self, commit: str, *kinds: str) -> list[str]:
        places = (f"refs/{kind}" for kind in kinds)
        return (
            self._line("for-each-ref", f"--contains={commit}", "--format=%(refname:strip=2)", *places) or ""
        ).split()

    def is_the_projects(self, commit: str) -> bool:
        """A mirror has only the project's branches. A clone may also have a pull request's, or a fork's."""
        if self.refs_containing(commit, "tags", *(["heads"] if self.fetch_submodule else [])):
            return True
        return (main := self.main) is not None and self.fork_point(main, commit) == commit

    def entries(self, commit: str) -> list[TreeEntry]:
        rows = (row.partition("\t") for row in self._names("ls-tree", "-r", "-z", "--full-tree", commit))
        return [TreeEntry(about.split()[0], about.split()[2], path) for about, _, path in rows]

    def changed(self, old: str, new: str | None = None) -> list[str]:
        """With no `new`, in the working tree, with the files that are not added yet."""
        if new:
            return self._names("diff-tree", "-r", "--name-only", "-z", old, new)
        # Not `git diff`, which writes to the index.
        edited = self._names("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
        return sorted({*self.changed(old, "HEAD"), *(row[3:] for row in edited)})

    def working_files(self) -> list[str]:
        tracked = self._names("ls-files", "-z", "--recurse-submodules")
        return tracked + self._names("ls-files", "-z", "--others", "--exclude-standard")

    def submodules(self, commit: str) -> list[Submodule]:
        rows = self._names("config", "-z", "--list", "--no-includes", f"--blob={commit}:.gitmodules")
        values = dict(row.partition("\n")[::2] for row in rows)
        names = {path: key[len("submodule.") : -len(".path")] for key, path in values.items() if key.endswith(".path")}
        links = (entry for entry in self.entries(commit) if entry.mode == _GITLINK and entry.path in names)
        return [Submodule(e.path, e.id, names[e.path], values.get(f"submodule.{names[e.path]}.url", "")) for e in links]

    def repository_of(self, submodule: Submodule) -> "Checkout | None":
        if self.fetch_submodule:
            return self.fetch_submodule(submodule)
        modules = Path(self._line("rev-parse", "--path-format=absolute", "--git-common-dir") or self.folder, "modules")
        folder = (modules / submodule.name).resolve()
        # Its name is a stranger's text.
        return Checkout(folder) if folder.is_relative_to(modules.resolve()) and (folder / "HEAD").is_file() else None

    def has(self, commit: str, path: str) -> bool:
        return self._git("cat-file", "-e", f"{commit}:{path}") is not None

    def text(self, commit: str, path: str) -> str | None:
        content = self._git("cat-file", "blob", f"{commit}:{path}")
        return None if content is None else content.decode(errors="replace")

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

    def _names(self, *arguments: str) -> list[str]:
        return [name for name in (self._git(*arguments) or b"").decode(errors="replace").split("\0") if name]

    def _line(self, *arguments: str) -> str | None:
        output = self._git(*arguments)
        return None if output is None else output.decode(errors="replace").strip()

    def _git(self, *arguments: str) -> bytes | None:
        done = subprocess.run(["git", "--no-optional-locks", "-C", str(self.folder), *arguments], capture_output=True)
        return None if done.returncode else done.stdout
