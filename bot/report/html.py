"""The full report, as one HTML file that loads nothing and runs only its own script."""

import base64
import functools
import hashlib
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup, escape

from repro_runners.files.blobs import BlobStore
from repro_runners.model import Dossier, Findings

from . import escaping
from .by_hand import by_hand
from .summary import summary


def render_page(findings: Findings, blobs: BlobStore) -> str:
    dossier = _dossier(findings, blobs)
    texts = [escaping.printable(text) for text in dossier.texts]
    data = {"texts": texts, **dossier.model_dump(mode="json", include={"diffs", "passes"})}
    context = {
        "dossier": dossier,
        "data": data,
        "downloads": _downloads(findings, dossier),
        "policy": _content_policy(),
    }
    return _template().render(**summary(findings), **context, style=_asset("page.css"), script=_asset("page.js"))


@functools.cache
def _content_policy() -> str:
    style, script = (
        base64.b64encode(hashlib.sha256(_asset(name).encode()).digest()).decode() for name in ("page.css", "page.js")
    )
    return (
        f"default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; base-uri 'none'; "
        "form-action 'none'; require-trusted-types-for 'script'"
    )


def _dossier(findings: Findings, blobs: BlobStore) -> Dossier:
    """The cache may have dropped it, and a worker may have sent anything."""
    try:
        return Dossier.model_validate_json((findings.dossier and blobs.read(findings.dossier)) or b"")
    except (OSError, ValueError):
        return Dossier()


def _downloads(findings: Findings, dossier: Dossier) -> list[tuple[str, str]]:
    """Each file's name, and its content as a URL."""
    packages = findings.environment.packages if findings.environment else {}
    commands = (findings.causes and findings.causes[0].commands) or findings.commands
    contents = [
        *((name.rpartition("/")[2], text) for name, text in dossier.files.items()),
        ("requirements.txt", "".join(f"{name}=={version}\n" for name, version in packages.items())),
        ("commands.sh", f"{by_hand(findings).text}\n" if commands else ""),
        ("reduced.py", findings.reduced),
        ("test_repro.py", findings.regression_test and findings.regression_test.text),
    ]
    encoded = ((name, base64.b64encode(text.encode(errors="replace")).decode()) for name, text in contents if text)
    return [(name, f"data:application/octet-stream;base64,{content}") for name, content in encoded]


def _sentence(text: str) -> Markup:
    parts = enumerate(map(escape, escaping.printable(text).split("`")))
    return Markup().join(Markup("<code>{}</code>").format(part) if index % 2 else part for index, part in parts)


def _inert(value: Any) -> Any:
    return escaping.printable(value) if type(value) is str else value


@functools.cache
def _asset(name: str) -> Markup:
    return Markup(files(__package__).joinpath("templates", name).read_text(encoding="utf-8"))


@functools.cache
def _template() -> jinja2.Template:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, finalize=_inert, trim_blocks=True,
        lstrip_blocks=True, undefined=jinja2.StrictUndefined,
    )  # fmt: skip
    templates.filters.update(sentence=_sentence)
    return templates.get_template("page.html.j2")
