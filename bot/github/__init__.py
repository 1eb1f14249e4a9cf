"""Everything that knows GitHub: its deliveries, the `/repro` command, the App's identity and our one comment."""

from .app import GitHubApp, GitHubError
from .conversation import Conversation
from .events import IssueRef, MalformedPayload, Request, read_request
from .permissions import may_trigger
from .signature import is_signed

__all__ = [
    "Conversation", "GitHubApp", "GitHubError", "IssueRef", "MalformedPayload", "Request", "is_signed", "may_trigger",
    "read_request",
]  # fmt: skip
