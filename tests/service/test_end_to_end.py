"""From a signed delivery to the comment, through `reprobot serve` and real compilers; only GitHub is fake."""

import re
from pathlib import Path

import pytest

from tests.fake_github import REPOSITORY
from tests.service.harness import ServerProcess

EXAMPLES = Path(__file__).parents[2] / "examples"
SECONDS = 1200  # The first run downloads a compiler.


@pytest.fixture
def process(github, tmp_path):
    github.config[REPOSITORY] = "history: false"
    with ServerProcess(tmp_path / "serve.log") as server:
        yield server


def deliver(process, delivery):
    """Send it, and give how its job ended."""
    assert delivery.send(process.url).status_code == 202
    ending = rf'"((?:posted|silent|ignored|refused|dropped|giving up): .*)", "delivery": "{delivery.id}"'
    return process.wait_for_log(ending, SECONDS)[1]


@pytest.mark.slow
def test_a_new_issue_gets_the_ir_that_a_dump_flag_changes(github, process):
    issue = github.add_issue((EXAMPLES / "dump-flag-changes-ir.md").read_text())
    assert deliver(process, github.opened(issue)) == "posted: reproduced"

    (comment,) = issue.bot_comments
    assert "NUMBA_DUMP_LLVM=1" in comment.body
    diff = re.search(r"^```diff\n(.*?)^```", comment.body, re.DOTALL | re.MULTILINE)[1]
    assert "DISubroutineType" in diff
    assert re.search(r"^[-+]!\d+ = ", diff, re.MULTILINE)


@pytest.mark.slow
def test_a_command_names_the_failing_pass_and_a_second_one_edits_the_comment(github, process):
    issue = github.add_issue((EXAMPLES / "tvm-pass-crash.md").read_text())
    assert deliver(process, github.commented(issue, "/repro")) == "posted: reproduced"
    (comment,) = issue.bot_comments
    assert "LowerOpaqueBlock" in comment.body

    # The same findings would need no edit, so spoil the first ones.
    comment.body = comment.body.replace("LowerOpaqueBlock", "an outdated name")
    assert deliver(process, github.commented(issue, "/repro")) == "posted: reproduced"
    assert issue.bot_comments == [comment]
    assert comment.edits == 1
    assert "LowerOpaqueBlock" in comment.body
