"""Keeps a preview's findings and pages in a folder, so that a run that was stopped can go on."""

import datetime
import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from pydantic import ValidationError

from bot.intake import Report
from bot.report import IssueLink, render_page
from bot.report.overview import OverviewRow, render_overview
from repro_runners.files.atomic import write_atomically
from repro_runners.files.blobs import BlobStore
from repro_runners.model import Findings, Frozen


class _SavedIssue(Frozen):
    asked: str
    """A digest of the report, and of how it was run."""
    day: datetime.date
    findings: Findings


@dataclass(frozen=True)
class Backlog:
    folder: Path
    repository: str
    blobs: BlobStore
    with_history: bool
    _rows: list[OverviewRow] = field(default_factory=list)

    @property
    def overview(self) -> Path:
        return self.folder / "index.html"

    def saved(self, issue: IssueLink, report: Report) -> Findings | None:
        saved = self._read(issue)
        return saved.findings if saved and saved.asked == self._digest(report) else None

    def save(self, issue: IssueLink, report: Report, findings: Findings) -> None:
        """The page first: the saved findings are what marks an issue as done."""
        if findings.environment:
            _write(self.folder / f"{issue.number}.html", render_page(findings, self.blobs, issue=issue))
        saved = _SavedIssue(asked=self._digest(report), day=datetime.date.today(), findings=findings)
        _write(self.folder / f"{issue.number}.json", saved.model_dump_json())

    def add_row(self, issue: IssueLink, is_open: bool) -> None:
        if saved := self._read(issue):
            page = f"{issue.number}.html" if saved.findings.environment else None
            self._rows.append(OverviewRow(issue, is_open, saved.findings, page, saved.day))
        self.write_overview()

    def write_overview(self) -> None:
        _write(self.overview, render_overview(self.repository, self._rows))

    def _read(self, issue: IssueLink) -> _SavedIssue | None:
        try:
            return _SavedIssue.model_validate_json((self.folder / f"{issue.number}.json").read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def _digest(self, report: Report) -> str:
        return hashlib.sha256(json.dumps([asdict(report), self.with_history], default=str).encode()).hexdigest()


def _write(path: Path, text: str) -> None:
    write_atomically(path, text.encode(errors="replace"))
    path.chmod(0o644)
