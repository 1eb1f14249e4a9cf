"""Between two releases, the commit that brought a symptom or took it away; failing that, the likeliest commits."""

import re
import time
from collections.abc import Iterable

from bot.fetch.checkout import Checkout
from repro_runners.model import Build, Change, Commit, History, Reading, Target, code
from repro_runners.search.bisection import Stop, find_boundary

from .job_sender import JobSender

_SECONDS = 1200
_MAX_SUSPECTS = 8


def with_commits(sender: JobSender, history: History, checkout: Checkout) -> History:
    came, went = (
        change and _Range(sender, checkout, change, is_fix).narrowed()
        for change, is_fix in ((history.came, False), (history.went, True))
    )
    first_bad, fix = (change.commit.id if change and change.commit else None for change in (came, went))
    return history.model_copy(update={"came": came, "went": went, "first_bad_commit": first_bad, "fix_commit": fix})


class _Range:
    def __init__(self, sender: JobSender, checkout: Checkout, change: Change, is_fix: bool) -> None:
        self._sender, self._checkout, self._change, self._is_fix = sender, checkout, change, is_fix
        self._deadline = time.monotonic() + _SECONDS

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
        if not any(checkout.has(commits[-1].id, path) for path in toolchain.repository.landmarks):
            return change.model_copy(update={"remark": f"The repository does not hold the source of {toolchain.name}."})
        line = [start, *(commit.id for commit in commits)]
        if self._sender.toolchain.repository.python_source is None:
            return self._between(line[0], commits, "Running these commits would need a native build.")
        showing_first = (change.before, change.after) if self._is_fix else (change.after, change.before)
        if found := next(filter(None, (self._bisect(line, build) for build in showing_first)), None):
            before, after = found
            narrowed = self._between(line[before], commits[before:after], "")
            return narrowed.model_copy(update={"is_bisected": True})
        remark = "Running their Python source on the releases' built parts did not narrow it."
        return self._between(line[0], commits, remark)

    def _bisect(self, line: list[str], build: Build) -> tuple[int, int] | None:
        """All on one release's native parts and dependencies, so that nothing changes but the commit."""
        order = list(range(len(line)))[:: -1 if self._is_fix else 1]
        witness = self._sender.witness

        def read(item: int) -> Reading:
            if time.monotonic() > self._deadline:
                raise Stop
            commit = line[order[item]]
            self._sender.progress(f"Trying commit {commit[:8]}")
            source = self._sender.source_at(self._checkout, commit)
            return self._sender.look_for_symptom(Target(build=build, source=source) if source else None).reading

        boundary = find_boundary([1.0] * len(line), read, witness.shown_in, witness.missed_in)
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
