import contextlib
import json
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest

import reprobot as api
from tests.fake_github import REPOSITORY
from tests.released.files import RELEASED
from tests.reports import NUMBA, report

EXAMPLE = Path(__file__).parents[2] / "examples/dump-flag-changes-ir.md"
REPROBOT = Path(sys.executable).with_name("reprobot")


def reprobot(*arguments, text=b"", **variables):
    return subprocess.run([REPROBOT, *arguments], input=text, capture_output=True, env=os.environ | variables)


@pytest.mark.slow
def test_the_json_has_its_fixed_fields_and_progress_goes_to_standard_error():
    text = report(f"{NUMBA} prints `3`", "from numba import njit\nprint(njit(lambda: 3)())")
    done = reprobot("triage", "-", "--format", "json", text=text.encode("utf-16"))
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["schema"], answer["verdict"]) == (0, 1, "reproduced")
    assert answer["environment"]["packages"]["numba"] == "0.61.0"
    assert (answer["adaptations"], answer["history"], answer["reduced"]) == ([], None, None)
    released = json.loads((RELEASED / "answers/real.json").read_text())
    assert answer.keys() >= released.keys()
    assert answer["causes"][0].keys() >= released["causes"][0].keys()
    assert answer["runs"] >= 2
    assert answer["comment"].startswith("**Reproduced** on numba 0.61.0.")
    assert b"Preparing numba 0.61.0" in done.stderr


def test_a_report_with_no_code_is_a_verdict():
    done = reprobot("triage", "-", "--format", "json", text=b"Please add a flag for this.")
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["verdict"], answer["environment"]) == (0, "no-repro", None)


def test_a_bare_script_with_a_version_a_flag_and_a_page(tmp_path):
    script = (
        'import numba\nflag = numba.config.DUMP_CFG\nraise ValueError(f"``` {__file__} {numba.__version__} {flag}")'
    )
    (tmp_path / "mine.py").write_text(script)
    options = ("--with", "numba==0.61.0", "--flag", "NUMBA_DUMP_CFG=1", "--out", tmp_path / "new/out")
    done = reprobot("triage", tmp_path / "mine.py", *options)
    assert b"ValueError: ``` /work/mine.py 0.61.0 1" in done.stdout
    assert b"\x1b" not in done.stdout + done.stderr
    assert "mine.py 0.61.0 1" in (tmp_path / "new/out/report.html").read_text()


@pytest.mark.slow
def test_an_issues_url(github):
    issue = github.add_issue("It fails.")
    github.add_comment(issue, "```cpp\nTEST_F(NVFuserTest, Small) {\n  Fusion fusion;\n}\n```")
    url = f"https://github.example/{REPOSITORY}/issues/{issue.number}#issuecomment-1"
    done = reprobot("triage", url, REPROBOT_GITHUB_API_URL=github.url)
    assert (done.returncode, b"C++" in done.stdout) == (0, True)
    missing = reprobot("triage", f"https://github.example/{REPOSITORY}/issues/999", REPROBOT_GITHUB_API_URL=github.url)
    assert (missing.returncode, b"GitHub answered 404" in missing.stderr) == (2, True)


@pytest.mark.slow
def test_a_terminal_gets_live_progress_and_a_coloured_diff():
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""}
    with subprocess.Popen([REPROBOT, "triage", EXAMPLE], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
            while chunk := terminal.read(1 << 16):
                shown += chunk
    assert re.search(rb"\x1b\[2K[^\n]*Comparing the IR", shown)
    assert b"\x1b[32m    +!8 = !{ !5, !6, !7 }\x1b[0m" in shown


def test_the_python_api(tmp_path):
    steps = []
    text = "```python\nimport numba\n1 / 0\n```\nIt ends in `ZeroDivisionError: division by zero`."
    result = api.triage(text=text, versions={"numba": "0.61.0"}, progress=steps.append)
    assert (result.verdict, result.to_dict()["comment"]) == ("reproduced", result.comment)
    assert steps[0] == "Preparing numba 0.61.0"
    assert "ZeroDivisionError" in result.write_page(tmp_path).read_text()
    with pytest.raises(api.TriageError, match="Give a file or a URL"):
        api.triage()


@pytest.mark.parametrize(
    ("arguments", "variables", "said"),
    [
        (["absent.md"], {}, "absent.md: No such file"),
        (["-"], {"REPROBOT_MEMORY_MB": "lots"}, "REPROBOT_MEMORY_MB: "),
        (["-", "--with", "numba"], {}, "--with PACKAGE==VERSION"),
        (["-", "--with", "nubma==0.61.0"], {}, "Did you mean `numba`?"),
        (["-", "--with", "numba==1..2"], {}, "`numba==1..2` does not end in a version"),
        (["-", "--flag", "LD_PRELOAD=x"], {}, "`LD_PRELOAD=x` is not"),
        (["-", "--checkout", "/dev"], {}, "not a git repository"),
        (["-", "--out", "/dev/null/x"], {}, "Choose another --out"),
        (["https://github.com/a/b"], {}, "not an issue's URL"),
        (["https://elsewhere.invalid/a/b/issues/1"], {}, "REPROBOT_GITHUB_API_URL"),
    ],
)
def test_an_error_is_one_line(arguments, variables, said):
    done = reprobot("triage", *arguments, **variables)
    (line,) = done.stderr.decode().splitlines()
    assert (done.returncode, done.stdout) == (2, b"")
    assert said in line
