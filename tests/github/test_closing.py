import pytest

from bot.github.closing import issues_closed_by


@pytest.mark.parametrize(
    ("description", "numbers"),
    [
        ("Fixes #12", (12,)),
        ("This CLOSES: #3 and resolved #4.\r\n\r\n- fix Example/Compiler#3", (3, 4)),
        ("Fixed https://github.com/example/compiler/issues/7", (7,)),
        ("Fixes other/compiler#12, fixes https://github.com/other/compiler/issues/7", ()),
        ("See #12. Prefixes #13. Fixes #0", ()),
        ("`Fixes #1`\n\n```\nFixes #2\n```\n\n<!-- Fixes #3 -->", ()),
    ],
)
def test_only_a_closing_keyword_before_an_issue_of_this_repository_counts(description, numbers):
    assert issues_closed_by(description, "example/compiler") == numbers
