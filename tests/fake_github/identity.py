"""The App that the fake GitHub knows, and where it is installed unless a test says otherwise."""

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

APP_ID = 4242
APP_SLUG = "reprobot-test"
BOT_LOGIN = f"{APP_SLUG}[bot]"
INSTALLATION = 77
MANIFEST_CODE = "granted"
REPOSITORY = "example/compiler"
WEBHOOK_SECRET = "secret of the tests"


def new_private_key():
    """A PEM file's text, in the form that GitHub hands out."""
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    form = serialization.PrivateFormat.TraditionalOpenSSL
    return key.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()).decode()
