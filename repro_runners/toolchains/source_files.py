"""What part each file of a compiler's repository plays in a build."""

import re

from .parts import Repository

_BESIDE_THE_PRODUCT = re.compile(r"(?:(?:python|tests?)/)?(?:docs?|tests?|examples|gallery|tutorials|\.github)/")
_COMPILED = re.compile(r"\.(?:c|cc|cpp|cxx|h|hh|hpp|inc|td|pyx|pxd|pxi|cmake)$|CMakeLists\.txt$")


def may_bear_on_build(path: str, repository: Repository) -> bool:
    """In doubt it does: a build that is wrongly reused would pass for a commit that was never run."""
    is_inert = path.endswith((".md", ".rst")) or (_is_packaged(path, repository) and path.endswith((".py", ".pyi")))
    return not (is_inert or _BESIDE_THE_PRODUCT.match(path))


def is_native_source(path: str, repository: Repository) -> bool:
    """CUDA inside a package is read as the compiler runs, and so needs no build."""
    is_compiled = _COMPILED.search(path) or (path.endswith((".cu", ".cuh")) and not _is_packaged(path, repository))
    return bool(is_compiled) and not (_BESIDE_THE_PRODUCT.match(path) or "/tests/" in path)


def _is_packaged(path: str, repository: Repository) -> bool:
    return path.startswith(tuple(f"{folder}/" for folder in repository.packages))
