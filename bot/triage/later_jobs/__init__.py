"""A maintainer's next questions, each answered by a chain of jobs that starts from the findings."""

from .chain import LaterJobs

__all__ = ["LaterJobs"]
