"""The full report, as one HTML file that loads nothing and runs only its own script."""

import base64
import functools
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

import jinja2
from markupsafe import Markup

from repro_runners.files.blobs import BlobStore
from repro_runners.model import Dossier, Findings

from .page import listings, passes, text, trials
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
        "policy": _content_policy(),
    }
    return _template().render(**summary(findings), **context, style=_assets(_STYLES), script=_assets(_SCRIPTS))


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


@functools.cache
def _content_policy() -> str:
    style, script = (
        base64.b64encode(hashlib.sha256(_assets(names).encode()).digest()).decode() for names in (_STYLES, _SCRIPTS)
    )
    return (
        f"default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; base-uri 'none'; "
        "form-action 'none'; require-trusted-types-for 'script'"
    )


@functools.cache
def _assets(names: tuple[str, ...]) -> Markup:
    folder = files(__package__).joinpath("templates")
    return Markup("".join(folder.joinpath(name).read_text(encoding="utf-8") for name in names))


@functools.cache
def _template() -> jinja2.Template:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, finalize=text.inert, trim_blocks=True,
        lstrip_blocks=True, undefined=jinja2.StrictUndefined,
    )  # fmt: skip
    templates.filters.update(
        sentence=text.sentence, sides=text.sides, outcome=trials.outcome, about_runs=trials.about_runs
    )
    return templates.get_template("page.html.j2")
