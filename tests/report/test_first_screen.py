import random

import pytest
from pydantic import ValidationError

from bot.report import render_comment
from repro_runners.model import Cause, Evidence, Findings, Kind, Row, Suspect

SUSPECT = {"file": "pkg/core/ssa.py", "why": "its frame", "repository": "org/pkg", "revision": "v1.2", "line": 9}


@pytest.mark.parametrize("seed", range(40))
def test_the_ir_stands_before_the_fold_in_about_25_lines_and_nothing_is_lost(seed):
    chance = random.Random(seed)

    def lines(word):
        return "\n".join(f"{word}{number}" for number in range(chance.randint(1, 40)))

    shown = (Evidence(title="Error", text=lines("error")), Evidence(title="IR", text=lines("op"), is_ir=True))
    findings = Findings(
        verdict="reproduced",
        causes=(Cause(kind=Kind.PASS_FAILURE, summary="A pass fails.", evidence=shown),),
        suspects=(Suspect(**SUSPECT),) * chance.randint(0, 3),
        table=tuple(Row(trial=f"trial{number}", result="fails") for number in range(chance.randint(2, 6))),
        remarks=tuple(f"remark{number}" for number in range(chance.randint(0, 6))),
    )
    comment = render_comment(findings)
    first = [line for line in comment.partition("<details>")[0].split("\n") if line]
    assert "op0" in first
    assert len(first) <= 27
    assert all(
        text in comment
        for text in (*findings.remarks, *(row.trial for row in findings.table), *(e.text for e in shown))
    )


def test_a_suspect_links_to_its_line_at_the_tag_and_its_words_stay_text():
    suspect = Suspect(**SUSPECT | {"name": "f`](http://x)", "why": "@all [a](b)"})
    comment = render_comment(Findings(verdict="reproduced", suspects=(suspect,)))
    assert "[`pkg/core/ssa.py:9`](https://github.com/org/pkg/blob/v1.2/pkg/core/ssa.py#L9), `f'](http://x)`" in comment
    assert "@all" not in comment
    assert "[a]" not in comment


@pytest.mark.parametrize("field", ["file", "repository", "revision"])
@pytest.mark.parametrize("text", ["a/b) [x](y", "a/../../b", "a/b`c", "a/b\n"])
def test_no_part_of_a_link_can_leave_it(field, text):
    with pytest.raises(ValidationError):
        Suspect(**SUSPECT | {field: text})
