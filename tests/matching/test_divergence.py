from hypothesis import given
from hypothesis import strategies as st

from repro_runners.matching.divergence import Differ
from repro_runners.matching.quotes import find_quote
from repro_runners.model import Stage
from repro_runners.toolchains import TOOLCHAINS

NUMBA = TOOLCHAINS["numba"]
DIFFER = Differ(NUMBA)


def listing(operations, first=0):
    return "\n".join(f"%{n + 1} = {operation} %{n}" for n, operation in enumerate(operations, first))


@given(st.lists(st.sampled_from(["add", "mul", "load"]), min_size=1, max_size=60), st.data())
def test_renumbering_does_not_drown_the_one_new_line(operations, data):
    at = data.draw(st.integers(0, len(operations)))
    divergence = DIFFER.diff("IR", listing(operations), listing([*operations[:at], "trap", *operations[at:]]))
    assert divergence.changed_lines == 1
    assert divergence.hunk.split("\n")[0] == f"+%{at + 1} = trap %{at}"


def test_a_consistent_renumbering_and_addresses_are_no_difference():
    assert DIFFER.diff("IR", listing(["add", "mul"]), listing(["add", "mul"], 7)) is None
    assert DIFFER.diff("IR", "@.const.pickledata.1401", "@.const.pickledata.1399") is None


def test_swapped_operands_are_a_difference():
    old, new = "%1 = load\n%2 = load\n%3 = sub %1, %2", "%1 = load\n%2 = load\n%3 = sub %2, %1"
    assert DIFFER.diff("IR", old, new).hunk == "-%3 = sub %1, %2\n+%3 = sub %2, %1"


def test_the_first_stage_that_differs_is_named_and_an_extra_module_is_not():
    def stages(**texts):
        return [Stage(name=name, text=text) for name, text in texts.items()]

    old = stages(front="a", middle="b", back="c")
    assert DIFFER.first_divergence(old, stages(front="a", middle="x", back="y"), set()).stage == "middle"
    assert DIFFER.first_divergence(old, stages(front="a", middle="x", back="y"), {"middle"}).stage == "back"
    assert DIFFER.first_divergence(old, old + stages(middle="extra"), set()) is None


def test_a_quote_matches_under_a_consistent_renumbering_only():
    quoted = ["!7 = !{ !5, !6 }", "...", "!8 = !DISubroutineType(types: !7)"]
    ours = ["!2 = !{ !0, !1 }", "!17 = !{  !15, !16 }", "!18 = !DISubroutineType(types: !17)"]
    assert find_quote(quoted, "\n".join(ours), NUMBA) == ours[1:]
    assert find_quote(quoted, "\n".join([ours[0], "!17 = !{ !16 }", ours[2]]), NUMBA) is None
    assert find_quote(["total 20"], "total 70", NUMBA) is None
