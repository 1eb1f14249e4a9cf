"""The CUDA target that is part of numba itself."""

import datetime
from dataclasses import replace

import pytest

from bot.intake import Overrides, Report, read_report
from repro_runners.toolchains import TOOLCHAINS
from tests.reports import findings_for, report

KERNEL = "from numba import cuda\n@cuda.jit\ndef fill(a):\n    a[0] = a.nothing\nfill[1, 1](cuda.device_array(1))"
EARLY = datetime.date(2023, 1, 18)


@pytest.mark.parametrize(
    ("prose", "fields", "toolchain"),
    [
        ("It fails.", {"repository": "numba/numba"}, "numba-cuda-builtin"),
        ("It fails.", {"date": EARLY}, "numba-cuda-builtin"),
        ("It fails on numba 0.56.4.", {}, "numba-cuda-builtin"),
        ("It fails.", {}, "numba-cuda"),
        ("It fails on numba 0.61.0.", {}, "numba-cuda"),
        ("It fails with numba-cuda 0.7.0.", {"repository": "numba/numba"}, "numba-cuda"),
        ("It fails.", {"repository": "NVIDIA/numba-cuda", "date": EARLY}, "numba-cuda"),
        ("It fails.", {"date": EARLY, "toolchain": "numba-cuda"}, "numba-cuda"),
        ("It fails.", {"date": EARLY, "overrides": Overrides(versions={"numba-cuda": "0.7.0"})}, "numba-cuda"),
    ],
)
def test_the_tracker_the_day_or_the_version_tells_whose_target_it_is(prose, fields, toolchain):
    assert read_report(Report(report(prose, KERNEL), **fields)).toolchain == toolchain


@pytest.mark.slow
@pytest.mark.parametrize(("version", "nvcc"), [("0.56.4", "11.7.99"), ("0.57.1", "11.8.89"), ("0.59.1", "12.4")])
def test_it_compiles_with_the_nvvm_of_its_day(version, nvcc):
    script = KERNEL.replace("a.nothing", "7") + "\nraise ValueError(str(cuda.runtime.get_version()))"
    findings = findings_for(f"numba {version}", script, f"ValueError: {tuple(map(int, nvcc.split('.')[:2]))}")
    packages = findings.environment.packages
    assert (findings.verdict, findings.environment.version, "numba-cuda" in packages) == ("reproduced", version, False)
    assert packages[f"nvidia-cuda-nvcc-cu{nvcc[:2]}"].startswith(nvcc)
    assert findings.run_options == f"--toolchain numba-cuda-builtin --with numba=={version}"


@pytest.mark.slow
@pytest.mark.parametrize("version", ["0.53.1", "0.55.1"])
def test_the_oldest_releases_get_as_far_as_ptx(version):
    findings = findings_for(f"numba {version}", KERNEL.replace("a.nothing", "7"))
    assert "The kernels compile as far as the PTX" in findings.reason


@pytest.mark.slow
def test_an_environment_with_no_nvvm_is_not_the_compilers_fault(monkeypatch):
    toolchain = TOOLCHAINS["numba-cuda-builtin"]
    bare = replace(toolchain.distribution, companions=lambda *_: ())
    monkeypatch.setitem(TOOLCHAINS, toolchain.name, replace(toolchain, distribution=bare))
    findings = findings_for("numba 0.56.4 fails.", KERNEL.replace("a.nothing", "7"))
    assert (findings.verdict, "known to be good" in findings.reason) == ("inconclusive", True)
