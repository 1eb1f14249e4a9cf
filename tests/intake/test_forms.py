"""A script comes back the same in whatever form it is pasted."""

import html
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.intake.reading import SCRIPT, fence, prefixed, read, refusal

FORMS = {
    "labelled": lambda code: fence(code, "python"),
    "unlabelled": fence,
    "mislabelled": lambda code: fence(code, "bash"),
    "label after a space": lambda code: fence(code, " Python"),
    "tildes": lambda code: f"~~~py\n{code}~~~",
    "four backticks": lambda code: f"````\n{code}````",
    "unclosed": lambda code: f"```python\n{code}",
    "unclosed, then prose": lambda code: f"```python\n{code}\nThat is all I have.",
    "unclosed, then a fence": lambda code: f"```python\n{code}\n```text\nsum 3\n```",
    "unclosed, then a bare fence": lambda code: f"```python\n{code}\nIt prints:\n```\nsum 3\n```",
    "below an unclosed log": lambda code: f"```text\nKeyError: 1\n\n### Steps\n\n{code}",
    "fenced, below an unclosed log": lambda code: f"```\nKeyError: 1\n\nMy script:\n{fence(code)}",
    "below an unclosed snippet": lambda code: f"```\nf(g(1))\n\nthat is what I want to do.\n\n{code}",
    "below many small blocks": lambda code: "".join(fence(f"k{n} = {n}") + "\n" for n in range(45)) + fence(code),
    "code on the fence's lines": lambda code: f"```{code.strip()}```",
    "label and code on one line": lambda code: f"```python {code}```",
    "fence after prose": lambda code: f"Here it is: ```python\n{code}```",
    "lone backticks": lambda code: f"`\n{code}`",
    "backticks around it": lambda code: f"`{code.strip()}`",
    "after a stray backtick": lambda code: f"`\n\nSee `this`:\n{fence(code)}",
    "in a list": lambda code: "1. Save this:\n" + prefixed("   ", fence(code, "python")) + "\n2. Look.",
    "on a bullet": lambda code: "- ```python\n" + prefixed("  ", code + "```"),
    "in a quote": lambda code: prefixed("> ", fence(code, "python")),
    "in details": lambda code: f"<details><summary>Code</summary>\n\n{fence(code)}\n</details>",
    "html": lambda code: f"<pre><code>{html.escape(code)}</code></pre>",
    "indented": lambda code: "Like so:\n\n" + prefixed("    ", code),
    "bare": lambda code: f"My script is below.\n\n{code}\nIt should not do that.",
    "bare, no blank lines around": lambda code: f"My script is below.\n{code}It should not do that.",
    "issue form": lambda code: f"### Code\n\n{fence(code, 'Python')}\n\n### Logs\n\n_No response_",
    "form field with a sentence": lambda code: fence(f"I ran this one:\n{code}", "shell"),
    "template's sample": lambda code: f"<!-- For example\n```\nimport numba\nnumba.foo()\n```\n-->\n{fence(code)}",
    "comment left open": lambda code: f"<!-- Describe it\n{fence(code)}",
    "mail": lambda code: "On Monday someone wrote:\n" + prefixed("> > ", code) + "\n--\nTo unsubscribe, reply.",
    "web page": lambda code: f"Skip to content\nNew issue\nOpen\n{code}Sign up for free\nLabels\nbug",
    "cat": lambda code: fence(f"$ cat a.py\n{code}$ python a.py", "console"),
    "bare cat": lambda code: f"$ cat a.py\n{code}\n$ python a.py",
    "heredoc": lambda code: fence(f"cat > a.py <<'EOF'\n{code}EOF\npython a.py", "sh"),
    "heredoc into python": lambda code: fence(f"python - <<PY\n{code}PY"),
    "notebook cell": lambda code: fence(f"%%writefile a.py\n{code}"),
    "with its traceback": lambda code: fence(f"{code}\nTraceback (most recent call last):\nKeyError: 1"),
    "with its command": lambda code: fence(f"{code}\n$ python a.py\nsum 3"),
    "session": lambda code: fence(
        "\n".join(("... " if line[:1] in " d" and line else ">>> ") + line for line in code.splitlines()), "pycon"
    ),
    "ipython": lambda code: fence("In [1]: " + prefixed("   ...: ", code).removeprefix("   ...: ")),
}
NAMES = st.from_regex(r"v_[a-z]{1,6}", fullmatch=True)
STATEMENTS = st.sampled_from(
    [
        "a = a + 1",
        "if a < 3 and a > 1:\n    a -= 2",
        "for i in range(4):\n    a += i",
        "a = max(\n    a,\n    7,\n)",
        "print('a is', a)",
        "# Error: this comment is no traceback\na = a & 3",
    ]
)


@st.composite
def scripts(draw):
    name, body = draw(NAMES), "\n".join(draw(st.lists(STATEMENTS, min_size=1, max_size=4)))
    return f"import numba\n\n@numba.njit\ndef {name}(a):\n{textwrap.indent(body, '    ')}\n    return a\n\n{name}(1)\n"


@pytest.mark.parametrize("form", FORMS)
def test_script_is_found_unchanged(form):
    (script,) = read(FORMS[form](SCRIPT)).scripts
    assert (script.sources, script.adaptations) == ([SCRIPT], ())


@given(scripts(), st.sampled_from(sorted(FORMS)))
def test_any_script_comes_back_the_same(code, form):
    assert read(FORMS[form](code)).scripts[0].sources == [code]


def test_script_in_a_later_comment():
    assert read("It fails.", comments=("Do you have code?", fence(SCRIPT))).scripts[0].sources == [SCRIPT]


def test_reply_that_quotes_the_script_adds_no_second():
    assert len(read(fence(SCRIPT), comments=(prefixed("> ", fence(SCRIPT)) + "\n\nSame here.",)).scripts) == 1


def test_session_prints_the_value_that_the_prompt_showed():
    repro = read(fence("Python 3.11.4\n>>> import numba\n>>> f = numba.njit(lambda: 2)\n>>> f()\n3"))
    assert repro.scripts[0].sources == ["import numba\nf = numba.njit(lambda: 2)\nprint(repr(f()))\n"]
    assert repro.claim.outputs == (("3",),)


def test_session_keeps_its_error_when_a_later_line_works():
    lines = ">>> import numba\n>>> numba.typeof(f)\nTraceback (most recent call last):\nValueError: no\n>>> 1 + 1\n2"
    assert [error.type for error in read(fence(lines)).claim.errors] == ["ValueError"]


def test_session_continues_the_script_in_its_fence():
    repro = read(fence("import numba\nf = numba.njit(lambda: 2)\n\n>>> f()\n3"))
    assert repro.scripts[0].sources == ["import numba\nf = numba.njit(lambda: 2)\n\nprint(repr(f()))\n"]


def test_an_errors_own_arrows_start_no_session():
    error = "TypingError: no match for signature:\n\n >>> len(int64)\n\nThere are 2 candidates"
    for form in (fence(error), error):
        repro = read(fence(SCRIPT), form)
        assert ([script.sources for script in repro.scripts], len(repro.claim.errors)) == ([[SCRIPT]], 1)
    session = read(fence(f">>> import numba\n>>> numba.njit(len)(1)\nTraceback (most recent call last):\n{error}"))
    assert session.scripts[0].sources == ["import numba\nnumba.njit(len)(1)\n"]


def test_session_drops_a_line_that_was_mistyped():
    slip = '>>> nubma.typeof(1)\nTraceback (most recent call last):\n  File "<stdin>", line 1\nNameError: no nubma'
    repro = read(fence(f">>> import numba\n{slip}\n>>> numba.typeof(1)\nint32"))
    assert repro.scripts[0].sources == ["import numba\nprint(repr(numba.typeof(1)))\n"]
    assert (repro.claim.errors, repro.claim.outputs) == ((), (("int32",),))


def test_what_follows_an_unclosed_fence_keeps_its_meaning():
    repro = read(f"Expected:\n```\nsum 3\n\nBut on numba 0.58.1 I get:\n{fence('sum 4')}", fence(SCRIPT))
    assert (repro.claim.expected, repro.claim.outputs) == (("sum 3",), (("sum 4",),))
    assert repro.versions == {"numba": "0.58.1"}


@pytest.mark.parametrize("count", [2, 100])
def test_cells_that_do_not_build_on_each_other_give_the_call_all_that_it_needs(count):
    cells = ["import numba as nb", *(f"k{n} = {n}" for n in range(count)), "def f():\n    return k0"]
    cells += ["print(nb.njit(f)())", *(f"print(k{n})" for n in range(count))]
    (script,) = read(*map(fence, cells)).scripts
    assert [line for line in script.sources[0].split("\n") if line] == [
        "import numba as nb",
        "k0 = 0",
        "def f():",
        "    return k0",
        "print(nb.njit(f)())",
    ]


def test_the_limit_on_blocks_is_named():
    blocks = [fence(f"print({n})") for n in range(250)]
    repro = read(*blocks, fence(SCRIPT))
    assert (repro.scripts[0].sources, "10 of them went unread" in repro.remarks[0]) == ([SCRIPT], True)
    assert "more blocks of code than the bot reads" in refusal(*blocks)


@pytest.mark.parametrize(
    ("typed", "closed"), [('x = f"is {n}', 'x = f"is {n}"'), ("print(len('a (b))", "print(len('a (b'))")]
)
def test_a_string_left_open_is_closed(typed, closed):
    script = read(fence(f"import numba\nn = 1\n{typed}\nnumba.typeof(n)")).scripts[0]
    assert (script.sources[0].split("\n")[2], script.adaptations) == (closed, ("closed a string that was left open",))


@pytest.mark.parametrize("label", ["python3=", "python=12", "python {linenos}"])
def test_an_editors_options_behind_the_label(label):
    assert read(fence(SCRIPT, label)) == read(fence(SCRIPT, "python"))


def test_a_call_that_stands_only_in_the_traceback():
    script = "import numba\n\ndef build(n):\n    numba.njit(lambda: n)()"
    traceback = 'Traceback (most recent call last):\n  File "a.py", line 9, in <module>\n    build(3)\nKeyError: 3'
    assert read(fence(script), fence(traceback)).scripts[0].sources[0].endswith("\nbuild(3)\n")


def test_a_script_that_is_run_under_a_name_with_no_ending():
    assert read(fence(SCRIPT), fence("$ python example")).scripts[0].files == {"example.py": SCRIPT}


def test_a_snippet_with_only_a_shared_decorator_goes_by_the_trackers_form():
    snippet = fence("@jit\ndef twice(x):\n    return 2 * x\n\ntwice(None)\n", "python")
    assert read(f"- [x] I have tried using the latest released version of Numba.\n\n{snippet}").toolchain == "numba"
    assert refusal(f"It fails.\n\n{snippet}")
