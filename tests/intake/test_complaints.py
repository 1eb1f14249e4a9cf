"""Natural ways to say each complaint, and words that are none."""

import pytest

from tests.intake.reading import read_with_script

SAYINGS = {
    "fails": ["It won't compile.", "The pass chokes on it.", "Lowering blew up.", "I am unable to build this."],
    "crashes": ["It seg-faults.", "The interpreter just died.", "It took the whole process down.", "Exit code 139."],
    "hangs": ["It never comes back.", "Compilation doesn't finish.", "I had to kill it.", "It gets stuck in LLVM."],
    "wrong-result": ["I get 4 instead of 3.", "The values don't match NumPy.", "It returns the old value."],
    "missing-output": [
        "Nothing is printed.",
        "My print got optimized out.",
        "The dump directory stays empty.",
        "The flag doesn't produce any output.",
        "I can't see the message.",
        "The assert no longer fires.",
        "It stopped printing.",
        "The IR is only dumped the first time.",
    ],
    "changes-code": ["The flag changes the generated PTX.", "The IR is not the same with it.", "I get different code."],
    "second-run": [
        "Run it twice.",
        "Execute the script a second time.",
        "Run `python a.py` again.",
        "It only works the first time.",
        "On a cache hit it is gone.",
    ],
    "rebuilt": ["I recompiled the model.", "After editing the kernel it is the same."],
    "flaky": ["About 1 in 5 runs.", "It does not always happen.", "Roughly 30% of the time."],
}


@pytest.mark.parametrize(("complaint", "text"), [(kind, text) for kind, texts in SAYINGS.items() for text in texts])
def test_complaint_is_heard(complaint, text):
    assert complaint in read_with_script(text).claim.complaints


@pytest.mark.parametrize(
    "text",
    [
        "- [x] I searched for this error and\n  did not find a duplicate.",
        "**Describe the bug**\nA clear and concise description of what fails.",
        "### Error message\n\n_No response_",
        "The text was updated successfully, but these errors were encountered:",
        "<!-- Paste the traceback if it crashes -->",
        "There is no error or crash, and it doesn't hang.",
        "I'm stuck. Am I doing something wrong?",
        "I used a tuple instead of a list.",
        "I expected this to blow up.",
        "It does not segfault or hang.",
        "It used to segfault.",
        "The values are not wrong.",
        "I added the check to avoid a crash.",
        "The loop has a `break`, and `fail` is a flag.",
        "The input has NaNs and is randomly generated.",
        "Here is my pip freeze. The garbage collector is off.",
        "It should be easy to mend. What is wrong with my code?",
        "### Expected behavior\n\nIt prints nothing.",
        "RuntimeError: shape mismatch, nothing can be printed",
    ],
)
def test_no_complaint(text):
    assert read_with_script(text).claim.complaints == frozenset()


@pytest.mark.parametrize(
    ("text", "complaints"),
    [
        ('It fails with "wrong number of values".', {"fails"}),
        ("I get an error with no text.", {"fails", "empty-error"}),
        ("It should finish at once, but it hangs.", {"hangs"}),
        ("It doesn't crash, the result is just wrong.", {"wrong-result"}),
        ("The error goes away with the wrong dtype.", {"fails"}),
        ("It ends in `Segmentation fault`.", {"crashes"}),
    ],
)
def test_only_what_is_complained_of(text, complaints):
    assert read_with_script(text).claim.complaints == complaints
