"""Describes failures, and tells whether two are the same one."""

import itertools
import re

from rapidfuzz import fuzz

from repro_runners.model import Evidence, Frame, StepResult, code
from repro_runners.toolchains import NATIVE_ERROR

_SIMILAR = 85
_VARYING = re.compile(r"0x[0-9a-f]+|(?:[\w.~-]{0,80}/){1,30}[\w.-]{1,80}|-?\d[\d.]*(?:e[-+]?\d+)?")
_NATIVE_COMPLAINT = re.compile(NATIVE_ERROR + r"|Assertion .{1,400} failed|terminate called|what\(\):|: error: ")
_NATIVE_FRAME = re.compile(r"\s*(?:frame #\d+:|<omitting|#\d+ |File \"[^\"]{0,300}\", line \d+, in (?!<module>))")
_STACK_LINE = re.compile(r"\s*(?:frame #\d+:|#\d+ |\d+: |File \")")
_TRACEBACK = re.compile(r"(?m)^.*\nTraceback \(most recent call last\):\n(?:[ \t].*\n){1,600}.+")
_NESTED_ERROR = re.compile(r"\s*\w{0,60}(?:Error|Exception)(?: message)?[:(]|.{0,200}[;:] error ?+ *:")
_ONLY_A_HEADING = re.compile(r"(?::|\(step: .*\))$")
RELAYS = re.compile(r"raise(?:$| (?:\w+(?:\[\w+\])?|.*\.with_traceback\(.*\))(?: from \w+)?$)")
"""A statement that raises an exception which was made elsewhere."""
_CPP_NAME = re.compile(r"\b\w{1,80}(?:::\w{1,80}){1,8}")
_NATIVE_SITE = re.compile(r"((?:[\w.-]{1,60}/){0,2}[\w.-]{1,80}\.(?:cpp|cc|cu|h|hpp))(?::|\", line )(\d+)")


def how_it_ended(result: StepResult) -> str:
    """How a step ended, in a few words."""
    match result.ending:
        case "ok":
            return "compiles; not launched" if result.skipped_launch else "passes"
        case "timeout":
            return f"times out after {result.detail}"
        case "signal":
            return f"is killed by {code(result.detail)}"
        case "limit":
            return f"hits a limit of the sandbox ({code(result.detail)})"
    return f"raises {code(result.error.type)}" if result.error else f"fails ({code(result.detail)})"


def how_it_went(result: StepResult) -> str:
    """For a script that may print something wrong and end well, of which "passes" would say too much."""
    return "runs to its end" if result.passed and not result.skipped_launch else how_it_ended(result)


def failure_evidence(result: StepResult, title: str = "The failure") -> Evidence:
    """The failure in the compiler's own words, with the frames folded."""
    if result.ending == "timeout":
        lines = [f"timed out after {result.detail}", *_frames(result.stack)]
    elif result.error and result.ending == "error":
        # The first exception of a chain is often the real one, and the last only a handler's slip.
        first = [link for link in result.error.chained[-1:] if link.partition(": ")[2][:60] not in result.error.message]
        first = [link for link in first if not link.startswith("CalledProcessError")]  # it only repeats a command
        first = [link for link in first if str(result.error)[:80] not in link.partition(": ")[2]]
        before = [*_folded(first[0])[:3], "and while that was being handled:"] if first else []
        lines = [
            *before,
            *_telling(_folded(str(result.error)), 3 if first else 6),
            *native_errors(result)[:2],
            *_frames(result.error.frames),
        ]
    else:
        ending = f"killed by {result.detail}" if result.ending == "signal" else result.detail
        frames = (line for line in result.stderr.splitlines()[:200] if _NATIVE_FRAME.match(line) and "::" in line)
        native = [f"  in {line.rpartition(', in ')[2].strip()}" for line in frames]
        said = native_errors(result) or native[:3] or result.output.splitlines()[-4:]
        lines = [ending, *said[:4], *_frames(result.stack)]
    return Evidence(title=title, text="\n".join(dict.fromkeys(line[:400] for line in lines)))


def native_errors(result: StepResult) -> list[str]:
    """What native code printed as it gave up, if the exception does not say it already."""
    said = result.error.message.strip() if result.error else ""
    lines = (line.strip() for line in result.stderr[-2_000_000:].splitlines() if _NATIVE_COMPLAINT.search(line[:1000]))
    return [line for line in lines if not said or (line[-60:] not in said and said[:60] not in line)]


def printed_tracebacks(result: StepResult) -> list[list[str]]:
    """The first few in the output, each from the line above it to its exception."""
    found = itertools.islice(_TRACEBACK.finditer(f"\n{result.output[-2_000_000:]}"), 4)
    return [[line[:400].strip() for line in match[0].split("\n") if line.strip(" ^~")] for match in found]


def error_text(result: StepResult) -> str:
    """The messages of the chain of exceptions, and what native code printed as it gave up."""
    messages = [text[:4000] for text in (result.error.message, *result.error.chained)] if result.error else []
    return "\n".join([*messages, *native_errors(result)[:2]])


def raised_at(result: StepResult) -> str | None:
    """The compiler's line that raised the last exception, which may only have handed it on."""
    if native := _NATIVE_SITE.search(error_text(result)):
        return f"{native[1]}:{native[2]}"
    frames = result.error.frames if result.error else ()
    return frames[-1].site if frames and not frames[-1].in_script else None


def is_own_check(result: StepResult) -> bool:
    """The script's own assertion failed: the compiler said nothing, and a value was not the one expected."""
    error = result.error
    if result.ending != "error" or not error or not error.frames:
        return False
    last = error.frames[-1]
    if last.in_script:
        return last.source.startswith(("assert", "raise")) or error.type == "AssertionError"
    if last.function.startswith("assert") and last.source.startswith("raise") and error.frames[-2:][0].in_script:
        return True  # a compiler's helper for tests, which may raise any type
    return error.type == "AssertionError" and bool(re.search(r"/testing[/.]|/unittest/", last.file))


def same_failure(one: StepResult, other: StepResult) -> bool:
    if one.ending != other.ending:
        return False
    if not (one.error and other.error):
        alike = one.detail == other.detail and one.error is other.error and _stopped_in(one) == _stopped_in(other)
        return one.ending == "timeout" or alike
    if one.error.type != other.error.type or _place(one.error.frames) != _place(other.error.frames):
        return False
    return is_own_check(one) or fuzz.ratio(gist(one.error.message[:300]), gist(other.error.message[:300])) >= _SIMILAR


def native_functions(text: str) -> list[str]:
    """The C++ functions that a printed stack names."""
    return [
        name for line in text.splitlines()[:2000] if _STACK_LINE.match(line) for name in _CPP_NAME.findall(line)[:1]
    ]


def identifying_parts(result: StepResult) -> StepResult:
    """Just what tells this failure from another."""
    stderr = "\n".join(line[:1000] for line in native_errors(result)[:4])
    return StepResult(ending=result.ending, detail=result.detail, stderr=stderr, error=result.error, stack=result.stack)


def same_in_other_build(one: StepResult, other: StepResult) -> bool:
    """Code moves between releases, so the words count, and the place only where there are none."""
    said = [[gist(line[:400]) for line in native_errors(result)[:4]] for result in (one, other)]
    if said[0] and not any(fuzz.ratio(said[0][0], line) >= _SIMILAR for line in said[1]):
        return False
    if not (one.error and other.error) or one.ending != other.ending:
        return same_failure(one, other) and _stopped_in(one) == _stopped_in(other)
    if one.error.type != other.error.type:
        return False
    if is_own_check(one):
        return is_own_check(other) and _script_lines(one)[-1:] == _script_lines(other)[-1:]
    if one.error.message.strip():
        return fuzz.ratio(gist(one.error.message[:300]), gist(other.error.message[:300])) >= _SIMILAR
    return not other.error.message.strip() and raised_in(one) == raised_in(other)


def raised_in(result: StepResult) -> tuple[str, str]:
    """The file's name and the function."""
    file, function, _ = _place(result.error.frames if result.error else ())
    return file.rpartition("/")[2], function


def _stopped_in(result: StepResult) -> str:
    """Of a crash, the function; of a hang, which is caught anywhere in its loop, whether that is the script's."""
    if not result.stack:
        return ""
    last = result.stack[-1]
    return str(last.in_script) if result.ending == "timeout" else f"{last.in_script} {last.function}"


def _script_lines(result: StepResult) -> list[str]:
    return [frame.source for frame in (result.error.frames if result.error else ()) if frame.in_script]


def _folded(message: str) -> list[str]:
    return [line for line in message.splitlines() if line.strip()[:1] not in "#" and not _NATIVE_FRAME.match(line)]


def _telling(lines: list[str], count: int) -> list[str]:
    """A long message may quote, far down, the error that is its reason."""
    nested = [
        index + bool(_ONLY_A_HEADING.search(line))
        for index, line in enumerate(lines[:400])
        if index >= 2 and _NESTED_ERROR.match(line)
    ]
    inner = list(dict.fromkeys(lines[index] for index in nested if 3 <= index < len(lines)))[-2:]
    return [*lines[:3], *inner] if inner else lines[:count]


def gist(text: str) -> str:
    """Without what changes between machines: paths, addresses, numbers, case and spacing."""
    return " ".join(_VARYING.sub("#", text).lower().split())


def _place(frames: tuple[Frame, ...]) -> tuple[str, str, str]:
    if not frames:
        return "", "", ""
    last = frames[-1]
    return last.file, last.function, last.source if last.in_script and last.source.startswith("assert") else ""


def _frames(frames: tuple[Frame, ...]) -> list[str]:
    """The script's last line and the compiler's last line."""
    last = [
        *[frame for frame in frames if frame.in_script][-1:],
        *(f for f in frames[-1:] if not RELAYS.match(f.source)),
    ]
    places = ((", in ".join(filter(None, [frame.site, frame.function])), frame.source) for frame in last)
    return [f"  at {place}" + (f": {source}" if source else "") for place, source in places]
