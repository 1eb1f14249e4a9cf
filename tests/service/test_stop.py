"""A real script that sleeps in a real jail is ended by a cancel, by SIGTERM and by Ctrl-C."""

import contextlib
import os
import signal
import subprocess

import psutil
import pytest

from bot.service.store.job import Interrupted
from bot.service.store.jobs import open_store
from repro_runners import stopping
from repro_runners.files.locks import locked
from tests.service.harness import REPROBOT, ServerProcess, wait_for
from tests.stopping import LONGER_THAN_ANY_TEST, SLEEPS, are_gone, jailed_sleepers


@pytest.fixture(autouse=True)
def _patient(monkeypatch):
    for name, value in LONGER_THAN_ANY_TEST.items():
        monkeypatch.setenv(name, value)


def test_a_cancel_ends_the_jail_and_the_next_job_begins(github, tmp_path):
    asleep, waiting = github.add_issue(SLEEPS), github.add_issue("No script here.")
    with ServerProcess(tmp_path / "log") as server:
        github.commented(asleep, "/repro").send(server.url)
        jail = wait_for(lambda: jailed_sleepers(server.process.pid))
        github.commented(waiting, "/repro").send(server.url)
        github.commented(asleep, "/repro cancel").send(server.url)
        wait_for(lambda: waiting.bot_comments and asleep.replies, 60)
        assert are_gone(jail)
    assert "cancelled" in asleep.replies[0].body


def test_sigterm_ends_the_jail_and_keeps_the_job(github, tmp_path):
    issue = github.add_issue(SLEEPS)
    with ServerProcess(tmp_path / "log") as server:
        (delivery := github.commented(issue, "/repro")).send(server.url)
        jail = wait_for(lambda: jailed_sleepers(server.process.pid))
        server.process.terminate()
        assert server.process.wait(60) == 0
        assert are_gone(jail)
    with open_store(tmp_path / "data") as store:
        assert (store.get(delivery.id).state, issue.bot_comments) == ("queued", [])


@pytest.mark.parametrize(("how", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, -signal.SIGTERM)])
def test_a_signal_ends_the_command_and_its_jail(tmp_path, how, status):
    (tmp_path / "report.md").write_text(SLEEPS)
    # A job in the background of a shell inherits an ignored SIGINT.
    command = ["env", "--default-signal=INT", REPROBOT, "triage", tmp_path / "report.md"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        try:
            jail = wait_for(lambda: jailed_sleepers(process.pid))
            os.killpg(process.pid, how)
            assert process.wait(60) == status
        finally:
            process.kill()
        assert "Traceback" not in process.stderr.read()
    wait_for(lambda: are_gone(jail), 60)


def stopped_once(condition):
    def check():
        if condition():
            raise Interrupted

    return stopping.stoppable_by(check)


def test_a_wait_for_a_lock_can_be_called_off(tmp_path):
    with locked(tmp_path / "lock"), pytest.raises(Interrupted), stopped_once(lambda: True), locked(tmp_path / "lock"):
        pass


def test_a_program_is_ended_with_its_children(tmp_path):
    note = tmp_path / "pid"
    with pytest.raises(Interrupted), stopped_once(note.exists):
        stopping.run(["sh", "-c", 'sleep 3000 & echo $! > "$0.new"; mv "$0.new" "$0"; wait', str(note)], 3000)
    with contextlib.suppress(psutil.NoSuchProcess):
        child = psutil.Process(int(note.read_text()))
        wait_for(lambda: are_gone([child]), 60)
