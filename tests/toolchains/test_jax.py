import pytest

from bot.intake import Report, read_report
from repro_runners.model import Frame, Script, Step, StepResult
from repro_runners.scripts.switching import force_beside, switches_in, turn_off
from repro_runners.symptoms.silent import dumps_in
from repro_runners.toolchains import JAX, ForcedSwitch, Role
from tests.reports import blamed, evidence, findings_for, report

NEW, OLD = "jax 0.10.2", "jax 0.6.0"
FLAGS = "--xla_dump_to=out --xla_dump_hlo_pass_re='a b'  --xla_force_host_platform_device_count=2"
SHIFT = """
    import jax, numpy as np

    def shifted(rows):
        tripled = rows * 3
        return jax.lax.dynamic_update_slice(tripled, tripled[:-1], (1, 0))[None].reshape(1, 5, 12)

    rows = np.arange(60, dtype=np.int32).reshape(5, 12)
    np.testing.assert_array_equal(jax.jit(shifted)(rows), shifted(rows))
"""
LOOP = """
    import jax, jax.numpy as jnp

    def power(base):
        def step(product, _):
            jax.debug.print("so far we have {}", product)
            return product * base, None
        return jax.lax.scan(step, base, length=2)[0]

    print({})
"""


def running(text="import jax\n", **env):
    return Script(files={"a.py": text}, steps=(Step(argv=("python", "a.py"), env=env),))


def test_each_of_xlas_flags_is_a_switch_with_a_role_of_its_own():
    script = running(XLA_FLAGS=FLAGS)
    dump, passes, devices = switches_in(script, JAX)
    assert [switch.role for switch in (dump, passes, devices)] == [Role.OBSERVES, Role.OBSERVES, Role.TUNES]
    assert dumps_in(script, JAX) == [dump]
    assert turn_off(script, [passes], JAX).steps[0].env == {"XLA_FLAGS": f"{dump.value} {devices.value}"}


def test_a_flag_of_ours_joins_those_that_the_script_sets():
    script = running("import os\nos.environ['XLA_FLAGS'] = '--xla_a=1 --xla_b'\nimport jax\n")
    forced = force_beside(script, ForcedSwitch("XLA_FLAGS", "--xla_c=0"), JAX)
    assert forced.steps[0].env == {"XLA_FLAGS": "--xla_a=1 --xla_b --xla_c=0"}
    assert "environ" not in forced.files["a.py"]


def test_a_setting_in_code_is_the_switch_of_its_variable():
    script = running("import jax\njax.config.update('jax_log_compiles', True)\nsizes.update('jax_x', 1)\n")
    (switch,) = switches_in(script, JAX)
    assert (str(switch), switch.role) == ("JAX_LOG_COMPILES=1", Role.OBSERVES)
    assert "log_compiles" not in turn_off(script, [switch], JAX).files["a.py"]


@pytest.mark.parametrize(("device", "platform"), [("cpu-1", None), ("NVIDIA A10-1", "NVIDIA")])
def test_its_listing_of_the_machine(device, platform):
    listing = (
        f"jax:    0.4.35\njaxlib: 0.4.34\nnumpy:  2.1.3\npython: 3.12.7 (main)\ndevice info: {device}, 1 local devices"
    )
    repro = read_report(Report(report("It is wrong.", SHIFT, listing)))
    assert (repro.toolchain, repro.python, repro.platform) == ("jax", "3.12", platform)
    assert repro.versions == {"jax": "0.4.35", "jaxlib": "0.4.34", "numpy": "2.1.3"}
    assert not repro.claim.outputs


@pytest.mark.parametrize(("tail", "running"), [("", ["cse"]), ("x] Compiling: jit_g\nx]   HLO pass late\n", [])])
def test_a_crash_is_in_a_pass_only_before_code_is_generated(tail, running):
    start = "x] Running HLO pass pipeline on module {}: first\nx]   HLO pass dce\n"
    log = f"{start.format('jit_f')}x] Compiling: jit_f\n{start.format('jit_g')}x]   HLO pass cse\n{tail}"
    stack = (Frame(file="/env/jax/_src/compiler.py", line=1, function="backend_compile"),)
    read = JAX.layers[-1].log.read
    assert [run.name for run in read(StepResult(ending="signal", stderr=log, stack=stack))] == running
    assert read(StepResult(ending="signal", stderr=log)) == []


@pytest.mark.slow
def test_the_hlo_pass_behind_a_wrong_result():
    findings = findings_for(f"{NEW} gives other rows under jit.", SHIFT, "AssertionError: \nArrays are not equal")
    (cause,) = findings.causes
    assert (cause.kind, cause.pass_name) == ("pass-failure", "fusion")
    assert "gone with `JAX_DISABLE_JIT=1`" in cause.summary
    assert "fused_computation" in evidence(cause)
    assert findings.environment.packages["jaxlib"] == "0.10.2"


@pytest.mark.slow
def test_a_print_that_differentiation_loses():
    findings = findings_for(f"{OLD}: the print is missing.", LOOP.replace("print({})", "print(jax.grad(power)(2.0))"))
    (cause,) = findings.causes
    assert cause.kind == "output-eliminated"
    assert "_scan_partial_eval" in cause.summary


@pytest.mark.slow
def test_a_print_that_is_there_is_not_called_lost():
    findings = findings_for(f"{OLD}, CPU: the print is missing.", LOOP.replace("print({})", "print(power(2.0))"))
    assert (findings.verdict, blamed(findings)) == ("not-reproduced", [])


@pytest.mark.slow
def test_branching_on_a_tracer_is_the_scripts_doing():
    script = "import jax\njax.jit(lambda x: 1 if x > 0 else 2)(3)"
    error = "jax.errors.TracerBoolConversionError: Attempted boolean conversion of traced array with shape bool[]."
    assert blamed(findings_for(NEW, script, error)) == ["script-error"]


@pytest.mark.slow
def test_the_persistent_cache_silences_a_dump():
    script = """
        import jax
        jax.config.update("jax_compilation_cache_dir", "/tmp/kept")
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
        print(jax.jit(lambda x: x * 7)(2))
    """
    command = "$ XLA_FLAGS=--xla_dump_hlo_as_text python a.py"
    (cause,) = findings_for(f"{NEW}: on the second run the dump is missing.", script, command).causes
    assert cause.kind == "stale-cache"
    assert "/kept" in cause.summary


@pytest.mark.slow
def test_a_variable_that_breaks_any_program_is_the_cause():
    script = "import os\nos.environ['JAX_PLATFORMS'] = 'abacus'\nimport jax\nprint(jax.numpy.ones(2) + 1)"
    (cause,) = findings_for(NEW, script, "RuntimeError: Unable to initialize backend 'abacus'").causes
    assert (cause.kind, cause.switch) == ("flag-crashes", "JAX_PLATFORMS=abacus")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        ("", "", "with `JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS=0`."),
        ("jax.numpy.ones(2)", "jax.config.update('jax_persistent_cache_min_compile_time_secs', 0)", "come too late"),
    ],
)
def test_why_a_cache_stays_empty(before, after, said):
    script = f"import jax\n{before}\njax.config.update('jax_compilation_cache_dir', '/tmp/kept')\n{after}\n"
    reason = findings_for("jax 0.4.38: the folder stays as it was.", script + "jax.jit(lambda x: x * 7)(2)").reason
    assert "writes nothing" in reason
    assert said in reason


@pytest.mark.slow
def test_a_value_that_only_a_notebook_would_show():
    script = "import jax.numpy as jnp\njnp.float32(1e8) + 3 - 1e8"
    findings = findings_for(f"{NEW} gives a wrong result.", script, "Array(0., dtype=float32)")
    assert findings.verdict == "reproduced"
    assert "as a notebook would" in findings.adaptations[0]


@pytest.mark.slow
def test_the_first_quote_is_followed_and_a_wider_types_name_is_no_workaround():
    script = "import jax.numpy as jnp\nprint(repr(jnp.sign(jnp.array(-4.0))))\nprint(repr(jnp.abs(jnp.array(-4.0))))"
    findings = findings_for(f"{NEW} gives a wrong result.", script, "Array(-1., dtype=float32, weak_type=True)")
    assert findings.causes[0].evidence[-1].text.startswith("sign(-4.0) = -1.0")
    assert findings.triggers == ()


@pytest.mark.parametrize(
    ("prose", "line", "version"),
    [
        ("It crashes with jaxlib 0.5.3.", "", "0.5.3"),
        ("It crashes with jax 0.4.35 and jaxlib 0.4.34.", "", "0.4.35"),
        ("It crashes.", "print(jax.__version__)  # seen on 0.4.30", "0.4.30"),
        ("It crashes.", "print(np.__version__)  # 0.4.30", None),
    ],
)
def test_a_version_that_is_only_implied(prose, line, version):
    assert read_report(Report(report(prose, f"{SHIFT}    {line}"))).versions.get("jax") == version


def test_a_result_printed_under_the_packages_name_is_no_version():
    assert read_report(Report(report("It is wrong.", SHIFT, "jax: 0.25\nnumpy gives 4"))).versions == {}


@pytest.mark.parametrize(("more", "count"), [("", 1), ("place = other\n", 0), ("def f(place): ...\n", 0)])
def test_a_setting_whose_value_has_a_name(more, count):
    script = running(f"import jax\nplace = '/tmp/kept'\n{more}jax.config.update('jax_compilation_cache_dir', place)\n")
    assert [str(one) for one in switches_in(script, JAX)] == ["JAX_COMPILATION_CACHE_DIR=/tmp/kept"] * count


@pytest.mark.slow
def test_the_operation_that_makes_a_gradients_nan():
    script = """
        import jax, jax.numpy as jnp
        def root(x):
            return jnp.where(x > 0, jnp.sqrt(x), 0.0).sum()
        print(jax.grad(root)(jnp.array([4.0, 1.0, 9.0, 16.0, 0.0])))
    """
    findings = findings_for(f"{NEW} gives a NaN.", script)
    assert (findings.verdict, findings.causes) == ("inconclusive", ())
    assert "NaN that it shows is first made by `mul(0.0 in float32[5], inf in float32[5])" in findings.reason


@pytest.mark.slow
def test_the_operations_behind_a_quoted_value():
    script = "import jax.numpy as jnp\nunused = jnp.log(-1.0)\nprint('left', jnp.float32(1e8) + 3 - 1e8)"
    (cause,) = findings_for(f"{NEW} prints this, which is wrong:", script, "left 0.0").causes
    assert cause.kind == "as-reported"
    assert [line.partition("(")[0] for line in cause.evidence[-1].text.split("\n")] == ["add", "sub"]


@pytest.mark.parametrize("value", ["Array(-1., dtype=float32)", "(tensor([1, 2]), tensor(nan))"])
def test_a_printed_array_below_the_script_is_its_output(value):
    assert read_report(Report(report("It is wrong.", SHIFT, value))).claim.outputs == ((value,),)


@pytest.mark.slow
@pytest.mark.parametrize(("prose", "verdict"), [("shares memory.", "inconclusive"), ("fails.", "reproduced")])
def test_a_bare_assert_may_state_the_fault(prose, verdict):
    script = "import jax\nassert jax.device_put(2.0).unsafe_buffer_pointer() == 0"
    assert findings_for(f"{NEW} {prose}", script).verdict == verdict


@pytest.mark.slow
def test_a_reference_that_gives_nan_is_not_called_right():
    script = """
        import jax, jax.numpy as jnp
        def unit(v):
            residue = jnp.cross(v, v)
            return residue / residue
        v = jnp.array([[0.1, 0.9]])
        print(unit(v), jax.jit(unit)(v))
    """
    findings = findings_for("jax 0.10.1 gives a wrong result.", script)
    assert "It agrees with `jax.disable_jit` with the pass `fusion` left out" in findings.causes[0].summary


@pytest.mark.slow
def test_the_value_that_a_script_ends_on_is_followed():
    script = "import jax, jax.numpy as jnp\nslope = jax.grad(lambda x: jnp.sqrt(x) * 0)(0.0)"
    findings = findings_for(
        f"With {NEW} the result is wrong. I get:", script, "Array(nan, dtype=float32, weak_type=True)"
    )
    assert "The NaN that it shows is first made by" in findings.causes[0].next_step


@pytest.mark.slow
@pytest.mark.parametrize(("prose", "verdict"), [("", "inconclusive"), ("It fails.", "reproduced")])
def test_what_is_not_implemented_here_is_no_fault_in_itself(prose, verdict):
    script = """
        import jax, jax.extend.core as core
        special = core.Primitive("special")
        special.def_abstract_eval(lambda x: x)
        jax.jit(special.bind)(1.0)
    """
    assert findings_for(f"{NEW}. {prose}", script).verdict == verdict


@pytest.mark.slow
def test_an_array_that_is_printed_to_fewer_digits_is_not_said_to_be_another():
    script = "import jax, jax.numpy as jnp\nprint(repr(jax.jit(jnp.sqrt)(jnp.array([[2.0, -1.0], [3.0, -1.0]]))))"
    quoted = "Array([[1.41421356,        nan],\n       [1.73205081,        nan]], dtype=float64)"
    findings = findings_for(f"On {OLD} and a CPU the result is wrong. It prints:", script, quoted)
    assert findings.verdict != "not-reproduced"
    assert "does not print" not in findings.reason


@pytest.mark.slow
@pytest.mark.parametrize("version", [NEW, OLD])
def test_a_pallas_kernel_that_has_no_cpu_form_asks_for_a_gpu(version):
    script = """
        import jax, jax.numpy as jnp
        from jax.experimental import pallas

        def double(source, target):
            target[...] = source[...] * 2

        print(pallas.pallas_call(double, out_shape=jax.ShapeDtypeStruct((8,), jnp.float32))(jnp.ones(8)))
    """
    findings = findings_for(f"On {version} this fails.", script)
    assert (findings.verdict, findings.causes) == ("inconclusive", ())
    assert "real GPU" in findings.reason


@pytest.mark.slow
def test_a_notebooks_display_prints():
    script = "import jax\ndisplay('doubled', jax.jit(lambda x: 2 * x)(21))"
    assert findings_for(f"On {OLD} the result is wrong. It prints:", script, "doubled 42").verdict == "reproduced"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("machine", "error", "verdict"),
    [
        ("", "XlaRuntimeError: INTERNAL: the operands of the multiply differ", "inconclusive"),
        (" and a CPU", "XlaRuntimeError: INTERNAL: the operands of the multiply differ", "not-reproduced"),
        ("", "TypeError: mul got incompatible shapes for broadcasting", "not-reproduced"),
    ],
)
def test_a_pass_on_the_cpu_denies_no_fault_that_an_unnamed_device_may_have(machine, error, verdict):
    findings = findings_for(f"On {OLD}{machine} this fails.", "import jax\njax.jit(lambda x: x * x)(2.0)", error)
    assert findings.verdict == verdict
    assert ("GPU or a TPU" in findings.question) == (verdict == "inconclusive")


@pytest.mark.slow
def test_values_that_only_comments_quote_are_shown():
    script = "import jax.numpy as jnp\n(1 / jnp.arange(2.0)).sum()\n# output:\n# Array(inf, dtype=float32)"
    assert findings_for(f"This breaks on {OLD}.", script).verdict == "reproduced"
