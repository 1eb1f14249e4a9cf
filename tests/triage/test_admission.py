import pytest

from bot.intake import Report
from bot.triage.admission import fingerprint, is_worth_running
from bot.triage.posting_policy import is_worth_asking, is_worth_posting
from repro_runners.model import Cause, Environment, Evidence, Findings
from tests.reports import report

SCRIPT = "from numba import njit\nnjit(lambda: 1)()"
ENVIRONMENT = Environment(toolchain="numba", version="0.61.0", python="3.11.7", packages={}, device="cpu")


@pytest.mark.parametrize(
    ("title", "body", "worth"),
    [
        ("Segfault in a tiny function", report("It crashes.", SCRIPT), True),
        ("Slow, and then a crash", report("See:", SCRIPT, "KeyError: lost"), True),
        ("[FEA] Dump the optimised IR", report("It fails today.", SCRIPT), False),
        ("Tuples", report("**Is your feature request related to a problem?**", SCRIPT), False),
        ("Twice as slow as numpy", report("Why?", SCRIPT), False),
        ("It crashes", "No code, sorry.", False),
    ],
)
def test_what_is_run_unasked(title, body, worth):
    assert is_worth_running(Report(body, title)) is worth


def test_only_an_edit_to_the_repro_changes_the_fingerprint():
    original = fingerprint(Report(report("numba 0.61.0 fails.", SCRIPT)))
    assert fingerprint(Report(report("Sadly, numba 0.61.0 is broken. Thanks!", SCRIPT), "A better title")) == original
    assert fingerprint(Report(report("numba 0.60.0 fails.", SCRIPT))) != original
    assert fingerprint(Report(report("numba 0.61.0 fails.", SCRIPT.replace("1", "2")))) != original
    assert fingerprint(Report("Never mind.")) is None


@pytest.mark.parametrize(
    ("fields", "stated", "worth"),
    [
        ({"kind": "pass-failure", "pass": "tirx.FlattenBuffer"}, "It crashes.", True),
        ({"kind": "pass-failure", "pass": "tirx.FlattenBuffer"}, "It crashes in FlattenBuffer.", False),
        ({"kind": "flag-crashes", "switch": "A_FLAG=1", "site": "ir/a.cpp:2"}, "A_FLAG=1 fails at a.cpp:9", False),
        ({"kind": "flag-crashes", "switch": "A_FLAG=1", "site": "ir/a.cpp:2"}, "A_FLAG=1 fails", True),
        ({"kind": "script-error", "site": "numba/core/typeinfer.py:9"}, "I get a TypingError.", False),
        ({"kind": "script-error", "site": "repro.py:4"}, "The sum is wrong.", True),
        ({"kind": "stale-cache"}, "The second run is wrong.", True),
        ({"kind": "stale-cache", "basis": "inferred"}, "The second run is wrong.", False),
        ({"kind": "as-reported"}, "It is wrong.", False),
    ],
)
def test_a_cause_is_posted_only_if_it_is_measured_and_new(fields, stated, worth):
    cause = Cause(summary="", evidence=(Evidence(title="", text="+total 70"),), **fields)
    assert is_worth_posting(Findings(verdict="reproduced", causes=(cause,)), Report(stated)) is worth


def test_a_passing_run_is_news_only_on_the_reporters_own_version():
    findings = Findings(verdict="not-reproduced", environment=ENVIRONMENT)
    assert is_worth_posting(findings, Report("numba 0.61.0 fails"))
    assert not is_worth_posting(findings, Report("numba fails"))
    assert not is_worth_posting(Findings(verdict="inconclusive", environment=ENVIRONMENT), Report("numba 0.61.0 fails"))


@pytest.mark.parametrize("title", ["Add of two tuples crashes", "Support for `del` is broken", "Feature flags crash"])
def test_a_title_that_reads_like_a_wish_is_run_and_answered_if_it_reproduces(title):
    issue = Report(report("On numba 0.61.0:", SCRIPT), title)
    cause = Cause(kind="pass-failure", summary="", pass_name="IRLegalization")
    assert is_worth_running(issue)
    assert is_worth_posting(Findings(verdict="reproduced", causes=(cause,)), issue)
    assert not is_worth_posting(Findings(verdict="not-reproduced", environment=ENVIRONMENT), issue)


@pytest.mark.parametrize("verdict", ["inconclusive", "no-repro"])
def test_nothing_is_posted_unasked_without_a_clear_verdict(verdict):
    cause = Cause(kind="pass-failure", summary="", pass_name="IRLegalization")
    assert not is_worth_posting(Findings(verdict=verdict, causes=(cause,), triggers=("cache=True",)), Report("Help."))


@pytest.mark.parametrize("words", ["", "Built from source, if that matters."])
def test_the_fingerprint_is_the_one_that_the_first_release_stored(words):
    issue = Report(report(f"numba 0.61.0 fails. {words}", SCRIPT, "KeyError: lost"))
    assert fingerprint(issue) == "62d608035758d1f0e159b40838784785acc2903cf77f4e83ad1ff213a5d6b7ed"


def test_a_pass_on_a_later_release_and_a_print_that_survives_are_news():
    ported = Findings(verdict="not-reproduced", environment=ENVIRONMENT, adaptations=("ported",), is_later_release=True)
    suspected = Cause(kind="stale-cache", basis="inferred", summary="")
    for findings in (ported, Findings(verdict="inconclusive", environment=ENVIRONMENT, causes=(suspected,))):
        assert is_worth_posting(findings, Report("It fails."))


@pytest.mark.parametrize(
    ("title", "labels", "worth"),
    [
        ("A crash in the folder", ["bug"], True),
        ("Why does this crash?", [], False),
        ("[Question] A crash", [], False),
        ("A crash", ["type: question"], False),
        ("Support folding of tuples", [], False),
    ],
)
def test_nobody_is_asked_for_more_on_a_question_or_a_wish(title, labels, worth):
    findings = Findings(verdict="inconclusive", question="Which version?")
    assert is_worth_asking(findings, Report("Text.", title), labels) is worth
