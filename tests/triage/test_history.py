import dataclasses
import json
import os

import pytest

from bot.report import as_json, render_comment
from repro_runners.toolchains import TOOLCHAINS
from tests.environments.local_index import save_wheel
from tests.triage.asking import followed_up
from tests.triage.project import BROKEN, BUGGY, REPORT, WORKS, Repository


def history_of(version, repository=None):
    return followed_up(REPORT.format(version=version), history=True, repository=repository)


def test_a_bug_of_one_release_is_not_mixed_up_with_an_older_one(project):
    project.releases(BUGGY, WORKS, BUGGY, WORKS, WORKS)
    findings = history_of("0.52.0")
    answer = json.loads(as_json(findings))
    assert (answer["history"]["first_bad"], answer["history"]["fixed_in"]) == ("0.52.0", "0.53.0")
    assert "witness" not in answer
    assert render_comment(findings).splitlines()[0] == "**Reproduced** on numba 0.52.0. Fixed in 0.53.0."


def test_another_failure_is_skipped_and_leaves_a_range(project):
    project.releases(BROKEN, BUGGY, BROKEN, WORKS)
    findings = history_of("0.51.0")
    assert (findings.history.first_bad, findings.history.fixed_in, findings.history.came) == (None, None, None)
    assert "Fixed after 0.51.0, by 0.53.0." in render_comment(findings)


def test_the_latest_release_and_the_nightly_go_in_the_headline(project, tmp_path, monkeypatch):
    project.releases(BUGGY, BUGGY)
    save_wheel(tmp_path / "wheels", "numba", "0.52.0.dev1", files={"numba/__init__.py": WORKS})
    (tmp_path / "builds.toml").write_text('[[nightly]]\ntoolchain = "numba"\nwheels = "wheels"\n')
    monkeypatch.setenv("REPROBOT_BUILDS_FILE", str(tmp_path / "builds.toml"))
    findings = history_of("0.50.0")
    assert findings.history.fixed_in is None
    assert "Still there in 0.51.0, the latest release, but not in the nightly." in render_comment(findings)


def test_a_cached_environment_needs_no_network_however_old_the_list_is(project, tmp_path):
    project.releases(BUGGY)
    followed_up(REPORT.format(version="0.50.0"))
    for saved in (tmp_path / "cache/index").iterdir():
        os.utime(saved, (0, 0))
    project.release("0.51.0")
    project.index.requests.clear()
    followed_up(REPORT.format(version="0.50.0"))
    assert project.index.requests == []
    assert followed_up(REPORT.format(version="0.51.0")).environment.version == "0.51.0"


@pytest.mark.slow
def test_commits_are_run_and_broken_ones_are_passed_over(project):
    project.release("0.50.0")
    project.change("Break something else", BROKEN)
    project.change("Mend that", WORKS)
    brought = project.change("Fold more @everyone", BUGGY)
    project.release("0.51.0")
    project.change("Break it another way", BROKEN)
    project.change("Rewrite the folder", WORKS)
    project.release("0.52.0")
    findings = history_of("0.51.0", project)
    assert (findings.history.first_bad_commit, findings.history.fix_commit) == (brought, None)
    assert [commit.subject for commit in findings.history.went.suspects] == [
        "Break it another way",
        "Rewrite the folder",
    ]
    assert f"It came in 0.51.0, with `{brought[:8]}`: `Fold more @everyone`." in render_comment(findings)


def test_where_a_native_build_is_needed_the_commits_at_the_site_come_first(project, monkeypatch):
    numba = TOOLCHAINS["numba"]
    native = dataclasses.replace(
        numba,
        repository=dataclasses.replace(numba.repository, runs_unbuilt=False),
        runtime=dataclasses.replace(numba.runtime, warm_up="import numba"),
    )
    monkeypatch.setitem(TOOLCHAINS, "numba", native)
    project.release("0.50.0", BUGGY.replace("'the folder lost a constant'", ""))
    project.change("Reword the manual", README="words")
    project.change("Keep the constant", WORKS)
    project.release("0.51.0")
    report = REPORT.format(version="0.50.0").replace(": the folder lost a constant", "")
    findings = followed_up(report, history=True, repository=project)
    went = findings.history.went
    assert findings.history.fix_commit is None
    assert went.commit_count == 3
    assert [(commit.subject, commit.touches_cause) for commit in went.suspects[:2]] == [
        ("Keep the constant", True),
        ("Reword the manual", False),
    ]
    assert "would need a native build" in render_comment(findings)


def test_another_projects_tags_are_not_searched(project, tmp_path):
    project.releases(BUGGY, WORKS)
    other = Repository(tmp_path / "other")
    for tag in ("0.50.0", "0.51.0"):
        other.commit(f"Our own {tag}", {"ours.py": tag})
        other.git("tag", tag)
    comment = render_comment(history_of("0.50.0", other))
    assert "does not hold the source of numba" in comment
    assert "Our own" not in comment


def test_a_checkout_without_the_tags_says_so(project):
    project.releases(BUGGY, WORKS)
    project.git("tag", "--delete", "0.51.0")
    assert "has no commits `0.50.0..0.51.0`" in render_comment(history_of("0.50.0", project))
