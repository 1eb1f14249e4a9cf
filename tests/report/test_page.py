"""What the report page says, for each sort of findings."""

import base64
import subprocess
from html.parser import HTMLParser

import pytest

from bot.report import IssueLink
from bot.report.page.text import sides
from repro_runners.model import (
    Cause,
    Comparison,
    Dossier,
    Evidence,
    Findings,
    PassRecord,
    StepRecord,
    Suspect,
    TrialRecord,
)
from repro_runners.model.dossier import Parting
from tests.report.pages import diff_of, environment, rendered, witness_of


class Read(HTMLParser):
    """A page's words, links and downloads."""

    def __init__(self, html):
        super().__init__()
        self.html, self.links, self.downloads, self._words, self._tag = html, [], {}, [], None
        self.feed(html)
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attributes):
        self._tag, attributes = tag, dict(attributes)
        if name := attributes.get("download"):
            assert name not in self.downloads
            self.downloads[name] = base64.b64decode(attributes["href"].partition(",")[2]).decode()
        elif tag == "a":
            self.links.append(attributes["href"])

    def handle_data(self, data):
        if self._tag not in ("script", "style"):
            self._words.append(data)


@pytest.fixture
def read(tmp_path):
    return lambda *args, **options: Read(rendered(tmp_path, *args, **options))


def reproduced(**fields):
    return Findings(**{"verdict": "reproduced", "environment": environment()} | fields)


def passes(*names):
    return tuple(PassRecord(name=name, is_finished=True, is_changed=True) for name in names)


@pytest.mark.parametrize(("verdict", "heading"), [("inconclusive", "Inconclusive"), ("no-repro", "Nothing to run")])
def test_with_nothing_run_there_is_only_the_reason(read, verdict, heading):
    page = read(Findings(verdict=verdict, reason="It lacks `model.onnx`."))
    assert f"{heading} It lacks model.onnx." in page.text
    assert ("<section" not in page.html, "no longer stored" not in page.text) == (True, True)


@pytest.mark.parametrize(
    ("result", "said"),
    [
        ("fixed", "The base, aaaaaaaa, shows the symptom of issue 4, and the head, bbbbbbbb, does not."),
        ("not-fixed", "the head, bbbbbbbb, does too."),
        ("fails-differently", "the head, bbbbbbbb, fails in another way."),
        ("inconclusive", "Issue 4 could not be checked against this pull request. It does not build."),
    ],
)
def test_a_pull_request(read, result, said):
    evidence = Evidence(title="On the head", text="KeyError")
    comparison = Comparison(
        issue=4, result=result, reason="It does not build.", base="a" * 40, head="b" * 40, evidence=evidence
    )
    page = read(reproduced(comparison=comparison))
    assert said in page.text
    assert "On the head KeyError" in page.text
    assert f'class="verdict {result}"' in page.html


def test_triton_without_a_gpu(read):
    cause = Cause(kind="pass-failure", summary="It fails in `Coalesce`.", pass_name="Coalesce", commands="python k.py")
    findings = reproduced(
        environment=environment("triton", "compile-only"),
        causes=(cause,),
        install="uv pip install triton==1.0",
        run_options="--with triton==1.0",
    )
    page = read(findings, Dossier(passes=passes("Inliner", "Coalesce")))
    assert "Reproduced on triton 1.0 (compile-only, no GPU)" in page.text
    assert "runs the reporter's code on a real GPU, after: the installation uv pip install triton==1.0" in page.text
    assert page.downloads["commands.sh"].endswith("reprobot run repro.sh --with triton==1.0\n")
    assert "#pass-2" in page.links


def test_nvfuser_on_a_gpu_with_a_blamed_pass_that_was_not_watched(read):
    cause = Cause(kind="backend-failure", summary="It is gone without `LICM`.", pass_name="LICM")
    findings = reproduced(environment=environment("nvfuser", "gpu"), causes=(cause,), commands="python f.py")
    page = read(findings, Dossier(passes=passes("segmenter")))
    assert "so use a container. It ran on a GPU." in page.text
    assert "The cause blames LICM, which is not among the passes that were watched." in page.text
    assert not [link for link in page.links if link.startswith("#pass-")]


def test_both_values_of_a_wrong_result_and_the_suspects(read):
    values = Evidence(title="What it prints", text="compiled: 1\nplain Python: 2")
    suspect = Suspect(file="numba/a.py", line=3, name="f", why="only it needs it", repository="n/n", revision="0.61")
    cause = Cause(kind="wrong-result", summary="It differs.", evidence=(values,))
    page = read(reproduced(causes=(cause,), suspects=(suspect, suspect.model_copy(update={"revision": None}))))
    assert "What it prints compiled: 1 plain Python: 2" in page.text
    assert page.text.count("numba/a.py:3, f: only it needs it") == 2
    assert page.links == ["https://github.com/n/n/blob/0.61/numba/a.py#L3"]


def test_files_with_one_base_name_download_apart(read):
    files = {"a/util.py": "1", "b/util.py": "2", "a-util.py": "3", "c/main.py": "4", "requirements.txt": "5"}
    page = read(reproduced(), Dossier(files=files))
    assert page.downloads == {
        "a-util.py": "1",
        "b-util.py": "2",
        "reported-a-util.py": "3",
        "main.py": "4",
        "reported-requirements.txt": "5",
        "requirements.txt": "numba==1.0\n",
    }
    assert "b/util.py Download as b-util.py" in page.text


def test_a_dossier_that_left_the_cache(read):
    cause = Cause(kind="pass-failure", summary="", evidence=(Evidence(title="IR", text="-a\n+b", is_diff=True),))
    page = read(reproduced(dossier="0" * 64, causes=(cause,), witness=witness_of({"r.py": "import numba"})))
    assert "no longer stored" in page.text
    assert "IR -a +b" in page.text
    assert page.downloads["r.py"] == "import numba"


@pytest.mark.parametrize(("saved", "is_said"), [("one\ntwo", False), ("one\ntwo\nthree", True), ("one", True)])
def test_it_is_said_when_the_commands_write_another_script(read, saved, is_said):
    findings = reproduced(commands=f"cat > r.py <<'EOF'\n{saved}\nEOF\npython r.py")
    page = read(findings, Dossier(files={"r.py": "one\ntwo\n"}))
    assert ("The commands write their own version of r.py" in page.text) == is_said


@pytest.mark.parametrize(
    ("names", "reduced"),
    [
        (["r.py"], "print('small')  # EOF\n"),
        (["r.py", "unused.py"], "print('small')\n"),
        (["r.py", "lib/m.py"], "# r.py\nimport lib.m\n\n# lib/m.py\nprint(open('word.txt').read().strip())\n"),
    ],
)
def test_the_smallest_repros_commands_run_the_reduced_code(read, tmp_path, names, reduced):
    files = dict.fromkeys(names, "print('full')") | {"word.txt": "small"}
    page = read(reproduced(reduced=reduced, reduced_command="python3 r.py"), Dossier(files=files))
    (tmp_path / "r.py").write_text(files["r.py"])
    commands = f"export TMPDIR=$PWD\n{page.downloads['reduced.sh']}"
    assert subprocess.check_output(["sh", "-c", commands], cwd=tmp_path, text=True) == "small\n"
    assert (tmp_path / "r.py").read_text() == files["r.py"]


def test_a_reduced_file_with_two_versions_is_left_to_the_reader(read):
    findings = reproduced(reduced="# r.py\none\n# r.py\ntwo\n", reduced_command="python r.py\npython r.py")
    page = read(findings, Dossier(files={"r.py": "full"}))
    assert "reduced.sh" not in page.downloads
    assert "Save it in an empty folder" in page.text


def test_trials_say_what_was_seen_and_which_runs_they_are(read):
    steps = (StepRecord(command="python r.py", result="runs to its end", stdout=0, stderr=0),)
    trials = (
        TrialRecord(label="on", runs=4, steps=steps, result="IR differs", reading="shown", endings=("ends",) * 4),
        TrialRecord(label="flaky", runs=3, steps=steps, endings=("ends", "crashes", "ends"), conditions=("watched",)),
    )
    text = read(reproduced(runs=80), Dossier(trials=trials)).text
    assert "These trials are 7 of the 80 sandboxed runs." in text
    assert "on → shows the symptom; IR differs; 4 runs The output is that of the first of 4 runs, which all" in text
    assert "flaky → ends in 2 of 3 runs; crashes in 1 of 3 runs Done by the bot, and not seen in the commands" in text


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({}, "No watched pass differs between the run with X and the run without X."),
        ({"position": 1}, "The run with X and the run without X first differ after b."),
        ({"position": 0, "is_in_input": True}, "first differ in what is given to a."),
        ({"is_shown": False}, "The difference does not show while the passes are watched"),
        ({"position": 99}, "within one run: with X."),
    ],
)
def test_where_a_flags_two_runs_part(read, fields, said):
    parting = Parting(**{"control": "without `X`", "is_shown": True} | fields)
    assert said in read(reproduced(), Dossier(passes=passes("a", "b"), watched="with `X`", parting=parting)).text


def test_the_issue_is_named_and_linked(read):
    page = read(reproduced(), issue=IssueLink(12, "A <b> & `c`", "https://github.example/o/r/issues/12"))
    assert page.text.startswith("#12 A <b> & `c` · Reproduced on numba 1.0 · reprobot")
    assert page.links == ["https://github.example/o/r/issues/12"]


def test_earlier_scripts_are_closed_and_in_order(read):
    cause = Cause(kind="script-error", summary="A typo.", evidence=(Evidence(title="The failure", text="NameError"),))
    earlier = [reproduced(causes=(cause,), witness=witness_of({"old.py": "prnt(1)"})), Findings(verdict="no-repro")]
    page = read(Findings(verdict="not-reproduced"), earlier=earlier)
    assert (
        "Reproduced on numba 1.0 Likely cause: A typo. The failure NameError old.py prnt(1) Nothing to run" in page.text
    )
    assert '<section id="earlier">\n  <details>' in page.html
    assert "Earlier scripts" not in read(reproduced()).text


@pytest.mark.parametrize(
    ("title", "headings"),
    [
        ("`Fold`: the IR before (-) and after (+); 2 more changed lines", ("Before", "After")),
        ("PTX: without (-) and with (+) the switch", ("Without the switch", "With the switch")),
        ("PTX: from the cache (-), and from empty caches (+)", ("From the cache", "From empty caches")),
        ("PTX", ("First", "Second")),
    ],
)
def test_a_diffs_sides_are_named_from_its_title(title, headings):
    assert sides(title) == headings


@pytest.mark.parametrize(("pass_name", "links"), [("p", {"#pass-2"}), (None, set())])
def test_a_pass_that_ran_on_several_functions_is_linked_only_where_the_run_is_known(read, pass_name, links):
    texts = ("", "f = 1", "  g = 2", "h = 3")
    runs = (PassRecord(name="p", is_finished=True, is_changed=True, diff=diff_of(texts, 0, at)) for at in (1, 2, 3))
    quote = Evidence(title="After `p`", text="g = 2", is_ir=True)
    cause = Cause(kind="pass-failure", summary="It comes from `p`.", pass_name=pass_name, evidence=(quote,))
    assert set(read(reproduced(causes=(cause,)), Dossier(passes=tuple(runs), texts=texts)).links) == links
