import ast

import pytest

from repro_runners.scripts.outside_state import later_changes, outside_changes


def function_in(text):
    return next(node for node in ast.parse(text).body if isinstance(node, ast.FunctionDef))


@pytest.mark.parametrize(
    ("body", "changes"),
    [
        ("calls[0] += 1", ["calls[0] += 1"]),
        ("log.append(x)", ["log.append(x)"]),
        ("global total; total = x", ["total = x"]),
        ("state.last.value = x", ["state.last.value = x"]),
        ("x[0] = 1", []),
        ("log = []; log.append(x)", []),
        ("y = table.get(x); a, b = y", []),
    ],
)
def test_what_a_function_changes_outside_itself(body, changes):
    assert [ast.unparse(one) for one in outside_changes(function_in(f"def f(x):\n    {body}"))] == changes


@pytest.mark.parametrize(
    ("rest", "changes"),
    [
        ("f(1); rate = 3; f(1)", ["rate = 3"]),
        ("f(1); rate[0] += 3; print(f(1))", ["rate[0] += 3"]),
        ("rate = 3; f(1); f(2)", []),
        ("f(1); rate = 3", []),
        ("f(1); x = 3; f(x)", []),
    ],
)
def test_a_global_counts_only_if_it_changes_between_two_calls(rest, changes):
    text = f"rate = 2\ndef f(x):\n    return x * rate\n{rest}"
    assert [ast.unparse(one) for one in later_changes(function_in(text), text)] == changes
