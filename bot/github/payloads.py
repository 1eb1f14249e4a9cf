"""The parts of GitHub's webhook payloads that we read."""

from pydantic import BaseModel, Field

from .request import IssueRef, Login, Number, RepositoryName


class Payload(BaseModel):
    action: str | None = None


class User(BaseModel):
    login: Login
    type: str = "User"


class _Issue(BaseModel):
    number: Number
    user: User | None
    pull_request: object = None


class _PullRequest(_Issue):
    body: str | None = None
    draft: bool = False


class _PostedComment(BaseModel):
    id: Number
    body: str
    user: User | None


class _RepositoryPayload(BaseModel):
    full_name: RepositoryName
    id: Number | None = None


class _Installation(BaseModel):
    id: Number


class _LabelPayload(BaseModel):
    name: str


class _EditedField(BaseModel):
    before: str | None = Field(default=None, alias="from")


class _EditedFields(BaseModel):
    title: _EditedField | None = None
    body: _EditedField | None = None


class InstallationPayload(BaseModel):
    installation: _Installation
    repositories: tuple[_RepositoryPayload, ...] | None = None
    repositories_added: tuple[_RepositoryPayload, ...] = ()
    repositories_removed: tuple[_RepositoryPayload, ...] = ()


class IssuePayload(BaseModel):
    issue: _Issue
    repository: _RepositoryPayload
    installation: _Installation
    sender: User | None = None
    changes: _EditedFields = _EditedFields()
    label: _LabelPayload | None = None

    @property
    def ref(self) -> IssueRef:
        return IssueRef(
            installation=self.installation.id, repository=self.repository.full_name, number=self.issue.number
        )


class CommentPayload(IssuePayload):
    comment: _PostedComment


class ReviewCommentPayload(CommentPayload):
    issue: _Issue = Field(alias="pull_request")


class PullRequestPayload(IssuePayload):
    issue: _PullRequest = Field(alias="pull_request")
