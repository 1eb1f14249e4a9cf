"""Why a commit could not be opened. To a search each is a skip, like any build that cannot be installed."""

from repro_runners.environments.uv import Unresolvable
from repro_runners.model import Evidence


class Unbuilt(Unresolvable):
    """The message is a sentence for the comment."""

    log: Evidence | None = None


class NeedsBuild(Unbuilt):
    """The operator has a command for it, and the job did not bring the whole source."""


class BuildFailed(Unbuilt):
    def __init__(self, sentence: str, log: Evidence) -> None:
        super().__init__(sentence)
        self.log = log
