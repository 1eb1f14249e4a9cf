"""Webhook deliveries, signed as GitHub signs them."""

import hmac
import json
import uuid
from dataclasses import dataclass, field

import requests

from tests.fake_github.identity import WEBHOOK_SECRET


@dataclass
class Delivery:
    event: str
    payload: dict | bytes
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    secret: str = WEBHOOK_SECRET

    @property
    def body(self):
        return self.payload if isinstance(self.payload, bytes) else json.dumps(self.payload).encode()

    @property
    def headers(self):
        return {
            "Content-Type": "application/json",
            "X-GitHub-Event": self.event,
            "X-GitHub-Delivery": self.id,
            "X-Hub-Signature-256": "sha256=" + hmac.new(self.secret.encode(), self.body, "sha256").hexdigest(),
        }

    def send(self, server_url, headers=None):
        """`headers` replace the usual ones; a value of None leaves one out."""
        return requests.post(f"{server_url}/webhook", self.body, headers=self.headers | (headers or {}), timeout=60)
