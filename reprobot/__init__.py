"""The public Python API. See docs/commands.md."""

from bot.triage.api import Result, TriageError, triage

__all__ = ["Result", "TriageError", "triage"]
