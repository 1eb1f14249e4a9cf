"""The issues and comments that the fake GitHub holds."""

from dataclasses import dataclass, field

from tests.fake_github.identity import BOT_LOGIN


@dataclass(eq=False)
class Issue:
    """Or a pull request, which GitHub treats as an issue too."""

    repository: str
    number: int
    author: str | None
    title: str
    body: str | None
    created_at: str
    labels: list = field(default_factory=list)
    is_pull_request: bool = False
    commits: tuple = ("c0" * 20, "c1" * 20)
    """A pull request's base and head."""
    state: str = "open"
    locked: bool = False
    deleted: bool = False
    moved_to: "Issue | None" = None
    comments: list = field(default_factory=list, repr=False)
    review_comments: list = field(default_factory=list, repr=False)

    @property
    def bot_comments(self):
        """The summaries, of which there should be at most one."""
        return [comment for comment in self.comments if comment.author == BOT_LOGIN and comment not in self.replies]

    @property
    def replies(self):
        """To commands, and the question to the reporter."""
        return [one for one in self.comments if one.author == BOT_LOGIN and one.body.startswith("<!-- reprobot reply ")]


@dataclass(eq=False)
class Comment:
    issue: Issue
    id: int
    author: str | None
    body: str
    edits: int = 0
    reactions: list = field(default_factory=list)
    """The App's own, such as "eyes"."""


@dataclass(eq=False)
class CheckRun:
    repository: str
    id: int
    commit: str
    name: str
    conclusion: str = ""
    output: dict = field(default_factory=dict)
