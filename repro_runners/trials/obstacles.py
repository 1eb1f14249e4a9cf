"""Did the script fail for a reason that is ours, or the report's, and not the compiler's?"""

import re
from dataclasses import dataclass
from typing import Literal

from repro_runners.matching.failures import failure_evidence, is_own_check
from repro_runners.model import Evidence, Observation, SourceTree, StepResult, code
from repro_runners.toolchains import IR_ENDINGS, Toolchain, in_any

_NO_DEVICE = re.compile(
    r"CUDA driver|libcuda\.so|no NVIDIA driver|not compiled with CUDA|CUDA_ERROR_NO_DEVICE|[Cc]annot find (?:cuda|CUDA)"
    rf"|needs a real GPU|{in_any(lambda toolchain: toolchain.errors.no_device)}"
)
_ABOUT_IR = re.compile(rf"asm|ptx|llvm|inspect|\b(?:ir|{'|'.join(IR_ENDINGS)})\b|\(str\)", re.I)
_ABOUT_ARRAYS = re.compile(r"\(\w*(?:[Aa]rray|Tensor)\)")
_NO_MODULE = re.compile(r"No module named '([\w.]+)'")
_NO_ATTRIBUTE = re.compile(r"module '([A-Za-z_][\w.]{0,200})' has no attribute '([A-Za-z_]\w{0,80})'", re.ASCII)
_USAGE = re.compile(r"(?ims)^usage: .*?^(?:[\w.-]+: )?error: ([^\n]+)")
_NO_TERMINAL = re.compile(r"Inappropriate ioctl|/dev/tty|not a (?:tty|terminal)|could not find terminal")
_OUR_LIMITS = re.compile(r"MemoryError|bad_alloc|No space left|File too large|can't start new thread|Errno 11\]")
_OUR_WALLS = re.compile(
    r"Network is unreachable|failure in name resolution|Read-only file system|Permission denied: '/(?:usr|etc|env)/"
)


@dataclass(frozen=True)
class Obstacle:
    """Why a script could not be run far enough, and what would make it run."""

    reason: str
    evidence: tuple[Evidence, ...] = ()
    needs: Literal["gpu"] | None = None
    other_release_may_help: bool = False
    source: SourceTree | None = None
    rules_it_out: bool = False
    """It ends just as the reporter wanted it to."""
    question: str = ""
    """What to ask the reporter, if one answer would remove it."""


def hard_obstacle(result: StepResult) -> Obstacle | None:
    """What is never the reported failure, even if it looks like it: a limit of ours or a missing GPU."""
    said = str(result.error) if result.error else result.stderr[-2000:]
    evidence = (failure_evidence(result),)
    if result.ending == "limit":
        return Obstacle(f"The script ran into a limit of the sandbox ({code(result.detail)}).", evidence)
    if limit := _OUR_LIMITS.search(said):
        return Obstacle(f"The script ran into a limit of the sandbox ({code(limit[0])}).", evidence)
    if _OUR_WALLS.search(said):
        return Obstacle(
            "The script uses the network or writes outside its folders; the sandbox allows neither.", evidence
        )
    if "(Pdb)" in result.stdout or (result.error and result.error.type == "BdbQuit"):
        return Obstacle("The script stops at a `breakpoint()`, and nobody is there to answer it.", evidence)
    if "no-c-compiler" in result.notes:
        return Obstacle("This runner could not build its stand-in device. It needs a C compiler.", evidence)
    if _NO_DEVICE.search(said) and "real-gpu" not in result.notes:
        return Obstacle("The script asks for a real GPU or its driver, and this run had none.", evidence, "gpu")
    if result.skipped_launch and is_own_check(result) and not _checks_ir(result):
        reason = "The kernels compile. The script's check of their values says nothing without a real GPU."
        return Obstacle(reason, needs="gpu")
    return None


def asks_for_a_gpu(observation: Observation) -> bool:
    """In any of a library's many words for it, and even if the script catches the error."""
    said = (f"{step.error or ''} {step.stdout[-4000:]}" for step in observation.steps)
    return any(re.search(r"(?i)cuda|gpu|accelerator", text) for text in said)


def missing_module(result: StepResult) -> str | None:
    return missing[1] if (missing := _NO_MODULE.search(str(result.error))) else None


def lacks_a_package(result: StepResult) -> bool:
    return "." not in (missing_module(result) or ".")


def gpu_package(result: StepResult, toolchain: Toolchain) -> Obstacle | None:
    if (missing := missing_module(result)) in toolchain.distribution.on_gpu:
        return Obstacle(f"The script uses {code(missing)}, which the bot installs only with a real GPU.", needs="gpu")
    return None


def _checks_ir(result: StepResult) -> bool:
    """An assertion about compiled text holds with no GPU too."""
    involved = " ".join([result.error.frames[-1].source, *result.error.values.values()]) if result.error else ""
    return bool(_ABOUT_IR.search(involved)) and not _ABOUT_ARRAYS.search(involved)


def incomplete_script(result: StepResult) -> Obstacle | None:
    """What stops a script before it reaches the compiler's work, unless the report quotes just that."""
    error, evidence = result.error, (failure_evidence(result),)
    if result.ending == "timeout":
        return Obstacle(f"The script did not finish in {result.detail}. A smaller repro would help.", evidence)
    if lacking := _lacks_input(result):
        return Obstacle(lacking, evidence)
    if error is None:
        unfound = re.search(r"can't open file '(?:/work/)?([^'\n]{1,200})'|not found: (\S{1,200})", result.stderr)
        if unfound:
            file = code(unfound[1] or unfound[2])
            return Obstacle(f"{file} was not found in the report.", evidence, question=f"Could you paste {file}?")
        unfound = re.search(r"No module named (\S{1,200})", result.stderr)
        return Obstacle(f"{code(unfound[1])} is not a package that the bot installs.", evidence) if unfound else None
    said = "\n".join([str(error), *error.chained])
    if module := _NO_MODULE.search(said):
        reason = f"The script needs {code(module[1])}, which the bot's environment does not have."
        return Obstacle(reason, evidence, other_release_may_help="." in module[1])
    if name := re.search(r"name '(\w+)' is not defined|Undefined variable: (\w+)", said):
        undefined = code(name[1] or name[2])
        question = f"Could you post the whole script, with the definition of {undefined}?"
        return Obstacle(f"The script stops at {undefined}, which is not defined there.", evidence, question=question)
    if error.type == "FileNotFoundError" or "No such file" in error.message:
        path = re.search(r"'(?:/work/)?([^'\n]{1,200})'", error.message)
        return Obstacle(
            f"The script reads {code(path[1]) if path else 'a file'}, which the bot does not have.",
            evidence,
            question=f"Could you attach {code(path[1])}?" if path else "",
        )
    if error.type in ("SyntaxError", "IndentationError", "TabError"):
        return Obstacle("The script, as the bot read it, does not parse as Python.", evidence)
    if error.type == "ImportError" or re.search(r"module '[\w.]+' has no attribute", said) or _is_bad_call(result):
        return Obstacle(
            "The script stops at an import or a call that fails on this release.", evidence, other_release_may_help=True
        )
    return None


def _lacks_input(result: StepResult) -> str | None:
    """What a person at a terminal, or their project, would have supplied."""
    if result.error is None:
        usage = _USAGE.search(result.stderr[-4000:])
        return f"The script wants arguments that the report does not give: {code(usage[1])}." if usage else None
    error = result.error
    line = next((frame.source for frame in reversed(error.frames) if frame.in_script), "")
    if error.type in ("IndexError", "ValueError") and "argv" in line:
        return f"The script wants arguments that the report does not give: {code(line)}."
    if error.type == "KeyError" and "environ" in line:
        return f"The script reads the variable {code(error.message)}, which the report does not set."
    if error.type == "FixtureLookupError":
        return "The bot ran the script with pytest, and a test wants a fixture that the report does not give."
    if "EOF when reading" in error.message or "stdin" in line:
        return "The script reads standard input, which is empty here."
    if _NO_TERMINAL.search(error.message):
        return "The script wants a terminal, and has none here."
    return None


def _is_bad_call(result: StepResult) -> bool:
    error = result.error
    at_the_call = error is not None and bool(error.frames) and error.frames[-1].in_script
    return error is not None and at_the_call and error.type in ("AttributeError", "TypeError")


def missing_submodule(result: StepResult) -> str | None:
    """What the script asks a package for and does not get. It may be a submodule that was never imported."""
    lacking = _NO_ATTRIBUTE.fullmatch(result.error.message) if result.error else None
    return f"{lacking[1]}.{lacking[2]}" if lacking and any(frame.in_script for frame in result.frames[-1:]) else None
