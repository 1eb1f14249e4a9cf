"""Reads shell lines as plain commands. Nothing is run, and what is not understood is dropped."""

import itertools
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

_MAX_LINE = 4000
_MAX_COMMANDS = 100
# `$`, `%`, a chevron, and the long forms: `(env) user@host:~/dir$`, `[user@host dir]#`, `PS C:\dir>`.
_PROMPT = re.compile(
    r" *+(?:\([\w.-]{1,40}\) ?)?(?:[$%\u276f]|\[?[\w.-]{1,40}@[\w.-]{1,60}[: ][^$#%]{0,120}[$#%]"
    r"|PS [^>]{1,120}>) ++(?=[\w./(#])"
)
# People decorate their prompts freely, so any short one counts if a known command follows it.
_ODD_PROMPT = re.compile(
    r" *+(?:[^\s#`$%>\xbb\u276f]{1,80}+ ?){0,3}(?:[$%>\xbb\u276f]|(?<=[\w/\]~])#) ?"
    r"| *+(?:\u279c ++\S++ (?:git:\S++ )?|!)"
)
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w{0,99})=(.*)", re.S | re.ASCII)
_SETTINGS = r"(?:[A-Z_][A-Z0-9_]*+=(?:\"[^\"]*+\"|'[^']*+'|\S*+) ++)*+"
_WRAPPER = (
    r"(?:(?:env|time|sudo|timeout \w++|(?:uv|poetry) run|(?:cuda-)?gdb .{0,80}?--args|valgrind|compute-sanitizer) )?"
)
_COMMANDS = (
    rf"{_WRAPPER}{_SETTINGS}{_WRAPPER}(?:(?:[\w./~-]{{0,100}}/)?i?python[\d.]*+ ++(?:-\w|\S{{0,200}}?\.py\b|- |<<)"
    r"|py\.?test(?: |$)|\./[\w/-]++\.py\b|\\$)",
    r"(?:export|set) [A-Za-z_]\w*+=|unset [A-Z_]|set -[eux]|[A-Z_][A-Z0-9_]*+=\S*+(?:$| &&)",
    r"for \w++ in [^;:]*+(?:; *+do\b|$)",
    r"(?:mkdir|cd|touch|source|sleep|unzip) (?:-p )?\S++(?:$| &&|;)|mkdir -p |(?:rm|sed|tar|ls|grep|diff) -\w",
    r"rm \S++$|(?:cp|mv) (?:-\w++ )?\S++ \S++(?:$| &&|;)|cat (?:>|<<|\S++$)|echo \S|printf ['\"]",
    r"(?:pip3?|conda|mamba|uv pip) (?:install|list|freeze|show|create|activate)\b|git (?:clone|checkout) ",
)
_COMMAND = re.compile(rf" *+(?:{'|'.join(_COMMANDS)})")
_LOOP = re.compile(r"(?<![^;& ])for (\w{1,40}) in ([^;]{0,400}+); *+do\b;?(.{0,1000}?); *+done\b")
_RANGE = re.compile(r"\{(\d{1,3})\.\.(\d{1,4})\}|\$\(seq (?:(\d{1,3}) )?(\d{1,4})\)")
_SUBSTITUTION = re.compile(r"\$\(([^()]*+)\)")
_VARIABLE = re.compile(r"\$(?:(\w++)|\{(\w++)\})")
_NO_STDERR = re.compile(r"2> ?/dev/null")
_MERGE = "\0merge"
"""Stands for `2>&1`, which the lexer would take apart."""
_HEREDOC = re.compile(r"<<-? ?['\"]?(\w++)['\"]?")


@dataclass
class ShellCommand:
    words: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    pipes: list[list[str]] = field(default_factory=list)
    merge_stderr: bool = False
    redirect: str | None = None
    appends: bool = False


def after_prompt(line: str) -> str | None:
    if prompt := _PROMPT.match(line):
        return line[prompt.end() :]
    odd = _ODD_PROMPT.match(line)
    typed = line[odd.end() :].lstrip() if odd else ""
    return typed if " " in typed and is_command(typed) and not is_command(line) else None


def is_command(line: str) -> bool:
    """Whether a line with no prompt is shell."""
    return bool(_COMMAND.match(line[:_MAX_LINE]))


def heredoc_delimiter(line: str) -> str | None:
    found = _HEREDOC.search(line[:_MAX_LINE])
    return found[1] if found else None


def shown_file(line: str) -> str | None:
    found = re.fullmatch(r"(?:cat|bat|less|more|type) (?:-n )?([\w./~-]{1,200})", line)
    return found[1] if found else None


def substitute(text: str, variables: Mapping[str, str]) -> str:
    return _VARIABLE.sub(lambda use: variables.get(use[1] or use[2], use[0])[:200], text)[:_MAX_LINE]


def parse_line(line: str) -> list[ShellCommand]:
    line = _HEREDOC.sub("", line[:_MAX_LINE])
    commands = (command for piece in _unrolled(line) for command in _commands(piece))
    return list(itertools.islice(commands, _MAX_COMMANDS))


def _unrolled(line: str) -> Iterator[str]:
    loop = _LOOP.search(line) if "done" in line else None
    if loop is None:
        yield line
        return
    yield line[: loop.start()]
    span = _RANGE.fullmatch(loop[2].strip())
    numbers = range(int(span[1] or span[3] or 1), int(span[2] or span[4]) + 1) if span else None
    for value in [str(number) for number in numbers[:4]] if numbers else _words(loop[2])[:12]:
        yield substitute(loop[3], {loop[1]: value})
    yield line[loop.end() :]


def _commands(line: str) -> Iterator[ShellCommand]:
    for inner in _SUBSTITUTION.findall(line):
        if "python" in inner:
            yield from _commands(inner)
    line = _SUBSTITUTION.sub(
        lambda inner: "/tmp/made" if "mktemp" in inner[1] else ("$PWD" if inner[1] == "pwd" else ""), line
    )
    words = iter(_words(_NO_STDERR.sub("", line).replace("2>&1", f" {_MERGE} ").replace(" 2>", " &>")))
    command = ShellCommand()
    stage = command.words
    for word in words:
        if word in (";", "&&", "||", "&"):
            yield command
            command = ShellCommand()
            stage = command.words
        elif word == _MERGE:
            command.merge_stderr = True
        elif word in ("|", "|&"):
            command.merge_stderr |= word == "|&"
            command.pipes.append(stage := [])
        elif word in (">", ">>", "&>", ">&"):
            command.merge_stderr |= "&" in word
            command.redirect, command.appends = next(words, None), word == ">>"
        elif (
            stage is command.words
            and stage in ([], ["env"], ["time"], ["sudo"])
            and (assignment := _ASSIGNMENT.fullmatch(word))
        ):
            command.env[assignment[1]] = assignment[2]
        elif word not in ("(", ")"):
            stage.append(word)
    yield command


def _words(line: str) -> list[str]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:  # a quote that is never closed
        return []
