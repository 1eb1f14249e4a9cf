import pytest

from repro_runners.matching.values import differing_lines, tolerance_for


def test_arrays_that_are_wrapped_differently_are_compared_by_value():
    assert differing_lines(["sum 3", "[1.5 2.5", " 3.5]"], ["sum 3", "[1.5 2.5 3.5]"]) == []
    assert differing_lines(["[1.5 2.5", " 3.5]"], ["[1.5 2.5 9.5]"]) == [("[1.5 2.5 3.5]", "[1.5 2.5 9.5]")]


def test_lines_that_cannot_be_paired_are_no_disagreement():
    assert differing_lines(["1", "2"], ["1"]) is None


@pytest.mark.parametrize(
    ("program", "differs"), [("np.float64", True), ("torch.float32", False), ("tl.bfloat16", False)]
)
def test_the_tolerance_suits_the_narrowest_type(program, differs):
    assert bool(differing_lines(["1.2345"], ["1.2346"], tolerance_for(program))) is differs
    assert bool(differing_lines(["1.23"], ["1.24"], tolerance_for(program))) is ("16" not in program)


def test_large_whole_numbers_are_exact_where_the_type_can_hold_them():
    assert differing_lines(["123456789012"], ["123456789013"], tolerance_for("np.float64"))


def test_a_value_agrees_with_itself_in_fewer_digits():
    assert not differing_lines(["2.6457512"], ["2.646"], tolerance_for("np.float64"))
    assert differing_lines(["0.54"], ["0.5"], tolerance_for("np.float64"))
