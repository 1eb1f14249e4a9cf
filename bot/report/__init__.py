"""From Findings to a comment, terminal text or JSON."""

from .answer import as_json
from .render import render_comment, render_text

__all__ = ["as_json", "render_comment", "render_text"]
