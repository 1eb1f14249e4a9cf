import ast
import random
import textwrap

import pytest

from repro_runners.model import Script, Step
from repro_runners.scripts.alternatives import alternatives
from repro_runners.scripts.mutations import mutations
from repro_runners.toolchains import TOOLCHAINS

NUMBA = TOOLCHAINS["numba"]
KERNEL = """\
import numba, numpy as np
@numba.njit(fastmath=True)
def total(values):
    return np.sum(values) ** 2
# @numba.njit(inline="always")
def run(size):
    return total(np.ones(size, np.int64))
# run(7)
assert run(3) == 9
"""


def script_of(text, **env):
    return Script(files={"r.py": text}, steps=(Step(argv=("python", "r.py"), env=env),))


def random_expression(chance, depth=3):
    if depth == 0:
        return chance.choice(["x", "0", "2.5", "'float16'", "np.int8", "True", "'é'"])
    one, other = (random_expression(chance, depth - 1) for _ in range(2))
    forms = ["({} + {})", "f({}, k={})", "({})[{}]", "({} if {} else x)", "(not {} < {})", "({}).g(*{})"]
    return chance.choice(forms).format(one, other)


@pytest.mark.parametrize("seed", range(20))
def test_every_mutation_is_another_program_with_the_same_check(seed):
    chance = random.Random(seed)
    body = "\n".join(f"y[0] = {random_expression(chance)}" for _ in range(chance.randint(1, 4)))
    check = f"assert {random_expression(chance)}"
    text = f"@njit\ndef f(x):\n{textwrap.indent(body, '    ')}\n{check}\n"
    texts = [one.script.files["r.py"] for one in mutations(script_of(text), NUMBA, range(20), 12)]
    assert 0 < len({text, *texts}) - 1 == len(texts) <= 12
    assert all(ast.parse(one) and one.endswith(f"{check}\n") for one in texts)


def test_few_mutations_still_have_one_of_each_sort():
    labels = [str(one) for one in mutations(script_of(KERNEL), NUMBA, [7], 4)]
    assert labels == [
        "with `values` for `np.sum(values)`",
        "with `np.sum(values) ** 4` for `np.sum(values) ** 2`",
        "without `fastmath=True`",
        "with `np.ones(size, np.int32)` for `np.ones(size, np.int64)`",
    ]


@pytest.mark.parametrize(
    ("said", "label", "text"),
    [
        ("Nothing is amiss when the array is of int32 instead.", "with `int32` for `int64`", "np.int32"),
        ("Compare `run(5)`.", "with `run(5)` for `run(3)`", "assert run(5)"),
        ("Try `fastmath=False`.", "with `fastmath=False` for `fastmath=True`", "njit(fastmath=False)"),
        ("", "with `run(7)`", "\nrun(7)\n"),
        ("", 'with `@numba.njit(inline="always")`', '\n@numba.njit(inline="always")\ndef run'),
    ],
)
def test_what_a_report_mentions_becomes_a_control(said, label, text):
    found = {str(one): one.script.files["r.py"] for one in alternatives(script_of(KERNEL), said, NUMBA)}
    assert text in found[label]


def test_a_variable_on_no_list_is_set_or_left_out():
    found = alternatives(script_of("import numba\n", OMP_PLACES="cores"), "Also see MKL_CBWR=AVX2.", NUMBA)
    assert {str(one): one.script.steps[0].env for one in found} == {
        "with `MKL_CBWR=AVX2`": {"OMP_PLACES": "cores", "MKL_CBWR": "AVX2"},
        "without `OMP_PLACES=cores`": {},
    }


def test_a_type_in_a_pasted_error_and_a_comment_in_words_are_no_controls():
    script = script_of("x = np.int64(1)\n# this one (the first) fails\n")
    assert alternatives(script, ">>> add(float32, int8)\n* (float64, float64) -> float64", NUMBA) == []


def test_a_heading_in_a_comment_is_no_control():
    assert alternatives(script_of("x = 1\n## compiled\nprint(x)\n"), "", NUMBA) == []


def test_a_module_is_no_operand():
    text = "from numba import cuda\n@cuda.jit\ndef f(x):\n    y = cuda.local.array(shape=x.max())\n"
    labels = [str(one) for one in mutations(script_of(text), NUMBA, [], 20)]
    assert "with `x` for `x.max()`" in labels
    assert not any(label.startswith("with `cuda.local` for") for label in labels)


def test_an_import_that_is_commented_out_is_added_beside_the_others():
    script = script_of("import numba.np\n# import numba.typed\n# import data\nx = 1\n")
    (found,) = alternatives(script, "", NUMBA)
    assert found.script.longest_source == "import numba.np\nimport numba.typed\n# import data\nx = 1\n"
