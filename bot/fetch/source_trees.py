"""Gets a project's tests at one revision, as an archive that only the sandbox opens."""

import re
from dataclasses import dataclass

from repro_runners.model import SourceTree, code

from .checkout import Checkout
from .downloads import Downloader, DownloadFailed


class NoSource(Exception):
    """The message is a sentence for the comment."""


@dataclass(frozen=True)
class SourceTrees:
    checkout: Checkout | None
    repository: str | None
    downloader: Downloader

    def archive(self, tree: SourceTree) -> bytes:
        if self.checkout:
            if (archive := self.checkout.archive(tree.revision, tree.folders)) is None:
                raise NoSource(f"The checkout does not have {code(tree.folders[0])} at {code(tree.revision)}.")
            return archive
        if not self.repository or not re.fullmatch(r"[\w.-]+/[\w.-]+", self.repository):
            raise NoSource("Give the project's repository with `--checkout`.")
        try:
            return self.downloader.get(f"https://codeload.github.com/{self.repository}/tar.gz/{tree.revision}")
        except DownloadFailed as failure:
            raise NoSource(f"The repository at {code(tree.revision)} could not be fetched: {failure}.") from failure
