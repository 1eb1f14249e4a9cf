"""From Findings to a comment, a page, terminal text or JSON."""

from .html import IssueLink, render_page
from .json_output import as_json
from .render import render_comment, render_text

__all__ = ["IssueLink", "as_json", "render_comment", "render_page", "render_text"]
