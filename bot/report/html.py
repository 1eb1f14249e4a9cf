"""The full report, as one HTML file."""

from collections.abc import Sequence
from dataclasses import dataclass

from repro_runners.files.blobs import BlobStore
from repro_runners.model import Dossier, Findings

from .page import listings, offline, passes, text
from .summary import summary

_STYLES = ("page.css", "page/report.css", "page/diff.css")
_SCRIPTS = tuple(f"page/{name}.js" for name in ("elements", "saving", "diff", "passes", "address", "start"))


@dataclass(frozen=True)
class IssueLink:
    number: int
    title: str
    """A stranger's text."""
    url: str


def render_page(
    findings: Findings, blobs: BlobStore, *, issue: IssueLink | None = None, earlier: Sequence[Findings] = ()
) -> str:
    """`earlier` are the findings about earlier versions of the report's script, newest first."""
    stored = _dossier(findings, blobs)
    dossier = stored or Dossier()
    scripts = dossier.files or listings.witnessed_files(findings)
    blamed = passes.blamed(findings, dossier)
    context = {
        "issue": issue,
        "earlier": [summary(one) | {"scripts": listings.witnessed_files(one)} for one in earlier],
        "dossier": dossier,
        "is_dossier_lost": bool(findings.dossier) and stored is None,
        "blamed": blamed,
        "pass_links": passes.links(dossier, blamed),
        "listings": listings.listings(findings, scripts),
        "data": _data(dossier, blamed),
    }
    return offline.render("page.html.j2", _STYLES, _SCRIPTS, summary(findings) | context)


def _dossier(findings: Findings, blobs: BlobStore) -> Dossier | None:
    """The cache may have dropped it, and a worker may have sent anything."""
    try:
        return Dossier.model_validate_json((findings.dossier and blobs.read(findings.dossier)) or b"")
    except (OSError, ValueError):
        return None


def _data(dossier: Dossier, blamed: int | None) -> dict[str, object]:
    """What the page's script draws from."""
    outputs = {one for trial in dossier.trials for step in trial.steps for one in (step.stdout, step.stderr)}
    return {
        "texts": [(text.as_output if at in outputs else text.visible)(one) for at, one in enumerate(dossier.texts)],
        "diffs": [diff.model_dump(exclude={"title"}) for diff in dossier.diffs],
        "edits": [[diff.model_dump(exclude={"title"}) for diff in trial.edits] for trial in dossier.trials],
        "passes": [
            one.model_dump() | {"name": text.visible(one.name), "function": text.visible(one.function)}
            for one in dossier.passes
        ],
        "parting": dossier.parting and dossier.parting.model_dump(include={"position", "diff"}),
        "blamed": blamed,
    }
