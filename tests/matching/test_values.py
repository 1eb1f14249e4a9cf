from repro_runners.matching.values import differing_lines


def test_arrays_that_are_wrapped_differently_are_compared_by_value():
    assert differing_lines(["sum 3", "[1.5 2.5", " 3.5]"], ["sum 3", "[1.5 2.5 3.5]"]) == []
    assert differing_lines(["[1.5 2.5", " 3.5]"], ["[1.5 2.5 9.5]"]) == [("[1.5 2.5 3.5]", "[1.5 2.5 9.5]")]


def test_lines_that_cannot_be_paired_are_no_disagreement():
    assert differing_lines(["1", "2"], ["1"]) is None
