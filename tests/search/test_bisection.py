import random
from collections import Counter

import pytest

from repro_runners.model import Reading
from repro_runners.search.bisection import Boundary, Stop, find_boundary, runs_to_rule_out


def reader(first_bad, broken=(), rate=1.0, chance=None, log=None):
    def read(item):
        if log is not None:
            log.append(item)
        if item in broken:
            return Reading.OTHER
        return Reading.SHOWN if item >= first_bad and (rate == 1 or chance.random() < rate) else Reading.ABSENT

    return read


@pytest.mark.slow
def test_flaky_symptom_among_broken_revisions():
    chance, counts, runs = random.Random(8), Counter(), []
    for _ in range(2000):
        first_bad = chance.randrange(1, 64)
        broken = set(chance.sample(range(1, 63), 13))
        boundary = find_boundary([1.0] * 64, reader(first_bad, broken, 0.3, chance, runs))
        if boundary and boundary.good is not None:
            counts["published"] += 1
            counts["right"] += boundary.good < first_bad <= boundary.bad
            counts["one commit"] += boundary.bad - boundary.good == 1
    print(dict(counts), len(runs) / 2000)
    assert counts["right"] >= 0.99 * counts["published"]
    assert counts["one commit"] >= 1000
    assert len(runs) / 2000 <= 80


@pytest.mark.parametrize("first_bad", range(1, 20))
def test_a_steady_symptom_is_found_and_both_sides_are_confirmed(first_bad):
    log = []
    boundary = find_boundary([1.0] * 20, reader(first_bad, log=log), shown=4)
    assert boundary == Boundary(first_bad - 1, first_bad)
    assert min(log.count(first_bad - 1), log.count(first_bad)) >= 2
    assert len(log) <= 12


def test_broken_neighbours_give_a_range():
    assert find_boundary([1.0] * 10, reader(5, broken={4, 5}), shown=4) == Boundary(3, 6)


def test_a_symptom_that_was_always_there_has_no_good_side():
    assert find_boundary([1.0] * 10, reader(0), shown=4) == Boundary(None, 0)


@pytest.mark.parametrize("read", [reader(99), reader(5, broken=range(10))])
def test_nothing_is_published_if_the_bad_end_does_not_show_it(read):
    assert find_boundary([1.0] * 10, read, shown=4) is None


def cut_short(allowed):
    log = []

    def read(item):
        if len(log) == allowed:
            raise Stop
        return reader(11, log=log)(item)

    return find_boundary([1.0] * 40, read, shown=4)


def test_a_search_that_is_cut_short_gives_a_range_that_holds_the_boundary():
    ranges = [(boundary.good or 0, boundary.bad) for boundary in map(cut_short, range(12)) if boundary]
    assert all(good < 11 <= bad for good, bad in ranges)
    assert any(bad - good > 1 for good, bad in ranges)


def test_a_rarer_symptom_takes_more_runs_to_rule_out():
    assert 2 <= runs_to_rule_out(4, 0) < runs_to_rule_out(8, 2) < runs_to_rule_out(3, 7)
