"""An ordinary script, in each kind of jail."""

from repro_runners.model import Step
from tests.sandbox.runner import RUN


def test_output_and_the_exception_come_back(run):
    result = run("print('out')\ndef f(n):\n    raise KeyError(n)\nf(3)")
    assert (result.ending, result.stdout, result.error.type) == ("error", "out\n", "KeyError")
    assert (result.error.frames[-1].site, result.error.frames[-1].source) == ("t.py:3", "raise KeyError(n)")


def test_a_segfault_names_the_signal_and_the_line(run):
    result = run("import ctypes\nctypes.string_at(0)")
    assert (result.ending, result.detail, result.stack[0].site) == ("signal", "SIGSEGV", "t.py:2")


def test_the_line_is_known_if_the_script_takes_faulthandler_over(run):
    result = run("import ctypes, faulthandler\nfaulthandler.enable()\nctypes.string_at(0)")
    assert (result.ending, result.stack[0].site) == ("signal", "t.py:3")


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


def test_a_step_is_no_shell_line(run):
    step = Step(argv=("python", "t.py", "$(echo run); `echo run`"), pipes=(("grep", "-c", "echo"),))
    result = run("import sys\nprint(sys.argv[1])", (step,))
    assert (result.stdout, result.piped) == ("$(echo run); `echo run`\n", "1\n")


def test_threads_pools_and_interrupts_work(run):
    result = run("""
        import concurrent.futures, multiprocessing, signal, socket
        socket.getaddrinfo("127.0.0.1", 80)
        with multiprocessing.Pool(2) as processes, concurrent.futures.ThreadPoolExecutor(2) as threads:
            print(processes.map(abs, [-1, -2]), list(threads.map(abs, [-3])))
        signal.raise_signal(signal.SIGINT)
    """)
    assert (result.stdout, result.error.type) == ("[1, 2] [3]\n", "KeyboardInterrupt")
