"""Splits Markdown into prose and fenced blocks, in one pass.

A Markdown parser would not do: it loses code on a fence's line, and the fences that pasting has broken.
"""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from .text import dedent, unescape
from .unfenced import introduces_output

MAX_NESTING = 20
_QUOTE = re.compile(r" {0,8}(?:>|&gt;) ?")
_PROMPT = re.compile(r" *+(?:>>>|&gt;&gt;&gt;)(?: |$)")
_FENCE = re.compile(r"(`{3,}+|~{3,}+) *+(.*)")
_BULLET = re.compile(r" *+(?:(?:[-*+]|\d{1,3}[.)]) ++)?")
# Editors put their options behind the language: `python=`, `python=12`, `python {linenos}`.
_LABEL = re.compile(
    r"\{?\.?([\w+#-]{1,20})\}?(?:(?:[=!][\d+]{0,4}| ?\{[^{}]{0,80}\})|"
    r"[ :](?:title=|file(?:name)?=)?\"?([\w./-]{1,80}\.\w{1,5})\"?)?"
)
_LANGUAGE_THEN_CODE = re.compile(r"(python3?|py|bash|sh|shell|console) ++(.+)")
_LEAD = re.compile(r"#{2,6} .++|\*\*.+\*\*:?|[A-Z][a-z']*+(?:,? [^ ]+)*:")
_HTML_CODE = re.compile(r"<pre\b[^<>]{0,200}>(?:<code\b[^<>]{0,200}>)?", re.I)
_HTML_TAG = re.compile(
    r"</?(?:details|summary|blockquote|p|br|b|i|em|strong|div|span|code|pre|h\d|ul|ol|li)\b[^<>]{0,200}>", re.I
)


class TooDeep(Exception):
    pass


@dataclass(frozen=True)
class Block:
    lines: list[str]
    fenced: bool = False
    label: str = ""
    name: str | None = None
    is_open: bool = False
    """Its fence is never closed, so prose may follow the code."""


def split_blocks(lines: list[str]) -> Iterator[Block]:
    prose: list[str] = []
    position, in_comment, lead = 0, False, ""
    last_comment_end = max((index for index, line in enumerate(lines) if "-->" in line), default=-1)
    fences_from = [*itertools.accumulate((line.count("```") == 1 for line in reversed(lines)), initial=0)][::-1]
    while position < len(lines):
        depth, line = _unquote(lines[position])
        if position <= last_comment_end:  # a comment that is never closed hides nothing
            line, in_comment = _without_comments(line, in_comment)
        else:
            in_comment = False
        position += 1
        opening = _opening(line)
        if opening is None and depth and line and introduces_output(lead):
            end = _quote_end(lines, position)
            quoted = [line, *(_unquote(text)[1] for text in lines[position:end])]
            if not any("`" in text for text in quoted):
                yield Block(prose)
                yield Block(dedent(quoted), True)
                prose, position, lead = [], end, ""
                continue
        lead = "" if depth or opening else line or lead
        if opening is None:
            prose.append(_HTML_TAG.sub("", line).rstrip())
            continue
        before, closer, rest = opening
        if len(closer) < 3 and not _is_closed(lines, position, closer):
            prose.append(rest)
            continue
        yield Block([*prose, before] if before else prose)
        block, position, after = _read_fenced(lines, position, depth, closer, rest)
        # One fence too few: where the last line leads up to a block, the "closing" fence opens that block.
        if closer == "```" and not block.is_open and fences_from[position] % 2 and _ends_in_lead(block.lines):
            is_bare = _unquote(lines[position - 1])[1].strip() == closer
            block, position = replace(block, is_open=is_bare), position - is_bare
        prose = [after] if after else []
        yield block
    yield Block(prose)


def _ends_in_lead(lines: list[str]) -> bool:
    return len(lines) > 2 and not lines[-2] and bool(_LEAD.fullmatch(lines[-1]))


def _quote_end(lines: list[str], start: int) -> int:
    return next((index for index in range(start, len(lines)) if not _unquote(lines[index])[0]), len(lines))


def _is_closed(lines: list[str], position: int, ticks: str) -> bool:
    """Whether the next line that ends in a backtick closes a lone one. A stray one would swallow the report."""
    ends = (lines[index] for index in range(position, len(lines)) if "`" in lines[index])
    following = next(ends, "")
    return following.endswith(ticks) and following.count("`") == len(ticks)


def _opening(line: str) -> tuple[str, str, str] | None:
    """The prose before a fence, what will close it, and what follows it on the line."""
    body = line[_bullet_width(line) :]
    if fence := _FENCE.fullmatch(body):
        is_rule = fence[1][0] == "~" and len(fence[1]) > 4
        is_inline = fence[1] in fence[2] and not fence[2].endswith(fence[1])
        return None if is_rule or is_inline else ("", fence[1], fence[2])
    if tag := _HTML_CODE.search(line):
        return _HTML_TAG.sub("", line[: tag.start()]), "</pre>", line[tag.end() :]
    if line.count("```") == 1:
        before, _, rest = line.partition("```")
        if not rest or _LABEL.fullmatch(rest) or rest.startswith(("import ", "from ", "@")):
            return _HTML_TAG.sub("", before), "```", rest
    ticks = len(body) - len(body.lstrip("`"))
    if (
        ticks
        and body.count("`") == ticks
        and (len(body) == ticks or body[ticks:].startswith(("import ", "from ", "@", "def ")))
    ):
        return "", body[:ticks], body[ticks:]
    return None


def _read_fenced(lines: list[str], position: int, depth: int, closer: str, rest: str) -> tuple[Block, int, str]:
    """The block, the position after it, and any prose on its closing line."""
    label = _LABEL.fullmatch(rest) if closer != "</pre>" else None
    named = _LANGUAGE_THEN_CODE.fullmatch(rest)
    first = "" if label else named[2] if named else rest
    head, closed, after = first.partition(closer)
    body = []
    while not closed and position < len(lines):
        found, line = _unquote(lines[position], depth)
        if found < depth and line:
            break
        position += 1
        text, closed, after = _closing(line, closer)
        if closed and _LABEL.fullmatch(after) and closer.startswith("```"):  # left open, and here is the next one
            position, closed, after = position - 1, "", ""
            break
        body.append(text)
    if closer == "</pre>":
        head, *body = (unescape(_HTML_TAG.sub("", line)) for line in (head, *body))
    if head:
        keeps_margin = head.endswith((":", "(", ",", "[")) or any(line[:1].strip() for line in body)
        body = [head, *(body if keeps_margin else dedent(body))]
    language = label[1] if label else named[1] if named else ""
    name = label[2] if label else None
    return Block(dedent(body), True, language.lower(), name, is_open=not closed), position, after.strip()


def _closing(line: str, closer: str) -> tuple[str, str, str]:
    """The code before the closer, the closer if it is there, and what follows it."""
    if closer == "</pre>":
        return line.partition(closer)
    body = line.lstrip()
    if body.startswith(closer) and (len(closer) >= 3 or not body.strip(closer[0])):
        after = body.lstrip(closer[0])
        return (line, "", "") if closer[0] == "~" and after else ("", closer, after)
    if closer[0] == "`" and line.endswith(closer) and line.count("`") == len(closer):
        return line[: -len(closer)], closer, ""
    return line, "", ""


def _bullet_width(line: str) -> int:
    bullet = _BULLET.match(line)
    return bullet.end() if bullet else 0


def _unquote(line: str, most: int | None = None) -> tuple[int, str]:
    depth = position = 0
    while depth != most and (quote := _QUOTE.match(line, position)):
        if most is None and _PROMPT.match(line, position) and "```" not in line:
            break
        depth, position = depth + 1, quote.end()
        if depth > MAX_NESTING:
            if line.lstrip().startswith(">" * MAX_NESTING):  # a ruler in pasted output
                return 0, line
            raise TooDeep
    return depth, line[position:]


def _without_comments(line: str, inside: bool) -> tuple[str, bool]:
    """Issue templates keep their instructions and sample code in HTML comments."""
    kept, position = [], 0
    while (found := line.find("-->" if inside else "<!--", position)) >= 0:
        if not inside:
            kept.append(line[position:found])
        position, inside = found + (3 if inside else 4), not inside
    return "".join(kept) + ("" if inside else line[position:]), inside
