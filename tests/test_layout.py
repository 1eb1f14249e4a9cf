"""The shape of the source, which a newcomer relies on."""

import ast
import re
from collections import Counter
from pathlib import Path

import pytest

from repro_runners.toolchains import TOOLCHAINS
from repro_runners.toolchains.parts import NEVER

ROOT = Path(__file__).parents[1]
MODULES = sorted(path.relative_to(ROOT) for top in ("bot", "repro_runners") for path in (ROOT / top).rglob("*.py"))
SHARED = [path for path in MODULES if not {"toolchains", "probe"} & set(path.parts)]


def test_only_what_every_layer_needs_lies_loose():
    assert {path.stem for path in MODULES if len(path.parts) == 2} <= {"__init__", "settings", "errors", "stopping"}


def test_no_folder_has_more_than_twenty_modules():
    assert max(Counter(path.parent for path in MODULES).values()) <= 20


def test_no_class_name_stands_for_two_things():
    trees = (ast.parse((ROOT / path).read_text()) for path in MODULES)
    names = Counter(node.name.lstrip("_") for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def own_words(toolchain):
    """Its names, its flags' prefixes, its file endings, its error types and its native errors.

    LLVM is shared, and torch is a dependency of several.
    """
    errors = toolchain.errors
    types = set(re.findall(r"\b[A-Z]\w+Error\b", f"{errors.diagnostics} {errors.no_device}"))
    words = {
        *toolchain.in_reports.aliases,
        *toolchain.switches.flag_prefixes,
        *(tier.name for tier in toolchain.tiers if tier.name.isalpha()),
        *toolchain.ir.endings,
        *(types - {"NotImplementedError"}),
    }
    words -= {"LLVM_", "DISABLE_LLVM_", "torch", "pytorch", "TORCH_"}
    patterns = [
        pattern for pattern in (errors.native, errors.no_device, toolchain.ir.equality_check) if pattern != NEVER
    ]
    return re.compile("|".join([*(rf"(?<![a-z]){re.escape(word)}" for word in words), *patterns]), re.I)


@pytest.mark.parametrize("name", TOOLCHAINS)
def test_what_knows_a_compiler_is_in_its_toolchain_or_its_probe(name):
    pattern = own_words(TOOLCHAINS[name])
    own = ROOT / "repro_runners/toolchains" / name.replace("-", "_")
    assert pattern.search((own / "__init__.py" if own.is_dir() else own.with_suffix(".py")).read_text())
    assert {str(path): found[0] for path in SHARED if (found := pattern.search((ROOT / path).read_text()))} == {}
