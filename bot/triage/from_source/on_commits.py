"""Decides which commit a report is run on, and whether that or the releases give the answer."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from bot.fetch.checkout import MAIN, Checkout
from bot.fetch.source_trees import NoSource
from repro_runners.environments import recipe_for
from repro_runners.errors import RunnerError
from repro_runners.model import CommitSource, Findings, Outcome, Repro, code
from repro_runners.settings import RunnerSettings
from repro_runners.toolchains import TOOLCHAINS

from .commit_sources import CommitSources
from .native_changes import unlike_the_wheel
from .trees import from_the_wheel

Diagnose = Callable[[Repro, CommitSource | None], Outcome]


@dataclass(frozen=True)
class CommitAccess:
    open: Callable[[], Checkout]
    """It may fetch the repository, so it is called only if a commit is to be run. Raises NoSource or RunnerError."""
    may_build: bool = True
    """Not while a first comment waits."""
    is_maintainers: bool = True


class _NotRun(Exception):
    """The message is a sentence for the comment."""


class _Postponed(_NotRun):
    pass


@dataclass(frozen=True)
class OnCommits:
    repro: Repro
    access: CommitAccess
    settings: RunnerSettings
    diagnose: Diagnose

    def demanded(self, revision: str) -> Findings:
        """No release may stand in for it."""
        try:
            return self._on(revision)
        except _NotRun as why:
            return Findings(verdict="inconclusive", reason=str(why), awaits_build=isinstance(why, _Postponed))

    def as_reported(self) -> Findings:
        """The commit that the report names goes before the releases, and main of its day after them."""
        is_unreleased = self.repro.is_unreleased or not TOOLCHAINS[self.repro.toolchain].distribution.is_on_index
        if self.repro.version_is_demanded or not (self.repro.commit or is_unreleased):
            return self._on_releases()
        released = None if self.repro.commit else self._on_releases()
        if released and released.verdict == "reproduced":
            return released
        try:
            built = self._on(self.repro.commit or MAIN[0], as_of_the_report=True)
        except _Postponed as why:
            return _remarking(released or self._on_releases(), str(why), awaits_build=True)
        except _NotRun as why:
            released = released or self._on_releases()
            is_missed = self.repro.commit and released.verdict != "reproduced"
            return _remarking(released, str(why)) if is_missed else released
        if built.verdict == "reproduced":
            return built
        released = released or self._on_releases()
        # Main at the end of that day may have the fix, or lack the reporter's own changes.
        if self.repro.commit and built.verdict == "not-reproduced" and released.verdict != "reproduced":
            return built
        if built.environment and not released.environment:
            return built if self.repro.commit else doubting(built, "This may not be the reporter's own build.")
        return _remarking(released, _as_remark(built), build_logs=built.build_logs)

    def _on_releases(self) -> Findings:
        return self.diagnose(self.repro, None).findings

    @cached_property
    def _sources(self) -> CommitSources:
        try:
            checkout = self.access.open()
        except NoSource as problem:
            raise _NotRun(str(problem)) from None
        return CommitSources(checkout, TOOLCHAINS[self.repro.toolchain], self.settings, self.access.is_maintainers)

    def _on(self, revision: str, as_of_the_report: bool = False) -> Findings:
        toolchain = TOOLCHAINS[self.repro.toolchain]
        recipe = recipe_for(toolchain.name, self.settings)
        if not (recipe or toolchain.repository.runs_unbuilt):
            raise _NotRun(f"Running {code(revision)} would need a native build, for which the bot has no command.")
        if recipe and not self.access.may_build:
            raise _Postponed(
                f"The bot will now try to build and run {code(revision)}, and will then update this comment."
            )
        source = self._source(revision, as_of_the_report)
        outcome = self._sources.run(source, lambda commit: self.diagnose(self.repro, commit))
        if outcome.needs == "build":
            raise _NotRun(self._sources.refusal(source))
        return self._with_native_doubt(outcome.findings, source)

    def _source(self, revision: str, as_of_the_report: bool) -> CommitSource:
        try:
            checkout = self._sources.checkout
        except RunnerError:
            if not as_of_the_report:
                raise
            raise _NotRun(f"The repository could not be fetched, so {code(revision)} was not run.") from None
        is_main = revision in MAIN
        commit = checkout.commit(revision) or (checkout.main if is_main else None)
        if commit and is_main and as_of_the_report and self.repro.date:
            commit = checkout.as_of(commit, self.repro.date)
        if commit is None:
            raise _NotRun(f"No branch or tag of the repository has {code(revision)}.")
        source = self._sources.holds_the_compiler(commit) and self._sources.at(commit, revision if is_main else "")
        if not source:
            raise _NotRun(f"The repository does not hold the source of {self.repro.toolchain} at {code(revision)}.")
        return source

    def _with_native_doubt(self, findings: Findings, source: CommitSource) -> Findings:
        environment, sources = findings.environment, self._sources
        if environment is None:
            return findings
        doubt = unlike_the_wheel(
            sources.checkout, sources.toolchain, environment.version, environment.composition, source.id
        )
        if environment.composition and (borrowed := from_the_wheel(environment.composition)):
            remark = f"From the wheel of {sources.toolchain.package} {environment.version}: {borrowed}."
            findings = findings.model_copy(update={"remarks": (*findings.remarks, remark)})
        return doubting(findings, doubt) if doubt else findings


def doubting(findings: Findings, doubt: str) -> Findings:
    if findings.verdict != "not-reproduced":
        return _remarking(findings, doubt)
    return findings.model_copy(
        update={"verdict": "inconclusive", "reason": f"{findings.reason} That settles nothing. {doubt}"}
    )


def _remarking(findings: Findings, remark: str, **more: object) -> Findings:
    return findings.model_copy(update={"remarks": (remark, *findings.remarks), **more})


def _as_remark(built: Findings) -> str:
    if built.environment is None:
        return built.reason
    result = "where the fault was not seen" if built.verdict == "not-reproduced" else "which gave no verdict"
    return f"Also tried: {built.environment.toolchain} {built.environment.name}, {result}."
