"""Scripts that stop, on the bot's machine, before they get to what the report is about."""

import pytest

from tests.reports import NUMBA, findings_for

pytestmark = pytest.mark.slow

JAX = "jax 0.10.2"
SPREAD = """
    import jax, numpy as np
    mesh = jax.sharding.Mesh(np.array(jax.devices()).reshape(2, 2), ("rows", "columns"))
    def check(size):
        raise ValueError(f"no layout fits these {size} devices of the mesh")
    check(mesh.size)
"""
UNTYPED = "import numba\nnumba.njit(lambda: open('f'))()"
UNTYPED_ERROR = "TypingError: Failed in nopython mode pipeline (step: nopython frontend)\nUntyped global name 'open'"


def test_a_mesh_gets_the_number_of_devices_that_it_needs():
    findings = findings_for(JAX, SPREAD, "ValueError: no layout fits these 4 devices of the mesh")
    assert findings.verdict == "reproduced"
    assert "device_count=4" in findings.adaptations[0]


def test_one_device_does_not_rule_out_a_fault_of_several():
    script = "import jax\nprint(jax.pmap(lambda x: x + 1)(jax.numpy.ones(jax.device_count())))"
    assert findings_for(JAX, script, "KeyError: 'no replica has that index'").verdict == "inconclusive"


@pytest.mark.parametrize(("use", "verdict"), [("", "reproduced"), ("\ncharts.show()", "inconclusive")])
def test_a_package_that_is_only_imported_is_not_needed(use, verdict):
    findings = findings_for(NUMBA, f"import plotting.charts as charts\n{UNTYPED}{use}", UNTYPED_ERROR)
    assert (findings.verdict, len(findings.adaptations)) == (verdict, 0 if use else 1)


def test_a_cut_traceback_through_another_line_is_not_our_failure():
    script = "import jax.numpy as jnp\nsquare = jnp.ones(3).reshape(2, 2)\nprint(square.trace())"
    findings = findings_for(f"{JAX} fails.", script, "----> print(square.trace())\n\n    [... skipping")
    assert findings.verdict == "inconclusive"
