"""`/repro` counts only where the commenter says it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.github.commands import find_command
from bot.intake import Overrides, Report, read_report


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


def test_follow_ups_and_an_issues_number():
    assert find_command("/repro Bisect reduce gpu").extras == {"bisect", "reduce"}
    assert find_command("/repro #135").about == 135
    for mistyped in ("/repro #1 #2", "/repro #1 bisect", "/repro #0"):
        assert find_command(mistyped).action == "mistyped"
    assert "Did you mean `bisect`?" in find_command("/repro bisct").reply


def test_versions_switches_and_gpu():
    command = find_command("/repro tvm==0.26.0 NumPy==2.1.3 `TVM_BACKTRACE=1` GPU\nthanks")
    assert (command.action, command.overrides) == (
        "run",
        Overrides(versions={"apache-tvm": "0.26.0", "numpy": "2.1.3"}, switches={"TVM_BACKTRACE": "1"}, gpu=True),
    )


def test_help_and_cancel():
    assert find_command("/repro cancel").action == "cancel"
    assert "`/repro gpu`" in find_command("/repro help").reply


@pytest.mark.parametrize(
    ("comment", "hint"),
    [
        ("/repro cancle", "Did you mean `cancel`?"),
        ("/repro numba=0.61.0", "Did you mean `numba==0.61.0`?"),
        ("/repro numba-cdua==0.7.0", "Did you mean `numba-cuda`?"),
        ("/repro NUMBA_DUMP_LLVM", "Did you mean `NUMBA_DUMP_LLVM=1`?"),
        ("/repro LD_PRELOAD=x", "`LD_PRELOAD=x` is not an argument"),
        ("/repro @name", "`@name` is not an argument"),
        ("/rerpo", "Did you mean `/repro`?"),
    ],
)
def test_a_mistyped_command_gets_a_hint(comment, hint):
    command = find_command(comment)
    assert command.action == "mistyped"
    assert hint in command.reply


def test_a_command_changes_the_version_the_flags_and_the_script_but_not_the_claim():
    issue = "numba 0.58.0, numpy 1.25.0\n```\nimport numba\nold()\n```\n```\nKeyError: lost\n```"
    comment = "/repro numba==0.61.0 NUMBA_DUMP_IR=1\n```python\nimport numba\nprint(1)\n```\n> ```\n> quoted()\n> ```"
    repro = read_report(Report(issue, comments=(comment,), overrides=find_command(comment).overrides))
    (script,) = repro.scripts
    assert (script.sources, script.steps[0].env) == (["import numba\nprint(1)\n"], {"NUMBA_DUMP_IR": "1"})
    assert (repro.versions, repro.claim.errors[0].message) == ({"numba": "0.61.0"}, "lost")
    assert read_report(Report(issue, comments=(comment,))).versions["numba"] == "0.58.0"


@settings(deadline=None)
@given(
    st.lists(st.lists(st.sampled_from(["/repro", " ", "`", "```", "<code>", "</code>", "*", "-", "\\"])).map("".join))
)
def test_nothing_quoted_is_a_command(lines):
    assert find_command("\n".join(f"> {line}" for line in lines)) is None
