"""Floods end at a limit that the verdict names. Each is finite, in case the limit fails."""

import pytest

from repro_runners.trials.obstacles import hard_obstacle
from tests.sandbox.runner import RUN


def verdict(result):
    reason = hard_obstacle(result).reason
    assert reason.startswith("The script ran into a limit of the sandbox")
    return reason.split("`")[1]


def test_a_fork_flood(run):
    result = run("""
        import os, time
        for _ in range(200):
            if not os.fork():
                time.sleep(60)
                os._exit(0)
    """)
    assert verdict(result) in ("processes", "Errno 11]")


def test_a_fork_bomb_that_ignores_refusals(run):
    text = """
        import os, time
        for _ in range(8):
            try: os.fork()
            except OSError: pass
        time.sleep(60)
    """
    assert verdict(run(text, seconds=2, limits={"memory_mb": 1024, "processes": 12})) == "processes"


def test_orphans_that_have_ended_do_not_count(run):
    assert run("import os, time\nfor _ in range(40): os.system('true &'); time.sleep(0.01)").passed


def test_a_memory_flood(run):
    assert verdict(run("import time\nheld = b'x' * (600 << 20)\ntime.sleep(5)")) in ("memory", "MemoryError")


def test_memory_counts_over_all_processes_even_if_the_script_ends_well(run):
    result = run("""
        import os, time
        for _ in range(6):
            if not os.fork():
                held = b"x" * (100 << 20)
                time.sleep(20)
                os._exit(0)
        os.wait()
    """)
    assert verdict(result) == "memory"


def test_memory_that_forks_share_counts_once(run):
    result = run("""
        import os, time
        held = b"x" * (100 << 20)
        for _ in range(5):
            if not os.fork(): break
        time.sleep(0.5)
    """)
    assert result.passed


def test_memory_that_no_process_has_mapped_counts(run):
    result = run("""
        import os, time
        for _ in range(80): os.write(os.memfd_create("flood"), bytes(7 << 20))
        time.sleep(5)
    """)
    assert verdict(result) == "memory"


def test_a_disk_flood_in_each_scratch_folder(run):
    text = "import sys\nfor n in range(40): open(f'{sys.argv[1]}/f{n}', 'wb', 0).write(bytes(1 << 20))"
    folders = ("/work", "/tmp", "/dev/shm", "/home/repro", "/run/probe")
    results = run(text, tuple(RUN.model_copy(update={"argv": (*RUN.argv, folder)}) for folder in folders))
    assert [verdict(result) for result in results] == ["No space left"] * 5


def test_a_flood_of_dev_which_gvisor_leaves_writable(run):
    result = run("import time\nfor n in range(80): open(f'/dev/f{n}', 'wb', 0).write(bytes(7 << 20))\ntime.sleep(5)")
    assert result.detail == "memory" or "Read-only file system" in result.error.message


@pytest.mark.parametrize("then", ["pass", "time.sleep(60)"])
def test_an_inode_flood(run, then):
    assert verdict(run(f"import os, time\nfor n in range(3000): os.mkdir(str(n))\n{then}")) == "files"


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_an_output_flood(run, stream):
    result = run(
        f"import sys\nfor _ in range(50_000): print('x' * 999, file=sys.{stream})", limits={"output_bytes": 9999}
    )
    assert (verdict(result), len(getattr(result, stream))) == ("output", 9999)


def test_a_script_that_ignores_signals_still_ends(run):
    text = """
        import signal, time
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        time.sleep(60)
    """
    assert run(text, seconds=0.5).ending == "timeout"


UNIQUE = "os.urandom(8).hex()"
TEXT_RECORD = f"json.dumps(dict(kind='text', id='a%d' % n, text={UNIQUE} + 'x' * (11 << 20)))"
FLOODS = {
    "unique text": f"for out in (sys.stdout, sys.stderr): out.write({UNIQUE} + 'x' * (15 << 20))",
    "wide text": f"for out in (sys.stdout, sys.stderr): out.write({UNIQUE} + '\\U0001f600' + 'x' * (15 << 20))",
    "bytes that are no text": "sys.stdout.buffer.write(os.urandom(8) + b'\\xff' * (15 << 20))",
    "short lines": "sys.stdout.write('ab\\n' * (5 << 20))",
    "large records": f"for n in range(4): print({TEXT_RECORD}, file=records)",
    "many records": "records.write('1\\n' * (20 << 20))",
    "a record of many objects": "print('[' + '{},' * (5 << 20) + '{}]', file=records)",
}


@pytest.mark.slow
@pytest.mark.parametrize("flood", FLOODS)
def test_the_runner_stays_small_whatever_comes_out(run, runner, flood):
    text = f"import json, os, sys\nrecords = open('/run/probe/records', 'a')\n{FLOODS[flood]}\nrecords.close()"
    assert ("limit", "output") in run(text, copies=8, limits={"disk_mb": 64, "memory_mb": 512})
    assert runner.peak_mb() < 300


@pytest.mark.slow
def test_the_same_large_output_is_kept_once(run):
    assert run("print('x' * (15 << 20))", copies=8) == [("ok", "")] * 8
