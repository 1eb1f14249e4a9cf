"""What people do on the fake GitHub. Each event changes its state, and gives the delivery that announces it."""

import dataclasses
import datetime
import itertools
import threading

from tests.fake_github import shapes
from tests.fake_github.deliveries import Delivery
from tests.fake_github.identity import INSTALLATION, REPOSITORY
from tests.fake_github.state import Comment, Issue


class Site:
    def __init__(self, url):
        self.url = url
        self.issues = {}  # By repository and number.
        self.roles = {}  # By login; None for an account that does not exist.
        self.config = {}  # The text of .github/reprobot.yml, by repository.
        self.installations = {INSTALLATION: {REPOSITORY}}
        self.empty = set()  # The repositories with no commit.
        self.former_names = {}  # The present name, by each earlier one.
        self.private = set()  # The repositories that say they are.
        self.removed_installations = set()
        self.check_runs = []
        self.without_checks = set()  # The repositories whose owners have not granted that permission.
        self._issue_numbers = itertools.count(1)
        self._comment_ids = itertools.count(1000)
        self._lock = threading.RLock()

    def add_installation(self, *repositories):
        """Install the App on `repositories`, and give the id. Any other repository belongs to INSTALLATION."""
        with self._lock:
            for earlier in self.installations.values():
                earlier.difference_update(repositories)
            number = max(self.installations) + 1
            self.installations[number] = set(repositories)
        return number

    def rename(self, old, new):
        """An App that does not subscribe to `repository` events hears nothing of it."""
        with self._lock:
            names = self.installations[self.installation_of(old)]
            names.discard(old)
            names.add(new)
            self.former_names[old] = new
            for issue in self.issues.values():
                issue.repository = new if issue.repository == old else issue.repository
            self.issues = {(issue.repository, issue.number): issue for issue in self.issues.values()}

    def repository_id(self, name):
        first = next((old for old, new in self.former_names.items() if new == name), name)
        return shapes.id_of(first)

    def installation_of(self, repository):
        return next((number for number, names in self.installations.items() if repository in names), INSTALLATION)

    def add_issue(self, body, *, title="A report", author="reporter", repository=REPOSITORY, date=None, labels=()):
        created_at = f"{date or datetime.date.today()}T12:00:00Z"
        return self._file(Issue(repository, next(self._issue_numbers), author, title, body, created_at, list(labels)))

    def add_pull_request(self, body, **details):
        pull_request = self.add_issue(body, **details)
        pull_request.is_pull_request = True
        return pull_request

    def add_comment(self, issue, body, *, author="reporter"):
        with self._lock:
            comment = Comment(issue, next(self._comment_ids), author, body)
            issue.comments.append(comment)
        return comment

    def _file(self, issue):
        with self._lock:
            self.installations[self.installation_of(issue.repository)].add(issue.repository)
            self.issues[issue.repository, issue.number] = issue
        return issue


class Events(Site):
    def opened(self, issue):
        return self._issue_event("opened", issue, issue.author)

    def edited(self, issue, body=None, *, title=None, sender=None):
        changes = {}
        for name, value in {"body": body, "title": title}.items():
            if value is not None:
                changes[name] = {"from": getattr(issue, name) or ""}
                setattr(issue, name, value)
        return self._issue_event("edited", issue, sender or issue.author, changes=changes)

    def labeled(self, issue, name, *, sender="maintainer"):
        issue.labels[:] = dict.fromkeys([*issue.labels, name])
        return self._issue_event("labeled", issue, sender, label=shapes.label(self.url, issue.repository, name))

    def closed(self, issue, *, sender="maintainer"):
        issue.state = "closed"
        return self._issue_event("closed", issue, sender)

    def reopened(self, issue, *, sender="maintainer"):
        issue.state = "open"
        return self._issue_event("reopened", issue, sender)

    def locked(self, issue, *, sender="maintainer"):
        issue.locked = True
        return self._issue_event("locked", issue, sender)

    def deleted(self, issue, *, sender="maintainer"):
        issue.deleted = True
        return self._issue_event("deleted", issue, sender)

    def transferred(self, issue, repository="example/elsewhere", *, sender="maintainer"):
        """The new issue is `issue.moved_to`, and has copies of the comments."""
        moved = dataclasses.replace(
            issue, repository=repository, number=next(self._issue_numbers), labels=list(issue.labels), comments=[]
        )
        for comment in issue.comments:
            self.add_comment(moved, comment.body, author=comment.author)
        issue.moved_to = self._file(moved)
        changes = {
            "new_issue": shapes.issue(self.url, moved),
            "new_repository": shapes.repository(self.url, repository),
        }
        return self._issue_event("transferred", issue, sender, changes=changes)

    def commented(self, issue, body, *, author="reporter"):
        """The new comment is `issue.comments[-1]`."""
        return self._comment_event("created", self.add_comment(issue, body, author=author), author)

    def comment_edited(self, comment, body, *, sender=None):
        changes = {"body": {"from": comment.body}}
        comment.body = body
        comment.edits += 1
        return self._comment_event("edited", comment, sender or comment.author, changes=changes)

    def comment_deleted(self, comment, *, sender="maintainer"):
        with self._lock:
            comment.issue.comments.remove(comment)
        return self._comment_event("deleted", comment, sender)

    def review_commented(self, pull_request, body, *, author="reporter"):
        """A comment on the diff, which is `pull_request.review_comments[-1]`."""
        comment = Comment(pull_request, next(self._comment_ids), author, body)
        pull_request.review_comments.append(comment)
        payload = self._payload("created", pull_request.repository, author) | {
            "comment": shapes.review_comment(self.url, comment),
            "pull_request": shapes.pull_request(self.url, pull_request),
        }
        return Delivery("pull_request_review_comment", payload)

    def proposed(self, pull_request):
        return self._pull_request_event("opened", pull_request, pull_request.author)

    def pushed(self, pull_request, head, *, sender=None):
        before, pull_request.commits = pull_request.commits[1], (pull_request.commits[0], head)
        return self._pull_request_event(
            "synchronize", pull_request, sender or pull_request.author, before=before, after=head
        )

    def _pull_request_event(self, action, pull_request, sender, **more):
        about = {"number": pull_request.number, "pull_request": shapes.full_pull_request(self.url, pull_request)}
        return Delivery("pull_request", self._payload(action, pull_request.repository, sender) | about | more)

    def installed(self, *repositories, sender="maintainer"):
        return self._installation_event("created", self.add_installation(*repositories), sender)

    def uninstalled(self, installation=INSTALLATION, *, sender="maintainer"):
        self.removed_installations.add(installation)
        return self._installation_event("deleted", installation, sender)

    def _installation_event(self, action, installation, sender):
        repositories = sorted(self.installations[installation])
        payload = {
            "action": action,
            "installation": shapes.installation(self.url, installation, [*repositories, REPOSITORY][0].split("/")[0]),
            "repositories": [
                shapes.repository_summary(name) | {"id": self.repository_id(name)} for name in repositories
            ],
            "sender": shapes.user(self.url, sender),
        }
        return Delivery("installation", payload)

    def _issue_event(self, action, issue, sender, **more):
        payload = self._payload(action, issue.repository, sender)
        return Delivery("issues", payload | {"issue": shapes.issue(self.url, issue)} | more)

    def _comment_event(self, action, comment, sender, **more):
        about = {"issue": shapes.issue(self.url, comment.issue), "comment": shapes.comment(self.url, comment)}
        return Delivery("issue_comment", self._payload(action, comment.issue.repository, sender) | about | more)

    def _payload(self, action, repository, sender):
        return {
            "action": action,
            "repository": shapes.repository(self.url, repository) | {"id": self.repository_id(repository)},
            "installation": shapes.installation_summary(self.installation_of(repository)),
            "sender": shapes.user(self.url, sender or "ghost"),
        }
