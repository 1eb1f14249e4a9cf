from hypothesis import given
from hypothesis import strategies as st

from repro_runners.search.minimise import minimise


@given(st.integers(1, 40).flatmap(lambda n: st.tuples(st.just(n), st.sets(st.integers(0, n - 1), min_size=1))))
def test_it_finds_exactly_the_items_that_matter(case):
    size, needed = case
    assert minimise(range(size), lambda kept: needed <= set(kept)) == sorted(needed)


def test_one_culprit_takes_a_logarithmic_number_of_tests():
    asked = []
    assert minimise(range(1024), lambda kept: asked.append(kept) or 700 in kept) == [700]
    assert len(asked) <= 20
