"""Decides which code blocks are programs, which continue one, and which are only quoted."""

import ast
import re
import sys
from dataclasses import dataclass, replace

from bot.intake.markup.block_limits import MAX_BLOCKS
from bot.intake.mending import parseable
from bot.intake.mending.imports import usual_imports
from bot.intake.python import names
from bot.intake.python.python_lines import IMPORT
from bot.intake.python.splicing import below_imports, definitions_only, top_level_names, with_replacements
from repro_runners.scripts import source
from repro_runners.toolchains import Toolchain

from . import cells

MAX_PROGRAM = 200_000
_MAX_JOINED = 64_000
_MAX_JOINED_LATE = 8000
"""Each join parses the whole again, so the many small blocks beyond the first ones make only a small program."""
_IS_REPRO = re.compile(r"repro|minimal|mwe|smaller|simpl|fail|trigger|script|crash|break|segfault|hangs", re.I)
_IS_NOT = re.compile(
    r"\bworks\b|work-?around|expected|\bfine\b|\bfix|instead|output|prints|becomes|generated|\bafter\b|passes\b", re.I
)
_FIXTURES = ("tmp_path", "tmpdir", "capsys", "capfd", "caplog", "monkeypatch", "recwarn", "request")
_WORKS = re.compile(r"(?<!longer )\bworks\b|work-?around|\bfine\b|(?:not|n't|no) (?:fail|crash)", re.I)


@dataclass(frozen=True)
class Listing:
    text: str
    name: str | None
    position: int
    lead: str = ""
    """The words that introduce it."""
    promise: int = 0
    """How much it looks like the repro."""

    @property
    def is_test(self) -> bool:
        """It defines tests and calls none."""
        tree = source.parse(self.text)
        tests = {
            node.name
            for node in (tree.body if tree else [])
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and _is_test(node, self.text)
        }
        return bool(tests) and "__main__" not in self.text and not tests & names.used(source.nodes(self.text))

    @property
    def last_sentence(self) -> str:
        return self.lead.rpartition("\n")[2].rstrip(". ").rpartition(". ")[2]


def programs(listings: list[Listing], toolchain: Toolchain) -> tuple[list[Listing], list[Listing]]:
    """The listings that can be run, and the files that go with them."""
    listings = _with_module_names([listing for listing in listings if not _asks_version(listing.text)], toolchain)
    imported = {module for listing in listings for module in names.modules(parseable(listing.text))}
    mains: list[Listing] = []
    helpers: list[Listing] = []
    for index, listing in enumerate(listings):
        room = _MAX_JOINED if index < MAX_BLOCKS else _MAX_JOINED_LATE
        if listing.name and (not listing.name.endswith(".py") or listing.name[:-3].replace("/", ".") in imported):
            helpers.append(listing)
        elif not (mains and not listing.name and _join(mains, listing, toolchain, room)):
            mains.append(listing)
    mains = _completed(mains, toolchain)
    uses_it = re.compile(toolchain.in_reports.code_signs).search
    local = {helper.name[:-3].replace("/", ".") for helper in helpers if helper.name}
    runnable = [main for main in mains if uses_it(main.text) or local & names.modules(parseable(main.text))]
    runnable = runnable or [main for main in mains if _leans_on(main, toolchain)]
    helpers += [main for main in mains if main.name and main not in runnable]
    return [replace(main, promise=_promise(main, toolchain)) for main in runnable], helpers


def _is_test(node: ast.FunctionDef | ast.ClassDef, text: str) -> bool:
    """A kernel is often called `test`, and so is a function whose arguments nothing would give it under pytest."""
    decorators = [source.dotted(item.func if isinstance(item, ast.Call) else item) for item in node.decorator_list]
    if isinstance(node, ast.FunctionDef) and not decorators and "fixture" not in text:
        required = node.args.args[: len(node.args.args) - len(node.args.defaults)]
        if any(argument.arg not in _FIXTURES for argument in required):
            return False
    return node.name.lower().startswith("test") and all("test" in name for name in decorators)


def _asks_version(text: str) -> bool:
    lines = [line for line in text.split("\n") if line and not IMPORT.match(line)]
    return "__version__" in text and all("__version__" in line for line in lines)


def _leans_on(listing: Listing, toolchain: Toolchain) -> bool:
    """Whether it has a decorator of the toolchain's, such as a bare `@jit`, with no import."""
    unknown = names.undefined(parseable(listing.text)) & toolchain.mending.usual_names.keys()
    return any(f"@{name}" in listing.text for name in unknown)


def _with_module_names(listings: list[Listing], toolchain: Toolchain) -> list[Listing]:
    """A block with no name is the module from which another block imports just what it defines."""
    known = {
        *sys.stdlib_module_names,
        *usual_imports(toolchain),
        *toolchain.distribution.optional,
        *toolchain.distribution.dependencies,
    }
    known |= {listing.name[:-3] for listing in listings if listing.name}
    wanted = {
        module: members
        for listing in listings
        for module, members in names.members_used(parseable(listing.text)).items()
        if module not in known and module.isidentifier() and len(module) < 100
    }
    result = []
    for listing in listings:
        text = parseable(listing.text)
        offered = top_level_names(text) if wanted and not listing.name else set()
        fits = [
            module for module, members in wanted.items() if members <= offered and module not in names.modules(text)
        ]
        result.append(replace(listing, name=f"{fits[0]}.py") if fits else listing)
    return result


def _join(mains: list[Listing], listing: Listing, toolchain: Toolchain, room: int) -> bool:
    """Adds a block that belongs with the program before it: a variant of its functions, or another part."""
    earlier = mains[-1]
    before, text = parseable(earlier.text), parseable(listing.text)
    if len(before) + len(text) > room or not names.parses(text) or not names.parses(before):
        return False
    unknown = names.undefined(before) - usual_imports(toolchain).keys()
    if unknown & top_level_names(text) and not names.undefined(text) & top_level_names(before):
        # The first block may only illustrate, with names that a whole program happens to have too.
        is_whole = IMPORT.search(text) and names.definitions(text) and not names.only_defined(text)
        alone = [listing] if is_whole and _runs_something(text) else []
        mains[-1:] = [*alone, replace(earlier, text=below_imports(before, text))]
        return True
    if _is_dump(text, toolchain):
        return False
    if names.definitions(text) & names.definitions(before):
        if variant := with_replacements(before, text):
            mains.append(replace(listing, text=variant))
            return True
        if IMPORT.search(text):
            return False
        # It redefines a function and calls it, so only the earlier imports and the other definitions carry over.
        mains.append(replace(listing, text=f"{definitions_only(before)}\n{text}"))
        return True
    if not names.undefined(text) & names.defined(before):
        return False
    joined = names.joined(earlier.text, listing.text)
    # Where the first part runs something already, the next may be a workaround, so both are kept.
    if _IS_NOT.search(listing.last_sentence) and not _IS_REPRO.search(listing.lead) and _runs_something(before):
        mains.append(replace(listing, text=joined))
    else:
        mains[-1] = replace(earlier, text=joined)
    return True


def _completed(mains: list[Listing], toolchain: Toolchain) -> list[Listing]:
    """A block that another one needs is a part of that one, and no program."""
    texts = ["" if main.name else parseable(main.text) for main in mains]
    whole: list[Listing] = []
    parts: set[int] = set()
    for index in reversed(range(len(mains))):
        if index in parts:
            continue
        needed = cells.needed_by(texts[index], texts[:index], usual_imports(toolchain))
        text = "\n".join(mains[place].text for place in (*needed, index))
        fits = len(text) <= (_MAX_JOINED if len(mains) <= MAX_BLOCKS else _MAX_JOINED_LATE)
        parts.update(needed if fits else ())
        whole.append(replace(mains[index], text=text) if fits else mains[index])
    return whole[::-1]


def _runs_something(text: str) -> bool:
    return bool(names.definitions(text) & names.mentioned(text)) or not names.definitions(text)


def _is_dump(text: str, toolchain: Toolchain) -> bool:
    return bool(
        toolchain.in_reports.printed_ir and re.search(toolchain.in_reports.printed_ir, text)
    ) and not IMPORT.search(text)


def _promise(listing: Listing, toolchain: Toolchain) -> int:
    text, lead = parseable(listing.text), listing.last_sentence
    if source.parse(text) is None:
        return -6
    unknown = " import *" not in text and names.undefined(text) - usual_imports(toolchain).keys()
    said = bool(_IS_REPRO.search(lead)) - bool(_IS_NOT.search(lead))
    said = -1 if _WORKS.search(lead) and " but " not in lead else said
    return 2 * bool(names.modules(text)) - 3 * bool(unknown) - 2 * _is_dump(text, toolchain) + said
