"""Between two releases, the commit that brought a symptom or took it away; failing that, the likeliest commits."""

import re
import time
from collections.abc import Iterable

from bot.triage.from_source.commit_sources import CommitSources
from repro_runners.model import Build, Change, Commit, History, Reading, code
from repro_runners.search.bisection import Stop, find_boundary

from .job_sender import JobSender

_SECONDS = 1200
_MAX_BUILDS = 24
_MAX_SUSPECTS = 8


def with_commits(sender: JobSender, history: History, sources: CommitSources) -> History:
    came, went = (
        change and _Range(sender, sources, change, is_fix).narrowed()
        for change, is_fix in ((history.came, False), (history.went or _gone_on_main(sender, history, sources), True))
    )
    first_bad, fix = (change.commit.id if change and change.commit else None for change in (came, went))
    return history.model_copy(update={"came": came, "went": went, "first_bad_commit": first_bad, "fix_commit": fix})


def _gone_on_main(sender: JobSender, history: History, sources: CommitSources) -> Change | None:
    """What was found in a commit may have been fixed before any release had it."""
    shown, environment, main = sender.witness.commit, sender.findings.environment, sources.checkout.main
    if (
        not (shown and environment and main)
        or main == shown.id
        or sources.checkout.fork_point(main, shown.id) != shown.id
    ):
        return None
    if history.latest and history.latest.reading is Reading.SHOWN:
        return None
    sender.progress("Trying main")
    sighting = sender.look_at_commit(sources.at(main), None, confirm=True)
    if sighting.reading is not Reading.ABSENT:
        return None
    before, after = (
        Build(package=sources.toolchain.package, version=version, revision=commit[:40], is_commit=True)
        for version, commit in ((environment.version, shown.id), (sighting.version, main))
    )
    return Change(before=before, after=after, is_exact=False)


class _Range:
    def __init__(self, sender: JobSender, sources: CommitSources, change: Change, is_fix: bool) -> None:
        self._sender, self._sources, self._change, self._is_fix = sender, sources, change, is_fix
        self._checkout, self._builds_before = sources.checkout, sender.builds
        self._deadline = time.monotonic() - sender.build_seconds + _SECONDS

    def narrowed(self) -> Change:
        change, checkout = self._change, self._checkout
        ends = [checkout.commit(build.revision) if build.revision else None for build in (change.before, change.after)]
        commits = checkout.commits(ends[0], ends[1]) if ends[0] and ends[1] else []
        # A release may be tagged on a branch of its own, so the line starts at the first commit's parent.
        start = checkout.commit(f"{commits[0].id}^") if commits else None
        if start is None:
            span = f"{change.before.revision or change.before.version}..{change.after.revision or change.after.version}"
            return change.model_copy(update={"remark": f"The repository has no commits {code(span)}."})
        toolchain = self._sender.toolchain
        # Another project may have tags of the same names.
        if not self._sources.holds_the_compiler(commits[-1].id):
            return change.model_copy(update={"remark": f"The repository does not hold the source of {toolchain.name}."})
        line = [start, *(commit.id for commit in commits)]
        if not self._sources.can_run:
            return self._between(line[0], commits, "Running these commits would need a native build.")
        showing, lacking = (change.before, change.after) if self._is_fix else (change.after, change.before)
        # A second try would make every native build again.
        builds = [showing] if self._sources.recipe else [showing, lacking]
        logs = len(self._sender.findings.build_logs)
        found = next(filter(None, (self._bisect(line, build) for build in builds)), None)
        skipped = "Commits that do not build were skipped." if len(self._sender.findings.build_logs) > logs else ""
        if found:
            before, after = found
            return self._between(line[before], commits[before:after], skipped).model_copy(update={"is_bisected": True})
        tried = (
            "Building and running them"
            if self._sources.recipe
            else "Running their Python source on the releases' built parts"
        )
        return self._between(line[0], commits, self._sender.refusal or f"{tried} did not narrow it. {skipped}".strip())

    def _bisect(self, line: list[str], build: Build) -> tuple[int, int] | None:
        """All with one release's dependencies, so that nothing changes but the commit."""
        order = list(range(len(line)))[:: -1 if self._is_fix else 1]
        sender, witness = self._sender, self._sender.witness

        def read(item: int) -> Reading:
            is_late = time.monotonic() - sender.build_seconds > self._deadline
            if is_late or sender.builds - self._builds_before >= _MAX_BUILDS:
                raise Stop
            commit = line[order[item]]
            sender.progress(f"Trying commit {commit[:8]}")
            return sender.look_at_commit(self._sources.at(commit), build).reading

        # From a report's own commit, in steps that double: a near commit shares most of its build, and a far one none.
        weights = [(len(line) - item) ** -2.0 if build.is_commit else 1.0 for item in range(len(line))]
        boundary = find_boundary(weights, read, witness.shown_in, witness.missed_in)
        if boundary is None or boundary.good is None:
            return None
        before, after = sorted((order[boundary.good], order[boundary.bad]))
        return before, after

    def _between(self, start: str, commits: list[Commit], remark: str) -> Change:
        touching = self._touching(start, commits[-1].id)
        marked = (commit.model_copy(update={"touches_cause": True}) for commit in touching)
        suspects = [*marked, *(commit for commit in commits if commit not in touching)][:_MAX_SUSPECTS]
        return self._change.model_copy(
            update={
                "commit_range": f"{start[:12]}..{commits[-1].id[:12]}",
                "commit_count": len(commits),
                "suspects": tuple(suspects),
                "remark": remark,
            }
        )

    def _touching(self, start: str, end: str) -> list[Commit]:
        """Those that change a suspect, the site's file or a file named like the pass, or that name the pass.

        Last come those that change another file which only the failing run needs.
        """
        findings = self._sender.findings

        def changing(files: Iterable[str]) -> list[Commit]:
            return [one for file in files for one in self._checkout.commits(start, end, paths=[f":(literal){file}"])]

        found = changing(suspect.file for suspect in findings.suspects)
        for cause in findings.causes[:1]:
            # Only letters and digits of these reach git, where they stand in patterns.
            file = re.sub(r"[^\w.]", "?", "/".join((cause.site or "").partition(":")[0].split("/")[-2:]), flags=re.A)
            words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z0-9]+", (cause.pass_name or "").rpartition(".")[2])
            # A pass's name may start with its dialect, which its file's name does not.
            tails = [words[skipped:] for skipped in range(3) if len(words) - skipped >= min(2, len(words)) > 0]
            names = [f"/{glue.join(tail)}.*" for tail in tails for glue in ("_", "")]
            for name in filter(None, [file, *names]):
                found += self._checkout.commits(start, end, paths=[f":(icase)*{name}"])
            for tail in tails:
                found += self._checkout.commits(start, end, "-i", "-E", f"--grep={'[-_ ]?'.join(tail)}")
        return list(dict.fromkeys([*found, *changing(findings.touched or ())]))
