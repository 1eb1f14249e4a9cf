from pathlib import Path

import pytest

import reprobot
from bot.intake import Report, read_report
from repro_runners.jobs import investigate
from repro_runners.model import Job, Script
from repro_runners.scripts.substituting import substituted
from repro_runners.scripts.switching import observers_in, turn_off
from repro_runners.toolchains import TORCH
from tests.reports import blamed, evidence, findings_for, report

RELEASE = "torch 2.13.0"
DOUBLE = "import torch\nprint(torch.compile(lambda x: x * 2)(torch.ones(2)))"
KERNEL = "import torch, triton\n@triton.jit\ndef kernel(x):\n    pass\nkernel[(1,)](torch.ones(1))\n"
COLLECTED = """
    Collecting environment information...
    PyTorch version: 2.5.1+cu124
    Is debug build: False
    ROCM used to build PyTorch: N/A
    OS: Ubuntu 22.04.3 LTS (x86_64)
    GCC version: (Ubuntu 11.4.0-1ubuntu1~22.04) 11.4.0
    Python version: 3.10.12 (main, Nov  6 2024, 20:22:13) [GCC 11.4.0] (64-bit runtime)
    Versions of relevant libraries:
    [pip3] numpy==1.26.4
    [pip3] pytorch-triton==3.1.0
    [pip3] torch==2.5.1
    [pip3] torchvision==0.20.1
"""
MINIFIED = """
    import torch
    # torch version: 2.13.0+cpu
    class Repro(torch.nn.Module):
        def forward(self, arg0_1):
            return (torch.ops.aten.sin.default(arg0_1),)
    def load_args(reader):
        reader.tensor(reader.storage("0123abcd", 16), (4,), is_leaf=True)
    load_args._version = 0
    if __name__ == "__main__":
        from torch._dynamo.repro.after_aot import run_repro
        run_repro(Repro(), load_args, accuracy=False, command='minify', save_dir='/data/out', tracing_mode='real')
"""
# Each breaks one part of the real compiler, so that the right answer is known.
WRONG_LOWERING = """
    import torch, torch._inductor.lowering as lowering
    lowering.lowerings[torch.ops.aten.sin.default] = lowering.lowerings[torch.ops.aten.cos.default]
    x = torch.arange(8.0)
    torch.testing.assert_close(torch.compile(lambda x: x.sin() * 2)(x), x.sin() * 2)
"""
WRONG_FAKE = """
    import torch

    @torch.library.custom_op("own::twice", mutates_args=())
    def twice(x: torch.Tensor) -> torch.Tensor:
        return x.repeat(2)

    twice.register_fake(lambda x: torch.empty_like(x))
    print("length", torch.compile(lambda x: len(twice(x)))(torch.rand(3, device="cpu")))
"""


def test_collect_env_is_read():
    repro = read_report(Report(report("It is wrong.", DOUBLE, COLLECTED)))
    assert (repro.toolchain, repro.python, repro.platform, repro.is_unreleased) == ("torch", "3.10", None, False)
    assert repro.versions == {"torch": "2.5.1+cu124", "numpy": "1.26.4", "torchvision": "0.20.1"}
    assert not repro.claim.outputs


@pytest.mark.parametrize(
    ("script", "repository", "toolchain"),
    [
        (KERNEL, None, "triton"),
        (KERNEL, "pytorch/pytorch", "triton"),
        (KERNEL + DOUBLE, "triton-lang/triton", "triton"),
        (KERNEL + DOUBLE, "pytorch/pytorch", "torch"),
        (
            "import torch\nfrom nvfuser import FusionDefinition\nFusionDefinition().execute([torch.ones(1)])",
            None,
            "nvfuser",
        ),
    ],
)
def test_whose_script_it_is(script, repository, toolchain):
    assert read_report(Report(report("PyTorch 2.5.1 fails.", script), repository=repository)).toolchain == toolchain


def test_a_minifiers_script_is_run_and_not_minified():
    repro = read_report(Report(report("It fails.", MINIFIED)))
    assert (repro.toolchain, repro.versions) == ("torch", {"torch": "2.13.0+cpu"})
    assert "command='run', save_dir=None," in repro.scripts[0].longest_source
    assert len(repro.scripts[0].adaptations) == 2


def test_each_log_of_set_logs_is_a_switch():
    script = Script.of("import torch\ntorch._logging.set_logs(fusion=True, dynamo=logging.DEBUG, graph=False)\n")
    fusion, dynamo = observers_in(script, TORCH)
    assert (str(fusion), str(dynamo)) == ("fusion=True", "dynamo=logging.DEBUG")
    assert "(fusion=None, dynamo=logging.DEBUG," in turn_off(script, [fusion], TORCH).longest_source


def test_a_script_is_moved_onto_the_cpu():
    typed = "a = f(device='cuda:0').cuda()\nb = device(type='cuda', index=0)\ntorch.cuda.synchronize()\n"
    moved = substituted(Script.of(typed), TORCH.mending.onto_cpu)
    assert moved.longest_source == "a = f(device='cpu').cpu()\nb = device(type='cpu')\nNone\n"
    assert len(moved.adaptations) == 1


@pytest.mark.slow
def test_the_layer_and_then_the_graph_pass(settings):
    text = (Path(__file__).parents[2] / "benchmarks/reports/attention.md").read_text()
    result = reprobot.triage(text=text, dumps=False).findings
    (cause,), (suspect,) = result.causes, result.suspects
    assert (cause.layer, suspect.file) == ("Inductor", "torch/_inductor/fx_passes/fuse_attention.py")
    assert (cause.kind, cause.pass_name) == ("pass-failure", "joint_graph_passes.pass_pattern_0")
    assert cause.summary.startswith(
        "The first layer to show it is Inductor: the symptom is gone with `backend='aot_eager'`"
    )


@pytest.mark.slow
def test_the_lowering_at_fault():
    (cause,) = findings_for(f"{RELEASE} is wrong.", WRONG_LOWERING).causes
    assert cause.pass_name == "lowering of aten.sin.default"
    assert "ops.cos" in evidence(cause)


@pytest.mark.slow
def test_a_value_that_is_wrong_with_dynamo_alone():
    (cause,) = findings_for(f"{RELEASE} gives a wrong result.", WRONG_FAKE).causes
    assert (cause.kind, cause.pass_name) == ("wrong-result", None)
    assert cause.summary.startswith("The first layer to show it is Dynamo")
    assert [item.title for item in cause.evidence if item.is_ir] == ["The kernel's Dynamo graph"]


@pytest.mark.slow
def test_an_error_that_eager_has_too_is_not_dynamos():
    script = "import torch\ntorch.compile(lambda x: x.view(5))(torch.ones(4, device='cuda'))"
    findings = findings_for(RELEASE, script, "RuntimeError: shape '[5]' is invalid for input of size 4")
    assert (findings.verdict, blamed(findings)) == ("reproduced", ["script-error"])
    assert findings.adaptations == ("ran it on the CPU in place of `cuda`",)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("device", "said", "changes"),
    [("'cuda'", "proves nothing", 1), ("'cuda' if torch.cuda.is_available() else 'cpu'", "settles nothing", 0)],
)
def test_a_pass_on_the_cpu_says_nothing_of_a_gpu(device, said, changes):
    script = DOUBLE.replace("ones(2)", f"ones(2, device={device})").replace("x * 2", "x * 2, backend='eager'")
    findings = findings_for(RELEASE, script, "RuntimeError: Triton Error [CUDA]: misaligned address")
    assert (findings.verdict, findings.causes, len(findings.adaptations)) == ("inconclusive", (), changes)
    assert said in findings.reason


@pytest.mark.slow
def test_an_operator_that_only_prints_is_dropped_by_aot_autograd():
    script = """
        import torch

        @torch.library.custom_op("own::tell", mutates_args=())
        def report(x: torch.Tensor) -> None:
            print("the sum is", x.sum())

        report.register_fake(lambda x: None)
        torch.compile(lambda x: (report(x), x + 1)[1])(torch.ones(2))
    """
    (cause,) = findings_for(f"{RELEASE}: the print is missing.", script).causes
    assert (cause.kind, cause.pass_name) == ("output-eliminated", "AOTAutograd")
    assert "ops.own.tell" in evidence(cause)


@pytest.mark.slow
def test_a_warm_cache_silences_a_log():
    script = "import torch\ntorch._logging.set_logs(fusion=True)\n" + DOUBLE
    (cause,) = findings_for(f"{RELEASE}: on the second run the log is missing.", script).causes
    assert cause.kind == "stale-cache"
    assert "TORCHINDUCTOR_FORCE_DISABLE_CACHES=1" in cause.next_step


@pytest.mark.slow
def test_a_silenced_log_is_known_by_its_own_words():
    script = "import torch\ntorch._logging.set_logs(aot_graphs=True)\n" + DOUBLE
    findings = findings_for(f"{RELEASE} once gave me `Forward graph`. I get:", script, "tensor([2., 2.])")
    assert blamed(findings) == ["stale-cache"]


@pytest.mark.slow
def test_debug_files_that_a_warm_cache_leaves_out_are_only_suspected_for_a_gpu():
    script = DOUBLE.replace("ones(2)", "ones(2, device='cuda')")
    prose = f"{RELEASE}: on the second run the files are missing."
    findings = findings_for(prose, script, "$ TORCH_COMPILE_DEBUG=1 python a.py")
    (cause,) = findings.causes
    assert (findings.verdict, cause.kind, cause.basis) == ("inconclusive", "stale-cache", "inferred")
    assert "ir_post_fusion.txt" in evidence(cause)


LAX_CHECK = """
    import torch

    @torch.library.custom_op("own::strict", mutates_args=())
    def strict(x: torch.Tensor) -> torch.Tensor:
        raise ValueError("this input is never accepted")

    strict.register_fake(torch.empty_like)
    def function(x):
        strict(x)
        return x
    compiled = torch.compile(function, backend="aot_eager")
"""
CAUGHT = """
    for name, one in (("eager", function), ("compiled", compiled)):
        try:
            print(name, "gives", one(torch.rand(2)))
        except ValueError as error:
            print(name, "refuses: ValueError", error)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "calls",
    [
        CAUGHT,
        "    compiled(torch.ones(2))\n    function(torch.ones(2))",
        "    function(torch.ones(2))\n    compiled(torch.ones(2))",
    ],
    ids=["caught", "compiled first", "eager first"],
)
def test_an_error_that_only_eager_has_is_not_the_scripts_fault(calls):
    findings = findings_for(RELEASE, LAX_CHECK + calls, "ValueError: this input is never accepted")
    assert (blamed(findings), findings.causes[0].layer) == (["wrong-result"], "AOTAutograd")


@pytest.mark.slow
def test_code_that_a_later_call_should_not_have_reused():
    script = """
        import torch
        factors = [2]
        factor = torch.compiler.assume_constant_result(lambda: factors[-1])
        scaled = torch.compile(lambda x: x * factor(), backend="eager")
        print(scaled(torch.ones(1)))
        factors.append(5)
        print(scaled(torch.ones(1)))
    """
    (cause,) = findings_for(f"{RELEASE} gives a wrong result.", script).causes
    assert "2 compilations in place of 1" in cause.summary
    assert "+tensor([5.])" in evidence(cause)


@pytest.mark.slow
def test_a_decomposition_is_searched_where_the_script_stops_short_of_inductor():
    script = """
        import torch, torch._inductor.decomposition as table
        table.select_decomp_table()[torch.ops.aten.cosh.default] = lambda x: x.exp()
        print(torch.compile(lambda x: x.cosh(), backend="aot_eager_decomp_partition")(torch.ones(1)))
    """
    (cause,) = findings_for(f"{RELEASE} gives a wrong result.", script).causes
    assert cause.pass_name == "decomposition of aten.cosh.default"


@pytest.mark.slow
def test_no_one_lowering_is_blamed_for_what_fusing_them_does():
    script = """
        import torch
        def rounded(x):
            return (x + 256).bfloat16() * 3 - x
        x = torch.full((8,), 0.5)
        torch.testing.assert_close(torch.compile(rounded)(x), rounded(x))
    """
    (cause,) = findings_for(f"{RELEASE} is wrong.", script).causes
    assert (cause.kind, cause.pass_name) == ("wrong-result", None)
    assert "any one of these left out" in cause.summary


@pytest.mark.slow
def test_a_log_that_a_warm_cache_only_shortens_is_not_the_one_that_is_missing():
    findings = findings_for(f"{RELEASE}: a line of the log is missing.", DOUBLE, "$ TORCH_LOGS=+dynamo python a.py")
    assert findings.causes == ()


@pytest.mark.slow
def test_an_error_of_eager_mode_does_not_stand_for_any_quoted_check():
    findings = findings_for(RELEASE, LAX_CHECK + CAUGHT, "check.cc:41: Check failed: rank == 2 (3 vs. 2)")
    assert (findings.verdict != "reproduced", blamed(findings)) == (True, [])


@pytest.mark.slow
def test_a_budget_that_is_spent_before_the_device_is_chosen(settings):
    repro = read_report(Report(report(RELEASE, DOUBLE.replace("ones(2)", "ones(2, device='cuda')"))))
    findings = investigate(Job(repro=repro, runs=1), settings).findings
    assert "budget of runs was spent" in findings.reason


@pytest.mark.slow
def test_a_gpu_is_not_given_as_the_only_thing_that_the_runner_lacks():
    script = DOUBLE.replace("ones(2)", "ones(2, device='cuda')").replace("* 2)", "* 2, backend='eager')")
    findings = findings_for(f"{RELEASE} fails on Windows.", script, "RuntimeError: no linker was found")
    assert findings.verdict == "inconclusive"
    assert "may also take `Windows`" in findings.reason
