"""A small package that is laid out and caches as MLC-LLM does, on the real TVM."""

import pytest
from typer.testing import CliRunner

import reprobot
from bot.cli import app
from tests.reports import evidence, report
from tests.triage.project import Repository

KERNELS = """\
from tvm.script import tirx as T

@T.prim_func
def main(values: T.Buffer((4,), "float32")):
    values[0] = values[0] + 1.0
"""
PACKAGE = {
    "__init__.py": "from .serve import MLCEngine\n",
    "serve/__init__.py": "raise OSError('no libmlc_llm.so')\n",
    "kernels.py": KERNELS,
    "compiler_pass/pipeline.py": """\
import tvm

@tvm.transform.module_pass(opt_level=0, name="DebugDump")
class _DebugDump:
    def __init__(self, name): pass
    def transform_module(self, module, context): return module

def build(function):
    return tvm.compile(_DebugDump("debug-phase0.py")(tvm.IRModule({"main": function})), "llvm")
""",
    "jit.py": """\
import os, pathlib
from . import kernels
from .compiler_pass import pipeline

def jit():
    library = pathlib.Path.home() / ".cache/mlc_llm/model_lib/0123abcd.so"
    library.parent.mkdir(parents=True, exist_ok=True)
    if not library.exists() or os.environ.get("MLC_JIT_POLICY") == "REDO":
        pipeline.build(kernels.main).export_library(str(library))
""",
}
SCRIPT = "from mlc_llm import jit\njit.jit()"
ON_TVM = {"apache-tvm": "0.26.0"}


@pytest.fixture
def tree(tmp_path):
    repository = Repository(tmp_path / "mlc-llm")
    repository.commit("Start", {f"python/mlc_llm/{name}": text for name, text in PACKAGE.items()}, "2026-09-01")
    return repository.folder


def test_with_no_tree_the_answer_says_what_it_would_take():
    findings = reprobot.triage(text=report("It fails.", SCRIPT)).findings
    assert (findings.verdict, findings.environment) == ("inconclusive", None)
    assert "mlc-llm runs only from a tree" in findings.reason


@pytest.mark.slow
def test_an_added_print_that_never_shows_is_a_measured_stale_library(tree):
    text = report("I added a print to a kernel and compiled again, but nothing is printed.", SCRIPT)
    (tree / "python/mlc_llm/kernels.py").write_text(KERNELS + '    T.evaluate(T.call_packed("debug_print", 1))\n')
    (cause,) = reprobot.triage(text=text, tree=tree, versions=ON_TVM, dumps=False).findings.causes
    assert (cause.kind, cause.basis) == ("stale-cache", "measured")
    assert "model_lib/0123abcd.so" in cause.summary
    assert "MLC_JIT_POLICY=REDO" in cause.next_step
    assert "debug_print" in evidence(cause)


@pytest.mark.slow
def test_a_phase_of_the_debug_dump_is_a_stage(tree, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    arguments = [
        "ir",
        tmp_path / "script.py",
        "--tree",
        tree,
        "--with",
        "apache-tvm==0.26.0",
        "--after",
        "debug-phase0",
    ]
    assert "values[0] = values[0] +" in CliRunner().invoke(app, list(map(str, arguments))).stdout
