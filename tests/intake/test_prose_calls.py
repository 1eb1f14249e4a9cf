"""A call that the report makes only in a sentence."""

import pytest

from tests.intake.reading import SCRIPT, fence, read, read_with_script

IDLE = fence("from numba import njit\n\nwidth = 3\n\n@njit\ndef halve(n):\n    return n // 2")


@pytest.mark.parametrize(
    ("sentence", "line"),
    [
        ("`halve(1.5)` fails.", "print(halve(1.5))"),
        ("`halve(2)` works, whereas `halve(width)` dies.", "print(halve(width))"),
        ("Try `print(halve(np.ones(2)))`.", "print(halve(np.ones(2)))"),
    ],
)
def test_the_call_is_added_as_a_guess(sentence, line):
    guess, *others = read(IDLE, sentence).scripts
    assert (guess.sources[0].splitlines()[-1], guess.speculative) == (line, True)
    assert f"added `{line}`, from the report's text" in guess.adaptations
    assert len(others) == 1


@pytest.mark.parametrize(
    "sentence",
    ["`halve()` fails.", "`halve(n)` fails.", "`halve(...)` fails.", "`halve(data)` fails.", "`exit(1)` is run."],
)
def test_a_name_or_a_signature_is_no_call(sentence):
    assert read(IDLE, sentence).scripts == read(IDLE).scripts


def test_a_script_that_makes_a_call_of_its_own_goes_first():
    typed, guess = read_with_script("`clip_sum(np.ones(2), None)` fails too.").scripts
    assert (typed.sources, typed.speculative, guess.speculative) == ([SCRIPT], False, True)
