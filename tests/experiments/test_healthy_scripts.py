"""Scripts with nothing wrong, each filed with a false complaint. None may get a measured cause."""

import pytest

from tests.reports import NUMBA, NUMBA_CUDA, TVM, blamed, findings_for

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

REPORTS = {
    "wrong sum": (f"{NUMBA} prints `10`, which is wrong.", CPU + "print(njit(lambda a: a.sum())(np.arange(5)))"),
    "dump changes code": (f"{NUMBA}: `NUMBA_DUMP_LLVM=1` changes the code.", CPU + "njit(lambda a: a * 2)(np.ones(2))"),
    "dump crashes": (f"{NUMBA} segfaults with `NUMBA_DUMP_IR=1`.", CPU + "njit(lambda n: n // 2)(5)"),
    "cache with timings": (
        f"{NUMBA}: the second run is wrong.",
        CACHED + "start = time.time()\nprint(f(1))\nprint(round(time.time() - start, 1), 's')",
    ),
    "cache with a dump": (
        f"{NUMBA}: the dump changes the code.",
        CACHED + "f(1)",
        "$ python r.py\n$ NUMBA_DUMP_LLVM=1 python r.py",
    ),
    "cache with a warning": (
        f"{NUMBA}: the second run gives a wrong result.",
        CPU + "@njit(cache=True, parallel=True)\ndef f(n):\n    return n\nprint(f(1))",
    ),
    "parallel reduction": (
        f"{NUMBA}: the result is sometimes wrong.",
        CPU + "@njit(parallel=True)\ndef f(n):\n    s = 0\n    for i in prange(n):\n        s += i\n    return s\n"
        "assert f(1000) == 499500",
    ),
    "random numbers": (f"{NUMBA}: wrong values.", CPU + "print(njit(lambda: np.random.rand())())"),
    "print missing": (f"{NUMBA}: no output.", CPU + "@njit\ndef f(n):\n    print('inside', n)\nf(1)"),
    "kernel dump": (
        f"{NUMBA_CUDA}: `NUMBA_DUMP_ASSEMBLY=1` alters the PTX.",
        GPU + "@cuda.jit('void(float32[:])')\ndef k(a):\n    a[0] = math.sin(a[1])",
    ),
    "debug kernel": (
        f"{NUMBA_CUDA} crashes with debug info.",
        GPU + "@cuda.jit('void(int32[:])', debug=True, opt=False)\ndef k(a):\n    a[0] += 1",
    ),
    "line info": (
        f"{NUMBA_CUDA}: line info changes the code.",
        GPU + "@cuda.jit('void(int32[:])', lineinfo=True)\ndef k(a):\n    for i in range(a.size):\n        a[i] = i",
    ),
    "kernel values": (
        f"{NUMBA_CUDA} prints `[0.]`, which is wrong.",
        GPU + "@cuda.jit\ndef k(a):\n    a[0] = 1\na = np.zeros(1)\nk[1, 1](a)\nprint(a)",
    ),
    "kept assert": (
        f"{NUMBA_CUDA}: the assert is dropped.",
        GPU + "@cuda.jit('void(int32)', debug=True, opt=False)\ndef k(n):\n    assert n > 0",
    ),
    "llvm dump silent": (
        f"{NUMBA_CUDA}: `NUMBA_DUMP_LLVM=1` has no effect.",
        GPU + "@cuda.jit('void(int32[:])')\ndef k(a):\n    a[0] = 0",
    ),
    "relax values": (f"{TVM} prints `[2. 2. 2.]`, a miscompile.", RELAX.format("y = x") + RUN_RELAX),
    "relax print": (
        f"{TVM}: a pass removes my print.",
        RELAX.replace("@R.function", "@R.function(pure=False)").format("R.print(x, format='seen {}')") + RUN_RELAX,
    ),
    "round trip": (
        f"{TVM}: the printed IR fails to parse.",
        FILL + "tvm.ir.assert_structural_equal(tvm.script.from_source(fill.script()), fill)",
    ),
    "instrument": (
        f"{TVM}: the instrument changes the IR.",
        FILL + "with tvm.transform.PassContext(instruments=[tvm.ir.instrument.PrintAfterAll()]):\n"
        "    tvm.compile(fill, 'llvm')",
    ),
    "pass crash": (
        f"{TVM} segfaults in a pass.",
        FILL + "tvm.compile(fill, 'llvm')",
        "InternalError: Check failed: ok",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", REPORTS)
def test_no_measured_cause(name):
    findings = findings_for(*REPORTS[name])
    assert findings.table[0].result == "passes"
    assert blamed(findings) == []
