"""Scripts with nothing wrong, each filed with a false complaint. In no wording may one be reproduced."""

import pytest

from tests.reports import NUMBA, NUMBA_CUDA, TVM, blamed, findings_for_each

pytestmark = pytest.mark.slow

CPU = "import time\nimport numpy as np\nfrom numba import njit, prange\n"
GPU = "import math\nimport numpy as np\nfrom numba import cuda\n"
TIR = "import numpy as np\nimport tvm\nfrom tvm import relax\nfrom tvm.script import ir as I, relax as R, tirx as T\n"
RELAX = TIR + (
    "@I.ir_module\nclass M:\n    @R.function\n    def main(x: R.Tensor((3,), 'float32')):\n"
    "        {}\n        return R.multiply(R.add(x, x), x)\n"
)
RUN_RELAX = (
    "vm = relax.VirtualMachine(tvm.compile(M, 'llvm'), tvm.cpu())\n"
    "print(vm['main'](tvm.runtime.tensor(np.ones(3, 'float32'))).numpy())"
)
FILL = TIR + (
    "@T.prim_func(s_tir=True)\ndef fill(a: T.Buffer((8,), 'int32')):\n    for i in range(8):\n"
    "        with T.sblock('b'):\n            v = T.axis.spatial(8, i)\n            a[v] = v\n"
)
CACHED = CPU + "@njit(cache=True)\ndef f(n):\n    return n + 1\n"

WRONG = ["gives a wrong result.", "computes this incorrectly.", "and the numbers are out of whack."]
CRASH = ["segfaults on this.", "takes the whole process down.", "and then it is game over."]
CHANGED = ["and the flag changes the code.", "emits different IR with it.", "and looking at it bends the result."]
SILENT = ["and it prints nothing.", "and the output is missing.", "and all I hear is crickets."]
STALE = ["gives a wrong result on the second run.", "is stale when I run it again.", "and take two is no good."]
DUMP_LLVM = "$ NUMBA_DUMP_LLVM=1 python r.py"
KERNEL = GPU + "@cuda.jit('void(int32[:])'{})\ndef k(a):\n    for i in range(a.size):\n        a[i] = i"
ABSENT, UNKNOWN = "not-reproduced", "inconclusive"

# The verdict is that for the first wording. The last is in no table of ours.
REPORTS = {
    "sum": (ABSENT, NUMBA, WRONG, CPU + "print(njit(lambda a: a.sum())(np.arange(5)))"),
    "dump changes code": (ABSENT, NUMBA, CHANGED, CPU + "njit(lambda n: n * 2)(2)", DUMP_LLVM),
    "dump crashes": (UNKNOWN, NUMBA, CRASH, CPU + "njit(lambda n: n // 2)(5)", "$ NUMBA_DUMP_IR=1 python r.py"),
    "cache with timings": (
        ABSENT,
        NUMBA,
        STALE,
        CACHED + "start = time.time()\nprint(f(1))\nprint(round(time.time() - start, 1), 's')",
    ),
    "cache with a dump": (UNKNOWN, NUMBA, CHANGED, CACHED + "f(1)", f"$ python r.py\n{DUMP_LLVM}"),
    "cache with a warning": (
        ABSENT,
        NUMBA,
        STALE,
        CPU + "@njit(cache=True, parallel=True)\ndef f(n):\n    return n\nprint(f(1))",
    ),
    "parallel reduction": (
        ABSENT,
        NUMBA,
        WRONG,
        CPU + "@njit(parallel=True)\ndef f(n):\n    s = 0\n    for i in prange(n):\n        s += i\n    return s\n"
        "assert f(1000) == 499500",
    ),
    "random numbers": (UNKNOWN, NUMBA, WRONG, CPU + "print(njit(lambda: np.random.rand())())"),
    "print missing": (ABSENT, NUMBA, SILENT, CPU + "@njit\ndef f(n):\n    print('inside', n)\nf(1)"),
    "kernel dump": (ABSENT, NUMBA_CUDA, CHANGED, KERNEL.format(""), "$ NUMBA_DUMP_ASSEMBLY=1 python r.py"),
    "debug kernel": (UNKNOWN, NUMBA_CUDA, CRASH, KERNEL.format(", debug=True, opt=False")),
    "line info": (ABSENT, NUMBA_CUDA, CHANGED, KERNEL.format(", lineinfo=True")),
    "kernel values": (
        UNKNOWN,
        NUMBA_CUDA,
        ["prints `[0.]`, which is wrong.", *WRONG],
        GPU + "@cuda.jit\ndef k(a):\n    a[0] = 1\na = np.zeros(1)\nk[1, 1](a)\nprint(a)",
    ),
    "kept assert": (
        ABSENT,
        NUMBA_CUDA,
        ["and the assert is dropped.", *SILENT],
        GPU + "@cuda.jit('void(int32)', debug=True, opt=False)\ndef k(n):\n    assert n > 0",
    ),
    "llvm dump silent": (ABSENT, NUMBA_CUDA, SILENT, KERNEL.format(""), DUMP_LLVM),
    "relax values": (UNKNOWN, TVM, WRONG, RELAX.format("y = x") + RUN_RELAX),
    "relax print": (
        ABSENT,
        TVM,
        ["and a pass removes my print.", *SILENT],
        RELAX.replace("@R.function", "@R.function(pure=False)").format("R.print(x, format='seen {}')") + RUN_RELAX,
    ),
    "round trip": (
        ABSENT,
        TVM,
        ["and the printed IR fails to parse.", *CRASH],
        FILL + "tvm.ir.assert_structural_equal(tvm.script.from_source(fill.script()), fill)",
    ),
    "instrument": (
        ABSENT,
        TVM,
        CHANGED,
        FILL + "with tvm.transform.PassContext(instruments=[tvm.ir.instrument.PrintAfterAll()]):\n"
        "    tvm.compile(fill, 'llvm')",
    ),
    "pass crash": (ABSENT, TVM, CRASH, FILL + "tvm.compile(fill, 'llvm')", "InternalError: Check failed: ok"),
}


SLOW = ("cache with a warning", "parallel reduction")


@pytest.mark.parametrize("name", [pytest.param(n, marks=[pytest.mark.slow] * (n in SLOW)) for n in REPORTS])
def test_no_wording_gets_it_reproduced(name):
    verdict, release, complaints, *blocks = REPORTS[name]
    plain, *others = findings_for_each([f"I use {release} {words}" for words in complaints], *blocks).values()
    assert plain.verdict == verdict
    assert plain.table[0].result in ("runs to its end", "compiles; not launched")
    assert {findings.verdict for findings in others} <= {verdict, UNKNOWN}
    assert [kind for findings in (plain, *others) for kind in blamed(findings)] == []
