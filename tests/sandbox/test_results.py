"""What a script leaves for the supervisor and the runner to read."""

import json

import pytest

from bot.report.render import render_comment, render_text
from repro_runners.jobs.diagnose.verdict import blocked
from repro_runners.model import Step
from repro_runners.trials.obstacles import incomplete_script
from tests.sandbox.runner import RUN

PROBE_FILES = "import os\nfor path in ('/run/probe/records', '/run/probe/stack', '/work/result'):\n"
MALFORMED = ("limit", "malformed records from the sandbox")


@pytest.mark.parametrize(
    "left",
    ["os.symlink('/dev/zero', path)", "os.symlink('/proc/self/fd/1', path)", "os.mkfifo(path)", "os.mkdir(path)"],
)
def test_something_else_in_place_of_a_file(run, left):
    result = run(f"{PROBE_FILES}    os.path.exists(path) and os.unlink(path)\n    {left}")
    assert (result.ending, result.stages, result.stack) == ("ok", (), ())


def test_a_link_to_a_planted_key_brings_nothing_out(run, runner):
    key = runner.folder / "records.pem"
    key.write_text('{"kind": "note", "name": "secret"}\n')
    result = run(f"{PROBE_FILES}    os.path.exists(path) and os.unlink(path)\n    os.symlink({str(key)!r}, path)")
    assert (result.ending, result.notes, result.written) == ("ok", frozenset(), ("/work/result",))


def test_a_fifo_where_the_supervisor_writes(run):
    _, redirected = run("import os\nos.mkfifo('log')", (RUN, Step(argv=("true",), redirect="log")))
    assert (redirected.ending, redirected.detail) == ("error", "could not start")


def test_sparse_files(run):
    result = run(f"{PROBE_FILES}    open(path, 'a').truncate(900 << 20)", limits={"disk_mb": 1024})
    assert (result.ending, result.detail, result.written) == ("limit", "output", ("/work/result",))


@pytest.mark.slow
def test_a_deep_tree_with_a_loop(run):
    text = """
        import os
        open("result", "w")
        os.symlink("/", "loop")
        for _ in range(2100):
            os.mkdir("d")
            os.chdir("d")
    """
    first, second = run(text, (RUN, Step(argv=("python", "-c", "pass"))), cache="empty", limits={"files": 5000})
    assert (first.ending, first.written, second.ending) == ("ok", ("/work/loop", "/work/result"), "ok")


def with_records(run, *lines):
    """A step for each line, which it appends to the probe's records as a Python expression."""
    writers = (f"open('/run/probe/records', 'ab').write({line} + b'\\n')" for line in lines)
    results = run("", tuple(Step(argv=("python", "-c", writer)) for writer in writers), limits={"disk_mb": 64})
    return [(result.ending, result.detail) for result in results]


def test_malformed_records_are_no_finding(run):
    records = [
        {"kind": "error", "error": 7},
        {"kind": "error", "error": {"type": "X", "unknown": 1}},
        {"kind": "stage", "name": "x", "ir": "absent"},
        {"kind": "note", "name": ["a"]},
    ]
    lines = [*(repr(json.dumps(record).encode()) for record in records), "b'[' * 100_000"]
    assert with_records(run, *lines) == [MALFORMED] * 5


def test_a_forged_record_cannot_say_how_the_step_ended(run):
    forged = json.dumps({"kind": "summary", "ending": "signal", "detail": "SIGSEGV"}).encode()
    assert (
        with_records(run, repr(forged), "b'\\xff\\x00{'", """b'{"kind": "text", "id": "a", "te'""") == [("ok", "")] * 3
    )


def test_a_record_that_is_no_unicode_is_dropped(run):
    lines = "".join(json.dumps({"kind": "note", "name": name}) + "\n" for name in ("\ud800", "C:\\udata", "\U0001f600"))
    assert run(f"open('/run/probe/records', 'a').write({lines!r})").notes == {"C:\\udata", "\U0001f600"}


def test_huge_records_are_a_limit(run):
    assert with_records(run, "b'x' * (20 << 20)", "b'x' * (50 << 20)") == [("limit", "output")] * 2


def test_control_characters_never_reach_a_terminal(run):
    controls = "\x1b]0;title\x07\x1b[2J\x1b]52;c;eA==\x07\x9b31m\r\x08\u202e"
    result = run(f"open({controls!r}, 'w')\nprint({controls!r})\nraise SyntaxError({controls!r} + 'the message')")
    assert controls in result.stdout and result.written == ()
    findings = blocked(incomplete_script(result)).findings
    for shown in (render_text(findings), render_comment(findings)):
        assert "the message" in shown
        assert shown.replace("\n", "").replace("\u2060", "").isprintable()
