"""`reprobot run` and `reprobot ir`, and the commands of a comment that use them."""

import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import reprobot
from bot.cli import app
from tests.triage.project import BUGGY, WORKS

BIN = Path(sys.executable).parent
EXAMPLE = Path(__file__).parents[2] / "examples/dump-flag-changes-ir.md"
KERNEL = """\
from numba import cuda
@cuda.jit("void(float32, float32)", debug=True, opt=False)
def scale(value, factor):
    scaled = value * factor
"""


@pytest.fixture
def command(tmp_path):
    def command(name, text, *arguments, file="script.py"):
        (tmp_path / file).write_text(text)
        return CliRunner().invoke(app, [name, str(tmp_path / file), *map(str, arguments)])

    return command


def test_run_gives_the_scripts_own_output_and_status(project, command, tmp_path):
    project.releases(BUGGY, WORKS)
    (tmp_path / "helper.py").write_text("word = 'beside'")
    script = (
        "import numba, os, sys, helper\nprint(helper.word, os.environ['A'], sys.argv[1:], numba.fold(3))\nsys.exit(7)"
    )
    done = command("run", script, "--flag", "A=b=c", "--", "-x")
    assert (done.exit_code, done.stdout, done.stderr) == (7, "beside b=c ['-x'] 3\n", "")
    old = command("run", script, "--flag", "A=", "--with", "numba==0.50.0")
    assert (old.exit_code, "lost a constant" in old.stderr) == (1, True)
    assert command("run", "import numba, os; os.abort()").exit_code == 134
    assert command("run", "import numba, time; time.sleep(60)", "--timeout", 1).exit_code == 125
    for arguments, said in [
        (["--with", "numba==9.9.9"], "0.50.0, 0.51.0"),
        (["--tree", tmp_path], "not a working tree"),
    ]:
        refused = command("run", script, *arguments)
        assert (refused.exit_code, said in refused.stderr) == (125, True)


def test_a_script_can_neither_change_a_tree_nor_see_its_other_files(project, command, tmp_path):
    project.release("0.50.0", WORKS)
    (tmp_path / "private").write_text("a token")
    (project.folder / "numba/leak.txt").symlink_to(tmp_path / "private")
    (project.folder / "numba/.env").write_text("a token")
    (project.folder / "numba/folding.py").write_text("def fold(n): return 'edited'")
    script = "import numba, os\nprint(numba.fold(1), sorted(os.listdir(numba.__path__[0])))\nopen(numba.__file__, 'a')"
    done = command("run", script, "--tree", project.folder)
    assert done.stdout == "edited ['__init__.py', 'folding.py']\n"
    assert "Read-only file system" in done.stderr


@pytest.mark.slow
def test_control_sequences_reach_a_pipe_and_not_a_terminal(project, command, tmp_path):
    project.release("0.50.0", WORKS)
    assert "\x1b[2J" in command("run", r"import numba; print('a\x1b[2Jb\x1b]0;title\x07c\x9b')").stdout
    ours, theirs = pty.openpty()
    subprocess.run([BIN / "reprobot", "run", tmp_path / "script.py"], stdout=theirs, check=True)
    assert os.read(ours, 100) == b"abc\r\n"
    os.close(ours)
    os.close(theirs)


@pytest.mark.slow
def test_ir_gives_the_final_code_a_pass_or_a_diff(command):
    on_0_6 = ("--with", "numba-cuda==0.6.0", "--flag", "NUMBA_DUMP_LLVM=1")
    assert "==== PTX ====" in command("ir", KERNEL, *on_0_6).stdout
    unknown = command("ir", KERNEL, *on_0_6, "--after", "nothing")
    assert (unknown.exit_code, unknown.stdout) == (2, "")
    assert "  reconstruct_ssa\n" in unknown.stderr
    assert "scaled = value * factor" in command("ir", KERNEL, *on_0_6, "--after", "reconstruct_ssa").stdout
    changed = command("ir", KERNEL, *on_0_6, "--against", "numba-cuda==0.7.0", "--after", "NVVM IR").stdout
    assert changed.startswith("--- numba-cuda 0.7.0\n+++ numba-cuda 0.6.0\n@@")
    assert command("ir", KERNEL, *on_0_6, "--against", "numba-cuda==0.6.0").stdout == ""


def pasted(commands, folder, version):
    variables = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"}
    commands = re.sub(r"numba-cuda==[\d.]+", f"numba-cuda=={version}", commands)
    return subprocess.run(["sh", "-c", commands], cwd=folder, env=variables, capture_output=True, text=True)


def block_with(text, comment):
    return next(block for block in re.findall(r"(?ms)^```\w+\n(.*?)^```$", comment) if text in block)


@pytest.mark.slow
def test_with_no_gpu_the_comments_commands_show_the_symptom_on_the_bad_release_alone(tmp_path):
    commands = block_with("reprobot run repro.sh", reprobot.triage(EXAMPLE, dumps=False).comment)
    bad, fixed = (pasted(commands, tmp_path, version) for version in ("0.6.0", "0.7.0"))
    # What the script itself prints with the flag on comes right after the dump.
    types = [re.search(r"(?m)^!8 = (.*)", done.stdout.rpartition("=" * 80)[2])[1] for done in (bad, fixed)]
    assert (bad.returncode, fixed.returncode, types) == (0, 0, ["!{ !5, !6, !7 }", "!{ !6, !7 }"])


@pytest.mark.slow
def test_with_no_gpu_the_regression_test_fails_on_the_bad_release_alone(tmp_path):
    comment = reprobot.triage(EXAMPLE, dumps=False, history=True, reduce=True).comment
    (tmp_path / "test_repro.py").write_text(block_with("def test_repro", comment))
    bad, fixed = (pasted(block_with("--pytest", comment), tmp_path, version) for version in ("0.6.0", "0.7.0"))
    assert (bad.returncode, fixed.returncode) == (1, 0)
    assert "CudaSupportError" not in bad.stdout
