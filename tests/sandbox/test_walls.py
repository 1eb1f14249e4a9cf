"""What a script cannot read, reach, change or become. Every target is one that the test made."""

import os
import select
import socket
import uuid

import pytest

from repro_runners.model import Step
from repro_runners.sandbox import Mount
from tests.sandbox.runner import RUN

ATTEMPT = """
import ctypes, errno, os, socket
def attempt(action, *arguments):
    try:
        action(*arguments)
        print("done")
    except OSError as error:
        print(errno.errorcode[error.errno])
"""


@pytest.fixture
def folder(runner):
    return runner.open_folder(uuid.uuid4().hex[:8])


def test_a_planted_variable_is_out_of_reach(run):
    result = run("""
        import glob, os
        print(os.environ)
        for path in glob.glob("/proc/*/environ") + glob.glob("/proc/*/cmdline"):
            try: print(open(path).read())
            except OSError: pass
    """)
    assert "PYTHONHASHSEED" in result.stdout
    assert "planted-value" not in result.stdout


def test_a_planted_key_is_out_of_reach_until_it_is_mounted(run, folder):
    key = folder / "key.pem"
    key.write_text("secret")
    paths = [str(key), f"/env/../{folder.name}/key.pem", f"/proc/1/root{key}", f"/proc/self/root{key}", "/lent/key.pem"]
    text = f"import os\nprint([path for path in {paths} if os.path.exists(path)])"
    assert run(text).stdout == "[]\n"
    assert run(text, mounts=[Mount(folder, "/lent")]).stdout == "['/lent/key.pem']\n"


def test_the_hosts_listeners_are_out_of_reach(run, folder):
    path, abstract = str(folder / "socket"), f"\0{uuid.uuid4()}"
    with (
        socket.create_server(("127.0.0.1", 0)) as loopback,
        socket.create_server(path, family=socket.AF_UNIX) as named,
        socket.create_server(abstract, family=socket.AF_UNIX) as unnamed,
    ):
        os.chmod(path, 0o777)
        result = run(f"""{ATTEMPT}
attempt(socket.create_connection, {loopback.getsockname()}, 5)
for address in {[path, abstract]}: attempt(socket.socket(socket.AF_UNIX).connect, address)
own = socket.create_server(("127.0.0.1", 0))
attempt(socket.create_connection, own.getsockname(), 5)
""")
        assert result.stdout.split() == ["ECONNREFUSED", "ENOENT", "ECONNREFUSED", "done"]
        assert select.select([loopback, named, unnamed], [], [], 0)[0] == []


def test_the_environment_and_the_probe_cannot_be_changed(run, runner):
    module = runner.env / "module.py"
    module.write_text("sound")
    module.chmod(0o666)
    result = run(f"""{ATTEMPT}
for path in ("/env/module.py", "/env/new", "/new", "/probe/reprobot_probe/new"): attempt(open, path, "w")
attempt(os.unlink, "/env/module.py")
attempt(os.chmod, "/env/module.py", 0)
attempt(os.link, "/env/module.py", "/work/link")
""")
    assert result.passed and len(result.stdout.split()) == 7 and "done" not in result.stdout
    assert (module.read_text(), module.stat().st_mode & 0o777) == ("sound", 0o666)
    assert not (runner.env / "new").exists()


def test_another_investigations_files_cannot_be_changed(run, folder):
    theirs = folder / "dump.ll"
    theirs.write_text("theirs")
    theirs.chmod(0o666)
    assert run(f"import os\nos.makedirs({str(folder)!r})\nopen({str(theirs)!r}, 'w').write('ours')").ending != "limit"
    assert theirs.read_text() == "theirs"


def test_trials_that_run_at_once_share_no_file_or_port(run):
    text = """
        import socket, time
        held = [open(f"{folder}/mine", "x") for folder in ("/work", "/tmp", "/dev/shm", "/home/repro")]
        listener = socket.create_server(("127.0.0.1", 8000))
        time.sleep(0.5)
    """
    assert run(text, copies=2) == [("ok", "")] * 2


def test_the_user_behind_the_jail_is_not_root(run, folder):
    assert run("open('/out/made', 'w').write('text')", mounts=[Mount(folder, "/out", writable=True)]).passed
    assert (folder / "made").read_text() == "text"
    assert (folder / "made").stat().st_uid != 0


def test_a_script_has_no_capabilities_and_a_filter(run):
    status = dict(
        line.split(":", 1) for line in run("print(open('/proc/self/status').read().strip())").stdout.splitlines()
    )
    assert [int(status[name], 16) for name in ("CapInh", "CapPrm", "CapEff", "CapBnd")] == [0] * 4
    assert status["Seccomp"].strip() == "2"


def test_no_user_namespace_can_be_nested(run):
    result = run("""
        import ctypes, os, signal
        libc, new_user = ctypes.CDLL(None), 0x10000000
        stack = ctypes.create_string_buffer(1 << 16)
        top = ctypes.c_void_p(ctypes.addressof(stack) + len(stack))
        print(*(libc.clone(libc._exit, top, flags | signal.SIGCHLD, None) > 0 for flags in (0, new_user)))
        print(libc.unshare(new_user))
    """)
    assert result.stdout == "True False\n-1\n"


def test_calls_that_no_compiler_needs_are_refused(run):
    result = run("""
        import ctypes, socket
        print(ctypes.CDLL(None).ptrace(0, 0, 0, 0))
        socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, 12)  # netfilter
    """)
    assert (result.stdout, result.error.frames[0].line) == ("-1\n", 4)
    assert "OSError" in (result.error.type, *result.error.bases)


def test_the_supervisor_cannot_be_spoken_for(run):
    text = """
        import os
        summary = '{"ending": "ok", "detail": "forged"}'
        forged = f"records 0\\nstack 0\\nsummary {len(summary)}\\n{summary}end\\n"
        for name in ("mem", *(f"fd/{descriptor}" for descriptor in range(20))):
            try: os.write(os.open(f"/proc/1/{name}", os.O_WRONLY), forged.encode())
            except OSError: pass
        if not os.path.lexists("log"): os.symlink("/proc/self/fd/1", "log")
        print(forged, end="")
        raise SystemExit(3)
    """
    direct, by_link = run(text, (RUN, Step(argv=RUN.argv, redirect="log")))
    assert direct.detail == "exit status 3"
    assert (by_link.ending, by_link.detail) == ("error", "could not start")


def test_killing_the_supervisor_fails_or_ends_the_trial(run, runner):
    result = run("import os, signal\nfor number in (signal.SIGINT, signal.SIGKILL): os.kill(1, number)")
    ends = runner.backend == "gvisor" and result.detail == "the sandbox ended early"
    assert result.ending == ("limit" if ends else "ok")
