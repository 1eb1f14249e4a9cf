"""Which commit a report is run on, and what is said of it."""

import datetime

import pytest

import reprobot
from bot.github.commands import find_command
from tests.environments.local_index import save_wheel
from tests.service.harness import complete
from tests.triage.project import BROKEN, BUGGY, COMPILES, REPORT, WORKS

ON_0_50 = REPORT.format(version="0.50.0")


def triaged(project, prose, **options):
    return reprobot.triage(text=f"{prose}\n\n{ON_0_50}", checkout=project.folder, dumps=False, **options)


@pytest.mark.parametrize(("words", "commit"), [("main", "main"), ("7C606799 bisect", "7c606799"), ("gpu", None)])
def test_a_command_may_name_a_commit(words, commit):
    assert find_command(f"/repro {words}").overrides.commit == commit


@pytest.mark.parametrize(("words", "hint"), [("main 7c606799", "one commit"), ("mian", "`main`"), ("7c60", "7c60")])
def test_a_commit_that_is_mistyped_gets_a_hint(words, hint):
    assert hint in find_command(f"/repro {words}").reply


def test_the_commit_that_a_report_names_goes_before_the_releases(project):
    project.release("0.50.0", BUGGY)
    commit = project.change("Tidy", BUGGY + "# tidied\n")
    result = triaged(project, f"I built commit {commit[:9]}.")
    assert result.comment.startswith(f"**Reproduced** on numba commit `{commit[:8]}`.")
    assert f"reprobot run repro.sh --toolchain numba --commit {commit[:12]}" in result.comment
    assert "numba==" not in result.findings.install


@pytest.mark.slow
def test_a_named_commit_that_cannot_show_it_leaves_the_answer_to_the_releases(project):
    project.release("0.50.0", BUGGY)
    commit = project.change("Break it", BROKEN)
    findings = triaged(project, f"I built commit {commit[:9]}.").findings
    assert (findings.verdict, findings.environment.name) == ("reproduced", "0.50.0")
    assert f"commit `{commit[:8]}`, which gave no verdict" in findings.remarks[0]


@pytest.mark.slow
def test_main_of_the_reports_day_is_run_when_no_release_shows_it_and_its_history_is_told(project):
    project.release("0.50.0", WORKS)
    project.commit("Reword", {"README": "words"}, "2025-02-01")
    brought = project.commit("Fold more", {"numba/folding.py": BUGGY}, "2025-02-02")
    of_the_day = project.commit("Reword again", {"README": "more"}, "2025-02-03")
    fix = project.commit("Keep the constant", {"numba/folding.py": WORKS}, "2025-02-10")
    project.commit("Reword once more", {"README": "less"}, "2025-02-11")
    result = triaged(project, "This is on the main branch.", date=datetime.date(2025, 2, 5), history=True)
    history = result.findings.history
    assert (result.findings.environment.commit, history.first_bad_commit, history.fix_commit) == (
        of_the_day,
        brought,
        fix,
    )
    assert (history.first_bad, history.fixed_in) == (None, None)
    assert f"on numba main at `{of_the_day[:8]}`. Fixed in commit `{fix[:8]}`." in result.comment

    later = triaged(project, "This is on the main branch.", date=datetime.date(2025, 2, 12)).findings
    assert (later.verdict, later.environment.commit) == ("inconclusive", None)
    assert "Also tried: numba main at" in later.remarks[0]


@pytest.mark.slow
def test_a_later_release_from_another_branch_is_not_called_the_fix(project):
    project.release("0.50.0", WORKS)
    commit = project.change("Fold more", BUGGY)
    project.git("checkout", "-b", "stable", "0.50.0")
    project.release("0.50.1")
    history = triaged(project, "", commit=commit, history=True).findings.history
    assert (history.fixed_in, history.went, history.first_bad_commit) == (None, None, commit)


@pytest.mark.slow
def test_a_commit_that_passes_on_another_commits_libraries_settles_nothing(project):
    project.change("Add a library", **{"numba/fast.so": "stands for a wheel's library", "numba/fast.c": "int x;"})
    project.release("0.50.0", WORKS + COMPILES)
    project.git("rm", "numba/fast.so")
    same, other = project.change("Leave it to the build"), project.change("Change it", **{"numba/fast.c": "int y;"})
    assert triaged(project, "", commit=same).verdict == "not-reproduced"
    findings = triaged(project, "", commit=other).findings
    assert findings.verdict == "inconclusive"
    assert "`numba/fast.c` is not as in numba 0.50.0" in findings.reason


@pytest.mark.slow
def test_in_the_app_main_and_a_commit_are_run_and_no_release_stands_in(github, project, server):
    project.release("0.50.0", BUGGY)
    old, new = project.git("rev-parse", "HEAD"), project.change("Keep the constant", WORKS + COMPILES)
    issue = github.add_issue(ON_0_50)
    for words, said in [
        ("main", f"**Not reproduced** on numba main at `{new[:8]}`"),
        (old[:7], f"**Reproduced** on numba commit `{old[:8]}`"),
        ("0123abc", "**Inconclusive**. No branch or tag of the repository has `0123abc`"),
    ]:
        complete(server, github.commented(issue, f"/repro {words}"))
        assert said in issue.replies[-1].body


def test_a_registered_build_is_named_and_is_not_installed_from_the_index(project, tmp_path, monkeypatch):
    project.release("0.50.0", WORKS)
    save_wheel(tmp_path / "wheels", "numba", "0.50.0", files={"numba/__init__.py": BUGGY})
    (tmp_path / "builds.toml").write_text(
        '[[build]]\ntoolchain="numba"\nversion="0.50.0"\ndate=2025-01-01\nwheels="wheels"'
    )
    monkeypatch.setenv("REPROBOT_BUILDS_FILE", str(tmp_path / "builds.toml"))
    result = reprobot.triage(text=ON_0_50, dumps=False)
    assert result.comment.startswith("**Reproduced** on numba 0.50.0 (the operator's build).")
    assert "numba==" not in result.findings.install
