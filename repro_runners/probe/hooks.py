"""Patches a module just after its import. Importing it early would beat a script's own `os.environ` lines."""

from __future__ import annotations

import functools
import importlib.util
import sys
from typing import Any, Callable

Hook = Callable[[Any], None]


class _Finder:
    def __init__(self) -> None:
        self.hooks: dict[str, list[Hook]] = {}
        self._searching: set[str] = set()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self.hooks or name in self._searching:
            return None
        self._searching.add(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._searching.discard(name)
        if spec is not None and spec.loader is not None:
            wrap(spec.loader, "exec_module", functools.partial(self._execute, name))
        return spec

    def _execute(self, name: str, execute: Hook, module: Any) -> None:
        execute(module)
        for hook in self.hooks[name]:
            hook(module)


_finder = _Finder()


def after_import(hook: Hook, *modules: str) -> None:
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)
    for name in modules:
        if name in sys.modules:
            hook(sys.modules[name])
        else:
            _finder.hooks.setdefault(name, []).append(hook)


def wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Replaces `owner.name`, if this release has it, by `wrapper(original, *arguments)`."""
    original = getattr(owner, name, None)
    if original is None:
        return

    @functools.wraps(original)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    setattr(owner, name, wrapped)


def before(owner: Any, name: str, observer: Callable[..., None]) -> None:
    """Shows `observer` the arguments of each call to `owner.name`."""

    def observed(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        observer(*args, **kwargs)
        return original(*args, **kwargs)

    wrap(owner, name, observed)
