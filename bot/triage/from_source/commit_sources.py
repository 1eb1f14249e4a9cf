"""Packs a repository's commits for a runner."""

import datetime
import fnmatch
import hashlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from bot.fetch.checkout import Checkout
from repro_runners.environments import Recipe, recipe_for
from repro_runners.files.blobs import BlobStore
from repro_runners.model import Attachment, CommitSource, Outcome, is_work_path
from repro_runners.settings import RunnerSettings
from repro_runners.toolchains import Toolchain, may_bear_on_build

_MAX_TAGS, _MAX_PARTS, _MAX_DEPTH = 1000, 40, 3


@dataclass(frozen=True)
class CommitSources:
    checkout: Checkout
    toolchain: Toolchain
    settings: RunnerSettings
    builds_strangers: bool = False
    """Whether a commit that is on none of the project's branches may be built. That takes a maintainer."""

    @cached_property
    def recipe(self) -> Recipe | None:
        return recipe_for(self.toolchain.name, self.settings)

    @property
    def can_run(self) -> bool:
        return bool(self.recipe) or self.toolchain.repository.runs_unbuilt

    def holds_the_compiler(self, commit: str) -> bool:
        return any(self.checkout.has(commit, path) for path in self.toolchain.repository.landmarks)

    def at(self, commit: str, branch: str = "", is_proposed: bool = False) -> CommitSource | None:
        """None if the compiler is not there. A pull request's head `is_proposed`, wherever its branch is."""
        checkout, repository = self.checkout, self.toolchain.repository
        folders = [folder for folder in repository.packages if checkout.has(commit, folder)]
        if not folders or (packages := checkout.archive(commit, folders)) is None:
            return None
        native = [entry for entry in checkout.entries(commit) if may_bear_on_build(entry.path, repository)]
        tags = checkout.refs_containing(commit, "tags")
        return CommitSource(
            id=commit,
            day=checkout.day_of(commit) or datetime.date.max,
            packages=self._attached("commit-source", packages),
            native=hashlib.sha256(repr(native).encode()).hexdigest(),
            is_trusted=not is_proposed and checkout.is_the_projects(commit),
            branch=branch,
            later_tags=tuple(tags[:_MAX_TAGS]),
        )

    def may_build(self, source: CommitSource) -> bool:
        return source.is_trusted or self.builds_strangers

    def refusal(self, source: CommitSource) -> str:
        """For a commit that still needs a build after `run`."""
        why = "No worker could be spared for it."
        if not self.may_build(source):
            why = "It is on none of the project's branches, so only a maintainer can have it built."
        return f"Running {source.name} takes a native build. {why}"

    def run(self, source: CommitSource, ask: Callable[[CommitSource], Outcome]) -> Outcome:
        """The whole repository is sent only to a runner that has no build of it yet."""
        outcome = ask(source)
        return ask(self.whole(source)) if outcome.needs == "build" and self.may_build(source) else outcome

    def whole(self, source: CommitSource) -> CommitSource:
        wanted = self.recipe.submodules if self.recipe else ("*",)
        parts = self._parts(self.checkout, source.id, "source", wanted, _MAX_DEPTH)
        return source.model_copy(update={"whole": tuple(itertools.islice(parts, _MAX_PARTS))})

    def _parts(
        self, checkout: Checkout, commit: str, place: str, wanted: Sequence[str], depth: int
    ) -> Iterator[Attachment]:
        """A submodule that cannot be had is left empty, and the build's log then says what it misses."""
        if not is_work_path(place) or (archive := checkout.archive(commit, [])) is None:
            return
        yield self._attached(place, archive)
        for submodule in checkout.submodules(commit) if depth else ():
            is_wanted = any(fnmatch.fnmatchcase(submodule.path, pattern) for pattern in wanted)
            if is_wanted and (repository := checkout.repository_of(submodule)):
                yield from self._parts(repository, submodule.commit, f"{place}/{submodule.path}", ("*",), depth - 1)

    def _attached(self, name: str, content: bytes) -> Attachment:
        return Attachment(name=name, sha256=BlobStore(self.settings.blobs_dir).put(content))
