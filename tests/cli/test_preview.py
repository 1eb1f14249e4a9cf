import pytest
from typer.testing import CliRunner

from bot.cli import app
from tests.fake_github import REPOSITORY
from tests.reports import NUMBA, report

OUT_OF_BOUNDS = "import numpy as np, numba\nassert numba.njit(lambda a: a[2])(np.arange(4)[:2]) == 0"


@pytest.fixture
def preview(github):
    variables = {"REPROBOT_GITHUB_API_URL": github.url, "GITHUB_TOKEN": ""}
    return lambda *arguments: CliRunner().invoke(app, ["preview", *arguments], env=variables, catch_exceptions=False)


def test_it_shows_what_would_be_posted_and_writes_nothing(github, preview):
    github.config[REPOSITORY] = "skip_labels: wontfix\nverdict_labels: {reproduced: confirmed}"
    github.add_issue("Too old to be listed.")
    github.add_issue(report(f"{NUMBA} gives a wrong result.", OUT_OF_BOUNDS), title="Wrong \x1b[2Jvalue")
    github.add_issue(report(f"{NUMBA} gives a wrong result.", OUT_OF_BOUNDS), labels=["wontfix"])
    github.add_pull_request("A change.")
    github.add_issue("Please support this.")

    shown = preview(REPOSITORY, "--limit", "3").stdout
    assert [line for line in shown.splitlines() if line.startswith(("Silent", "It would"))] == [
        "Silent: it has no code, or is a feature request or about speed.",
        "Silent: the label filter leaves it out.",
        "It would post this comment. It would apply the label confirmed.",
        "It would have commented on 1 of 3 issues. Nothing was posted.",
    ]
    assert "reaches outside an array" in shown
    assert "\x1b" not in shown
    assert {call.method for call in github.calls} == {"GET"}


def test_errors_are_one_line(github, preview):
    github.config[REPOSITORY] = "automatic: perhaps"
    for name, said in (("no-slash", "OWNER/REPO"), (REPOSITORY, "line 1")):
        result = preview(name)
        (line,) = result.stderr.splitlines()
        assert (result.exit_code, said in line) == (2, True)


@pytest.mark.slow
def test_a_backlog_is_written_as_pages_and_is_not_run_twice(github, preview, tmp_path):
    first, second = (github.add_issue(report(f"{NUMBA} gives a wrong result.", OUT_OF_BOUNDS)) for _ in range(2))
    assert "Issue 1 of 1" in preview(REPOSITORY, "--limit", "1", "--out", str(tmp_path)).stderr
    again = preview(REPOSITORY, "--out", str(tmp_path))
    assert (again.stderr.count("Running the script"), "on 2 of 2 issues" in again.stdout) == (1, True)
    assert all(f'href="{one.number}.html"' in (tmp_path / "index.html").read_text() for one in (first, second))
    assert "reaches outside an array" in (tmp_path / f"{second.number}.html").read_text()
    second.body += "\nEdited."
    assert preview(REPOSITORY, "--out", str(tmp_path)).stderr.count("Running the script") == 1
