"""Walks through a report in order, noting each file that is saved and each command that is run."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from bot.intake import shell
from bot.intake.markup import prose
from bot.intake.markup.block_limits import MAX_BLOCKS, MAX_READ
from bot.intake.markup.outputs import quotable
from bot.intake.markup.segments import Form, Segment
from bot.intake.markup.text import dedent, straighten, unescape
from bot.intake.python.splicing import top_level_names, with_replacements
from bot.intake.shell.steps import Shell
from bot.intake.shell.transcripts import TypedLine, entries
from repro_runners.model import MAX_STEPS, Step, is_work_path

from . import edits
from .programs import MAX_PROGRAM, Listing

_INLINE = "inline.py"
_MAX_ENTRIES = 200
_MAX_EDITS = 8


@dataclass
class Timeline:
    """Listings and steps, each at its place in the report."""

    listings: list[Listing] = field(default_factory=list)
    steps: list[tuple[int, Step]] = field(default_factory=list)
    outputs: list[tuple[str, ...]] = field(default_factory=list)
    revisions: list[int] = field(default_factory=list)
    """Where a file is changed between two runs."""
    terminal: Shell = field(default_factory=Shell)
    too_long: bool = False
    clock: int = 0
    entries_left: int = _MAX_ENTRIES
    edits_left: int = _MAX_EDITS

    def save(self, lines: list[str], name: str | None, lead: str = "") -> None:
        path = self.terminal.path(name) if name else None
        if lines:
            self._add(Listing("\n".join(lines) + "\n", path if path and is_work_path(path) else None, 0, lead))

    def save_block(self, segment: Segment, lead: str, run_again: bool) -> None:
        """A block of Python, which may be a new version of an earlier one."""
        name, text = prose.file_name(segment, lead), segment.text + "\n"
        earlier = None
        if run_again and self.edits_left > 0 and len(text) <= MAX_PROGRAM:
            earlier = self._revised_by(text, name, lead)
        if earlier is None:
            self.save(segment.lines, name, lead)
        else:
            self._revise(earlier, with_replacements(earlier.text, text) or text)

    def edit(self, line: str) -> None:
        """Makes the changes that a sentence describes, in the file that it names or the last that they fit."""
        for change in edits.edits_in(line):
            if self.edits_left <= 0:
                return
            latest = {listing.name: listing for listing in self.listings}.values()
            named = [listing for listing in latest if listing.name and listing.name in line]
            fitting = [(listing, text) for listing in named or latest if (text := change.applied(listing.text))]
            if fitting:
                self._revise(*fitting[-1])
            else:
                self.edits_left -= 1

    def run(self, entry: TypedLine) -> None:
        self.entries_left -= 1
        if self.entries_left < 0:
            return
        below = dedent(entry.below)
        shown = shell.shown_file(entry.line)
        if shown and shown.endswith(".sh"):
            for inner in entries(below):
                self.run(inner)
        elif shown and (shown.endswith(".py") or not self.steps):
            earlier = self._latest(shown) if self.steps and below else None
            if earlier and self.edits_left > 0:
                self._revise(earlier, "\n".join(below) + "\n")
            else:
                self.save(below, shown)
        elif len(self.steps) <= MAX_STEPS:
            self.edit(entry.line.partition("# ")[2])
            self._run_commands(entry, quotable(straighten(unescape("\n".join(below))).split("\n")))

    def _run_commands(self, entry: TypedLine, quoted: tuple[str, ...]) -> None:
        first = len(self.steps)
        for command in shell.parse_line(entry.line):
            if step := self._step(command, entry):
                self.clock += 1
                self.steps.append((self.clock, step))
        added = self.steps[first:]
        speaking = [index for index, (_, step) in enumerate(added, first) if step.is_python or len(added) == 1]
        if quoted and len(speaking) == 1 and "$(" not in entry.line and "echo " not in entry.line:
            clock, step = self.steps[speaking[0]]
            self.steps[speaking[0]] = (clock, step.model_copy(update={"quoted": quoted}))
        elif quoted and added:
            self.outputs.append(quoted)

    def _step(self, command: shell.ShellCommand, entry: TypedLine) -> Step | None:
        words = command.words
        if entry.heredoc is not None and words[:1] in (["cat"], ["tee"]):
            self._write(entry.heredoc, command.redirect or words[-1], command.appends)
            return None
        if words[:1] in (["echo"], ["printf"]) and command.redirect:
            text = " ".join(word for word in words[1:] if word not in ("-e", "-n"))
            escapes = words[0] == "printf" or "-e" in words
            lines = text.removesuffix("\\n").split("\\n") if escapes else [text]
            self._write(lines, command.redirect, command.appends)
            return None
        command, code = _with_code_as_file(command, entry)
        step = self.terminal.step(command)
        if step and code is not None:
            if not code or (len(code) == 1 and "version" in code[0].lower()):
                return None
            self.save(code, _INLINE)
        return step

    def _write(self, lines: list[str], name: str, appends: bool) -> None:
        earlier = self._latest(name) if appends else None
        self.save([*earlier.text.splitlines(), *lines] if earlier else lines, name)

    def _latest(self, name: str) -> Listing | None:
        path = self.terminal.path(name)
        return next((listing for listing in reversed(self.listings) if listing.name == path), None)

    def _revised_by(self, text: str, name: str | None, lead: str) -> Listing | None:
        if name:
            return self._latest(name)
        if not edits.announces_revision(lead):
            return None
        self.edits_left -= 1
        defined = top_level_names(text)
        return next((listing for listing in reversed(self.listings) if defined & top_level_names(listing.text)), None)

    def _revise(self, earlier: Listing, text: str) -> None:
        self.edits_left -= 1
        if text != earlier.text:
            self._add(replace(earlier, text=text))
            self.revisions.append(self.clock)

    def _add(self, listing: Listing) -> None:
        self.clock += 1
        if len(listing.text) > MAX_PROGRAM:
            self.too_long = True
        elif len(self.listings) < MAX_READ:
            self.listings.append(replace(listing, position=self.clock))


def _with_code_as_file(command: shell.ShellCommand, entry: TypedLine) -> tuple[shell.ShellCommand, list[str] | None]:
    """`python -c CODE` and `python <<EOF` become a file, which can be mended and switched like any other."""
    words = command.words
    at = words.index("-c") if "-c" in words[1:-1] else 0
    if at and "python" in words[at - 1]:
        return replace(command, words=[*words[:at], _INLINE, *words[at + 2 :]]), dedent(words[at + 1].split("\n"))
    if entry.heredoc is not None and words and "python" in words[0]:
        return replace(command, words=[words[0], _INLINE]), entry.heredoc
    return command, None


def follow(segments: Sequence[Segment]) -> Timeline:
    """Commands inside sentences count only where no block runs Python: they are mostly remarks on those blocks."""
    timeline = _follow(segments, with_inline=False)
    return timeline if any(step.is_python for _, step in timeline.steps) else _follow(segments, with_inline=True)


def _follow(segments: Sequence[Segment], with_inline: bool) -> Timeline:
    timeline = Timeline()
    for index, segment in enumerate(segments):
        if segment.form is Form.PYTHON:
            timeline.save_block(segment, prose.lead_in(segments, index), _is_run_again(segments, index))
        elif segment.name and segment.form is not Form.UNREAD and len(timeline.listings) < MAX_BLOCKS:
            timeline.save(segment.lines, segment.name)
        elif segment.form is Form.SHELL and timeline.entries_left > 0:
            for entry in entries(segment.lines):
                timeline.run(entry)
        elif segment.form is Form.PROSE:
            may_edit = bool(timeline.listings) and timeline.edits_left > 0
            runs_next = any(later.form is Form.SHELL for later in segments[index + 1 : index + 2])
            _follow_prose(timeline, segment, may_edit and (runs_next or _is_run_again(segments, index)), with_inline)
    return timeline


def _follow_prose(timeline: Timeline, segment: Segment, with_edits: bool, with_inline: bool) -> None:
    for sentence in prose.clauses(segment.lines) if with_edits or with_inline else ():
        if with_edits:
            timeline.edit(sentence)
        for command in prose.inline_commands(sentence) if with_inline else ():
            timeline.run(TypedLine(command))


def _is_run_again(segments: Sequence[Segment], index: int) -> bool:
    near = segments[max(0, index - 1) : index + 2]
    return any(edits.says_run_again(segment.text) for segment in near if segment.form is Form.PROSE)
