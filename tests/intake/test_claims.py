"""The quoted error, the quoted output, and what was expected instead."""

import pytest

from tests.intake.reading import fence, read, read_with_script

TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 3, in <module>\n    f(1)\nKeyError: 7'
STEP = "Failed in nopython mode pipeline (step: nopython frontend)"


@pytest.mark.parametrize(
    ("text", "errors"),
    [
        (fence(TRACEBACK, "python"), [("KeyError", "7")]),
        (fence(TRACEBACK, "c"), [("KeyError", "7")]),
        (TRACEBACK, [("KeyError", "7")]),
        (fence(f"$ python a.py\n{TRACEBACK}"), [("KeyError", "7")]),
        (f"### Expected behavior\n{fence(TRACEBACK)}", [("KeyError", "7")]),
        (fence("E   ValueError: too wide"), [("ValueError", "too wide")]),
        (fence("pkg.errors.Unsupported: no such op"), [("Unsupported", "no such op")]),
        (fence(f"TypingError: {STEP}\nUnknown attribute"), [("TypingError", f"{STEP}\nUnknown attribute")]),
        (f"TypingError: {STEP}\nUnknown attribute", [("TypingError", f"{STEP}\nUnknown attribute")]),
        (f"TypingError: {STEP}\nand then a long trace", [("TypingError", STEP)]),
        (fence("TVMError: Traceback (most recent call last):\n  0: f\nTVMError:"), [("TVMError", "")]),
        ("AssertionError: expected 5, `x` is 0", [("AssertionError", "expected 5, `x` is 0")]),
        ("It stops at `Check failed: (n > 0)` for me.", [("", "Check failed: (n > 0)")]),
        (fence("a.cc:3: error: bad operand"), [("", "error: bad operand")]),
        ("It raises an `IndexError`.", [("IndexError", "")]),
        ("It should raise an IndexError.", []),
        ("### Expected behavior\n\nValueError: too wide", []),
        (fence("max error: 0.5"), []),
        ('It stops with "ValueError: too wide" at once.', [("ValueError", "too wide")]),
        ('It stops with "ValueError: too wide', [("ValueError", "too wide")]),
        ("All I see is this: ValueError: too wide", [("ValueError", "too wide")]),
        ("- **ValueError: too wide** is the last line", [("ValueError", "too wide")]),
        ("A ValueError: too wide comes up when I call it", [("ValueError", "")]),
        ("It stops at Check failed: (n > 0)", [("", "Check failed: (n > 0)")]),
        ("> ValueError: too wide", [("ValueError", "too wide")]),
        (fence("> ValueError: too wide"), [("ValueError", "too wide")]),
        (fence("[rank0]: ValueError: too wide"), [("ValueError", "too wide")]),
        (fence("FAILED a.py::test_sum - ValueError: too wide"), [("ValueError", "too wide")]),
        (fence("    except KeyError: pass\n  ^"), []),
        ("It does not raise an `IndexError`.", []),
        ("It no longer raises KeyError.", []),
        ('I expected "ValueError: too wide".', []),
        (fence('$ cat b.py\nprint("a: error: none")\n$ python b.py'), []),
    ],
)
def test_errors(text, errors):
    assert [(error.type, error.message) for error in read_with_script(text).claim.errors] == errors


@pytest.mark.parametrize(
    ("text", "outputs", "expected"),
    [
        (f"I get\n{fence('sum 4')}\nand expected\n{fence('sum 3')}", ["sum 4"], ["sum 3"]),
        (f"I expected three, and got:\n{fence('sum 4')}", ["sum 4"], []),
        (f"This is not correct:\n{fence('sum 4')}", ["sum 4"], []),
        (f"## Expected behavior\nThe total.\n{fence('sum 3')}\n## Actual\n{fence('sum 4')}", ["sum 4"], ["sum 3"]),
        ("It prints `sum 4` instead of `sum 3`.", ["sum 4"], ["sum 3"]),
        ("It never prints `sum 3`.", [], ["sum 3"]),
        ("It prints:\nsum 4\nWhy is that?", ["sum 4"], []),
        ("The IR has\n\n!4 = !{ !2 }\n\nin it.", ["!4 = !{ !2 }"], []),
        (f"Output:\n{fence('array([1, 2])')}", ["array([1, 2])"], []),
        (fence("[12:00:01] a.cc:4: Warning: slow\nsum 4"), ["sum 4"], []),
        (fence("2024-03-05 10:00:00 INFO started\n2024-03-05 10:00:01 INFO done"), [], []),
        ('It prints "sum 4" and I expected "sum 3".', ["sum 4"], ["sum 3"]),
        ("It prints 'sum 4', which isn't right.", ["sum 4"], []),
        ('I get "sum 4 but it should print `sum 3`.', ["sum 4"], ["sum 3"]),
        ('The output is "sum 4. Why?', ["sum 4"], []),
        ("Here it prints: sum 4, but only once.", ["sum 4"], []),
        ("It returns [1 2 4] instead of [1 2 3].", ["[1 2 4]"], ["[1 2 3]"]),
        ("I get 2 warnings and 4 as the sum.", [], []),
        ("It prints:\n\n> no luck\n> at all\n\nWhy?", ["no luck\nat all"], []),
        (f"Output:\n{fence('> sum 4')}", ["sum 4"], []),
        ("It was fine on `0.56.4`. It should work for `int8` too.", [], []),
        ("It should not print `sum 4`.", [], []),
        ("It shouldn't print `sum 4`.", [], []),
        ("Use `max` instead of `limit`.", [], []),
        ("NumPy gives `sum 3`, while this prints `sum 4`.", ["sum 4"], []),
        (f"Without the decorator it prints:\n{fence('sum 3')}", [], []),
        (f"Right now it prints:\n{fence('sum 4')}", ["sum 4"], []),
        (f"My data file:\n{fence('1 2 3')}", [], []),
        (f"## Actual behavior\nLike so.\n{fence('sum 4')}", ["sum 4"], []),
        (f"## Expected behavior\n{fence('import numba')}\nThis prints:\n{fence('sum 4')}", ["sum 4"], []),
        (f"This one works:\n{fence('import numba')}\n{fence('sum 3')}", [], []),
        (fence("llvmlite 0.41.1\nnumba 0.58.1"), [], []),
        (fence("--- a/lowering.py\n+++ b/lowering.py\n@@ -1 +1 @@\n-a\n+b", "diff"), [], []),
        ("See `lowering.py`. I get `python a.py` to run.", [], []),
    ],
)
def test_outputs(text, outputs, expected):
    claim = read_with_script(text).claim
    assert (["\n".join(lines) for lines in claim.outputs], list(claim.expected)) == (outputs, expected)


@pytest.mark.parametrize(
    ("comment", "outputs", "expected"),
    [
        ("  # prints 4, expected 3", ["4"], ["3"]),
        ("  # => sum 4 (should be sum 3)", ["sum 4"], ["sum 3"]),
        ("\n# Output:\n# sum 4\n# done\n# Expected:\n# sum 3", ["sum 4\ndone"], ["sum 3"]),
        ("  # 4", [], []),
        ("  # prints the sum of 2 rows", [], []),
        ("\nlimit = 1  # should be 0", [], []),
    ],
)
def test_output_in_a_comment_needs_a_word_on_its_role(comment, outputs, expected):
    claim = read(fence(f"import numba\nprint(numba.njit(sum)((1, 2))){comment}")).claim
    assert (["\n".join(lines) for lines in claim.outputs], list(claim.expected)) == (outputs, expected)


def test_printed_module_is_output_and_no_script():
    printed = "@T.prim_func\ndef main():\n    T.evaluate(0)"
    repro = read(fence("import tvm\nprint(tvm.IRModule())"), "It prints:", fence(printed, "python"))
    assert (len(repro.scripts), repro.claim.outputs) == (1, (tuple(printed.split("\n")),))


def test_error_in_a_comment_of_the_script():
    (error,) = read(fence("import numba\nnumba.typeof(f)  # ValueError: no type")).claim.errors
    assert (error.type, error.message) == ("ValueError", "no type")


def test_quoted_crash_is_a_complaint_and_no_output():
    claim = read_with_script(fence("[1] 412 segmentation fault  python a.py")).claim
    assert (claim.complaints, claim.outputs) == ({"crashes"}, ())


def test_fragments_are_the_spans_that_the_script_lacks():
    assert read_with_script("`clip_sum` has an extra `fmul` with `NUMBA_OPT=3`.").claim.fragments == ("fmul",)
