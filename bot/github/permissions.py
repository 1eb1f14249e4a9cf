"""Decides who may make the bot run code."""

from enum import Enum, auto

from .conversation import Conversation
from .repo_config import RepoConfig
from .request import Request

_MAINTAINER_ROLES = ("triage", "write", "maintain", "admin")


class Permission(Enum):
    MAINTAINER = auto()
    PERMITTED = auto()
    BARRED = auto()


def is_maintainer(login: str, conversation: Conversation) -> bool:
    # The payload's `author_association` will not do: it shows private members as mere contributors.
    return conversation.role_of(login) in _MAINTAINER_ROLES


def standing_of(request: Request, config: RepoConfig, conversation: Conversation) -> Permission:
    if is_maintainer(request.sender, conversation):
        return Permission.MAINTAINER
    if config.who_may == "anyone" or (config.who_may == "author" and request.sender_is_author):
        return Permission.PERMITTED
    return Permission.BARRED
