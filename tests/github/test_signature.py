"""Only the holder of the secret can sign a body."""

import pytest

from bot.github import is_signed
from tests.fake_github import Delivery

SIGNATURE = Delivery("ping", b"{}", secret="key").headers["X-Hub-Signature-256"]


def test_a_signature_fits_one_body_and_one_secret():
    assert is_signed(b"{}", SIGNATURE, b"key")
    assert not is_signed(b"{} ", SIGNATURE, b"key")
    assert not is_signed(b"{}", SIGNATURE, b"other")


@pytest.mark.parametrize("signature", ["", "sha256=", SIGNATURE[:-1], SIGNATURE[7:], "sha256=é", "sha256=\udcff"])
def test_a_misshapen_signature_is_refused(signature):
    assert not is_signed(b"{}", signature, b"key")
