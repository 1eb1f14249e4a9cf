"""History, commits and reduction on real compilers. Each release is an environment, so these are slow."""

import shutil
from pathlib import Path

import pytest

from repro_runners.environments import Builder, EnvironmentSpec
from repro_runners.model import Script, Step, Trial
from repro_runners.toolchains import TOOLCHAINS
from tests.reports import findings_for, report
from tests.triage.asking import followed_up
from tests.triage.project import Repository

pytestmark = pytest.mark.slow
EXAMPLE = (Path(__file__).parents[2] / "examples/dump-flag-changes-ir.md").read_text()
UNRELATED = """\
def mean_{n}(values):
    total = 0
    for value in values:
        total += value * {n}
    return total / len(values)

class Box{n}:
    size = math.sqrt({n})

results.append(mean_{n}([1, 2, Box{n}.size]))
"""


def opened(settings, version, **fields):
    builder, toolchain = Builder(settings), TOOLCHAINS["numba-cuda"]
    release = next(release for release in builder.releases(toolchain) if str(release.version) == version)
    return builder.open(EnvironmentSpec(toolchain, release, **fields))


def test_the_example_came_and_went_with_these_releases_and_commits(settings, tmp_path):
    repository, changes = Repository(tmp_path / "repository"), []
    for version in ("0.5.0", "0.6.0", "0.7.0"):
        with opened(settings, version) as built:
            venv = next(mount.source for mount in built.jail.mounts if mount.target == "/env")
            shutil.rmtree(repository.folder / "numba_cuda", ignore_errors=True)
            shutil.copytree(next(venv.glob("lib/*/site-packages/numba_cuda")), repository.folder / "numba_cuda")
        changes.append(repository.commit(f"The code of {version}"))
        for number in range(2):
            repository.commit("Reword the manual", {"README": f"{version} {number}"})
        repository.git("tag", f"v{version}")
        repository.commit("Start on the next")
    history = followed_up(EXAMPLE, history=True, repository=repository).history
    assert (history.first_bad, history.fixed_in) == ("0.6.0", "0.7.0")
    assert [history.first_bad_commit, history.fix_commit] == changes[1:]


def test_the_example_buried_in_200_lines_reduces_to_a_test(settings):
    filler = [UNRELATED.format(n=n) for n in range(20)]
    kernel = '@cuda.jit("void(int32[:])")\ndef fill(cells):\n    cells[cuda.grid(1)] = 7\n'
    buried = EXAMPLE.replace(
        "from numba import cuda\n", "import math\nfrom numba import cuda\nresults = []\n" + "".join(filler[:10])
    )
    buried = buried.replace(
        "$ python scale.py", "".join([kernel, *filler[10:], "print(len(results))\n$ python scale.py"])
    )
    assert buried.count("\n") > EXAMPLE.count("\n") + 200
    findings = followed_up(buried, history=True, reduce=True)
    print(findings.reduced, findings.runs)
    assert len(findings.reduced.splitlines()) <= 15

    again = findings_for("With numba-cuda 0.6.0 the IR changes.", findings.reduced, f"$ {findings.reduced_command}")
    first, second = (one.causes[0] for one in (findings, again))
    assert (second.kind, second.switch, second.site) == (first.kind, first.switch, first.site)

    script = Script(files={"test_it.py": findings.regression_test.text}, steps=(Step(argv=("python", "-m", "pytest")),))
    for version, summary in (("0.6.0", "1 failed"), ("0.7.0", "1 passed")):
        with opened(settings, version, imports=frozenset({"pytest"})) as built:
            assert summary in built.jail.run(Trial(script=script)).steps[0].stdout


def test_a_symptom_that_is_an_absence_keeps_what_is_absent():
    script = """
        from numba import cuda

        @cuda.jit("void(int32[:])")
        def check(cells):
            cells[1] = 3
            assert cells[0] > 0
    """
    findings = followed_up(report("With numba-cuda 0.7.0 the assert never fires: it is missing.", script), reduce=True)
    assert findings.causes[0].kind == "output-eliminated"
    assert "assert cells[0] > 0" in findings.reduced
    assert "cells[1]" not in findings.reduced
