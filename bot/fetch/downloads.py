"""Downloads a file that a stranger links to: from GitHub's own hosts only, with no credentials, up to a size."""

import time
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urljoin

import requests
from urllib3.util import parse_url

HOSTS = (
    "github.com",
    "codeload.github.com",
    "gist.github.com",
    "gist.githubusercontent.com",
    "raw.githubusercontent.com",
    "objects.githubusercontent.com",
    "media.githubusercontent.com",
)
MAX_DOWNLOAD = 25 << 20
"""GitHub's own limit for an attachment."""
_MAX_REDIRECTS = 5
_SECONDS = 120


class DownloadFailed(Exception):
    """The message completes "It could not be fetched: ..."."""


def _anonymous() -> requests.Session:
    session = requests.Session()
    session.auth = lambda request: request  # else requests would send the operator's ~/.netrc login
    return session


@dataclass(frozen=True)
class Downloader:
    session: requests.Session = field(default_factory=_anonymous)
    limit: int = MAX_DOWNLOAD

    def get(self, url: str) -> bytes:
        try:
            for _ in range(_MAX_REDIRECTS + 1):
                _require_github(url)
                request = self.session.prepare_request(requests.Request("GET", url))
                options: dict[str, Any] = dict(self.session.merge_environment_settings(url, {}, True, None, None))
                # By the adapter, since a session reads a redirect's whole body even when told not to follow it.
                with self.session.get_adapter(url).send(request, timeout=30, **options) as answer:
                    if not answer.is_redirect:
                        return self._body(answer)
                    url = urljoin(url, answer.headers["Location"])
        except (requests.RequestException, ValueError) as error:
            raise DownloadFailed("GitHub did not answer") from error
        raise DownloadFailed("it redirects too often")

    def _body(self, answer: requests.Response) -> bytes:
        if answer.status_code != requests.codes.ok:
            raise DownloadFailed(f"GitHub answered {answer.status_code}; only public files can be read")
        deadline, body = time.monotonic() + _SECONDS, bytearray()
        for chunk in answer.iter_content(1 << 16):
            body += chunk
            if len(body) > self.limit:
                raise DownloadFailed(f"it is over {self.limit / (1 << 20):g} MB")
            if time.monotonic() > deadline:
                raise DownloadFailed(f"it took over {_SECONDS} s")
        return bytes(body)


def _require_github(url: str) -> None:
    parts = parse_url(url)  # the parser that will make the connection
    if parts.scheme != "https" or parts.host not in HOSTS or parts.port or parts.auth:
        raise DownloadFailed("it leads away from GitHub")
