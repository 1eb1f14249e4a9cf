"""`reprobot check`, as a maintainer and `git bisect run` use it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from bot.cli import app
from bot.triage.local import check as checking
from tests.triage.project import BROKEN, BUGGY, REPORT, WORKS

REPROBOT = Path(sys.executable).with_name("reprobot")


@pytest.fixture
def report(tmp_path):
    (tmp_path / "report.md").write_text(REPORT.format(version="0.50.0"))
    return tmp_path / "report.md"


def check(*arguments):
    return CliRunner().invoke(app, ["check", *map(str, arguments)])


def state_of(folder):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


def test_uncommitted_edits_count_and_the_report_is_diagnosed_once(project, report):
    project.change("Add data", **{"numba/table.dat": "built"})
    project.release("0.50.0", BUGGY)
    project.git("rm", "numba/table.dat")
    project.folder.chmod(0o700)
    first, folding = check(report, "--tree", project.folder), project.folder / "numba/folding.py"
    assert (first.exit_code, "Diagnosing" in first.stderr) == (1, True)
    assert "From the tree: 2 files of numba/" in first.stdout
    assert "From the wheel of numba 0.50.0: `numba/table.dat`" in first.stdout

    # As long as before and in the same second, which bytecode cannot tell from no edit.
    times = folding.stat()
    folding.write_text(BUGGY.replace("n > 2", "n > 9"))
    os.utime(folding, ns=(times.st_atime_ns, times.st_mtime_ns))
    before = state_of(project.folder)
    second = check(report, "--tree", project.folder / "numba")
    assert (second.exit_code, "Diagnosing" in second.stderr) == (0, False)
    assert state_of(project.folder) == before

    (project.folder / "numba/added.py").write_text(WORKS)
    folding.write_text("from .added import fold\n")
    assert check(report, "--tree", project.folder).exit_code == 0
    (project.folder / "numba/added.py").unlink()
    assert check(report, "--tree", project.folder).exit_code == 125
    folding.write_text(BROKEN)
    other = check(report, "--tree", project.folder)
    assert (other.exit_code, "something unrelated" in other.stdout) == (125, True)


@pytest.mark.slow
def test_git_bisect_finds_the_commit_past_one_that_cannot_tell(project, report):
    project.release("0.49.0", WORKS)
    for number, folding in enumerate([WORKS, BROKEN, BROKEN, WORKS]):
        project.change("Work", f"{folding}# {number}\n")
    brought = project.change("Fold more", BUGGY)
    project.release("0.50.0")
    project.git("bisect", "start", "0.50.0", "0.49.0")
    done = subprocess.run(["git", "bisect", "run", REPROBOT, "check", report], cwd=project.folder, capture_output=True)
    assert f"{brought} is the first bad commit" in done.stdout.decode()


@pytest.mark.slow
def test_a_symptom_that_no_release_has_must_first_be_seen_in_the_tree(project, report):
    project.release("0.50.0", WORKS)
    folding = project.folder / "numba/folding.py"
    unseen = check(report, "--tree", project.folder)
    assert (unseen.exit_code, "has not been seen" in unseen.stdout) == (125, True)
    for text, status in [(BUGGY, 1), (WORKS, 0)]:
        folding.write_text(text)
        assert check(report, "--tree", project.folder).exit_code == status


def test_every_failure_of_ours_is_one_that_git_bisect_skips(project, report, tmp_path, monkeypatch):
    (tmp_path / "wish.md").write_text("Please add a flag.")
    for arguments, said in [
        ([], "Missing argument"),
        ([report, "--tre", "."], "No such option"),
        ([report, "--with", "numba"], "is not complete"),
        ([tmp_path / "absent.md"], "No such file"),
        ([report, "--tree", tmp_path / "absent"], "is not a folder"),
        ([tmp_path / "wish.md"], "nothing to run"),
    ]:
        done = check(*arguments)
        assert (done.exit_code, said in done.output) == (125, True), done.output
    assert check("--help").exit_code == 0
    monkeypatch.setattr(checking, "check", lambda *_: 1 / 0)
    assert check(report).exit_code == 125
    monkeypatch.setenv("REPROBOT_CACHE_GB", "much")
    assert check(report).exit_code == 125


@pytest.mark.slow
def test_an_earlier_wheel_does_not_clear_a_tree(project, report):
    """The fault is in a file that only the wheels have, as a library is."""
    reads_it = "import os\nexec(open(os.path.join(os.path.dirname(__file__), 'fold.built')).read())\n"
    built = project.folder / "numba/fold.built"
    project.change("Generate the folder", reads_it, **{".gitignore": "*.built"})
    built.write_text(WORKS)
    project.release("0.49.0")
    between = project.change("Change the generator")
    built.write_text(BUGGY)
    project.release("0.50.0")
    built.unlink()

    assert check(report, "--tree", project.folder).exit_code == 1
    project.git("checkout", "--detach", between)
    unsure = check(report, "--tree", project.folder)
    assert (unsure.exit_code, "is there on that of 0.50.0" in unsure.stdout) == (125, True)
    assert check(report, "--tree", project.folder, "--with", "numba==0.50.0").exit_code == 1
