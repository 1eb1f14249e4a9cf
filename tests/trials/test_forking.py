import contextlib

import pytest

from repro_runners.environments import Builder, EnvironmentSpec
from repro_runners.model import Script, Step, Trial
from repro_runners.toolchains import TOOLCHAINS
from repro_runners.trials.forking import Forks
from repro_runners.trials.runner import Budget, TrialRunner

NUMBA = TOOLCHAINS["numba"]
IS_FORK = "'reprobot_probe.fork_server' in __import__('sys').modules"


def trial(text, *arguments, seconds=90, **variables):
    step = Step(argv=("python", "t.py", *arguments), env=variables)
    return Trial(script=Script(files={"t.py": f"import numba\n{text}\n"}, steps=(step,)), seconds=seconds)


@pytest.fixture
def runner(settings, request):
    """A test may give the imports that its scripts share, beside numba."""
    shared = trial(getattr(request, "param", "")).script
    builder = Builder(settings)
    release = next(release for release in builder.releases(NUMBA) if str(release.version) == "0.61.0")
    with (
        builder.open(EnvironmentSpec(NUMBA, release)) as built,
        contextlib.closing(Forks(built.jail, NUMBA, shared)) as forks,
    ):
        yield TrialRunner(built.jail, Budget(600, 100), 1, forks)


def test_a_fork_does_what_a_fresh_process_does(runner):
    trials = [
        trial("import sys\nprint(__name__, __file__, sys.argv, sys.path[0])\nsys.exit('gave up')", "a"),
        trial("import atexit\natexit.register(print, 'last')\nkept = open('f', 'w')\nkept.write('x')\n{}['key']"),
        trial("import ctypes\nctypes.CDLL(None).puts(b'native')\nctypes.string_at(0)"),
        trial("numba.njit(lambda: 1)()", NUMBA_DUMP_BYTECODE="1"),
    ]
    for one, forked in zip(trials, runner.run_all(trials), strict=True):
        seen = [
            (step.ending, step.detail, step.stdout, step.stderr, step.error, step.written, len(step.stages))
            for step in (forked.steps[0], runner.jail.run(one).steps[0])
        ]
        assert seen[0] == seen[1]
    assert runner.forks.is_trusted


@pytest.mark.parametrize("runner", ["import numpy.random"], indirect=True)
def test_a_fork_sees_nothing_of_the_one_before(runner):
    leave = "import os, subprocess\nnumba.mark = 1\nopen('/tmp/left', 'w')\nsubprocess.Popen(['sleep', '99'])"
    look = "import os\nprint(hasattr(numba, 'mark'), os.listdir('/tmp'), sum(map(str.isdigit, os.listdir('/proc'))))"
    sockets = "import glob, os\nprint([p for p in glob.glob('/proc/self/fd/*') if 'socket' in os.path.realpath(p)])"
    draw = "import numpy\nprint(numpy.random.rand())"
    texts = (f"import numpy.random\n{text}" for text in (leave, look, sockets, draw, draw + " ", f"print({IS_FORK})"))
    _, left, open_sockets, one, other, is_fork = (run.steps[0].stdout for run in runner.run_all([*map(trial, texts)]))
    assert (left, open_sockets, is_fork) == ("False [] 2\n", "[]\n", "True\n")
    assert one != other


@pytest.mark.parametrize(
    "unfit",
    [
        trial("", NUMBA_TRACE="1"),
        trial("", NUMBA_DISABLE_JIT="1"),
        trial("import os\nos.environ['OMP_NUM_THREADS'] = '1'"),
        Trial(script=Script(files={"t.py": "print(1)"}, steps=(Step(argv=("python", "t.py")),))),
    ],
)
def test_what_acts_at_import_gets_a_fresh_process(runner, unfit):
    assert runner.forks.can_run(trial("", NUMBA_DUMP_IR="1"))
    assert not runner.forks.can_run(unfit)


def test_forks_that_differ_from_a_fresh_process_are_dropped(runner):
    telling = trial(f"print({IS_FORK})")
    assert runner.run(telling).steps[0].stdout == "True\n"
    assert [run.steps[0].stdout for run in runner.repeat([telling], 2)[0]] == ["False\n"] * 2
    assert not runner.forks.is_trusted


@pytest.mark.slow
def test_a_hang_that_only_a_fork_has_is_not_reported(runner):
    runner.run(trial(""))
    assert runner.run(trial(f"import time\ntime.sleep(999 * ({IS_FORK}))", seconds=5)).steps[0].passed


@pytest.mark.parametrize("runner", ["import numpy.random"], indirect=True)
@pytest.mark.parametrize(("seeding", "is_trusted"), [("", True), (f"numpy.random.seed(int({IS_FORK}))", False)])
def test_only_values_that_no_seed_fixes_may_differ_in_a_fork(runner, seeding, is_trusted):
    runner.repeat([trial(f"import numpy.random\n{seeding}\nprint(numpy.random.rand(20))")], 2)
    assert runner.forks.is_trusted is is_trusted


def test_a_fork_fills_fresh_memory_as_a_new_process_does(runner):
    filled = trial("import numpy\nprint(set(numpy.empty(5000, 'u1').tolist()))", MALLOC_PERTURB_="85")
    assert runner.forks.can_run(filled)
    assert [run.steps[0].stdout for run in runner.repeat([filled], 2)[0]] == ["{170}\n"] * 2
    assert runner.forks.is_trusted


@pytest.mark.parametrize(("first", "runs"), [("pass", 1), ("os.mkdir('left')", 2), ("open('/dev/shm/left', 'w')", 2)])
def test_a_step_after_one_that_left_no_trace_is_not_run_again_alone(runner, first, runs):
    steps = tuple(Step(argv=("python", "-c", f"import os; {line}")) for line in (first, "print(os.listdir())"))
    both = Trial(script=Script(files={}, steps=steps))
    runner.run(both)
    assert runner.run(both.running(both.script.alone(1))).steps[0].stdout == "[]\n"
    assert runner.budget.used == runs
