"""From a report's text to a Repro. Pure functions: nothing here runs code or uses the network."""

from .markup.text import decode
from .overrides import Overrides
from .reader import MAX_BYTES, Refusal, Report, read_report

__all__ = ["MAX_BYTES", "Overrides", "Refusal", "Report", "decode", "read_report"]
