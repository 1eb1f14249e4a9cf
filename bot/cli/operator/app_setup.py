"""`reprobot setup`: creates the GitHub App by the manifest flow, and saves its settings."""

import hmac
import html
import json
import os
import re
import secrets
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, quote, urlsplit

import requests
from github import Github, GithubException

PERMISSIONS = {"issues": "write", "pull_requests": "write", "checks": "write", "contents": "read", "metadata": "read"}
EVENTS = ("issues", "issue_comment", "pull_request", "pull_request_review_comment")
SETTINGS_FILE, KEY_FILE = "reprobot.env", "reprobot.pem"
_FORM = """<!doctype html><title>reprobot</title>
<form method="post" action="{action}"><input type="hidden" name="manifest" value="{manifest}">
<button>Create the App on GitHub</button></form>"""


class SetupError(Exception):
    """The message is one line, and says what to do."""


@dataclass(frozen=True)
class AppSetup:
    webhook_url: str
    folder: Path
    name: str = "reprobot"
    organization: str | None = None
    github_url: str = "https://github.com"
    public: bool = False

    @property
    def api_url(self) -> str:
        base = self.github_url.rstrip("/")
        host = urlsplit(base).hostname or ""
        # Enterprise Cloud with data residency is laid out like github.com, and only Enterprise Server has the path.
        return f"https://api.{host}" if host == "github.com" or host.endswith(".ghe.com") else f"{base}/api/v3"

    def run(self, port: int, say: Callable[[str], None]) -> None:
        """Serves the two pages of the flow on loopback until GitHub has sent the browser back."""
        self._check()
        state = secrets.token_urlsafe(24)
        with HTTPServer(("127.0.0.1", port), lambda *request: _SetupRequestHandler(pages, *request)) as server:
            here = f"http://127.0.0.1:{server.server_port}"
            pages = _SetupServer(state, self._form(here, state), [])
            say(f"Open {here}/?state={state} in a browser that is signed in to GitHub.")
            while not pages.codes:
                server.handle_request()
        app = self._convert(pages.codes[0])
        self._save(app)
        say(f"Saved the settings in {self.folder / SETTINGS_FILE}.")
        say(f"Install the App on your repositories: {app['html_url']}/installations/new")

    def _check(self) -> None:
        """All that can fail goes first: GitHub gives out the key only once."""
        for option, url in (("--webhook-url", self.webhook_url), ("--github-url", self.github_url)):
            if not re.fullmatch(r"https?://[^\s/]+(?:/\S*)?", url):
                raise SetupError(f"{option} must be a URL that starts with https://.")
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if taken := [name for name in (SETTINGS_FILE, KEY_FILE) if os.path.lexists(self.folder / name)]:
            raise SetupError(f"{self.folder / taken[0]} exists already. Move it away, or choose another --dir.")
        if not os.access(self.folder, os.W_OK):
            raise SetupError(f"{self.folder} is not writable. Choose another --dir.")

    def _form(self, here: str, state: str) -> str:
        hook = (
            self.webhook_url
            if urlsplit(self.webhook_url).path.strip("/")
            else f"{self.webhook_url.rstrip('/')}/webhook"
        )
        manifest = {
            "name": self.name,
            "url": hook.removesuffix("/webhook"),
            "description": "Runs the repro in a compiler bug report, and comments with what it measured.",
            "hook_attributes": {"url": hook},
            "redirect_url": f"{here}/created",
            "public": self.public,
            "default_permissions": PERMISSIONS,
            "default_events": EVENTS,
        }
        owner = f"/organizations/{quote(self.organization, safe='')}" if self.organization else ""
        action = f"{self.github_url.rstrip('/')}{owner}/settings/apps/new?state={state}"
        return _FORM.format(action=html.escape(action), manifest=html.escape(json.dumps(manifest)))

    def _convert(self, code: str) -> dict[str, Any]:
        try:
            with Github(base_url=self.api_url, retry=None, timeout=30) as client:
                path = f"/app-manifests/{quote(code, safe='')}/conversions"
                app: dict[str, Any] = client.requester.requestJsonAndCheck("POST", path)[1]
        except (GithubException, requests.RequestException) as error:
            answer = f"answered {error.status}" if isinstance(error, GithubException) else "did not answer"
            raise SetupError(
                f"GitHub {answer} when asked for the App's key. Delete the new App and try again."
            ) from None
        return app

    def _save(self, app: dict[str, Any]) -> None:
        settings = {
            "REPROBOT_APP_ID": app["id"],
            "REPROBOT_PRIVATE_KEY_FILE": (self.folder / KEY_FILE).resolve(),
            "REPROBOT_WEBHOOK_SECRET": app["webhook_secret"],
            "REPROBOT_GITHUB_API_URL": self.api_url,
        }
        lines = "".join(f"{name}={shlex.quote(str(value))}\n" for name, value in settings.items())
        for name, text in ((KEY_FILE, app["pem"]), (SETTINGS_FILE, lines)):
            with open(os.open(self.folder / name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
                file.write(text)


@dataclass(frozen=True)
class _SetupServer:
    state: str
    form: str
    codes: list[str]

    def answer(self, target: str) -> tuple[int, str]:
        url = urlsplit(target)
        query = {name: values[0] for name, values in parse_qs(url.query).items()}
        # Any page in the browser can reach loopback; only we and GitHub know the state.
        if not hmac.compare_digest(query.get("state", "").encode(), self.state.encode()):
            return 403, "Open the address that reprobot setup printed."
        if url.path == "/created" and "code" in query:
            self.codes.append(query["code"])
            return 200, "The App exists. Go back to the terminal."
        return 200, self.form


class _SetupRequestHandler(BaseHTTPRequestHandler):
    timeout = 5  # browsers open connections that they never use

    def __init__(self, pages: _SetupServer, *arguments: Any) -> None:
        self._pages = pages
        super().__init__(*arguments)

    def do_GET(self) -> None:
        status, page = self._pages.answer(self.path)
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(page.encode())

    def log_message(self, format: str, *args: Any) -> None:
        """The request line holds the code, which buys the App's key."""
