"""What `reprobot triage` does, for a Python program."""

import datetime
import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bot import report as rendering
from bot.fetch.checkout import Checkout
from repro_runners.errors import RunnerError, as_one_line
from repro_runners.files.blobs import BlobStore
from repro_runners.model import Findings
from repro_runners.settings import runner_settings

from . import pipeline
from .inputs import BadInput, read_input, read_overrides
from .later_jobs import LaterJobs
from .runner import LocalRunner


class TriageError(Exception):
    """The input, a setting, the sandbox or the package index failed. The message is one line, and says what to do."""


@dataclass(frozen=True)
class Result:
    findings: Findings
    _blobs: BlobStore

    @property
    def verdict(self) -> str:
        return self.findings.verdict

    @property
    def comment(self) -> str:
        """The Markdown that the App would post."""
        return rendering.render_comment(self.findings)

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints."""
        return dict(json.loads(rendering.as_json(self.findings)))

    def write_page(self, folder: str | os.PathLike[str]) -> Path:
        page = Path(folder, "report.html")
        page.parent.mkdir(parents=True, exist_ok=True)
        page.write_text(rendering.render_page(self.findings, self._blobs), encoding="utf-8")
        return page


def triage(
    source: str | os.PathLike[str] | None = None,
    *,
    text: str | None = None,
    date: datetime.date | None = None,
    versions: Mapping[str, str] | None = None,
    flags: Mapping[str, str] | None = None,
    checkout: str | os.PathLike[str] | None = None,
    history: bool = False,
    reduce: bool = False,
    dumps: bool = True,
    progress: Callable[[str], None] = lambda message: None,
) -> Result:
    """Triages an issue's URL, a saved report, a `.py` file or `text`, in the sandbox. Raises TriageError.

    `dumps` keeps the IR and each trial's output for `write_page`, and may cost one more run.
    """
    try:
        overrides, settings = read_overrides(versions or {}, flags or {}), runner_settings()
        repository = Checkout(Path(checkout)) if checkout else None
        if repository and not repository.is_repository:
            raise BadInput(f"{checkout} is not a git repository. Give the folder of a clone, bare or not.")
        report = read_input(source, text)
        report = replace(report, date=date or report.date, overrides=overrides)
        findings = pipeline.triage(
            report, settings, progress, checkout=repository.folder if repository else None, dumps=dumps
        )
        later_jobs = LaterJobs(settings, LocalRunner(settings))
        answers = later_jobs.extend(findings, progress, history=history, reduce=reduce, checkout=repository)
        return Result([findings, *answers][-1], BlobStore(settings.blobs_dir))
    except BadInput as error:
        raise TriageError(str(error)) from error
    except (RunnerError, OSError) as error:
        raise TriageError(as_one_line(error)) from error
