import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bot.report import render_comment, render_text
from repro_runners.model import Cause, Environment, Evidence, Findings, Kind, Row

PIECES = [
    "`", "``", "```", "~~~", "\n", "\r", " ", "\\", "|", "@name", "#12", "GH-3", "deadbeef00", "https://x.example",
    "www.x.example", "![i](u)", "[l](u)", "<img src=u>", "</details>", "<!-- marker -->",
    "&commat;n", "\x1b[2J", "# ", "*",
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


@given(hostile)
def test_a_strangers_text_stays_text(text):
    comment = render_comment(findings_with(text))
    tokens = MarkdownIt("commonmark").enable("table").parse(comment)
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} <= {"text", "code_inline", "strong_open", "strong_close", "softbreak"}
    prose = " ".join(child.content for child in inline if child.type == "text")
    assert not re.search(r"@\w|#\d|GH-\d|://|www\.\w|[0-9a-f]{7}", prose)
    html = [token.content.strip() for token in tokens if token.type == "html_block"]
    assert [block == "</details>" for block in html] == [False, True] * 3
    assert "<!--" not in comment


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
