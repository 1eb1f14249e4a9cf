"""Runs the fake GitHub on loopback, and lets a test make it fail. `users` has what a test does as its users."""

import dataclasses
import functools
import json
import math
import random
import re
import threading

from cryptography.hazmat.primitives.serialization import load_pem_private_key

from bot.fetch.downloads import Downloader
from tests.fake_github import api, faults
from tests.fake_github.hook import NO_ANSWER, Hook
from tests.fake_github.identity import APP_ID, INSTALLATION, WEBHOOK_SECRET, new_private_key
from tests.fake_github.transport import ENTERPRISE_PREFIX, Server, ToLoopback
from tests.fake_github.users import Events


@functools.cache
def _app_keys():
    pem = new_private_key()
    return pem, load_pem_private_key(pem.encode(), password=None).public_key()


class FakeGitHub(Events):
    """Serves while it is entered as a context manager."""

    def __init__(self):
        self._server = Server(self)
        super().__init__(f"http://127.0.0.1:{self._server.server_port}")
        self.enterprise_url = self.url + ENTERPRISE_PREFIX
        self.private_key, self.public_key = _app_keys()
        self.manifest_converted = False
        self.tokens = {}  # When each installation token expires.
        self.token_scopes = {}  # Each token's installation, and the repositories that it was narrowed to.
        self.token_lifetime = 3600
        self.hook = Hook()
        self.calls = []
        self.files = {}  # By public URL: the content, or the URL that it redirects to.
        self.busy = {}  # By public URL: the statuses that it answers with first.
        self.retry_after = ""
        self.public_git = set()  # The repositories that can be fetched with no token.
        self.git = {}  # The folder of each repository that can be fetched.
        self.downloads = []  # Each URL that was asked for, with the Authorization header.
        self._faults = []
        self._random_faults = None

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        self.hook.close()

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

    def downloader(self, **options):
        """The product's downloader, with every connection that it makes led to this fake."""
        downloader = Downloader(**options)
        for scheme in ("https://", "http://"):
            downloader.session.mount(scheme, ToLoopback(self.url))
        return downloader

    def add_gist(self, gist, files, revision=None):
        """As on GitHub, its plain raw address gives only the first file by name."""
        at = f"/{revision}" if revision else ""
        urls = {name: f"https://gist.githubusercontent.com/user/{gist}/raw{at}/{name}" for name in sorted(files)}
        listed = {name: {"filename": name, "raw_url": url} for name, url in urls.items()}
        self.files[f"https://api.github.com/gists/{gist}{at}"] = json.dumps({"files": listed}).encode()
        self.files[f"https://gist.github.com/user/{gist}/raw{at}"] = urls[min(files)]
        for name, text in files.items():
            self.files[urls[name]] = text.encode()
            self.files[f"https://gist.github.com/user/{gist}/raw{at}/{name}"] = urls[name]

    def deliver_to(self, server_url):
        """Where `deliver` and redeliveries go; None while no server is up."""
        self.hook.server_url = server_url

    def deliver(self, delivery):
        """Send it, and list the attempt as GitHub does. Gives the status, which is 0 if nothing answered."""
        return self.hook.deliver(delivery)

    def miss(self, delivery):
        """List a failed attempt, as if the server had been down."""
        self.hook.record(delivery, NO_ANSWER)
        return delivery

    def workflow_token(self):
        """As GitHub Actions gives one to a job."""
        token = f"ghs_workflow{len(self.tokens)}"
        self.tokens[token], self.token_scopes[token] = math.inf, (INSTALLATION, None)
        return token

    def expire_tokens(self):
        """Sooner than their holders were told."""
        with self._lock:
            self.tokens.update(dict.fromkeys(self.tokens, 0))

    def fail(self, method, path, *, status=502, times=1, after_effect=False):
        """Fail the next calls whose path matches the pattern. A status of None hangs up with no answer."""
        return self._add(faults.Fault(method, path, faults.failure(status), times, after_effect))

    def rate_limit(self, method=".*", path="", *, secondary=False, seconds=60, status=403, times=1):
        """Refuse the next calls, and say to wait `seconds`. A secondary limit with None does not say how long."""
        answer = (faults.secondary_limit if secondary else faults.primary_limit)(status, seconds)
        return self._add(faults.Fault(method, path, answer, times))

    def fail_at_random(self, share, *, seed):
        """Answer that share of all calls with a 5xx or a hang-up, half of them after taking effect."""
        self._random_faults = faults.RandomFaults(share, random.Random(seed))
        return self._random_faults

    def count(self, method, path):
        return sum(call.method == method and bool(re.search(path, call.path)) for call in self.calls)

    def answer(self, call):
        with self._lock:
            self.calls.append(call)
            fault = self._fault_for(call)
            if fault and fault.after_effect:
                api.answer(self, call)
            answer = fault.answer if fault else api.answer(self, call)
        return answer and dataclasses.replace(answer, headers=faults.rate_headers(4999, 3600) | answer.headers)

    def _add(self, fault):
        self._faults.append(fault)
        return fault

    def _fault_for(self, call):
        named = next((fault for fault in self._faults if fault.strikes(call)), None)
        return named or (self._random_faults and self._random_faults.draw(call))
