"""How a later run adds to what is known about an issue."""

from bot.intake import Overrides, Report
from bot.triage.thread import Thread, script_digest
from repro_runners.model import Environment, Findings, History, Repro, Script, Witness
from tests.service.harness import bug

WITNESS = Witness(sign="failure", repro=Repro(toolchain="numba", scripts=(Script.of("pass"),)))
AS_REPORTED, HISTORY = Overrides(), History(first_bad="0.2")


def found(version, verdict="reproduced", signature="a", **more):
    environment = Environment(toolchain="numba", version=version, python="3.11", packages={}, device="cpu")
    shown = {"witness": WITNESS, "signature": f"1:{signature * 16}"} if verdict == "reproduced" else {}
    return Findings(verdict=verdict, environment=environment, **shown, **more)


def on(version):
    return Overrides(versions={"numba": version})


def test_other_builds_add_rows_and_answers_and_take_nothing_away():
    thread = Thread().adding(found("0.2", history=HISTORY), AS_REPORTED, 1)
    thread = thread.adding(found("0.1", "not-reproduced"), on("0.1"), 2)
    thread = thread.adding(found("0.3", reduced="small"), on("0.3"), 3)
    thread = thread.adding(found("0.4", signature="b", reduced="of another fault"), on("0.4"), 4)
    thread = thread.adding(Findings(verdict="inconclusive", reason="No wheel."), on("9"), 5)
    lead = thread.findings
    assert (lead.environment.version, lead.history, lead.reduced) == ("0.2", HISTORY, "small")
    assert [one.build for one in thread.tries] == ["numba 0.2", "numba 0.1", "numba 0.3", "numba 0.4", "`numba==9`"]
    assert thread.adding(Findings(verdict="inconclusive", reason="No wheel."), on("9"), 5) == thread


def test_a_rerun_keeps_the_history_of_the_same_fault_alone():
    thread = Thread().adding(found("0.2", history=HISTORY), AS_REPORTED, 1)
    assert thread.adding(found("0.2"), AS_REPORTED, 2).findings.history == HISTORY
    assert thread.adding(found("0.2", signature="b"), AS_REPORTED, 2).findings.history is None
    gone = thread.adding(found("0.2", "not-reproduced"), AS_REPORTED, 2)
    assert (gone.findings.verdict, len(gone.tries)) == ("not-reproduced", 1)


def test_the_first_build_to_show_it_leads_until_the_reporters_does():
    thread = Thread().adding(found("0.2", "inconclusive"), AS_REPORTED, 1).adding(found("0.3"), on("0.3"), 2)
    assert thread.adding(found("0.4"), on("0.4"), 3).findings.environment.version == "0.3"
    assert thread.adding(found("0.2"), AS_REPORTED, 3).findings.environment.version == "0.2"


def test_only_another_script_starts_afresh():
    digest = script_digest(Report(bug()))
    flagged = Overrides(versions={"numba": "0.3"}, switches={"NUMBA_DUMP_IR": "1"})
    assert script_digest(Report(bug(prose="On numba 0.61.0 it hangs."), overrides=flagged)) == digest
    thread = Thread().about(digest, 1).adding(found("0.2"), AS_REPORTED, 1)
    assert thread.about(digest, 2) == thread
    afresh = thread.about(script_digest(Report(bug(2))), 2)
    assert (afresh.findings, afresh.tries, afresh.earlier, afresh.since) == (None, (), (thread.findings,), 2)
