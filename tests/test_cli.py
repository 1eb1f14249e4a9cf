import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.reports import NUMBA, report

REPROBOT = Path(sys.executable).with_name("reprobot")


def reprobot(*arguments, text=b"", **variables):
    return subprocess.run([REPROBOT, *arguments], input=text, capture_output=True, env=os.environ | variables)


def test_the_json_has_its_fixed_fields_and_progress_goes_to_standard_error():
    text = report(f"{NUMBA} prints `3`", "from numba import njit\nprint(njit(lambda: 3)())")
    done = reprobot("triage", "-", "--format", "json", text=text.encode("utf-16"))
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["schema"], answer["verdict"]) == (0, 1, "reproduced")
    assert answer["environment"]["packages"]["numba"] == "0.61.0"
    assert (answer["adaptations"], answer["history"], answer["reduced"]) == ([], None, None)
    assert answer["causes"][0].keys() >= {"kind", "basis", "summary", "switch", "pass", "site", "evidence"}
    assert answer["runs"] >= 2
    assert answer["comment"].startswith("**Reproduced** on numba 0.61.0.")
    assert b"Preparing numba 0.61.0" in done.stderr


def test_a_report_with_no_code_is_a_verdict():
    done = reprobot("triage", "-", "--format", "json", text=b"Please add a flag for this.")
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["verdict"], answer["environment"]) == (0, "no-repro", None)


@pytest.mark.parametrize(
    ("file", "variables", "said"),
    [("absent.md", {}, "absent.md: No such file"), ("-", {"REPROBOT_MEMORY_MB": "lots"}, "REPROBOT_MEMORY_MB: ")],
)
def test_an_error_is_one_line(file, variables, said):
    done = reprobot("triage", file, **variables)
    (line,) = done.stderr.decode().splitlines()
    assert (done.returncode, done.stdout) == (2, b"")
    assert said in line
