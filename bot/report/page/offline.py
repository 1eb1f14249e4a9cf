"""Renders a page as one file that loads nothing and runs only its own script."""

import base64
import functools
import hashlib
from collections.abc import Mapping
from importlib.resources import files

import jinja2
from markupsafe import Markup

from . import text, trials

_PACKAGE = "bot.report"


def render(template: str, styles: tuple[str, ...], scripts: tuple[str, ...], context: Mapping[str, object]) -> str:
    style, script = _assets(styles), _assets(scripts)
    policy = (
        f"default-src 'none'; style-src 'sha256-{_hash(style)}'; script-src 'sha256-{_hash(script)}'; base-uri 'none'; "
        "form-action 'none'; require-trusted-types-for 'script'"
    )
    return _templates().get_template(template).render(context, style=style, script=script, policy=policy)


def _hash(content: str) -> str:
    return base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()


@functools.cache
def _assets(names: tuple[str, ...]) -> Markup:
    folder = files(_PACKAGE).joinpath("templates")
    return Markup("".join(folder.joinpath(name).read_text(encoding="utf-8") for name in names))


@functools.cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(_PACKAGE), autoescape=True, finalize=text.inert, trim_blocks=True,
        lstrip_blocks=True, undefined=jinja2.StrictUndefined,
    )  # fmt: skip
    templates.filters.update(
        sentence=text.sentence, sides=text.sides, outcome=trials.outcome, about_runs=trials.about_runs
    )
    return templates
