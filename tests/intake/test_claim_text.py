"""The text in which a run's own lines are looked for."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from repro_runners.model.repro import MAX_CLAIM_TEXT
from tests.intake.reading import SCRIPT, fence, prefixed, read, read_with_script

COMMENTED = '''\
"""Run me twice."""
import numba
label = "# no comment"
listing = """
# nor this
"""
def f():
    \'\'\'Adds up.
    Twice.\'\'\'
print(f(), label)  # total 4
## total 3
'''
COMMENTS = ["Run me twice.", "Adds up.", "    Twice.", "total 4", "total 3"]


def lines(repro):
    return repro.claim.text.split("\n")


def test_it_holds_the_title_the_prose_and_the_output_of_every_post():
    repro = read_with_script("It is odd.", fence("sum 4"), title="Bad sum", comments=("Mine says sum 5",))
    assert lines(repro) == ["Bad sum", "It is odd.", "sum 4", "Mine says sum 5"]


@pytest.mark.parametrize("form", ["{}", "$ cat a.py\n{}$ python a.py", "cat > a.py <<EOF\n{}EOF\npython a.py"])
def test_of_a_script_only_comments_and_docstrings_stay(form):
    assert lines(read(fence(form.format(COMMENTED)))) == COMMENTS


def test_a_mended_script_is_left_out_too():
    assert lines(read("See:", fence("@njit\ndef f():\nprint(\u201csum\u201d)\nf()"))) == ["See:"]


@pytest.mark.parametrize(
    "listing",
    [
        "Package  Version\n-------  -------\nnumba    0.58.1",
        "$ pip list\nnumba    0.58.1\nnumpy    1.26.4",
        "System info:\n__Hardware Information__\nMachine : x86_64",
        "+------+\n| NVIDIA-SMI 550.54   Driver Version: 550.54 |\n| No running processes found |",
    ],
)
def test_machine_listings_are_left_out(listing):
    assert lines(read_with_script("Mine:", fence(listing))) == ["Mine:"]


@pytest.mark.parametrize(
    "text", ["> sum 4", "> > sum 4", fence("> sum 4"), prefixed("> ", fence("sum 4")), fence("$ python a.py\n> sum 4")]
)
def test_quote_marks_are_stripped(text):
    assert lines(read_with_script(text)) == ["sum 4"]


def test_output_that_parses_as_python_stays():
    assert "array([1, 2])" in lines(read_with_script("Hm.", fence("array([1, 2])")))


def test_a_long_log_loses_its_middle_and_keeps_its_error():
    log = [f"pass {number} took a while" for number in range(20_000)]
    log[10_000] = "KeyError: 7"
    repro = read_with_script(fence("\n".join(log)), "Any idea?", fence("sum 4"), title="Bad sum")
    kept = lines(repro)
    assert MAX_CLAIM_TEXT - 100 < len(repro.claim.text) <= MAX_CLAIM_TEXT
    assert (kept[:2], kept[-3:]) == (["Bad sum", log[0]], [log[-1], "Any idea?", "sum 4"])
    assert ("KeyError: 7" in kept, log[9_999] in kept) == (True, False)


PLACES = ["It printed {} today.", fence("{}"), "> {}", 'I get "{}', fence("import numba\nnumba.typeof(1)  # {}")]


@given(st.from_regex(r"[a-z]{3,8}[ =:]{1,2}[\[(]?\d{1,4}[\])]?", fullmatch=True), st.sampled_from(PLACES))
def test_a_line_is_there_wherever_it_is_quoted(line, place):
    text = read(place.format(line), fence(SCRIPT)).claim.text
    assert line in text
    assert "clip_sum" not in text
