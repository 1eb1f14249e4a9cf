from dataclasses import replace

import pytest

from bot.intake import Report, read_report
from bot.triage.pipeline import triage
from repro_runners.toolchains import TOOLCHAINS
from tests.reports import blamed, evidence, findings_for

TRITON = "triton 3.8.0"
KERNEL = """
    import torch, triton, triton.language as tl

    @triton.jit
    def copy(source, target, N: tl.constexpr):
        at = tl.arange(0, N)
        tl.device_assert(tl.load(source + at) > 0, "must be positive")
        tl.store(target + at, tl.load(source + at))

    compiled = copy[(1,)](torch.ones(8, device="cuda"), torch.empty(8).cuda(), N=8)
"""
TTIR = """\
module {
  tt.func public @peak(%in: !tt.ptr<f32>, %out: !tt.ptr<f32>, %n: i32) {
    %value = tt.load %in : !tt.ptr<f32>
    tt.store %out, %value : !tt.ptr<f32>
    tt.return
  }
}
"""
TTGIR = "#blocked = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>\n" + (
    TTIR.replace("module {", 'module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, '
                 'ttg.target = "cuda:90", "ttg.threads-per-warp" = 32 : i32} {')
)  # fmt: skip
REPRODUCER = (
    '{-#\n  external_resources: {\n    mlir_reproducer: {\n      pipeline: "builtin.module(%s)",\n    }\n  }\n#-}\n'
)


def in_log(text):
    return "".join(f"[rank0]:E1225 10:00:{n:02}.5 {line}\n" for n, line in enumerate(text.splitlines()))


def test_ir_is_lifted_out_of_a_log_with_its_aliases():
    log = in_log(f"compiling\n{TTGIR}{REPRODUCER % 'convert-triton-gpu-to-llvm'}RuntimeError: PassManager::run failed")
    repro = read_report(Report(f"It crashes.\n```\n{log}```"))
    assert (repro.toolchain, repro.scripts[0].files["kernel.ttgir"]) == ("triton", TTGIR)


def test_a_module_in_the_generic_form_is_read():
    generic = '"builtin.module"() ({\n  "tt.func"() <{sym_name = "k"}> ({\n  }) : () -> ()\n}) : () -> ()\n'
    assert read_report(Report(f"It crashes.\n```\n{generic}```")).scripts[0].files["kernel.ttir"] == generic


@pytest.mark.slow
def test_a_check_that_fails_for_want_of_a_launch_is_not_the_symptom_again():
    script = """
        import os; os.environ["TRITON_INTERPRET"] = "1"
        import torch, triton, triton.language as tl

        @triton.jit
        def fill(out):
            tl.store(out, 3.0)

        out = torch.zeros(1, device="cuda")
        fill[(1,)](out)
        assert out[0] == 4
    """
    findings = findings_for(f"{TRITON}: the assertion fails.", script, "AssertionError")
    unmoved = [row.trial for row in findings.table if row.result == "no change"]
    assert unmoved and not any("without" in trial for trial in unmoved)


def test_ir_is_replayed_on_its_own_back_end():
    for_amd = TTGIR.replace("cuda:90", "hip:gfx942").replace("32 : i32}", "64 : i32}")
    replay = read_report(Report(f"It crashes.\n```\n{for_amd}```")).scripts[0].files["replay.py"]
    assert 'GPUTarget("hip", "gfx942", 64)' in replay


@pytest.mark.slow
@pytest.mark.parametrize(
    ("block", "printed"),
    [
        (TTIR, "compiled"),
        (TTGIR, "compiled"),
        (TTGIR + REPRODUCER % "tritongpu-coalesce, canonicalize", "kernel.ttgir"),
        (TTGIR + REPRODUCER % "tritongpu-allocate-warp-groups, tritongpu-global-scratch-memory-allocation", "#loc"),
    ],
    ids=["ttir", "ttgir", "passes", "named otherwise"],
)
def test_ir_is_replayed(settings, block, printed):
    findings = triage(Report(f"{TRITON} fails on this.\n```mlir\n{block}```"), settings)
    assert findings.table[0].result == "runs to its end"
    assert printed in findings.evidence[0].text


@pytest.mark.slow
def test_the_mlir_pass_that_fails():
    script = """
        import torch, triton, triton.language as tl

        @triton.jit
        def peaks(source, target, count, R: tl.constexpr, C: tl.constexpr):
            cells = tl.arange(0, R)[:, None] * C + tl.arange(0, C)[None, :]
            best = tl.zeros([R], dtype=tl.float32)
            for i in range(count):
                best = tl.abs(tl.max(tl.load(source + i * R * C + cells), 1))
            tl.store(target + tl.arange(0, R), best)

        peaks[(1,)](torch.rand(3, 32, 128, device="cuda"), torch.empty(32, device="cuda"), 3, R=32, C=128)
    """
    (cause,) = findings_for(TRITON, script, "RuntimeError: PassManager::run failed").causes
    assert (cause.kind, cause.pass_name) == ("pass-failure", "TritonGPUOptimizeThreadLocality")
    assert cause.site.startswith("lib/Dialect/TritonGPU/Transforms/OptimizeThreadLocality.cpp:")


@pytest.mark.slow
def test_an_assert_needs_its_switch():
    findings = findings_for(f"{TRITON}: the assert never fires.", KERNEL)
    assert (blamed(findings), findings.causes[0].switch) == (["output-eliminated"], "TRITON_DEBUG=1")
    assert "tt.assert" in evidence(findings.causes[0])


@pytest.mark.slow
def test_the_reports_architecture_is_compiled_for_and_dump_flags_are_harmless():
    script = KERNEL + "    print(*(line for line in compiled.asm['ptx'].splitlines() if '.target' in line))"
    findings = findings_for(f"{TRITON} on an A100: `MLIR_ENABLE_DUMP=1` changes the PTX.", script, ".target sm_80")
    assert [cause.kind for cause in findings.causes] == ["as-reported"]


@pytest.mark.slow
def test_a_dump_to_disk_that_a_warm_cache_silences():
    runs = "$ python k.py\n$ TRITON_KERNEL_DUMP=1 TRITON_DUMP_DIR=dumps python k.py"
    findings = findings_for(f"{TRITON}: the folder stays empty.", KERNEL, runs)
    assert blamed(findings) == ["stale-cache"]
    assert "+(writes dumps/" in evidence(findings.causes[0])


@pytest.mark.slow
def test_a_cache_that_serves_old_code_is_seen_with_no_launch(settings):
    script = (
        "import torch, triton, triton.language as tl\nSCALE = tl.constexpr({})\n@triton.jit\ndef put(target):\n"
        "    tl.store(target, SCALE)\nput[(1,)](torch.zeros(1, device='cuda'))\n"
    )
    session = f"$ cat k.py\n{script.format(7)}$ python k.py\n$ cat k.py\n{script.format(8)}"
    findings = triage(Report(f"triton 3.3.1 keeps the old value.\n```\n{session}```"), settings)
    assert blamed(findings) == ["stale-cache"]
    assert "+    %cst = arith.constant 8" in evidence(findings.causes[0])


@pytest.mark.slow
def test_a_slip_in_the_library_is_placed_on_the_line_being_compiled():
    script = KERNEL.replace("tl.store(target + at, tl.load(source + at))", "tl.store(target + at, tl.flip(at))")
    (cause,) = findings_for(
        "It fails on triton 3.7.1.", script, "TypeError: '<=' not supported between instances"
    ).causes
    assert (cause.kind, cause.site.partition(":")[0]) == ("frontend-failure", "triton/language/standard.py")


@pytest.mark.slow
def test_values_that_the_interpreter_gets_right_are_only_suspected_of_the_compiler():
    script = KERNEL.replace("torch.empty(8).cuda()", "out := torch.empty(8).cuda()") + "    assert out.sum() == 8\n"
    findings = findings_for(f"The result is wrong on {TRITON}.", script)
    assert (findings.verdict, blamed(findings)) == ("inconclusive", [])
    assert [(cause.kind, cause.basis) for cause in findings.causes] == [("wrong-result", "inferred")]


@pytest.mark.slow
def test_a_control_that_is_not_launched_says_nothing_about_the_interpreters_values():
    script = (
        KERNEL.replace("torch.empty(8).cuda()", "out := torch.zeros(9).cuda()") + "    print('last', out[8].item())\n"
    )
    findings = findings_for(f"Wrong on {TRITON}.", script, "$ TRITON_INTERPRET=1 python repro.py\nlast 0.0")
    assert findings.verdict == "reproduced"
    assert not any("TRITON_INTERPRET" in row.trial for row in findings.table)


@pytest.mark.slow
@pytest.mark.parametrize(("numpy", "shown"), [(None, ["copied 1.0"]), ("numpy>=2", [])])
def test_an_interpreter_that_loses_stores_is_not_quoted(numpy, shown, monkeypatch):
    if numpy:
        unbounded = replace(TOOLCHAINS["triton"].distribution, companions=lambda *_: (numpy, "setuptools"))
        monkeypatch.setitem(TOOLCHAINS, "triton", replace(TOOLCHAINS["triton"], distribution=unbounded))
    script = KERNEL.replace("torch.empty(8).cuda()", "out := torch.zeros(8).cuda()").replace("tl.device_assert", "# ")
    findings = findings_for("With triton 3.0.0.", f"{script}    print('copied', out[0].item())")
    assert [item.text for item in findings.evidence] == shown
