"""What the server keeps in SQLite."""

from typing import Literal

State = Literal["queued", "running", "done", "failed", "cancelled"]
"""A job's. It stands here so that the command line can name the states and import nothing heavy."""
