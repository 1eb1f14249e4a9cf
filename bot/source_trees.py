"""Gets a project's tests at one revision, as an archive that only the sandbox opens."""

import contextlib
import datetime
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from repro_runners.model import SourceTree, code

from .downloads import Downloader, DownloadFailed


class NoSource(Exception):
    """The message is a sentence for the comment."""


@dataclass(frozen=True)
class SourceTrees:
    checkout: Path | None
    repository: str | None
    downloader: Downloader

    def archive(self, tree: SourceTree) -> bytes:
        if self.checkout:
            command = ["archive", "--format=tar.gz", "--prefix=source/", tree.revision, "--", *tree.folders]
            if (archive := self._git(*command)) is None:
                raise NoSource(f"The checkout does not have {code(tree.folders[0])} at {code(tree.revision)}.")
            return archive
        if not self.repository or not re.fullmatch(r"[\w.-]+/[\w.-]+", self.repository):
            raise NoSource("Give the project's repository with `--checkout`.")
        try:
            return self.downloader.get(f"https://codeload.github.com/{self.repository}/tar.gz/{tree.revision}")
        except DownloadFailed as failure:
            raise NoSource(f"The repository at {code(tree.revision)} could not be fetched: {failure}.") from failure

    def day_of(self, commit: str) -> datetime.date | None:
        with contextlib.suppress(ValueError):
            if self.checkout and (day := self._git("log", "-1", "--format=%cs", commit, "--")):
                return datetime.date.fromisoformat(day.decode().strip())
        return None

    def _git(self, *arguments: str) -> bytes | None:
        done = subprocess.run(["git", "--literal-pathspecs", "-C", str(self.checkout), *arguments], capture_output=True)
        return None if done.returncode else done.stdout
