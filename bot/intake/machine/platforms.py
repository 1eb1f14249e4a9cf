"""Finds the machine that the reporter ran on, where it is unlike a runner."""

import itertools
import re
from collections.abc import Iterator

from bot.intake.markup import clauses
from repro_runners.model import Claim
from repro_runners.model.repro import UNSAID_DEVICE
from repro_runners.toolchains import Toolchain

_SYSTEM = re.compile(r"\b(?:Windows|(?i:mac ?os)|OS ?X|Mac(?:Book)?|Darwin|win32|win-64)\b")
_LINUX = re.compile(r"linux|ubuntu|debian|centos|fedora|rhel|wsl|colab", re.I)
_PROCESSOR = re.compile(r"\b(?:aarch64|arm64|Apple (?:M\d|Silicon)|ppc64le|s390x|riscv64)\b")
_X86 = re.compile(r"x86|amd64")
_CPU = re.compile(r"(?<![a-z])cpu", re.I)
_AMD_GPU = re.compile(r"\b(?:ROCm|MI[23]\d0X?|gfx9\w{2})\b")
_PATHS = {
    "Windows": re.compile(r"(?:File \"|File |^ *+)[A-Za-z]:[\\/]|\\[Ll]ib\\site-packages\\", re.M),
    "macOS": re.compile(r"(?:File \"|File |^ *+)/(?:Users|opt/homebrew|Library/Frameworks)/", re.M),
}
_LABEL = re.compile(
    r"^[\W_]*+(?:\w++ ){0,2}(?:OS|operating system|platform|system|machine|arch(?:itecture)?|CPU|GPU|hardware|device"
    r"|environment|set-?up)(?: \w++)?[*_ ]*+[:=|]",
    re.I,
)
_RUNS_ON = re.compile(
    r"\b(?:on|under|(?:I|we)(?:'m| am|'re| are)? (?:use|using|run|running|have)|my|our)"
    r"(?: (?:an?|my|our|both|64-bit|Microsoft|M\d|Intel|AMD|\w{1,12} (?:and|or)))*+ \(?$",
    re.I,
)
_ONLY = re.compile(r"[ -](?:only|specific)\b", re.I)
_SECOND_HAND = re.compile(r"\b(?:also|too|as well|colleague|co-?worker|friend|users?|someone)\b", re.I)
_PROSE_WORD = re.compile(r"\b(?!(?:with|and|on|from|via|using|pip|conda|bit|x)\b)[a-z]++\b(?![ :=-]*+v?\d)")
_MAX_MENTIONS = 200


def platform(sentences: str, listings: str, outputs: str) -> str | None:
    """A name counts where the report gives it as its machine, and not if it gives Linux on x86 too."""

    def stated(names: re.Pattern[str]) -> str | None:
        listed = names.search(listings)
        return next(_statements(names, sentences), None) or (listed[0] if listed else None)

    by_path = next((name for name, path in _PATHS.items() if path.search(outputs)), None)
    system = None if _is_affected(_LINUX, sentences, listings) else stated(_SYSTEM) or by_path
    processor = None if _is_affected(_X86, sentences, listings) else stated(_PROCESSOR)
    return system or processor or stated(_AMD_GPU)


def other_device(text: str, toolchain: Toolchain) -> str | None:
    """Any mention counts: it only keeps a passing run from being taken for proof."""
    named = re.search(toolchain.in_reports.other_device, text)
    return named[0] if named else None


def unsaid_device(text: str, claim: Claim, toolchain: Toolchain) -> str | None:
    """The same script runs on a GPU wherever there is one. An error from tracing comes before that matters."""
    pattern = toolchain.in_reports.errors_of_a_device
    if pattern is None or _CPU.search(text):
        return None
    may_depend = not claim.errors or any(re.search(pattern, error.type or "") for error in claim.errors)
    return UNSAID_DEVICE if may_depend else None


def _is_affected(names: re.Pattern[str], sentences: str, listings: str) -> bool:
    mentions = itertools.islice(names.finditer(sentences), _MAX_MENTIONS)
    said = (clauses.around(sentences, mention.start(), mention.end()) for mention in mentions)
    return bool(names.search(listings)) or any(clauses.says_it_happens(*words) for words in said)


def _statements(names: re.Pattern[str], sentences: str) -> Iterator[str]:
    for mention in itertools.islice(names.finditer(sentences), _MAX_MENTIONS):
        before, after = clauses.around(sentences, mention.start(), mention.end())
        start = sentences[max(0, mention.start() - 200) : mention.start()].rpartition("\n")[2]
        line = start + sentences[mention.start() : mention.end() + 200].partition("\n")[0]
        # A line of names and numbers, such as "Windows 11, Python 3.12", lists a set-up.
        is_listed = _LABEL.match(start) or not _PROSE_WORD.search(names.sub("", line))
        is_said = (_RUNS_ON.search(before) or _ONLY.match(after)) and not _SECOND_HAND.search(f"{before} {after}")
        if (is_listed or is_said) and clauses.says_it_happens(before, after):
            yield mention[0]
