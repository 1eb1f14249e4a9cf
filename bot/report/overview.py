"""One repository's issues on one page, grouped by signature, with those that a maintainer can act on first."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

from packaging.version import InvalidVersion, Version

from repro_runners.model import Findings, Reading

from . import history
from .html import IssueLink
from .page import offline
from .summary import VERDICTS


@dataclass(frozen=True)
class OverviewRow:
    issue: IssueLink
    is_open: bool
    findings: Findings
    page_url: str | None
    checked: datetime.date

    @property
    def fixed(self) -> str | None:
        """A sentence, if the latest that was run lacks the symptom."""
        findings = self.findings
        if history.fixed(findings.history):
            return history.headline(findings.history, findings.witness is not None and findings.witness.sign == "quote")
        is_gone = findings.verdict == "not-reproduced" and findings.is_later_release
        return f"Looks fixed by {findings.environment.name}." if is_gone and findings.environment else None

    @property
    def came(self) -> str | None:
        came = self.findings.history.came if self.findings.history else None
        return None if came is None else came.after.name if came.is_exact else f"by {came.after.name}"

    @property
    def is_regression(self) -> bool:
        """An earlier release lacks it, and the latest still has it."""
        latest = self.findings.history.latest if self.findings.history else None
        return bool(self.came and latest and latest.reading is Reading.SHOWN)


def render_overview(repository: str, rows: Sequence[OverviewRow]) -> str:
    by_signature: dict[object, list[OverviewRow]] = {}
    for row in sorted(rows, key=lambda row: row.issue.number):
        by_signature.setdefault(row.findings.signature or row.issue.number, []).append(row)
    groups = sorted(by_signature.values(), key=lambda group: -group[-1].issue.number)
    open_rows = [row for group in groups for row in reversed(group) if row.is_open]
    context = {
        "repository": repository,
        "rows": rows,
        "groups": groups,
        "verdicts": VERDICTS,
        "fixed": [row for row in open_rows if row.fixed],
        "regressions": [row for row in open_rows if row.is_regression],
        "duplicates": [group for group in groups if len(group) > 1 and any(row.is_open for row in group)],
        "release_order": sorted({row.came for row in rows if row.came}, key=_as_version),
    }
    return offline.render("overview.html.j2", ("page.css", "overview.css"), ("overview.js",), context)


def _as_version(came: str) -> Version:
    try:
        return Version(came.removeprefix("by "))
    except InvalidVersion:  # a commit
        return Version("0")
