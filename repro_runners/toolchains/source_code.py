"""How to get from a file that a run names to the compiler's repository, and which files are worth naming."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from .parts import NEVER


@dataclass(frozen=True)
class SourceRoot:
    """A folder as an installed build names it, and where that is in a repository."""

    installed: str
    """A pattern for the start of a path."""
    folder: str
    """What takes its place. It may use the pattern's groups."""
    repository: str
    package: str | None = None
    """The dependency whose version is the tag, where the files are not the toolchain's own."""


@dataclass(frozen=True, kw_only=True)
class SourceCode:
    roots: tuple[SourceRoot, ...] = ()
    everyday: str = ""
    """A known-good program that uses the common features. What it executes is seldom where a new bug is."""
    is_vast: bool = False
    """Any script runs much that the everyday one does not, so only a function named like its operations counts."""
    operations: str = NEVER
    """In a vast compiler, a pattern for the files of single operations. Only those count further out in a stack."""
    libraries: str = ""
    """A glob for its native libraries, from the top of the installed packages."""
    native_path: str = NEVER
    """A pattern for the path of a source file in those libraries."""
    native_names: Mapping[str, str] = field(default_factory=dict)
    """Patterns for Python that sets native code to work, each with that code's name in terms of its groups."""
    pass_call: str = NEVER
    """A pattern for a script's own call of a pass, with the pass's name as its group."""
    pass_folder: Callable[[str], str] = lambda name: ""
    """A part of the path of a native pass's file, where several folders have passes of one name."""
    foreign_passes: str = NEVER
    """A pattern for the passes whose source is another project's, and of which the build holds nothing."""
    own_symbols: str = NEVER
    """A pattern for the names of its own native functions."""

    def calls_native(self, line: str) -> bool:
        return any(re.search(pattern, line) for pattern in self.native_names)

    def locate(self, file: str) -> tuple[SourceRoot, str] | None:
        """The root and the path in its repository; None for a file that is not the compiler's."""
        for root in self.roots:
            if found := re.match(root.installed, file):
                return root, found.expand(root.folder) + file[found.end() :]
        return None
