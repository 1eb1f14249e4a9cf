"""Indentation, characters, imports and drivers are mended, and each change is listed."""

import ast
import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.intake.reading import SCRIPT, fence, read

PROGRAMS = [
    SCRIPT,
    """\
import numpy as np
from numba import njit, prange
@njit(parallel=True)
def row_sums(grid):
    out = np.zeros(grid.shape[0])
    for i in prange(grid.shape[0]):
        total = 0.0
        for j in range(grid.shape[1]):
            total += grid[i, j]
        out[i] = total
    return out
if __name__ == "__main__":
    print(row_sums(np.ones((2, 3))))
""",
    """\
import numpy as np
from numba import cuda
@cuda.jit(device=True)
def sign(x):
    if x < 0:
        return -1
    else:
        return 1
@cuda.jit
def signs(cells):
    i = cuda.grid(1)
    if i < cells.size:
        cells[i] = sign(cells[i])
data = np.ones(4)
signs[1, 4](data)
print(data)
""",
    """\
from numba import njit
def make(offset):
    @njit(cache=True)
    def shift(x):
        return x + offset
    return shift
for n in (1, 2):
    try:
        print(make(n)(0))
    except ValueError as error:
        print(error)
""",
    """\
import tvm
from tvm.script import tirx as T
@T.prim_func
def product(A: T.Buffer((4, 4), "float32"), C: T.Buffer((4,), "float32")):
    for i, k in T.grid(4, 4):
        with T.sblock("C"):
            vi, vk = T.axis.remap("SR", [i, k])
            with T.init():
                C[vi] = 0.0
            C[vi] = C[vi] + A[vi, vk]
print(tvm.compile(product, target="llvm"))
""",
    """\
import tvm
from tvm.script import ir as I, relax as R, tirx as T
@I.ir_module
class Module:
    @T.prim_func
    def copy(A: T.Buffer((4,), "float32"), B: T.Buffer((4,), "float32")):
        for i in range(4):
            B[i] = A[i]
    @R.function
    def main(x: R.Tensor((4,), "float32")):
        cls = Module
        with R.dataflow():
            y = R.call_tir(
                cls.copy, (x,), R.Tensor((4,), "float32")
            )
            R.output(y)
        return y
if __name__ == "__main__":
    mod = Module
    mod = tvm.relax.transform.FuseOps()(mod)
    with tvm.transform.PassContext(opt_level=3):
        built = tvm.compile(mod, "llvm")
""",
]


def trees(repro):
    return [ast.dump(ast.parse(script.sources[0])) for script in repro.scripts]


@pytest.mark.parametrize("program", PROGRAMS, ids=range(len(PROGRAMS)))
@pytest.mark.parametrize("wrap", [str, fence])
def test_stripped_indentation_is_the_first_reading(program, wrap):
    repro = read(wrap("\n".join(line.lstrip() for line in program.split("\n"))))
    assert trees(repro)[0] == ast.dump(ast.parse(program))
    assert repro.scripts[0].adaptations == ("restored the indentation",)
    assert [script.speculative for script in repro.scripts] == [False, *[True] * (len(repro.scripts) - 1)]


@given(st.sampled_from(PROGRAMS), st.integers(8, 30))
def test_indentation_lost_from_the_top_is_among_the_readings(program, count):
    lines = program.split("\n")
    damaged = "\n".join([*(line.lstrip() for line in lines[:count]), *lines[count:]])
    assert ast.dump(ast.parse(program)) in trees(read(fence(damaged)))


LONG = "import numba\nresult = numba.typeof(1000000) if numba.config.DEBUG else numba.typeof(2000000)\nprint(result)\n"
GUARDED = 'import numba\nif __name__ == "__main__":\n    print(numba.typeof(1) < 2)\n'
COMPARED = "import numba\nsmall = numba.config.OPT < 2\n"


@pytest.mark.parametrize("wrap", [str, fence])
@pytest.mark.parametrize(
    ("damaged", "clean", "change"),
    [
        (html.escape(SCRIPT), SCRIPT, "decoded HTML entities"),
        (html.escape(COMPARED), COMPARED, "decoded HTML entities"),
        (GUARDED.replace("__", ""), GUARDED, "undid Markdown's changes to underscores"),
        (SCRIPT.replace("_", "\\_"), SCRIPT, "undid Markdown's changes to underscores"),
        (SCRIPT.replace("print", "%timeit -n 3 print"), SCRIPT, "removed notebook commands"),
        (LONG.replace("else ", "else\n"), LONG, "joined lines that had been wrapped"),
    ],
    ids=["entities", "entities that parse", "bold", "escapes", "magic", "wrapped"],
)
def test_damaged_characters(damaged, clean, change, wrap):
    script = read(wrap(damaged)).scripts[0]
    assert (script.sources, script.adaptations) == ([clean], (change,))


def test_line_numbers_are_removed():
    numbered = "\n".join(f"{number:2} {line}" for number, line in enumerate(SCRIPT.splitlines(), 1))
    assert read(fence(numbered)).scripts[0].sources == [SCRIPT]


def test_imports_go_below_the_flags_that_the_script_sets():
    script = read(fence('os.environ["NUMBA_OPT"] = "0"\n@njit\ndef f():\n    return 1\nf()')).scripts[0]
    assert script.sources[0].startswith('import os\nos.environ["NUMBA_OPT"] = "0"\nfrom numba import njit\n')
    assert script.adaptations == ("added `import os`", "added `from numba import njit`")


@pytest.mark.parametrize(
    ("code", "driver", "speculative"),
    [
        ("@njit\ndef f(a, n):\n    return a[n]", "f(np.ones((4,)), 2)", True),
        ("def show():\n    print(numba.njit(abs)(-1))", "show()", True),
        ("@T.prim_func\ndef f():\n    T.evaluate(0)", 'tvm.compile(f, target="llvm")', False),
    ],
)
def test_idle_kernel_gets_a_driver(code, driver, speculative):
    script = read(fence(code)).scripts[0]
    assert script.sources[0].endswith(f"\n{driver}\n")
    assert f"added `{driver}` to compile it" in script.adaptations
    assert script.speculative == speculative


CUT_OUT = "from numba import cuda\n@cuda.jit\ndef fill(values):\n    values[0] = 1\ndata = cuda.device_array(1)\n"


@pytest.mark.parametrize(
    ("typed", "run", "change"),
    [
        ("fill[1, 1](http://data/)", "fill[1, 1](data)", "undid an editor's links"),
        ("fill[1, 1](data)`", "fill[1, 1](data)", "removed a stray backtick"),
        ("solver_step[1, 1](data)", "fill[1, 1](data)", "called `fill` for `solver_step`"),
        ("fill[1, 1](data)\nplt.gca().clear()", "fill[1, 1](data)\npass", "left out `plt.gca().clear()`"),
        ("fill[1, 1](data)\nHandle(slots[3])", "fill[1, 1](data)\npass", "left out `Handle(slots[3])`"),
    ],
)
def test_what_is_left_of_a_larger_program_or_an_editor_is_mended(typed, run, change):
    script = read(fence(CUT_OUT + typed, "python")).scripts[0]
    assert (script.sources[0], script.adaptations) == (f"{CUT_OUT}{run}\n", (change,))


@pytest.mark.parametrize("typed", ["other(data, 2)", "fill[1, 1](data)\nplt.plot(data)", "fill[1, 1](make())"])
def test_a_missing_name_that_may_matter_is_left_to_fail(typed):
    assert f"{CUT_OUT}{typed}\n" in read(fence(CUT_OUT + typed, "python")).scripts[0].sources[0]
