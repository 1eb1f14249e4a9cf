"""The public Python API. See docs/commands.md."""

from bot.api import Result, TriageError, triage

__all__ = ["Result", "TriageError", "triage"]
