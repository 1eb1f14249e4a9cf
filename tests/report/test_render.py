import json
import re
from html.parser import HTMLParser

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.github.commands import find_command
from bot.github.repo_config import InvalidConfig, parse_config
from bot.report import render_comment, render_text
from repro_runners.model import Cause, Environment, Evidence, Findings, Kind, Row

PIECES = [
    "`", "``", "```", "~~~", "\n", "\r", " ", "\\", "|", "@name", "#12", "GH-3", "deadbeef00", "https://x.example",
    "www.x.example", "![i](u)", "[l](u)", "<img src=u>", "</details>", "<!-- marker -->",
    "&commat;n", "\x1b[2J", "# ", "*", "a@x.example", "[^1]", "1. ", "- [ ] ", "---", "> ", "_", "\t", "owner/name#4",
]  # fmt: skip
hostile = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
ENVIRONMENT = Environment(toolchain="numba", version="1.0", python="3.11.7", packages={}, device="cpu")


def findings_with(text):
    item = Evidence(title=text, text=text)
    cause = Cause(kind=Kind.PASS_FAILURE, summary=text, next_step=text, evidence=(item,) * 9, commands=text)
    return Findings(
        verdict="reproduced",
        reason=text,
        environment=ENVIRONMENT,
        causes=(cause, cause),
        adaptations=(text,) * 40,
        remarks=(text,) * 9,
        table=(Row(trial=text, result=text),) * 9,
    )


class Page(HTMLParser):
    """The tags of rendered Markdown, and the text outside code, where GitHub looks for mentions and references."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.prose, self._in_code = [], "", False
        self.feed(
            cmarkgfm.github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES)
        )

    def handle_starttag(self, tag, _):
        self.tags.append(tag)
        self._in_code |= tag == "code"

    def handle_endtag(self, tag):
        self.tags.append(f"/{tag}")
        self._in_code &= tag != "code"

    def handle_data(self, text):
        self.prose += "" if self._in_code else f" {text}"

    def assert_inert(self):
        assert not re.search(r"@\w|#\d|GH-\d|://|www\.\w|[0-9a-f]{7}", self.prose)
        assert not {"a", "img", "h1", "em", "del", "blockquote", "input", "hr", "ol"} & set(self.tags)

    @property
    def frame(self):
        return [tag for tag in self.tags if tag.strip("/") in ("details", "pre", "table", "tr", "td", "li")]


@settings(max_examples=600)
@given(hostile)
def test_a_strangers_text_stays_text_in_githubs_renderer(text):
    comment = render_comment(findings_with(f"{text}x"))
    Page(comment).assert_inert()
    assert Page(comment).frame == Page(render_comment(findings_with("x"))).frame
    assert "<!--" not in comment


@given(hostile)
def test_so_does_a_mistyped_command_or_config_key(text):
    if command := find_command(f"/repro x{text}"):
        Page(command.reply).assert_inert()
    with pytest.raises(InvalidConfig) as invalid:
        parse_config(f"{json.dumps(text)}: 1".encode())
    Page(invalid.value.markdown).assert_inert()


@given(hostile)
def test_nothing_steers_a_terminal(text):
    assert not re.search("[\x1b\r]", render_text(findings_with(text)))


@given(st.sampled_from(PIECES), st.sampled_from([300, 1200, 5000, 100_000]))
def test_a_comment_fits_githubs_limit(piece, count):
    assert len(render_comment(findings_with(piece * count))) <= 60_000


def test_about_25_lines_show_before_anything_is_unfolded():
    cause = Cause(kind=Kind.PASS_FAILURE, summary="A pass.", evidence=(Evidence(title="IR", text="line\n" * 500),) * 3)
    rows = (Row(trial="as reported", result="passes"),) * 4
    comment = render_comment(Findings(verdict="reproduced", environment=ENVIRONMENT, causes=(cause,), table=rows))
    assert len([line for line in comment.partition("<details>")[0].splitlines() if line]) <= 25
