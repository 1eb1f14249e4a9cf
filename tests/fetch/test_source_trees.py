import subprocess

import pytest

from bot.intake import Report
from bot.triage.pipeline import triage
from tests.reports import NUMBA

REPORT = f"{NUMBA} fails a test.\n```\n$ pytest tests/test_sum.py -k small\nValueError: the test of the release\n```"
TEST = "import numba\ndef test_small():\n    assert numba.njit(lambda: 1)() == 1\n    raise ValueError({!r})\n"


@pytest.fixture
def repository(tmp_path):
    """The release's test fails as reported, and a later one does not. Its own package must never be imported."""

    def git(*arguments):
        identity = ["-c", "user.name=tests", "-c", "user.email=tests@example.com"]
        return subprocess.run(["git", *identity, "-C", tmp_path, *arguments], check=True, capture_output=True).stdout

    git("init")
    (tmp_path / "tests").mkdir()
    (tmp_path / "numba.py").write_text("raise SystemExit('the source shadows the installed build')")
    for tag, message in (("0.61.0", "the test of the release"), ("later", "something else altogether")):
        (tmp_path / "tests/test_sum.py").write_text(TEST.format(message))
        git("add", ".")
        git("commit", "-m", tag)
        git("tag", tag)
    return tmp_path, git("archive", "--format=tar.gz", "--prefix=compiler-0.61.0/", "0.61.0")


@pytest.mark.slow
def test_from_a_checkout_at_the_installed_builds_revision(settings, repository):
    findings = triage(Report(REPORT), settings, checkout=repository[0])
    assert findings.verdict == "reproduced"
    assert findings.adaptations == ("took `tests` from the repository at `0.61.0`",)


def test_from_the_issues_own_repository(settings, repository, github):
    github.files = {"https://codeload.github.com/example/compiler/tar.gz/0.61.0": repository[1]}
    findings = triage(Report(REPORT, repository="example/compiler"), settings, downloader=github.downloader())
    assert findings.verdict == "reproduced"


def test_with_no_repository_it_says_what_is_missing(settings):
    findings = triage(Report(REPORT), settings)
    assert findings.verdict == "inconclusive"
    assert "`--checkout`" in findings.reason
