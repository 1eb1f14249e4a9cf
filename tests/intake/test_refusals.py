"""What cannot be run gets a reason, and no text gets an exception."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.intake import MAX_BYTES, Refusal, Report, decode, read_report
from bot.intake.markup.blocks import MAX_NESTING
from repro_runners.model import Repro
from tests.intake.reading import SCRIPT, fence, prefixed, read, refusal

FRAGMENTS = [
    "```", "```python", "```py title=../a.py", "~~~", "`", "<pre>", "</pre>", "<!--", "-->", "> ", "- ", "    ", "\t",
    ">>> ", "... ", "In [1]: ", "Out[1]: ", "$ ", "% ", "\\", "'", '"', '"""', "(", ")", "&lt;", "&#0000;", "\x00",
    "\ud800",
    "python a.py", "python -c ", "python - <<E", "E", "pytest", "python -m ", "cat a.py", "cat > /", "cd ..", "cd d",
    "mkdir d", "cp a.py d", "echo x >> a.py", "export ", "A=1 ", "é=1 ", "for i in 1 2; do ", "; done", " | ", " && ",
    "$(", "$A", "/.py", "a.py:", "import numba", "import tvm", "from a import f", "@njit", "@T.prim_func", "def f(x):",
    "class A:", "if x:", "else:", "try:", "return x", "x = 1", "f(1)", "%timeit ", "# a.py", "KeyError: ", "Output:",
    "numba 0.58.1", "Python 3.\u0661", "cuda 1\u0662", "sm_999", "commit abcdef1", "NUMBA_OPT=", "opened Feb 31, 2024",
    "change `1` to `2` and run it again", fence(SCRIPT),
]  # fmt: skip
PIECES = st.lists(st.tuples(st.sampled_from(FRAGMENTS), st.sampled_from(["", " ", "\n", "\n", "\n\n"])), max_size=30)


def assert_usable(result):
    if isinstance(result, Refusal):
        assert result.reason.endswith(".")
    else:
        assert Repro.model_validate_json(result.model_dump_json()) == result
        assert all(script.python_steps for script in result.scripts)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "found no script"),
        ("<pre> </pre>", "found no script"),
        (fence("Traceback (most recent call last):\nKeyError: 1"), "found no script"),
        ("![screenshot](shot.png)", "does not read images"),
        (fence("$ python train.py"), "`train.py` is run, but the bot did not find it"),
        (fence("TEST_F(Suite, Case) {\n  run();\n}"), "C++ tests and programs are not supported"),
        (fence("import json\nprint(json.dumps(1))"), "a compiler it knows"),
        (fence("import numba\n" + f"x = '{'a' * 1000}'\n" * 300), "over 200 kB"),
        ("é" * (MAX_BYTES // 2 + 1), "over 2 MB"),
        ("> " * (MAX_NESTING + 1) + "deep", f"more than {MAX_NESTING} deep"),
    ],
    ids=lambda value: value[:30],
)
def test_reason(text, reason):
    assert reason in refusal(text)


def test_deepest_quote_is_read():
    assert read(prefixed("> " * MAX_NESTING, fence(SCRIPT))).scripts[0].sources == [SCRIPT]


@pytest.mark.parametrize(
    "value", ["1" + "+1" * 900, "a" + ".b" * 900, "(" * 500, "-" * 5000 + "1", "9" * 5000, "0x" + "f" * 5000], ids=len
)
@pytest.mark.parametrize(
    "place",
    ["@njit(a={})\ndef test():\n    pass", ">>> import numba\n>>> {}\n1", "@njit\ndef f():\nx[{}] = 1"],
    ids=len,
)
def test_extreme_expressions(place, value):
    assert_usable(read_report(Report(fence(place.format(value)))))


@given(st.text() | st.binary().map(decode))
def test_any_text(text):
    assert_usable(read_report(Report(text, title=text)))


@settings(max_examples=400)
@given(PIECES, st.booleans())
def test_any_mixture_of_fragments(pieces, after_script):
    text = "".join(fragment + gap for fragment, gap in pieces)
    assert_usable(read_report(Report(f"{fence(SCRIPT) * after_script}\n{text}")))
