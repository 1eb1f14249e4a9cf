"""Walks through a report in order, noting each file that is saved and each command that is run."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from repro_runners.model import Step, is_work_path

from . import prose, shell
from .listings import Listing
from .segments import Form, Segment
from .steps import Shell
from .text import dedent
from .transcripts import Entry, entries

_INLINE = "inline.py"
_MAX_LISTINGS = 60
_MAX_ENTRIES = 400


@dataclass
class Timeline:
    """Listings and steps, each at its place in the report."""

    listings: list[Listing] = field(default_factory=list)
    steps: list[tuple[int, Step]] = field(default_factory=list)
    outputs: list[list[str]] = field(default_factory=list)
    terminal: Shell = field(default_factory=Shell)
    clock: int = 0

    def save(self, lines: list[str], name: str | None, lead: str = "") -> None:
        self.clock += 1
        path = self.terminal.path(name) if name else None
        if lines and len(self.listings) < _MAX_LISTINGS:
            text = "\n".join(lines) + "\n"
            self.listings.append(Listing(text, path if path and is_work_path(path) else None, self.clock, lead))

    def run(self, entry: Entry) -> None:
        self.clock += 1
        if self.clock > _MAX_ENTRIES:
            return
        below = dedent(entry.below)
        shown = shell.shown_file(entry.line)
        if shown and (shown.endswith(".py") or not self.steps):
            self.save(below, shown)
            return
        commands = shell.parse_line(entry.line)
        steps = [step for command in commands if (step := self._step(command, entry))]
        quoted = tuple(line for line in below if line.strip())
        if quoted and len(steps) == 1 and "$(" not in entry.line:
            steps[0] = steps[0].model_copy(update={"quoted": quoted[:200]})
        elif quoted and steps:
            self.outputs.append(list(quoted))
        self.steps += [(self.clock + 1, step) for step in steps]
        self.clock += 1

    def _step(self, command: shell.Command, entry: Entry) -> Step | None:
        words = command.words
        if entry.heredoc is not None and words[:1] in (["cat"], ["tee"]):
            self.save(entry.heredoc, command.redirect or words[-1])
            return None
        if words[:1] == ["echo"] and command.redirect:
            self.save([" ".join(words[1:])], command.redirect)
            return None
        step = self.terminal.step(_with_code_as_file(command, entry))
        if step and step.argv[1:2] == (_INLINE,):
            code = entry.heredoc if entry.heredoc is not None else dedent(words[words.index("-c") + 1].split("\n"))
            if len(code) == 1 and "version" in code[0].lower():
                return None
            self.clock -= 1
            self.save(code, _INLINE)
        return step


def _with_code_as_file(command: shell.Command, entry: Entry) -> shell.Command:
    """`python -c CODE` and `python <<EOF` become a file, which can be mended and switched like any other."""
    if "-c" in command.words[:-1] and "python" in command.words[command.words.index("-c") - 1]:
        words = [*command.words[: command.words.index("-c")], _INLINE]
    elif entry.heredoc is not None and command.words and "python" in command.words[0]:
        words = [command.words[0], _INLINE]
    else:
        return command
    return shell.Command(words, command.env, command.pipes, command.merge_stderr, command.redirect)


def follow(segments: Sequence[Segment], with_inline: bool) -> Timeline:
    timeline = Timeline()
    for index, segment in enumerate(segments):
        if segment.form is Form.PYTHON:
            lead = prose.lead_in(segments, index)
            timeline.save(segment.lines, prose.file_name(segment, lead), lead)
        elif segment.name:
            timeline.save(segment.lines, segment.name)
        elif segment.form is Form.SHELL:
            for entry in entries(segment.lines):
                timeline.run(entry)
        elif segment.form is Form.PROSE and with_inline:
            for _, span in (span for line in segment.lines for span in prose.inline_code(line)):
                typed = shell.after_prompt(span) or span
                if (
                    shell.is_command(typed)
                    and " " in typed
                    and not typed.startswith(("rm ", "export ", "cat ", "for "))
                ):
                    timeline.run(Entry(typed))
    return timeline
