"""What `reprobot triage` does, for a Python program."""

import contextlib
import datetime
import json
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bot import report as rendering
from bot.fetch.checkout import MAIN
from repro_runners.errors import RunnerError, as_one_line
from repro_runners.files.blobs import BlobStore
from repro_runners.model import Findings
from repro_runners.settings import runner_settings

from . import pipeline
from .in_tree import triage_in_tree
from .inputs import BadInput, read_checkout, read_commit, read_input, read_overrides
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
    commit: str | None = None,
    tree: str | os.PathLike[str] | None = None,
    history: bool = False,
    reduce: bool = False,
    suspects: bool = True,
    dumps: bool = True,
    progress: Callable[[str], None] = lambda message: None,
) -> Result:
    """Triages an issue's URL, a saved report, a `.py` file or `text`, in the sandbox. Raises TriageError.

    `commit` is a revision of `checkout`, and `tree` a working tree; either is run in place of a release.
    `dumps` keeps the IR and each trial's output for `write_page`, and may cost one more run.
    """
    with as_triage_error():
        overrides, settings = read_overrides(versions or {}, flags or {}), runner_settings()
        if tree is not None and (commit is not None or history):
            raise BadInput(
                "A working tree is no commit, and has no history. Commit it and use --commit, without --tree."
            )
        repository = read_checkout(checkout or "." if commit is not None else checkout)
        if repository and commit is not None:
            known = read_commit(repository, commit)
            overrides = overrides.model_copy(update={"commit": commit if commit in MAIN else known})
        report = read_input(source, text)
        report = replace(report, date=date or report.date, overrides=overrides)
        if tree is not None:
            findings, runner = triage_in_tree(report, tree, settings, progress, dumps)
        else:
            folder, runner = repository.folder if repository else None, LocalRunner(settings)
            findings = pipeline.triage(report, settings, progress, checkout=folder, dumps=dumps)
        answers = LaterJobs(settings, runner).extend(
            findings, progress, history=history, reduce=reduce, suspects=suspects, checkout=repository
        )
        return Result([findings, *answers][-1], BlobStore(settings.blobs_dir))


@contextlib.contextmanager
def as_triage_error() -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise TriageError(str(error)) from error
    except (RunnerError, OSError) as error:
        raise TriageError(as_one_line(error)) from error
