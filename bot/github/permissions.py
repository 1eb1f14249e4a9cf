"""Decides who may make the bot run code."""

from .conversation import Conversation
from .events import Request

_TRUSTED_ROLES = ("triage", "write", "maintain", "admin")


def may_trigger(request: Request, conversation: Conversation) -> bool:
    # The payload's `author_association` will not do: it shows private members as mere contributors.
    return request.sender_is_author or conversation.role_of(request.sender) in _TRUSTED_ROLES
