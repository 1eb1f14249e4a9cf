"""Makes every failure of ours exit 125, which `git bisect run` skips. It would read 1 or 2 as "bad"."""

import contextlib
import traceback
from collections.abc import Iterator
from typing import Any

import typer
from typer.core import TyperCommand

from .console import say

CANNOT_TELL = 125


class BisectableCommand(TyperCommand):
    def make_context(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().make_context(*args, **kwargs)
        except Exception as error:
            if getattr(error, "exit_code", 0):  # --help leaves this way too
                error.exit_code = CANNOT_TELL  # type: ignore[attr-defined]
            raise


@contextlib.contextmanager
def own_failures() -> Iterator[None]:
    try:
        yield
    except typer.Exit:  # it has said why
        raise typer.Exit(CANNOT_TELL) from None
    except Exception:
        say(f"{traceback.format_exc()}reprobot: that is a fault of reprobot's, and says nothing about the compiler.")
        raise typer.Exit(CANNOT_TELL) from None
