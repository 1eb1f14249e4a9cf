"""Whose build and whose machine the report is about."""

import pytest

from bot.intake import Overrides
from tests.intake.reading import fence, read_with_script


@pytest.mark.parametrize(
    "text",
    [
        "This only happens on main.",
        "0.60.0 is fine, but on `main` it prints 1.",
        "Seen with the latest master.",
        "- [x] I have tried the main branch.",
        "I built numba from source.",
        "Installed from source, with LLVM 15.",
        "Numba version: main",
        "I am on the nightly.",
        "It is a dev build.",
        "numba 0.61.0dev0",
        "Numba version: 0.61 dev",
        "numba 0.61.0+12.gabc1234",
        "It broke on main (at 1a2b3c4).",
        "It is not fixed on main.",
        fence("pip install git+https://example.com/numba/numba.git"),
    ],
)
def test_unreleased(text):
    assert read_with_script(text).is_unreleased


@pytest.mark.parametrize(
    "text",
    [
        "numba 0.61.0",
        "numba 0.61.0rc2",
        "It works on main.",
        "It seems fixed on the main branch.",
        "I have not tried the main branch.",
        "Is it the same on main?",
        "- [ ] I have tried the main branch.",
        "It is called from main, on the main thread.",
        "Method of install: [conda, Docker, or from source]",
        "I built LLVM from source.",
        "With the NumPy nightly.",
        "Our nightly CI found it.",
        "Introduced by commit 1a2b3c4.",
        fence("pip install git+https://example.com/me/mine.git"),
    ],
)
def test_released(text):
    assert not read_with_script(text).is_unreleased


@pytest.mark.parametrize(
    ("text", "platform"),
    [
        ("- **OS**: Windows 10, fully updated", "Windows"),
        ("Windows 11, Python 3.12, numba 0.61.0", "Windows"),
        ("### Operating system\n\nmacOS 14.2", "macOS"),
        ("I'm on Windows.", "Windows"),
        ("It only happens on macOS.", "macOS"),
        ("It works on Linux, but crashes on Windows.", "Windows"),
        ("Fails on Windows, fine on Linux.", "Windows"),
        ("A Windows-only crash.", "Windows"),
        ("Platform: Linux aarch64", "aarch64"),
        ("GPU: MI300X", "MI300X"),
        (fence('Traceback (most recent call last):\n  File "C:\\Users\\me\\a.py", line 3\nKeyError: 1'), "Windows"),
        (fence('Traceback (most recent call last):\n  File "/Users/me/a.py", line 3\nKeyError: 1'), "macOS"),
        ("Windows of three values are summed.", None),
        ("# Sliding Windows give a bad sum", None),
        ("It works on Windows.", None),
        ("I have not tried it on Windows.", None),
        ("Would it be the same on macOS?", None),
        ("A colleague on Windows sees it too.", None),
        ("It fails on Windows and Ubuntu.", None),
        ("OS: Windows 11 (WSL2)", None),
        ("The arm64 back end has a similar function.", None),
    ],
)
def test_platform(text, platform):
    assert read_with_script(text).platform == platform


def test_words_about_a_gpu_change_nothing_that_is_run():
    plain, worded = read_with_script(), read_with_script("This needs a real GPU, and only happens with CUDA.")
    assert worded.model_dump(exclude={"claim"}) == plain.model_dump(exclude={"claim"})


@pytest.mark.parametrize(("pins", "demanded"), [({"numba": "0.60.0"}, True), ({"numpy": "1.26.4"}, False), ({}, False)])
def test_only_a_command_demands_the_compilers_version(pins, demanded):
    assert read_with_script("numba 0.61.0", overrides=Overrides(versions=pins)).version_is_demanded is demanded


def test_a_pin_of_another_compiler_is_said_to_be_unused():
    repro = read_with_script("numba 0.61.0", overrides=Overrides(versions={"triton": "3.1.0", "numpy": "2.0.0"}))
    assert repro.remarks == ("`triton==3.1.0` was not used: it is no part of a numba environment.",)
