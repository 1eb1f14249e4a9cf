"""Versions, hardware, dates and flags."""

import datetime

import pytest

from tests.intake.reading import fence, read, read_with_script

TVM_SCRIPT = fence("import tvm\nprint(tvm.IRModule())")
SYSTEM_INFO = """\
System info:
--------------------------------------------------
__Time Stamp__
Report started (local time)                   : 2024-03-05 10:00:00.1

__Hardware Information__
Machine                                       : arm64

__Python Information__
Python Version                                : 3.10.13

__Numba Toolchain Versions__
Numba Version                                 : 0.59.0
llvmlite Version                              : 0.42.0

__CUDA Information__
CUDA Driver Version                           : 12.4
CUDA Runtime Version                          : 11.8
Error: no device could be found
"""


@pytest.mark.parametrize(
    ("text", "version"),
    [
        ("I use Numba v0.58.1.", "0.58.1"),
        ("- **Numba version**: `0.58.1`", "0.58.1"),
        ("* **numba:** 0.58", "0.58"),
        ("| numba | 0.58.1 |", "0.58.1"),
        ("### Numba version\n\n0.58", "0.58"),
        ("Seen with version 0.58 only.", "0.58"),
        ("The result is 0.58 here.", None),
        ("On the 0.60.0rc1 candidate.", "0.60.0rc1"),
        ("It is new in 0.60rc2.", "0.60rc2"),
        ("numba 0.60.0-rc.1", "0.60.0rc1"),
        ("Numba 0.60.0 RC2", "0.60.0rc2"),
        ("numba 0.60.0 release candidate 1", "0.60.0rc1"),
        ("numba 0.61.0dev0+12.gabc1234", "0.61.0.dev0+12.gabc1234"),
        ("Works on numba 0.60.0, fails on numba 0.58.1.", "0.58.1"),
        ("It works in 0.57.1 but not in 0.58.0", "0.58.0"),
        ("It no longer works with numba 0.58.1", "0.58.1"),
        ("After upgrading from 0.57.1 to 0.58.0 it broke.", "0.58.0"),
        ("numba 0.58.1 is affected. Fixed in 0.59.0.", "0.58.1"),
        (fence("pip install numba==0.58.1"), "0.58.1"),
        (fence("Package  Version\n-------  -------\nnumba    0.58.1\nnumba-scipy 0.4.0"), "0.58.1"),
        (fence("$ conda list\nnumba   0.58.1   py310h7dc5dd1_0   conda-forge"), "0.58.1"),
        (fence("Name: numba\nVersion: 0.58.1"), "0.58.1"),
        (fence('$ python -c "import numba; print(numba.__version__)"\n0.58.1'), "0.58.1"),
    ],
)
def test_compiler_version(text, version):
    assert read_with_script(text).versions.get("numba") == version


def test_dependencies_are_not_the_compiler():
    assert read_with_script("llvmlite version 0.41.1, NumPy 1.26.4").versions == {
        "llvmlite": "0.41.1",
        "numpy": "1.26.4",
    }


@pytest.mark.parametrize("wrap", [str, fence])
def test_system_info_gives_facts_and_no_claim(wrap):
    repro = read_with_script("Output:", wrap(SYSTEM_INFO))
    assert repro.versions == {"numba": "0.59.0", "llvmlite": "0.42.0"}
    assert (repro.python, repro.platform, repro.date) == (
        "3.10",
        "arm64",
        datetime.date(2024, 3, 5),
    )
    assert not (repro.claim.outputs or repro.claim.errors or repro.claim.complaints)


@pytest.mark.parametrize(
    ("text", "version", "commit"),
    [
        ("TVM: 0.21.dev0 (a1b2c3d4e)", "0.21.dev0", "a1b2c3d4e"),
        ("TVM commit: `a1b2c3d`", None, "a1b2c3d"),
        ("built from main at a1b2c3d", None, "a1b2c3d"),
        ("GIT_COMMIT_HASH: a1b2c3d", None, "a1b2c3d"),
        ("tvm 0.18.dev12+ga1b2c3d", "0.18.dev12+ga1b2c3d", "a1b2c3d"),
        ("TVM v0.19.0. Introduced by commit a1b2c3d.", "0.19.0", None),
    ],
)
def test_builds_from_source(text, version, commit):
    repro = read(text, TVM_SCRIPT)
    assert (repro.versions.get("apache-tvm"), repro.commit) == (version, commit)


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("Python 3.12.1", "python", "3.12"),
        ("### Python version\n\n3.9", "python", "3.9"),
        ("Fine with Python 3.10, broken with Python 3.12", "python", "3.12"),
        ("targeting sm_90a", "architecture", 90),
        ("Compute Capability: 8.6", "architecture", 86),
        ("an RTX 4090", "architecture", 89),
        ("Windows 11", "platform", "Windows"),
        ("Both Windows and Ubuntu", "platform", None),
        ("someone opened this issue on Mar 5, 2024", "date", datetime.date(2024, 3, 5)),
        ("Date: Tue, 5 Mar 2024 10:00:00", "date", datetime.date(2024, 3, 5)),
        ("commented Feb 31, 2024", "date", None),
        ("With `NUMBA_DUMP_IR` on", "switches", {"NUMBA_DUMP_IR": "1"}),
        ("NUMBA_OPT=0 is fine, NUMBA_OPT=3 is not.", "switches", {"NUMBA_OPT": "3"}),
        ("Set `NUMBA_PARALLEL_DIAGNOSTICS` to 2.", "switches", {"NUMBA_PARALLEL_DIAGNOSTICS": "2"}),
    ],
)
def test_facts(text, field, value):
    assert getattr(read_with_script(text), field) == value


def test_flag_in_a_comment_of_the_script():
    assert read(fence("# run with NUMBA_DUMP_IR=1\nimport numba")).switches == {"NUMBA_DUMP_IR": "1"}


@pytest.mark.parametrize(
    ("text", "code", "toolchain"),
    [
        ("", "from numba import cuda, njit", "numba-cuda"),
        ("No CUDA here.", "import numba", "numba"),
        ("", "@T.prim_func\ndef f():\n    T.evaluate(0)", "tvm"),
        ("Numba rejects this.", "@jit\ndef f():\n    return 1", "numba"),
    ],
)
def test_toolchain(text, code, toolchain):
    assert read(text, fence(code)).toolchain == toolchain


def test_cuda_version_is_no_release_of_the_compiler():
    assert read("Numba CUDA 12.1", fence("from numba import cuda")).versions == {}
