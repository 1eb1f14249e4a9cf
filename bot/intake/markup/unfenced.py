"""Finds the code, commands and output that stand between paragraphs with no fence."""

import re
from collections.abc import Callable, Iterator

from bot.intake import shell
from bot.intake.python.python_lines import FILE_COMMENT, OPENS_PROGRAM, is_code, is_statement_start, logical_lines

from .outputs import describes_machine, starts_machine_listing
from .segments import Form, Segment
from .sessions import is_session_prompt, session_segments, starts_session
from .text import dedent, indent_of

_OPENS_STATEMENT = re.compile(
    r" *+(?:[A-Za-z_][\w.]{0,80}+(?:\(|\[|(?:, \w{1,40}){0,5} = )|with |for |if \W{0,2}_{0,2}name)"
)
_LIST_ITEM = re.compile(r" *+(?:[-*+#]++|\d++\.) ")
_IR = re.compile(r" *+(?:!\d++ = |%\"?[\w.]++\"? = |define [^@]{1,80}@|\.target sm_|; ModuleID)")
_INTRODUCES_OUTPUT = re.compile(
    r"\b(?:prints?|printed|outputs?|results?|gives|produces|yields|becomes|generates|(?:I|we) (?:get|got|see)"
    r"|(?:actual|expected)(?: behaviou?r| IR)?)(?: (?:is|this|only|just|out|instead|the following))*+\W{0,4}$",
    re.I,
)
_PROSE_WORD = re.compile(r" (?:is|are|was|and|the|but|with|then|does|gives|fails|works|which|when|it|I|to|a) ")
_SENTENCE = re.compile(r" *+[A-Z][a-z']*+,?(?: [^ :]++){4}")
_TRACEBACK_END = re.compile(r" *+[\w.]{0,160}(?:Error|Exception)\b(?!: Traceback)")
_LONG_GROUP = 3
_MAX_LINE = 2000


def introduces_output(line: str) -> bool:
    return bool(_INTRODUCES_OUTPUT.search(line[-80:]))


def split_unfenced(lines: list[str]) -> Iterator[Segment]:
    start = position = judged_to = 0
    lead = ""
    while position < len(lines):
        line = lines[position]
        found: list[Segment] = []
        end = position + 1
        if line:
            found, end = _session_or_transcript(lines, position)
        # Text that was read as one long statement and refused is not read as one again, which would be quadratic.
        if line and not found and _opens_code(lines, position, judged_to):
            end, judged_to = _code_end(lines, position)
            found = [Segment(Form.PYTHON, dedent(lines[position:end]))] if end > position else []
        if line and not found:
            found, end = _output(lines, position, lead)
        if found:
            yield Segment(Form.PROSE, lines[start:position])
            yield from found
            start, lead = end, " " * indent_of(lead)
        elif line:
            lead = line
        position = max(end, position + 1)
    yield Segment(Form.PROSE, lines[start:])


def _opens_code(lines: list[str], position: int, judged_to: int) -> bool:
    line = lines[position]
    if position < judged_to:
        return bool(OPENS_PROGRAM.match(line)) and is_code([line])
    if FILE_COMMENT.match(line):
        return any(map(OPENS_PROGRAM.match, lines[position + 1 : position + 3]))
    return bool(OPENS_PROGRAM.match(line) or _OPENS_STATEMENT.match(line))


def _session_or_transcript(lines: list[str], position: int) -> tuple[list[Segment], int]:
    line = lines[position]
    if starts_session(lines, position):
        end = _session_end(lines, position)
        return session_segments(dedent(lines[position:end])), end
    if shell.after_prompt(line) or (shell.is_command(line) and not _reads_as_prose(line)):
        end = _transcript_end(lines, position)
        return [Segment(Form.SHELL, dedent(lines[position:end]))], end
    return [], position + 1


def _output(lines: list[str], position: int, lead: str) -> tuple[list[Segment], int]:
    line = lines[position]
    if starts_machine_listing(line):
        end = _machine_listing_end(lines, position)
        return [Segment(Form.MACHINE, dedent(lines[position:end]))], end
    after_blank = position == 0 or not lines[position - 1]
    if line.lstrip().startswith("Traceback (most recent"):
        end = _traceback_end(lines, position)
    elif _LIST_ITEM.match(line):
        return [], position + 1
    elif after_blank and indent_of(line) >= indent_of(lead) + 4:
        end = _paragraph_end(lines, position, lambda _: False)
    elif _IR.match(line) or (introduces_output(lead) and _reads_as_values(line)):
        end = _paragraph_end(lines, position, lambda text: not _IR.match(text) and not _reads_as_values(text))
    else:
        return [], position + 1
    body = dedent(lines[position:end])
    return [Segment(Form.MACHINE if describes_machine(body) else Form.OUTPUT, body)], end


def _code_end(lines: list[str], start: int) -> tuple[int, int]:
    """Where the run of Python that begins at `start` ends, and how far a long statement that is none reaches."""
    end = position = start
    for group in logical_lines(lines, start):
        first = group[0].lstrip()
        if first.startswith("##") and not lines[position - 1]:  # a heading
            break
        if end > start and FILE_COMMENT.match(first):
            break
        position += len(group)
        if is_statement_start(first):
            above, below = lines[max(start, position - 2) : position - 1], lines[position : position + 1]
            if not (is_code(group) or _is_wrapped(group, below) or _is_wrapped(above, group)):
                return end, position if len(group) > _LONG_GROUP else end
            end = position
    return end, end


def _is_wrapped(first: list[str], rest: list[str]) -> bool:
    """Whether a mailer broke one long statement into these two."""
    if len(first) != 1 or len(rest) != 1 or not rest[0] or len(first[0]) + len(rest[0].split()[0]) < 60:
        return False
    return "#" not in first[0] and is_code([f"{first[0]} {rest[0].strip()}"])


def _paragraph_end(lines: list[str], start: int, is_beyond: Callable[[str], bool]) -> int:
    for index in range(start + 1, len(lines)):
        line = lines[index]
        if not line or OPENS_PROGRAM.match(line) or shell.after_prompt(line) or is_beyond(line):
            return index
    return len(lines)


def _traceback_end(lines: list[str], start: int) -> int:
    """Frames quote code, so only the blank line or the sentence after the error ends it."""
    for index in range(start + 1, len(lines)):
        if not lines[index]:
            return index
        if _TRACEBACK_END.match(lines[index]):
            # A first line that ends in a bracket only names the stage, and the message follows.
            goes_on = lines[index].endswith(")") and any(lines[index + 1 : index + 2])
            return _paragraph_end(lines, index + goes_on, _is_sentence)
    return len(lines)


def _machine_listing_end(lines: list[str], start: int) -> int:
    """Such a listing has blank lines between its sections."""
    for index in range(start + 1, len(lines) - 1):
        following = lines[index + 1].lstrip()
        if OPENS_PROGRAM.match(lines[index]):
            return index
        if not lines[index] and not following.startswith(("__", "--", "No errors")) and "  : " not in following:
            return index
    return len(lines)


def _session_end(lines: list[str], start: int) -> int:
    """IPython leaves a blank line before each prompt."""
    blanks = (index for index in range(start, len(lines) - 1) if not lines[index])
    return next((index for index in blanks if not is_session_prompt(lines[index + 1])), len(lines))


def _transcript_end(lines: list[str], start: int) -> int:
    position = start
    while position < len(lines):
        command = shell.after_prompt(lines[position]) or lines[position].strip()
        position += 1
        if shell.is_command(command) and (delimiter := shell.heredoc_delimiter(command)):
            while position < len(lines) and lines[position].removeprefix("> ").strip() != delimiter:
                position += 1
        elif shell.shown_file(command):
            end, refused_to = _code_end(lines, position)
            position = max(end, refused_to)
            if any(map(shell.after_prompt, lines[position + 1 : position + 2])):
                continue
        elif position < len(lines) and OPENS_PROGRAM.match(lines[position]) and " -c " not in command:
            return position
        if position < len(lines) and (not lines[position] or _is_sentence(lines[position])):
            return position
    return len(lines)


def _is_sentence(line: str) -> bool:
    is_whole = line.endswith((".", "?", ":", ",")) or len(_PROSE_WORD.findall(line[:_MAX_LINE])) >= 3
    return is_whole and bool(_SENTENCE.match(line) or line.lstrip().startswith("I "))


def _reads_as_prose(line: str) -> bool:
    return line.endswith((".", ":", "?")) or bool(_PROSE_WORD.search(re.sub(r"\"[^\"]*+\"|'[^']*+'", "", line[:400])))


def _reads_as_values(line: str) -> bool:
    has_values = re.search(r"\d|\b(?:True|False|None|nan)\b", line[:_MAX_LINE])
    return bool(has_values) and not _reads_as_prose(line) and "`" not in line and "Error" not in line
