"""`/repro` counts only where the commenter says it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.github.commands import find_command


@pytest.mark.parametrize(
    "comment",
    [
        "/repro",
        "  /repro  \n",
        "Still broken.\r\n/repro\r\nThanks",
        "> an earlier remark\n\n/repro",
        "```python\nprint(1)\n```\n/repro",
        "/repro\n```python\nprint(1)\n```",
        "See <code>x</code>\n/repro",
        "<blockquote>\n\nquoted\n\n</blockquote>\n\n/repro",
    ],
)
def test_a_line_of_prose_is_a_command(comment):
    assert find_command(comment) is not None


@pytest.mark.parametrize(
    "comment",
    [
        "",
        "try /repro",
        "/reproduce",
        "/repro/bug.py fails",
        "`/repro`",
        "`a span that goes on\n/repro\nover lines`",
        "> /repro",
        "> a quote that goes on\n/repro",
        "```\n/repro\n```",
        "~~~\n/repro",
        "    /repro",
        "- step\n\n  ```\n  /repro\n  ```",
        "<!--\n/repro\n-->",
        "<pre>\n\n/repro\n\n</pre>",
        "Type <code>\n/repro\n</code>",
        "<blockquote>\n\n/repro\n\n</blockquote>",
        "[/repro](https://example.com)",
        "/repro | reruns\n--- | ---",
    ],
)
def test_anything_else_is_not(comment):
    assert find_command(comment) is None


def test_the_rest_of_the_line_is_its_arguments():
    assert find_command("/repro numba==0.61 `A_B=1`\nthanks").arguments == ("numba==0.61", "A_B=1")


@settings(deadline=None)
@given(
    st.lists(st.lists(st.sampled_from(["/repro", " ", "`", "```", "<code>", "</code>", "*", "-", "\\"])).map("".join))
)
def test_nothing_quoted_is_a_command(lines):
    assert find_command("\n".join(f"> {line}" for line in lines)) is None
