import pytest
from packaging.version import Version

from repro_runners.model import Script, Step
from repro_runners.scripts.porting import port
from repro_runners.toolchains import TOOLCHAINS
from tests.reports import NUMBA, TVM, findings_for

OLD_SCRIPT = """
    import numpy as np
    import tvm
    from tvm import tir
    from tvm.script import tir as T

    @T.prim_func
    def double(a: T.Buffer((4,), "float32"), b: T.Buffer((4,), "float32")):
        T.func_attr({"tir.noalias": True})
        scratch = T.alloc_buffer((4,), "float32")
        for i in range(4):
            with T.block("twice"):
                v = T.axis.spatial(4, i)
                scratch[v] = a[v] * 2.0
        for i in range(4):
            with T.block("copy"):
                v = T.axis.spatial(4, i)
                b[v] = scratch[v]

    schedule = tir.Schedule(double)
    schedule.compute_inline(schedule.get_block("twice"))
    built = tvm.build(tir.transform.Simplify()(schedule.mod), target="llvm -num-cores 2")
    out = tvm.nd.array(np.zeros(4, "float32"))
    built(tvm.nd.array(np.ones(4, "float32")), out)
    print("result", out.asnumpy())
"""


def ported(text, version="0.26.0"):
    script = Script(files={"r.py": text}, steps=(Step(argv=("python", "r.py")),))
    return port(script, TOOLCHAINS["tvm"], Version(version)).files["r.py"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("import tvm\ntvm.nd.array(tvm.nd.array(x))", "import tvm\ntvm.runtime.tensor(tvm.runtime.tensor(x))"),
        ("from tvm import meta_schedule as ms", "from tvm.s_tir import meta_schedule as ms"),
        ("from tvm.tir import Schedule", "from tvm.s_tir import Schedule"),
        ("from tvm import tir\ntir.Schedule", "import tvm; from tvm import tirx as tir\ntvm.s_tir.Schedule"),
        ("f(out_sinfo=g(sinfo_args=1))", "f(out_ty=g(ty_args=1))"),
        ("t = 'llvm -mattr=+avx2,+fma'", "t = {'kind': 'llvm', 'mattr': ['+avx2', '+fma']}"),
    ],
)
def test_renames(old, new):
    assert ported(old) == new


def test_comments_strings_and_other_peoples_names_are_left_alone():
    text = "import tvm, other as T\n# tvm.nd.array\nprint('é tvm.nd.array', T.block, tvm.ndim)"
    assert ported(text) == text


def test_a_rename_waits_for_its_release():
    assert ported("f(out_sinfo=1)", "0.25.0") == "f(out_sinfo=1)"


@pytest.mark.slow
def test_an_old_script_runs_and_the_verdict_is_about_a_later_release():
    findings = findings_for("TVM 0.14.0 prints `result [2. 2. 2. 2.]`", OLD_SCRIPT)
    assert (findings.verdict, findings.environment.version) == ("reproduced", "0.25.0")
    assert "ported: `T.block` → `T.sblock`" in findings.adaptations
    assert any("which is later than" in remark for remark in findings.remarks)


@pytest.mark.parametrize(
    ("script", "missing"),
    [
        ("import tvm\nprint(cfg)", "`cfg`, which is not defined"),
        ("import tvm, private_tools", "The script needs `private_tools`"),
        ("import tvm\ntvm.lower(None)", "a call that fails on this release"),
    ],
)
def test_what_is_missing_is_said(script, missing):
    findings = findings_for(f"{TVM} fails.", script)
    assert (findings.verdict, findings.causes) == ("inconclusive", ())
    assert missing in findings.reason


@pytest.mark.slow
def test_a_mended_snippet_runs_with_scipy_that_it_never_imports():
    snippet = "@njit\ndef trace_of_inverse(m):\ninverse = np.linalg.inv(m)\nreturn np.trace(inverse)\n"
    findings = findings_for(f"{NUMBA} prints `3.0`", f"{snippet}print(trace_of_inverse(np.eye(3)))")
    assert findings.verdict == "reproduced"
    assert findings.adaptations[0] == "restored the indentation"
    assert "added `from numba import njit`" in findings.adaptations


@pytest.mark.slow
def test_torch_is_the_cpu_build():
    findings = findings_for(f"{TVM} prints `cuda None`", "import tvm, torch\nprint('cuda', torch.version.cuda)")
    assert findings.verdict == "reproduced"
