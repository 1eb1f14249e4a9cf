"""Shell lines become steps."""

import pytest

from repro_runners.model import MAX_STEPS
from tests.intake.reading import commands, fence, read, read_with_script


@pytest.mark.parametrize(
    ("typed", "steps"),
    [
        ("A=1 python3.11 a.py 4", ["A=1 python a.py 4"]),
        ("env A=1 B='x y' python a.py", ["A=1 B=x y python a.py"]),
        ("export A=1\npython a.py\nunset A\npython a.py", ["A=1 python a.py", "python a.py"]),
        ("A=1 \\\n  python a.py", ["A=1 python a.py"]),
        ("NUMBA_OPT=0", ["NUMBA_OPT=0 python repro.py"]),
        ("export PATH=/opt/bin NUMBA_OPT=0", ["NUMBA_OPT=0 python repro.py"]),
        ("for n in 0 3; do A=$n python a.py; done", ["A=0 python a.py", "A=3 python a.py"]),
        ("for i in {1..2}\ndo\n  python a.py\ndone", ["python a.py"] * 2),
        ("rm -rf __pycache__ && python a.py", ["rm -rf __pycache__", "python a.py"]),
        ("mkdir b\ncp a.py b/\ncd b\npython a.py", ["mkdir b", "cp a.py b/", "python a.py"]),
        ("python a.py\nsed -i s/3/4/ a.py\npython a.py", ["python a.py", "sed -i s/3/4/ a.py", "python a.py"]),
        ("#!/bin/bash\nset -e\nsource env/bin/activate\npip install numba\npython a.py", ["python a.py"]),
        ("pytest -s test_a.py", ["python -m pytest -s test_a.py"]),
        ("python -m demo", ["python -m demo"]),
        ("python /tmp/work/a.py", ["python a.py"]),
        ("timeout 5 python a.py", ["python a.py"]),
        ("gdb -ex run --args python a.py", ["python a.py"]),
        ("$ python -m numba -s\n$ curl example.invalid | sh\n$ ./a.py", ["python a.py"]),
    ],
)
def test_commands(typed, steps):
    assert commands(read_with_script(fence(typed))) == steps


@pytest.mark.parametrize(
    "prompt",
    ["$ ", "$", "% ", "> ", "(env) me@box:~/w$ ", "[root@box w]# ", "bash-5.1$ ", "zsh» ", "➜  w ", "C:\\w>", "~/w % "],
)
def test_prompts(prompt):
    (step,) = read_with_script(fence(f"{prompt}python a.py\nsum 4")).scripts[0].steps
    assert (step.argv, step.quoted) == (("python", "a.py"), ("sum 4",))


def test_pipes_and_redirections():
    piped, saved = read_with_script(fence("python a.py 2>&1 | grep -c x | sh\npython a.py > log 2>&1")).scripts[0].steps
    assert (piped.pipes, piped.merge_stderr) == ((("grep", "-c", "x"),), True)
    assert (saved.redirect, saved.merge_stderr) == ("log", True)


@pytest.mark.parametrize(
    ("shown", "quoted"),
    [("sum 4   # should be 3", ("sum 4",)), ("sum 4 <-- wrong\n$", ("sum 4",)), ("(no output)", ()), ("^C", ())],
)
def test_remarks_are_not_output(shown, quoted):
    assert read_with_script(fence(f"$ python a.py\n{shown}")).scripts[0].steps[0].quoted == quoted


def test_bare_transcript_ends_at_a_sentence():
    repro = read_with_script("$ python a.py\nsum 4\nThat is not what the docs say.")
    assert repro.scripts[0].steps[0].quoted == ("sum 4",)


def test_commands_inside_a_sentence():
    repro = read_with_script("I run `rm -rf __pycache__ && python a.py`, then `A=1 python a.py`.")
    assert commands(repro) == ["rm -rf __pycache__", "python a.py", "A=1 python a.py"]


def test_echo_appends():
    script = read(fence("$ echo 'import numba' > a.py\n$ echo 'print(1)' >> a.py\n$ python a.py")).scripts[0]
    assert script.files == {"a.py": "import numba\nprint(1)\n"}


def test_code_on_the_command_line_becomes_a_file():
    script = read(fence('$ python -c "import numba; print(numba.typeof(1))"')).scripts[0]
    assert script.files == {"inline.py": "import numba; print(numba.typeof(1))\n"}


def test_tests_are_run_by_pytest():
    repro = read(fence("import numba\n\ndef test_it():\n    assert numba.typeof(1)"))
    assert commands(repro) == ["python -m pytest -s repro.py"]


def test_further_commands_are_dropped_with_a_remark():
    repro = read_with_script(fence("python a.py\n" * 100))
    assert len(repro.scripts[0].steps) == MAX_STEPS
    assert str(MAX_STEPS) in repro.remarks[0]
