"""Several blocks: parts of one script, several files, and versions."""

import pytest

from tests.intake.reading import SCRIPT, commands, fence, read

LIBRARY = "from numba import njit\n\n@njit\ndef step(x):\n    return x + 1\n"
EDITED = LIBRARY.replace("x + 1", "x + 2")
MAIN = "from lib import step\nprint(step(1))\n"
CONSTANT = "from numba import njit\nSCALE = 2\nprint(njit(cache=True)(lambda: SCALE)())\n"


@pytest.mark.parametrize(
    "blocks",
    [
        ("`lib.py`:", fence(LIBRARY), "**main.py**", fence(MAIN)),
        ("Put this in lib.py", fence(LIBRARY), "and this in main.py:", fence(MAIN)),
        (fence(LIBRARY, "python title=lib.py"), fence(MAIN, "python:main.py")),
        (fence(f"$ cat lib.py\n{LIBRARY}$ cat main.py\n{MAIN}$ python main.py"),),
        ("The module:", fence(LIBRARY), "The caller, main.py:", fence(MAIN)),
    ],
)
def test_files_get_their_names(blocks):
    repro = read(*blocks)
    assert repro.scripts[0].files == {"lib.py": LIBRARY, "main.py": MAIN}
    assert commands(repro) == ["python main.py"]


@pytest.mark.parametrize("wrap", [str, fence])
def test_comments_name_files_in_one_block(wrap):
    files = read(wrap(f"# lib.py\n{LIBRARY}\n# main.py\n{MAIN}")).scripts[0].files
    assert files == {"lib.py": f"# lib.py\n{LIBRARY}", "main.py": f"# main.py\n{MAIN}"}


@pytest.mark.parametrize("lead", ["Then call it:", "After that, this prints the wrong output:"])
def test_parts_are_joined(lead):
    assert read(fence(LIBRARY), lead, fence("print(step(1))")).scripts[0].sources == [f"{LIBRARY}\nprint(step(1))\n"]


def test_definition_shown_after_its_use_goes_first():
    (text,) = (
        read(fence("import numba\nprint(f(1))"), "where", fence("@numba.njit\ndef f(x):\n    return x"))
        .scripts[0]
        .sources
    )
    assert text == "import numba\n@numba.njit\ndef f(x):\n    return x\n\nprint(f(1))\n"


def test_failing_version_goes_before_the_one_that_works():
    failing = SCRIPT.replace("cache", "parallel")
    repro = read("This simple script works:", fence(SCRIPT), "This one crashes:", fence(failing))
    assert [script.sources for script in repro.scripts] == [[failing], [SCRIPT]]


def test_new_definition_makes_a_variant():
    repro = read(fence(f"{LIBRARY}print(step(1))"), "This works:", fence("@njit\ndef step(x):\n    return x + 2"))
    assert [script.sources[0] for script in repro.scripts] == [f"{text}print(step(1))\n" for text in (LIBRARY, EDITED)]


def test_version_check_is_no_script():
    repro = read(fence(">>> import numba\n>>> numba.__version__\n'0.58.1'"), fence(SCRIPT))
    assert [script.sources for script in repro.scripts] == [[SCRIPT]]
    assert (repro.versions, repro.claim.outputs) == ({"numba": "0.58.1"}, ())


@pytest.mark.parametrize(
    "change",
    [
        ("Run it, then change lib.py to:", fence(EDITED), "and run it again."),
        ("Run it once. Second version of `lib.py`:", fence(EDITED), "A rerun prints the old value."),
        ("Now edit the function and run again:", fence("@njit\ndef step(x):\n    return x + 2")),
        ("Run `python main.py`, change `x + 1` to `x + 2` in `lib.py`, and run `python main.py` again.",),
        ("1. Run it.\n2. In lib.py, replace `x + 1` with `x + 2`.\n3. Re-run.",),
        (fence("$ python main.py"), "Change `+ 1` to `+ 2`:", fence("$ python main.py")),
        (fence("$ python main.py\n$ # change `x + 1` to `x + 2`\n$ python main.py"),),
    ],
)
def test_file_changes_between_two_runs(change):
    repro = read("lib.py:", fence(LIBRARY), "main.py:", fence(MAIN), *change)
    assert commands(repro) == ["python main.py"] * 2
    assert repro.scripts[0].files == {"lib.py": LIBRARY, "main.py": MAIN}
    assert repro.scripts[0].steps[1].writes == {"lib.py": EDITED}


@pytest.mark.parametrize("edit", ["change SCALE from 2 to 5", "set `SCALE` to 5", "change `SCALE = 2` to `SCALE = 5`"])
def test_constant_changes_in_a_script_with_no_name(edit):
    script = read(fence(CONSTANT), f"Run it, {edit} and run it again.").scripts[0]
    assert script.sources == [CONSTANT, CONSTANT.replace("2", "5")]
    assert len(script.steps) == 2


@pytest.mark.parametrize(
    "remark", ["If I change `SCALE = 2` to `SCALE = 5` and rerun, it works.", "You can change `2` to `5`."]
)
def test_remark_changes_nothing(remark):
    assert read(fence(CONSTANT), remark).scripts[0].sources == [CONSTANT]


def test_a_whole_program_is_also_tried_without_the_lines_that_illustrate_it():
    program = f"{LIBRARY}\nx = 3\nprint(step(x))\n"
    repro = read("A line such as", fence("y = abs(x)", "python"), "is slow. The repro:", fence(program, "python"))
    alone, joined = (script.longest_source for script in repro.scripts)
    assert alone == program
    assert joined.endswith("y = abs(x)\n")


def test_a_comment_does_not_choose_the_toolchain():
    assert read(fence(f"# import numba.cuda\n{SCRIPT}step = 1  # not cuda.jit", "python")).toolchain == "numba"


@pytest.mark.parametrize(("arguments", "is_test"), [("", True), ("tmp_path, size=3", True), ("values", False)])
def test_a_function_is_a_test_only_if_pytest_can_call_it(arguments, is_test):
    repro = read(fence(f"{LIBRARY}\ndef test({arguments}):\n    step(1)\n", "python"))
    assert ("pytest" in commands(repro)[0]) == is_test
