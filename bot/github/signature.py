"""Tells GitHub's deliveries from anyone else's."""

import hashlib
import hmac


def is_signed(body: bytes, signature: str, secret: bytes) -> bool:
    """Whether `signature`, an `X-Hub-Signature-256` header, is that of the raw `body`."""
    expected = "sha256=" + hmac.new(secret, body, hashlib.sha256).hexdigest()
    # compare_digest raises on text that is not ASCII.
    return signature.isascii() and hmac.compare_digest(signature, expected)
