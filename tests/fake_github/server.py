"""Runs the fake GitHub on loopback, and lets a test act as its users and make it fail."""

import contextlib
import datetime
import functools
import itertools
import json
import re
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from cryptography.hazmat.primitives.serialization import load_pem_private_key
from requests.adapters import HTTPAdapter

from bot.downloads import Downloader

from . import api
from .deliveries import Delivery
from .state import APP_ID, INSTALLATION, REPOSITORY, WEBHOOK_SECRET, Comment, Issue, new_private_key, user_json


@functools.cache
def _app_keys():
    pem = new_private_key()
    return pem, load_pem_private_key(pem.encode(), password=None).public_key()


@dataclass
class _Fault:
    method: str
    path: str
    status: int | None
    times: int
    after_effect: bool


class FakeGitHub:
    """Serves while it is entered as a context manager."""

    def __init__(self):
        self.private_key, self.public_key = _app_keys()
        self.issues = {}
        self.roles = {}  # By login; None for an account that does not exist.
        self.tokens = {}  # When each installation token expires.
        self.calls = []
        self.files = {}  # By public URL: the content, or the URL that it redirects to.
        self.downloads = []  # Each URL that was asked for, with the Authorization header.
        self._faults = []
        self._comment_ids = itertools.count(1000)
        self._lock = threading.RLock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(_Handler, self))
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def environment(self, folder):
        """The variables that point `reprobot serve` at this fake, with its key and store in `folder`."""
        key_file = folder / "app.pem"
        key_file.write_text(self.private_key)
        return {
            "REPROBOT_APP_ID": str(APP_ID),
            "REPROBOT_PRIVATE_KEY_FILE": str(key_file),
            "REPROBOT_WEBHOOK_SECRET": WEBHOOK_SECRET,
            "REPROBOT_GITHUB_API_URL": self.url,
            "REPROBOT_DATA_DIR": str(folder / "data"),
        }

    def add_issue(self, body, *, title="A report", author="reporter", repository=REPOSITORY, date=None):
        with self._lock:
            created_at = f"{date or datetime.date.today()}T12:00:00Z"
            issue = Issue(repository, len(self.issues) + 1, author, title, body, created_at)
            self.issues[repository, issue.number] = issue
        return issue

    def add_comment(self, issue, body, *, author="reporter"):
        with self._lock:
            comment = Comment(issue, next(self._comment_ids), author, body)
            issue.comments.append(comment)
        return comment

    def opened(self, issue):
        """The delivery that announces `issue`."""
        return Delivery("issues", self._payload("opened", issue, issue.author))

    def commented(self, issue, body, *, author="reporter"):
        """Add a comment, and give the delivery that announces it."""
        comment = self.add_comment(issue, body, author=author)
        return Delivery("issue_comment", self._payload("created", issue, author) | {"comment": comment.json(self.url)})

    def downloader(self, **options):
        """The product's downloader, with every connection that it makes led to this fake."""
        downloader = Downloader(**options)
        for scheme in ("https://", "http://"):
            downloader.session.mount(scheme, _ToLoopback(self.url))
        return downloader

    def fail(self, method, path, *, status=502, times=1, after_effect=False):
        """Fail the next calls whose path matches the pattern. A status of None hangs up with no answer."""
        self._faults.append(_Fault(method, path, status, times, after_effect))
        return self._faults[-1]

    def count(self, method, path):
        return sum(call.method == method and bool(re.search(path, call.path)) for call in self.calls)

    def answer(self, call):
        with self._lock:
            self.calls.append(call)
            for fault in self._faults:
                if fault.times and fault.method == call.method and re.search(fault.path, call.path):
                    fault.times -= 1
                    if fault.after_effect:
                        api.answer(self, call)
                    return api.Answer(fault.status, {"message": "Server Error"}) if fault.status else None
            return api.answer(self, call)

    def _payload(self, action, issue, sender):
        return {
            "action": action,
            "issue": issue.json(self.url),
            "repository": {"full_name": issue.repository},
            "installation": {"id": INSTALLATION},
            "sender": user_json(sender),
        }


class _ToLoopback(HTTPAdapter):
    def __init__(self, url):
        super().__init__()
        self._url = url

    def send(self, request, **options):
        request.headers["X-Asked-For"], request.url = request.url, self._url
        return super().send(request, **{**options, "proxies": {}})


class _Handler(BaseHTTPRequestHandler):
    def __init__(self, github, *arguments):
        self.github = github
        super().__init__(*arguments)

    def send_file(self, url):
        self.github.downloads.append((url, self.headers["Authorization"]))
        content = self.github.files.get(url)
        self.send_response({bytes: 200, str: 302}.get(type(content), 404))
        if isinstance(content, str):
            self.send_header("Location", content)
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(content if isinstance(content, bytes) else b"")

    def respond(self):
        if asked_for := self.headers["X-Asked-For"]:
            self.send_file(asked_for)
            return
        url = urlsplit(self.path)
        sent = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        authorization = self.headers.get("Authorization", "")
        call = api.Call(self.command, unquote(url.path), dict(parse_qsl(url.query)), authorization, sent)
        if answer := self.github.answer(call):
            body = json.dumps(answer.json).encode()
            self.send_response(answer.status)
            headers = {"Content-Type": "application/json", "Content-Length": len(body), **answer.headers}
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_POST = do_PATCH = do_DELETE = respond

    def log_message(self, *_):
        """Calls are kept in `FakeGitHub.calls` instead."""
