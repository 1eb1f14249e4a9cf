"""Reports that invite a false verdict, or a false accusation."""

import pytest

from bot.intake import Report
from bot.triage.pipeline import triage
from repro_runners.settings import RunnerSettings
from tests.reports import NUMBA, NUMBA_CUDA, TVM, blamed, evidence, findings_for, report

pytestmark = pytest.mark.slow

HEAD = "import os, sys\nimport numpy as np\nfrom numba import njit\n@njit\ndef f(x):\n    return x + 1\n"
FAILS = f"With {NUMBA} this fails."
UNTYPED = "njit(lambda: open('f'))()"
UNTYPED_ERROR = "TypingError: Failed in nopython mode pipeline (step: nopython frontend)\nUntyped global name 'open'"


class TestNotCalledReproduced:
    def test_an_unrelated_exception(self):
        findings = findings_for(FAILS, HEAD + UNTYPED, "KeyError: 'no block has that label'")
        assert findings.verdict == "inconclusive"
        assert "does not match the error" in findings.reason

    def test_another_segfault(self):
        stack = (
            "Fatal Python error: Segmentation fault\n\nCurrent thread 0x00007f01 (most recent call first):\n"
            '  File "/lib/site-packages/numba/core/codegen.py", line 40 in _finalize_final_module'
        )
        findings = findings_for(f"{NUMBA} segfaults.", HEAD + "import ctypes\nf(1)\nctypes.string_at(0)", stack)
        assert findings.verdict == "inconclusive"

    def test_a_quoted_line_that_is_a_part_of_the_expected_output(self):
        prose = f"{NUMBA} prints only\n```\nfirst 2\n```\nI expected:\n```\nfirst 2\nsecond 3\n```"
        findings = findings_for(prose, HEAD + "print('first', f(1))\nprint('second', f(2))")
        assert findings.verdict == "not-reproduced"

    def test_a_clear_error_where_the_report_has_a_crash(self):
        assert findings_for(f"{NUMBA} segfaults.", HEAD + UNTYPED).verdict == "inconclusive"

    @pytest.mark.parametrize(
        ("lines", "said"),
        [
            ("f(1)\nbreakpoint()", "breakpoint"),
            ("f(int(sys.argv[1]))", "wants arguments"),
            ("import argparse\np = argparse.ArgumentParser()\np.add_argument('n')\nf(p.parse_args().n)", "arguments"),
            ("f(int(input()))", "standard input"),
            ("f(os.get_terminal_size().columns)", "terminal"),
        ],
    )
    def test_a_script_that_wants_a_person(self, lines, said):
        findings = findings_for(FAILS, HEAD + lines)
        assert (findings.verdict, findings.causes) == ("inconclusive", ())
        assert said in findings.reason


class TestNotDenied:
    @pytest.mark.parametrize(("function", "verdict"), [("_compile_for_args", "reproduced"), ("bind", "inconclusive")])
    def test_a_traceback_that_stops_before_its_exception(self, function, verdict):
        cut = f'Traceback (most recent call last):\n  File "a.py", line 3, in <module>\n    {UNTYPED}\n'
        cut += f'  File "/lib/numba/core/dispatcher.py", line 9, in {function}\n    error_rewrite(e'
        assert findings_for(FAILS, f"{HEAD}f(1)\n{UNTYPED}", cut).verdict == verdict

    def test_a_wrong_value_that_only_a_comment_tells_of(self):
        findings = findings_for(f"{NUMBA}, see the comment.", HEAD + "print(f(2**63 - 1))  # why negative?")
        assert (findings.verdict, blamed(findings)) == ("reproduced", ["wrong-result"])
        assert "plain Python: 9223372036854775808" in evidence(findings.causes[0])

    @pytest.mark.parametrize(
        "lines",
        [
            f"try:\n    {UNTYPED}\nexcept Exception as error:\n    print(error)",
            f"import threading\nthread = threading.Thread(target=lambda: {UNTYPED})\nthread.start()\nthread.join()",
        ],
        ids=["caught", "in a thread"],
    )
    def test_an_error_that_does_not_end_the_script(self, lines):
        assert findings_for(FAILS, HEAD + lines, UNTYPED_ERROR).verdict == "reproduced"

    def test_a_crash_of_a_child_process(self):
        lines = (
            "import ctypes, multiprocessing as mp\nf(1)\nchild = mp.Process(target=ctypes.string_at, args=(0,))\n"
            "child.start()\nchild.join()\nprint('exit code', child.exitcode)"
        )
        assert findings_for(f"{NUMBA} segfaults.", HEAD + lines).verdict == "reproduced"

    @pytest.mark.parametrize("leaving", ["sys.exit(0)", "os._exit(0)"])
    def test_a_script_that_leaves_early(self, leaving):
        findings = findings_for(FAILS, HEAD + f"if len(sys.argv) < 2:\n    {leaving}\nf(1)", UNTYPED_ERROR)
        assert findings.verdict == "inconclusive"
        assert "compiles nothing" in findings.reason

    def test_a_report_about_main(self):
        findings = findings_for(f"It works with {NUMBA}, and fails on current main.", HEAD + "f(1)", UNTYPED_ERROR)
        assert findings.verdict == "inconclusive"


class TestScriptNotBlamed:
    def test_a_slip_in_the_compilers_own_frame(self):
        script = "import numba\nfrom numba.core import ir_utils\nir_utils.find_max_label(numba.njit(lambda: 1)())"
        findings = findings_for(FAILS, script, "AttributeError: 'int' object has no attribute 'items'")
        assert (findings.verdict, blamed(findings)) == ("reproduced", [])

    def test_a_compilers_assertion_helper_is_the_scripts_own_check(self):
        script = "import tvm\nfrom tvm import te\nn = te.var('n')\ntvm.ir.assert_structural_equal(n + 1, n + 2)"
        findings = findings_for(f"With {TVM} this fails.", script, "ValueError: StructuralEqual check failed")
        assert (findings.verdict, blamed(findings)) == ("reproduced", [])

    def test_an_index_error_that_is_no_overrun_in_compiled_code(self):
        findings = findings_for(FAILS, HEAD + "[f(1)][3]", "IndexError: list index out of range")
        assert "outside an array" not in findings.causes[0].summary

    def test_a_script_that_runs_as_typed_is_not_ported(self):
        script = "import tvm\nfrom tvm import te\nnames = {'tvm.tir': 1}\nprint(te.var('n') + names['tvm.tir'])"
        findings = findings_for(f"With {TVM} this fails.", script, "InternalError: Check failed: ok")
        assert (findings.adaptations, blamed(findings)) == ((), [])


class TestCompilerNotBlamed:
    def test_a_call_that_is_rejected_with_a_clear_message(self):
        script = "import numba\nnumba.set_num_threads('2')"
        findings = findings_for(FAILS, script, "TypeError: The number of threads specified must be an integer")
        assert blamed(findings) == ["script-error"]

    def test_a_flag_that_is_set_after_the_import(self):
        script = "import os, numba\nos.environ['NUMBA_DISABLE_JIT'] = '1'\nnumba.njit(lambda: print(open))()"
        findings = findings_for(FAILS, script, UNTYPED_ERROR)
        assert (blamed(findings), findings.causes[0].switch) == (["script-error"], "NUMBA_DISABLE_JIT=1")

    def test_a_submodule_that_is_never_imported(self):
        script = "import numba\nprint(numba.cuda.is_available)"
        findings = findings_for(FAILS, script, "AttributeError: module 'numba' has no attribute 'cuda'")
        assert blamed(findings) == ["script-error"]
        assert "import numba.cuda" in findings.causes[0].next_step


@pytest.mark.parametrize(
    ("lines", "error"),
    [
        ("f(1)\nos.mkdir('out')\nopen('out/a.txt', 'w').close()", ["FileExistsError: [Errno 17] File exists: 'out'"]),
        ("print(f(1), file=open('log.txt', 'a'), flush=True)\nprint(open('log.txt').read().split())", []),
    ],
    ids=["a folder", "a log"],
)
def test_the_scripts_own_files_are_no_stale_cache(lines, error):
    findings = findings_for(f"With {NUMBA} the second run is wrong.", HEAD + lines, *error)
    assert blamed(findings) == ["script-error"]
    assert "no cache of the compiler's" in findings.causes[0].summary


class TestNoOtherMachineAskedFor:
    def test_words_about_a_gpu(self):
        script = "from numba import cuda\n@cuda.jit('void(int32[:])')\ndef k(a):\n    a[0] = 1"
        findings = findings_for(f"{NUMBA_CUDA} fails on my GPU at run time.", script, UNTYPED_ERROR)
        assert findings.verdict == "not-reproduced"

    def test_the_word_windows(self):
        findings = findings_for(f"{FAILS} Windows of three values are summed.", HEAD + "f(1)", UNTYPED_ERROR)
        assert findings.verdict == "not-reproduced"


class TestDiagnosticThatIsNotAboutTheScript:
    def test_one_that_goes_when_later_lines_do(self):
        script = """
            from numba import literal_unroll, njit

            @njit
            def walk(items, n):
                for item in literal_unroll(items):
                    print(item)
                while n > 0:
                    n -= 1

            walk((1, "a"), 2)
        """
        findings = findings_for("numba 0.56.0 fails.", script, "TypingError")
        assert (findings.verdict, blamed(findings)) == ("reproduced", [])

    def test_one_from_deep_in_the_compilers_api(self):
        script = "from numba import types\ntypes.Array(types.Array(types.int8, 1, 'C'), 1, 'C')"
        findings = findings_for(FAILS, script, "NumbaTypeError: The dtype of a Buffer type cannot itself be a Buffer")
        assert (findings.verdict, blamed(findings)) == ("reproduced", [])


def test_values_that_differ_in_their_last_digits_are_not_called_the_same():
    script = HEAD + "print(njit(lambda a: np.sqrt(a)[0])(np.array([7], np.uint8)))"
    findings = findings_for(f"{NUMBA} gives a wrong result.", script)
    assert findings.verdict == "inconclusive"
    assert "plain Python prints `2.646`" in findings.remarks[0]


def test_a_traceback_that_a_logger_prints_and_the_report_cuts_short():
    script = HEAD + "import logging\nf(1)\nlogging.error('%d items', 'three')"
    start = '--- Logging error ---\nTraceback (most recent call last):\n  File "a.py", line 1, in emit\n'
    findings = findings_for(FAILS, script, start + "    msg = self.format(record)")
    assert findings.verdict == "reproduced"
    assert "TypeError: %d format" in evidence(findings.causes[0])


def test_a_warning_that_only_stands_in_a_log_is_not_the_fault():
    script = HEAD + "import warnings\nwarnings.warn('this grid is far too small to be of use')\nf(1)"
    log = "a.py:9: UserWarning: this grid is far too small to be of use"
    findings = findings_for(f"It was fine before {NUMBA}. A log from then:", script, f"starting\n{log}")
    assert findings.verdict == "inconclusive"


def test_the_good_answers_of_a_session_do_not_stand_for_the_bad_one():
    session = ">>> from numba import njit\n>>> njit(lambda: 2 + 2)()\n5\n>>> njit(lambda: 2 * 2)()\n4"
    assert findings_for(f"{NUMBA} cannot add.", session).verdict != "reproduced"


def test_a_crash_is_set_beside_what_plain_python_raises():
    script = """
        from numba import float64
        from numba.experimental import jitclass

        @jitclass([("weights", float64[:])])
        class Model:
            def __init__(self):
                pass

            def first(self):
                return self.weights[0]

        Model().first()
    """
    assert "In plain Python it raises `AttributeError" in findings_for(f"{NUMBA} segfaults.", script).remarks[0]


def test_a_pickler_is_no_printer_of_ir():
    script = """
        import threading
        from numba import njit

        def make(lock):
            return njit(cache=True)(lambda: lock is None)

        make(threading.Lock())()
    """
    findings = findings_for(FAILS, script, "TypeError: cannot pickle '_thread.lock' object")
    assert (findings.verdict, blamed(findings)) == ("reproduced", [])


def test_an_error_of_the_simulator_is_found_where_only_the_prose_names_it():
    script = "from numba import cuda\n@cuda.jit\ndef k(n):\n    cuda.shfl_sync(1, n, 0)\nk[1, 1](1)"
    error = "AttributeError: tid=[0, 0, 0] ctaid=[0, 0, 0]: 'FakeCUDAModule' object has no attribute 'shfl_sync'"
    findings = findings_for(f"{NUMBA_CUDA} fails when simulating.", script, error)
    assert findings.verdict == "reproduced"
    assert "NUMBA_ENABLE_CUDASIM=1" in findings.adaptations[0]


def test_an_error_that_is_gone_does_not_deny_quoted_output_that_is_there():
    findings = findings_for(FAILS, HEAD + "print('total', f(1))", "$ python r.py\ntotal 2", UNTYPED_ERROR)
    assert findings.verdict == "inconclusive"


def test_output_that_the_report_also_expects_is_not_the_fault_wherever_it_is_installed():
    where = "/home/me/src/numba/__init__.py"
    text = report(f"On {NUMBA}:", "import numba\nnumba.njit(lambda: 0)()\nprint(numba.__file__)")
    text += f"### Expected behavior\n```\n{where}\n```\n### Actual behavior\n```\n{where}\n```\n"
    assert triage(Report(text), RunnerSettings()).verdict != "reproduced"


@pytest.mark.slow
def test_the_scripts_own_assert_is_known_on_a_python_that_keeps_its_path_relative():
    script = "import numba\nassert numba.njit(lambda: 1)() == 2"
    findings = findings_for("numba 0.57.1 on Python 3.8 fails.", script, "AssertionError")
    assert findings.environment.python.startswith("3.8")
    assert findings.witness.failure.error.frames[-1].in_script
    assert "empty-error" not in blamed(findings)


def test_a_printed_version_does_not_hide_the_quoted_output():
    script = "import numba\nprint(numba.__version__)\nprint('third', numba.njit(lambda x: x / 3)(1.5))"
    findings = findings_for(f"On {NUMBA} this is wrong. It prints:", script, "0.61.0+3.g1a2b3c4\nthird 0.5")
    assert findings.verdict == "reproduced"


def test_a_traceback_that_is_cut_before_any_frame_says_that_it_fails():
    cut = 'Traceback (most recent call last):\n  File "/ho'
    assert findings_for(NUMBA, f"from numba import njit\n{UNTYPED}", cut).verdict == "reproduced"


def test_versions_that_match_are_not_the_symptom():
    script = "import numba\nprint(repr(numba.__version__))\nnumba.njit(lambda x: 2 * x)(1)"
    assert findings_for(f"On {NUMBA} it prints:", script, "'0.61.0'").verdict == "inconclusive"


@pytest.mark.parametrize("calls", [("last", "numba.njit(last)"), ("numba.njit(last)", "last")])
def test_a_plain_call_that_raises_is_the_control_of_the_compiled_one(calls):
    script = "import numba, numpy as np\ndef last(values):\n    return values[len(values)]\n"
    script += "".join(f"{call}(np.ones(3))\n" for call in calls)
    findings = findings_for(f"With {NUMBA} the compiled function gives a wrong result.", script)
    assert blamed(findings) == ["script-error"]
    assert "outside an array" in findings.causes[0].summary


def test_a_script_that_compares_with_py_func_still_has_its_reference():
    script = """
        from numba import njit

        @njit
        def cube(x):
            return x * x * x

        assert cube(2**30) == cube.py_func(2**30)
    """
    (cause,) = findings_for(FAILS, script).causes
    assert cause.kind == "wrong-result"
    assert "passes with plain Python" in cause.summary


def test_a_missing_fixture_is_not_the_scripts_error():
    script = "import numba, pytest\n@pytest.mark.parametrize('n', [1])\ndef test_it(n, device):\n    numba.njit(abs)"
    findings = findings_for(FAILS, script)
    assert findings.verdict == "inconclusive"
    assert "wants a fixture" in findings.reason
