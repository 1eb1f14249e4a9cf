"""What a compiler prints may be a program too."""

from bot.intake import Report, read_report
from tests.reports import report

COMPILES = "import torch\nprint(torch.compile(torch.sin)(torch.ones(2)))"
GENERATED = "import triton\nfrom torch._inductor.runtime import triton_helpers\n@triton.jit\ndef fused(x):\n    pass"
PRINTS = "import tvm\nfrom tvm.script import tirx as T\nprint(tvm.tirx.PrimFunc([], T.evaluate(0)).script())"
PRINTED = "@T.prim_func\ndef main():\n    T.evaluate(unbound)"


def test_inductors_kernel_is_not_the_repro():
    repro = read_report(Report(report("A wrong sine.", COMPILES, GENERATED)))
    assert (repro.toolchain, repro.scripts[0].sources) == ("torch", [f"{COMPILES}\n"])


def test_inductors_kernel_alone_is_a_repro_for_triton():
    assert read_report(Report(report("It fails.", GENERATED))).toolchain == "triton"


def test_a_definition_that_the_log_has_too_is_output():
    repro = read_report(
        Report(report("No round trip.", PRINTS, PRINTED, f"run.py::case\n{PRINTED}\nerror: unknown name"))
    )
    assert not any("unbound" in text for script in repro.scripts for text in script.sources)


def test_a_c_compilers_message_ends_the_script():
    repro = read_report(Report(report("It fails.", f"{COMPILES}\n\nsrc/kernel.cpp:12:5: error: no such type")))
    assert "kernel.cpp" not in repro.scripts[0].longest_source
