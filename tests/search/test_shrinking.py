import ast
import contextlib
import io
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from repro_runners.scripts import source
from repro_runners.search.shrinking import Shrinker


def prints(wanted):
    def holds(text):
        with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.suppress(Exception):
            exec(text, {})
        return wanted in printed.getvalue()

    return holds


def test_it_drops_statements_imports_arguments_and_wrappers():
    text = """\
import json, math, os

def unused(): return json.dumps(1)

def root(x, *, scale=1):
    "Says what it does."
    spare = os.sep
    return math.sqrt(x) * scale

if True:
    for _ in range(1):
        print("noise")
        print("got", root(16, scale=1))
"""
    expected = "import math\n\ndef root(x, *, scale=1):\n    return math.sqrt(x) * scale\n\nprint('got', root(16))\n"
    assert Shrinker(text, prints("got 4.0")).shrink() == expected


@pytest.mark.parametrize("seed", range(20))
def test_only_the_chain_that_matters_is_left(seed):
    chance, lines = random.Random(seed), ["v0 = 1"]
    parents = {number: chance.randrange(number) for number in range(1, 60)}
    lines += [f"v{number} = v{parent} + 1" for number, parent in parents.items()]
    chain = [59]
    while chain[-1]:
        chain.append(parents[chain[-1]])
    tried = []

    def holds(text):
        tried.append(text)
        return prints(f"got {len(chain)}")(text)

    smallest = Shrinker("\n".join([*lines, "print('got', v59)"]), holds).shrink()
    assert smallest.splitlines() == [*(lines[number] for number in reversed(chain)), "print('got', v59)"]
    assert len(tried) < 40


def test_a_text_of_several_lines_stays_readable():
    text = "unused = 1\nIR = '''\nmodule {\n}\n'''\nprint(IR)\n"
    assert "\nmodule {\n}\n" in Shrinker(text, prints("module")).shrink()


def test_what_it_had_is_kept_when_the_budget_ends():
    def holds(text):
        if len(shrinker.best) < len(original):
            raise TimeoutError
        return "print" in text

    original = "a = 1\nb = 2\nc = 3\nprint(1)\n"
    shrinker = Shrinker(original, holds)
    with pytest.raises(TimeoutError):
        shrinker.shrink()
    assert "print(1)" in shrinker.best
    assert len(shrinker.best) < len(original)


@given(st.text(alphabet="a\n\r\\'\" {}\0é"))
def test_any_text_is_quoted_as_itself(text):
    assert ast.literal_eval(source.quoted(text)) == text
