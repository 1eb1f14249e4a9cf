"""Decides which code blocks are programs, which continue one, and which are only quoted."""

import ast
import re
from dataclasses import dataclass, replace

from repro_runners import source
from repro_runners.toolchains import Toolchain

from . import names
from .mending import parseable
from .mending.imports import usual_imports

_IS_REPRO = re.compile(r"repro|minimal|mwe|smaller|simpl|fails|trigger|script", re.I)
_IS_NOT = re.compile(
    r"\bworks\b|workaround|expected|\bfine\b|\bfix|instead|output|prints|becomes|generated|\bafter\b", re.I
)
_MAX_PROGRAM = 400_000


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
        bodies = [node for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)] if tree else []
        compiled = {n.name for n in bodies if any("pytest" not in ast.unparse(d) for d in n.decorator_list)}
        tests = {node.name for node in bodies if node.name.lower().startswith("test")} - compiled
        return bool(tests) and "__main__" not in self.text and not tests & names.used(source.nodes(self.text))


def programs(listings: list[Listing], toolchain: Toolchain) -> tuple[list[Listing], list[Listing]]:
    """The listings that can be run, and the files that go with them."""
    listings = [listing for listing in listings if len(listing.text) <= _MAX_PROGRAM]
    imported = {module for listing in listings for module in source.modules_used(parseable(listing.text))}
    mains: list[Listing] = []
    helpers: list[Listing] = []
    for listing in listings:
        if listing.name and (not listing.name.endswith(".py") or listing.name[:-3].replace("/", ".") in imported):
            helpers.append(listing)
        elif not (mains and not listing.name and _join(mains, listing, toolchain)):
            mains.append(listing)
    uses_it = re.compile(toolchain.code_signs).search
    local = {helper.name[:-3] for helper in helpers if helper.name}
    runnable = [main for main in mains if uses_it(main.text) or local & source.modules_used(main.text)]
    helpers += [main for main in mains if main.name and main not in runnable]
    return [replace(main, promise=_promise(main, toolchain)) for main in runnable], helpers


def _join(mains: list[Listing], listing: Listing, toolchain: Toolchain) -> bool:
    """Adds a block that leans on the program before it: as its next part, or as a variant of its functions."""
    earlier, text = mains[-1], parseable(listing.text)
    before = parseable(earlier.text)
    tree, earlier_tree = source.parse(text), source.parse(before)
    if not tree or not earlier_tree or len(before) + len(text) > _MAX_PROGRAM:
        return False
    old = {node.name: node for node in earlier_tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    new = {node.name for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    if toolchain.printed_ir and re.search(toolchain.printed_ir, listing.text):
        return False
    if new & old.keys():
        if len(new) < len(tree.body):
            return False
        lines = before.split("\n")
        for node in sorted((old[name] for name in new & old.keys()), key=lambda node: -node.lineno):
            first = min(part.lineno for part in (node, *node.decorator_list)) - 1
            del lines[first : node.end_lineno]
        lines[first:first] = text.split("\n")
        mains.append(replace(listing, text="\n".join(lines)))
        return True
    if not names.undefined(text) & names.defined(before):
        return False
    # Where the first part runs something already, the next may be a workaround, so both are kept.
    if _IS_NOT.search(listing.lead.rpartition("\n")[2]) and not _IS_REPRO.search(listing.lead):
        mains.append(replace(listing, text=f"{earlier.text}\n{listing.text}"))
    else:
        mains[-1] = replace(earlier, text=f"{earlier.text}\n{listing.text}")
    return True


def _promise(listing: Listing, toolchain: Toolchain) -> int:
    text, lead = parseable(listing.text), listing.lead.rpartition("\n")[2]
    if source.parse(text) is None:
        return -6
    unknown = names.undefined(text) - usual_imports(toolchain).keys()
    is_dump = bool(toolchain.printed_ir and re.search(toolchain.printed_ir, text))
    said = bool(_IS_REPRO.search(lead)) - bool(_IS_NOT.search(lead))
    return 2 * bool(source.modules_used(text)) - 3 * bool(unknown) - 2 * is_dump + said
