import os
import socket
import subprocess
import textwrap
from pathlib import Path

import pytest

from repro_runners.environments.pythons import find_pythons
from repro_runners.errors import SandboxUnavailable
from repro_runners.model import Script, Step, Trial
from repro_runners.sandbox import Jail, Limits, Mount, bubblewrap, check

RUN = Step(argv=("python", "t.py"))


@pytest.fixture
def run(tmp_path):
    python = find_pythons(tmp_path)[0]
    env = tmp_path / "env"
    (env / "bin").mkdir(parents=True)
    (env / "bin/python").symlink_to(python.executable)
    env.chmod(0o777)  # so that only the mount keeps a script from writing

    def run(text, steps=(RUN,), limits=None, **fields):
        jail = Jail("/env/bin/python", [*python.mounts, Mount(env, "/env")], limits or Limits())
        results = jail.run(Trial(script=Script(files={"t.py": textwrap.dedent(text)}, steps=steps), **fields)).steps
        return results[0] if len(results) == 1 else results

    return run


def test_output_and_the_exception_come_back(run):
    result = run("print('out')\ndef f(n):\n    raise KeyError(n)\nf(3)")
    assert (result.ending, result.stdout, result.error.type) == ("error", "out\n", "KeyError")
    assert (result.error.frames[-1].site, result.error.frames[-1].source) == ("t.py:3", "raise KeyError(n)")


def test_a_segfault_names_the_signal_and_the_line(run):
    result = run("import ctypes\nctypes.string_at(0)")
    assert (result.ending, result.detail, result.stack[0].site) == ("signal", "SIGSEGV", "t.py:2")


def test_the_hosts_variables_stay_outside(run, monkeypatch):
    monkeypatch.setenv("PLANTED", "planted-value")
    result = run("""
        import glob, os
        print(os.environ)
        for path in glob.glob("/proc/*/environ"):
            try: print(open(path).read())
            except OSError: pass
    """)
    assert "PYTHONHASHSEED" in result.stdout
    assert "planted-value" not in result.stdout


def test_the_hosts_files_stay_outside(run, tmp_path):
    planted = tmp_path / "key.pem"
    planted.write_text("secret")
    paths = [str(planted), __file__, "/etc/passwd"]
    assert run(f"import os\nprint([os.path.exists(p) for p in {paths}])").stdout == "[False, False, False]\n"


def test_a_listener_on_the_hosts_loopback_is_out_of_reach(run):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        result = run(f"import socket\nsocket.create_connection({listener.getsockname()}, 5)")
    assert result.error.type == "ConnectionRefusedError"


@pytest.mark.parametrize("path", ["/env/new", "/usr/lib/new", "/new", "/dev/new", "/probe/reprobot_probe/new"])
def test_only_scratch_folders_are_writable(run, path):
    assert "Read-only file system" in run(f"open({path!r}, 'w')").error.message


def test_the_user_behind_the_jail_is_not_root(tmp_path):
    tmp_path.chmod(0o777)
    command = bubblewrap.confine(["/usr/bin/touch", "/out/made"], [Mount(tmp_path, "/out", writable=True)], Limits())
    subprocess.run(command, check=True)
    assert (tmp_path / "made").stat().st_uid != 0


def test_each_trial_starts_clean_and_its_steps_share_a_cache(run):
    text = """
        import os, pathlib, tempfile
        marks = [pathlib.Path(folder, "mark") for folder in (os.environ["HOME"], tempfile.gettempdir(), ".")]
        print(sum(mark.exists() for mark in marks))
        for mark in marks: mark.touch()
    """
    first, second = run(text, (RUN, RUN))
    assert (first.stdout, second.stdout, run(text).stdout) == ("0\n", "3\n", "0\n")
    assert first.written == ("/home/repro/mark", "/tmp/mark", "/work/mark")
    assert run(text, (RUN, RUN), cache="empty")[1].stdout == "0\n"
    assert run(text, (RUN, RUN), cache="empty", forget=("/tmp/mark",))[1].stdout == "2\n"


def test_the_time_limit_says_where_the_script_was(run):
    result = run("import time\ntime.sleep(600)", seconds=3)
    assert (result.ending, result.stack[-1].site) == ("timeout", "t.py:2")


def test_the_memory_limit(run):
    assert run("b = bytearray(600 << 20)", limits=Limits(memory_mb=256)).error.type == "MemoryError"


def test_the_process_limit(run):
    text = """
        import os, time
        for started in range(60):
            try:
                if os.fork() == 0: time.sleep(600)
            except OSError: break
        print(started)
    """
    assert 0 < int(run(text, limits=Limits(processes=20)).stdout) < 20


def test_the_disk_limit(run):
    result = run("for n in range(40): open(f'f{n}', 'wb', 0).write(bytes(1 << 20))", limits=Limits(disk_mb=8))
    assert "No space left" in result.error.message


def test_the_output_limit(run):
    result = run("while True: print('x' * 999)", limits=Limits(output_bytes=100_000))
    assert (result.ending, result.detail, len(result.stdout)) == ("limit", "output", 100_000)


def test_nothing_outlives_its_trial(run, tmp_path):
    mark = f"600.{os.getpid()}"
    assert run(f"import subprocess\nsubprocess.Popen(['sleep', '{mark}'], start_new_session=True)").passed

    def command_line(path):
        try:
            return path.read_bytes()
        except OSError:
            return b""

    assert not [path for path in Path("/proc").glob("[0-9]*/cmdline") if mark.encode() in command_line(path)]


def test_a_step_is_no_shell_line(run):
    step = Step(argv=("python", "t.py", "$(echo run); `echo run`"), pipes=(("grep", "-c", "echo"),))
    result = run("import sys\nprint(sys.argv[1])", (step,))
    assert (result.stdout, result.piped) == ("$(echo run); `echo run`\n", "1\n")


@pytest.mark.parametrize("record", ['{"kind": "error", "error": 7}', '{"kind": "stage", "name": "x", "ir": "none"}'])
def test_a_malformed_record_is_no_finding(run, record):
    result = run(f"print({record!r}, file=open('/run/probe/records', 'a'))")
    assert (result.ending, result.detail) == ("limit", "malformed records from the sandbox")


def test_without_bubblewrap_the_refusal_names_the_mend(monkeypatch, tmp_path):
    check()
    monkeypatch.setattr(bubblewrap, "SYSTEM_PATH", str(tmp_path))
    with pytest.raises(SandboxUnavailable, match="apt-get install bubblewrap"):
        check()
