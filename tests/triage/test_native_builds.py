"""Commits whose C++ is built by the operator's command, with a real compiler and ccache in the real sandbox."""

import shutil
import subprocess
import threading

import pytest

import reprobot
from bot.fetch.checkout import Checkout
from bot.intake import Report
from bot.triage.later_jobs import LaterJobs
from bot.triage.pipeline import triage
from bot.triage.runner import LocalRunner
from repro_runners.environments.from_source.native import NativeBuild
from repro_runners.settings import RunnerSettings
from tests.service.harness import complete, wait_for
from tests.triage.native_project import BUILD, NO_CPP, PYTHON, RIGHT, WRONG
from tests.triage.project import BUGGY, REPORT, WORKS, Repository

NATIVE = True
ON_0_50 = REPORT.format(version="0.50.0")


def on_commit(project, commit, **options):
    steps = []
    result = reprobot.triage(text=ON_0_50, checkout=project.folder, commit=commit, progress=steps.append, **options)
    return result.findings, sum(step.startswith("Building") for step in steps)


def compiler_cache(tmp_path):
    return {path: path.read_bytes() for path in (tmp_path / "cache/ccache").rglob("*") if path.is_file()}


def test_a_bisection_builds_its_commits_and_skips_one_that_does_not_build(project, tmp_path):
    project.native("Fold less", WRONG)
    project.release("0.50.0", BUGGY)
    broken = [project.native("Break the build", NO_CPP, **{"README.md": str(number)}) for number in range(4)]
    project.native("Mend the build", WRONG)
    fix = project.native("Keep the constant", RIGHT)
    project.release("0.51.0", WORKS)

    steps = []
    result = reprobot.triage(text=ON_0_50, checkout=project.folder, history=True, progress=steps.append)
    assert result.findings.history.fix_commit == fix
    assert sum(step.startswith("The build was done") for step in steps) == 2  # one for each state of the C++
    assert any(commit[:8] in result.findings.build_logs[0].title for commit in broken)
    page = result.write_page(tmp_path / "out").read_text()
    assert "this is no C++ &lt;b&gt;@everyone" in page


def test_a_pull_request_is_built_and_cannot_poison_what_others_use(project, tmp_path):
    base = project.native("Fold less", WRONG)
    project.release("0.50.0", BUGGY)
    settings, checkout = RunnerSettings(), Checkout(project.folder)
    findings, later_jobs = triage(Report(ON_0_50), settings), LaterJobs(settings, LocalRunner(settings))

    def judged(head, by_maintainer=True):
        return later_jobs.on_pull_request(
            findings, print, checkout, 1, base, head, by_maintainer=by_maintainer
        ).comparison

    assert judged(project.change("Tidy", PYTHON + "# tidied\n"), by_maintainer=False).result == "not-fixed"
    cached = compiler_cache(tmp_path)
    assert any(path.name != "stats" for path in cached)

    # Its C++ is right, and its build leaves a wrong library, and tries to leave wrong objects in the cache.
    poisoning = f"""
        if grep -q poison numba/folding.py; then
            unset CCACHE_READONLY; find /ccache -type f -exec cp build.sh {{}} ';' || true; touch /ccache/mark || true
            echo '{WRONG.strip()}' > src/fold.cc
        fi
        {BUILD}"""
    poisoned = project.native("Fix it", RIGHT, **{"build.sh": poisoning, "numba/folding.py": PYTHON + "# poison\n"})
    assert "only someone with the triage role" in judged(poisoned, by_maintainer=False).reason
    assert judged(poisoned).result == "not-fixed"
    honest = project.change("The same native files", PYTHON)
    assert (judged(honest).result, judged(honest).is_built) == ("fixed", True)
    assert compiler_cache(tmp_path) == cached
    assert on_commit(project, honest)[0].verdict == "not-reproduced"


@pytest.mark.slow
def test_a_build_gets_its_submodules_and_no_network(project, tmp_path):
    library = Repository(tmp_path / "library")
    library.commit("Start", {"limit.h": "#define LIMIT 2\n"})
    project.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.folder), "third/library")
    source = '#include "../third/library/limit.h"\n' + WRONG.replace("2", "LIMIT")
    offline = "test $(grep -c : /proc/net/dev) = 1\n"
    commit = project.native("Use a library", source, **{"build.sh": offline + BUILD})
    project.release("0.50.0", WORKS)
    findings, _ = on_commit(project, commit)
    assert (findings.verdict, findings.environment.composition.own_libraries) == ("reproduced", ("numba/libfold.so",))

    project.allow_builds("submodules = []")
    assert "limit.h" in on_commit(project, commit)[0].build_logs[0].text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setting", "command", "said"),
    [
        ("minutes = 0.02", "sleep 60", "it ran out of time"),
        ("disk_mb = 8", "head -c 6M /dev/zero > a; head -c 6M /dev/zero > b", "failed"),
        ("", "true", "left nothing to keep"),
    ],
)
def test_a_build_has_limits_of_its_own_and_a_failure_is_remembered(project, setting, command, said):
    project.release("0.50.0", BUGGY)
    project.allow_builds(setting)
    commit = project.change("Build otherwise", **{"build.sh": command})
    findings, builds = on_commit(project, commit)
    assert (findings.verdict, builds) == ("inconclusive", 1)
    assert said in findings.reason
    assert on_commit(project, commit)[1] == 0


@pytest.mark.slow
def test_a_commit_that_is_older_than_every_wheel_runs_and_its_fix_is_found(project):
    shown = project.commit("Fold less", {"src/fold.cc": WRONG}, "2024-06-01")
    fix = project.commit("Keep the constant", {"src/fold.cc": RIGHT}, "2024-06-02")
    project.release("0.50.0", WORKS)
    findings, _ = on_commit(project, shown, history=True)
    assert "numba" not in findings.environment.packages
    assert (findings.history.fix_commit, findings.history.fixed_in) == (fix, None)


@pytest.mark.slow
def test_no_first_comment_waits_for_a_build(github, project, server, monkeypatch):
    project.release("0.50.0", WORKS)
    commit = project.native("Fold less", WRONG)
    started, may_go_on, build = threading.Event(), threading.Event(), NativeBuild._build_into
    monkeypatch.setattr(NativeBuild, "_build_into", lambda *given: (started.set(), may_go_on.wait(120), build(*given)))
    issue, other = (github.add_issue(f"At commit {commit[:10]}:\n\n{ON_0_50}") for _ in range(2))
    try:
        github.commented(issue, "/repro").send(server.url)
        assert started.wait(120)
        github.commented(other, "/repro").send(server.url)
        wait_for(lambda: other.bot_comments)
        assert all("will now try to build" in one.bot_comments[0].body for one in (issue, other))
    finally:
        may_go_on.set()
    wait_for(lambda: f"**Reproduced** on numba commit `{commit[:8]}`" in other.bot_comments[0].body)
    assert len(issue.bot_comments) == 1


@pytest.mark.slow
def test_in_the_app_only_a_maintainer_has_a_pull_request_built(github, project, server):
    base = project.native("Fold less", WRONG)
    project.release("0.50.0", BUGGY)
    project.git("checkout", "--detach")
    issue, pull_request = github.add_issue(ON_0_50), github.add_pull_request("A fix")
    pull_request.commits = base, project.native("Keep the constant", RIGHT)
    project.git("update-ref", f"refs/pull/{pull_request.number}/head", "HEAD")
    complete(server, github.commented(pull_request, f"/repro #{issue.number}"))
    assert "only someone with the triage role" in pull_request.replies[-1].body
    github.roles["maintainer"] = "maintain"
    complete(server, github.commented(pull_request, f"/repro #{issue.number}", author="maintainer"))
    assert "**Fixed:**" in pull_request.replies[-1].body
    assert "Both were built from source" in pull_request.replies[-1].body


def test_a_trees_own_library_is_run_and_a_stale_one_is_named(project, tmp_path):
    project.native("Fold less", WRONG)
    project.release("0.50.0", BUGGY)
    subprocess.run(["sh", "build.sh"], cwd=project.folder, check=True)
    (project.folder / "src/fold.cc").write_text(RIGHT)

    stale = reprobot.triage(text=ON_0_50, tree=project.folder).findings
    assert stale.verdict == "reproduced"
    assert "`src/fold.cc` is newer than `numba/libfold.so`" in stale.remarks[0]
    subprocess.run(["sh", "build.sh"], cwd=project.folder, check=True)
    built = reprobot.triage(text=ON_0_50, tree=project.folder).findings
    assert built.verdict == "not-reproduced"
    assert "its own `numba/libfold.so`" in " ".join(built.remarks)


@pytest.mark.slow
def test_a_failure_is_one_commits_own_and_a_clones_other_branches_are_strangers(project, tmp_path):
    project.release("0.50.0", BUGGY)
    project.git("checkout", "-b", "someones")
    broken = project.change("Build a test", **{"build.sh": f"sh tests/check.sh\n{BUILD}", "tests/check.sh": "exit 1"})
    mended = project.change("Mend the test", **{"tests/check.sh": "exit 0"})
    assert "failed" in on_commit(project, broken)[0].reason
    assert on_commit(project, mended)[0].verdict == "not-reproduced"
    assert compiler_cache(tmp_path) == {}


@pytest.mark.slow
def test_a_runner_that_lacks_the_diagnosed_build_does_not_say_that_the_fault_is_gone(project, tmp_path):
    project.release("0.50.0", WORKS)
    findings, _ = on_commit(project, project.native("Fold less", WRONG))
    for build in (tmp_path / "cache/environments").glob("*-native-*/files"):
        shutil.rmtree(build)
    settings = RunnerSettings()

    def history(checkout):
        jobs = LaterJobs(settings, LocalRunner(settings))
        return [*jobs.extend(findings, print, history=True, reduce=False, checkout=checkout, bisect=False)][-1].history

    assert "native build could not be had" in history(None).remark
    assert history(Checkout(project.folder)).came.before.version == "0.50.0"


@pytest.mark.slow
def test_the_app_fetches_submodules_from_its_own_server_with_no_token(github, project, server, tmp_path):
    library = Repository(tmp_path / "library")
    library.commit("Start", {"limit.h": "#define LIMIT 2\n"})
    github.git |= dict.fromkeys(("example/library", "example/private"), library.folder)
    github.public_git.add("example/library")
    project.release("0.50.0", WORKS)
    for name, url in [("library", "../library.git"), ("private", "../private.git"), ("local", str(library.folder))]:
        project.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.folder), f"third/{name}")
        project.git("config", "--file", ".gitmodules", f"submodule.third/{name}.url", url)
    source = '#include "../third/library/limit.h"\n' + WRONG.replace("2", "LIMIT")
    left_empty = "test ! -e third/private/limit.h\ntest ! -e third/local/limit.h\n"
    project.native("Use a library", source, **{"build.sh": left_empty + BUILD})
    issue = github.add_issue(ON_0_50)
    complete(server, github.commented(issue, "/repro main"))
    (reply,) = issue.replies
    assert "**Reproduced** on numba main at" in reply.body
