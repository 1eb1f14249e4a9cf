"""The HTTP side of the fake GitHub: its API, with or without the Enterprise prefix, its public files and git."""

import base64
import functools
import json
import os
import re
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from requests.adapters import HTTPAdapter

from tests.fake_github.calls import Call

ENTERPRISE_PREFIX = "/api/v3"


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, github):
        super().__init__(("127.0.0.1", 0), functools.partial(_Handler, github))

    def handle_error(self, request, client_address):
        # Tests kill callers in the middle of a call.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class ToLoopback(HTTPAdapter):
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
        if statuses := self.github.busy.get(url):
            self.send_response(statuses.pop(0))
            self.send_header("Retry-After", self.github.retry_after)
            self.end_headers()
            return
        self.send_response({bytes: 200, str: 302}.get(type(content), 404))
        if isinstance(content, str):
            self.send_header("Location", content)
        self.end_headers()
        self.wfile.write(content if isinstance(content, bytes) else b"")

    def serve_git(self, repository, path, query):
        """Git's own server, for the holder of an installation token."""
        login = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        is_let_in = login.removeprefix("x-access-token:") in self.github.tokens or repository in self.github.public_git
        if not is_let_in or repository not in self.github.git:
            self.send_error(404)
            return
        request = {"GIT_PROJECT_ROOT": self.github.git[repository], "PATH_INFO": f"/.git{path}", "QUERY_STRING": query}
        request |= {"REQUEST_METHOD": self.command, "GIT_HTTP_EXPORT_ALL": "1", "PATH": os.environ["PATH"]}
        request |= {f"HTTP_{name.upper().replace('-', '_')}": value for name, value in self.headers.items()}
        request["CONTENT_TYPE"] = self.headers.get("Content-Type", "")
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(200)
        self.flush_headers()
        self.wfile.write(subprocess.run(["git", "http-backend"], env=request, input=sent, capture_output=True).stdout)

    def read_call(self):
        length = int(self.headers.get("Content-Length", 0))
        sent = self.rfile.read(length)
        if len(sent) < length:
            raise ConnectionAbortedError
        url = urlsplit(self.path)
        prefix = ENTERPRISE_PREFIX if url.path.startswith(f"{ENTERPRISE_PREFIX}/") else ""
        return Call(
            method=self.command,
            path=unquote(url.path.removeprefix(prefix)),
            query=dict(parse_qsl(url.query)),
            authorization=self.headers.get("Authorization", ""),
            json=json.loads(sent or "null"),
            api=self.github.url + prefix,
        )

    def respond(self):
        if asked_for := self.headers["X-Asked-For"]:
            self.send_file(asked_for)
        elif git := re.fullmatch(r"/([^/]+/[^/]+)\.git(/[^?]*)\??(.*)", self.path):
            self.serve_git(*git.groups())
        elif answer := self.github.answer(self.read_call()):
            body = b"" if answer.json is None else json.dumps(answer.json).encode()
            self.send_response(answer.status)
            headers = {"Content-Type": "application/json", "Content-Length": len(body), **answer.headers}
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_POST = do_PATCH = do_DELETE = respond

    def log_message(self, *_):
        """Calls are kept in `FakeGitHub.calls` instead."""
