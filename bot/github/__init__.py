"""Everything that knows GitHub: its deliveries, the `/repro` command, the App's identity and our comments."""

from .access import GitHubAccess, WorkflowAccess
from .app import GitHubApp
from .conversation import Conversation
from .errors import GitHubError, Gone, RateLimited
from .events import MalformedPayload, read_delivery
from .permissions import Permission, is_maintainer, standing_of
from .request import Content, Installed, IssueRef, Reopened, Request, TextBeforeEdit, Withdrawal, digest_of
from .signature import is_signed

__all__ = [
    "Content",
    "Conversation",
    "GitHubAccess",
    "GitHubApp",
    "GitHubError",
    "Gone",
    "Installed",
    "IssueRef",
    "MalformedPayload",
    "Permission",
    "RateLimited",
    "Reopened",
    "Request",
    "TextBeforeEdit",
    "Withdrawal",
    "WorkflowAccess",
    "digest_of",
    "is_maintainer",
    "is_signed",
    "read_delivery",
    "standing_of",
]  # fmt: skip
