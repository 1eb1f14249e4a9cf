"""What the fake GitHub holds, and how its API and webhooks write it down."""

import zlib
from dataclasses import dataclass, field

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

APP_ID = 4242
APP_SLUG = "reprobot-test"
BOT_LOGIN = f"{APP_SLUG}[bot]"
INSTALLATION = 77
REPOSITORY = "example/compiler"
WEBHOOK_SECRET = "secret of the tests"


def new_private_key():
    """A PEM file's text, in the form that GitHub hands out."""
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    form = serialization.PrivateFormat.TraditionalOpenSSL
    return key.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()).decode()


def user_json(login):
    """A login of None stands for a deleted account."""
    if login is None:
        return None
    return {"login": login, "id": zlib.crc32(login.encode()), "type": "Bot" if login.endswith("[bot]") else "User"}


@dataclass
class Issue:
    repository: str
    number: int
    author: str
    title: str
    body: str | None
    created_at: str
    comments: list = field(default_factory=list, repr=False)

    @property
    def bot_comments(self):
        return [comment for comment in self.comments if comment.author == BOT_LOGIN]

    def json(self, api_url):
        return {
            "url": f"{api_url}/repos/{self.repository}/issues/{self.number}",
            "number": self.number,
            "state": "open",
            "title": self.title,
            "body": self.body,
            "user": user_json(self.author),
            "created_at": self.created_at,
            "comments": len(self.comments),
        }


@dataclass
class Comment:
    issue: Issue
    id: int
    author: str | None
    body: str
    edits: int = 0

    def json(self, api_url):
        return {
            "url": f"{api_url}/repos/{self.issue.repository}/issues/comments/{self.id}",
            "id": self.id,
            "body": self.body,
            "user": user_json(self.author),
        }
