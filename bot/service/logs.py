"""Writes the log as one JSON object a line, with secrets masked."""

import datetime
import json
import logging
import math
import re
import sys
from collections.abc import Iterable, Mapping

MASK = "[masked]"

_CREDENTIAL = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\Z)"
    r"|(?:gh[pousr]|github_pat)_[\w.-]{16,}"
    r"|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"  # A JWT.
    r"|(?<=\b[Bb]earer )[\w.~+/=-]{16,}"
    r"|(?<=\b[Tt]oken )[\w.~+/=-]{20,}"
    r"|(?<=\bBasic )[\w+/=]{16,}"
    r"|(?<=/app-manifests/)[^/\s]+"  # The code buys the App's private key.
    r"|(?<=://)[^/\s@]+(?=@)",  # A URL's user and password.
    re.DOTALL,
)
_STANDARD_ATTRIBUTES = frozenset(vars(logging.makeLogRecord({}))) | {"message", "asctime"}


def configure_logging(secrets: Iterable[str]) -> None:
    """Send every logger's records, and warnings, to stderr. A second call replaces the first."""
    root = logging.getLogger()
    for earlier in [handler for handler in root.handlers if isinstance(handler.formatter, JsonFormatter)]:
        root.removeHandler(earlier)
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonFormatter(secrets))
    root.addHandler(handler)
    root.setLevel(logging.INFO)
    logging.captureWarnings(True)


class JsonFormatter(logging.Formatter):
    def __init__(self, secrets: Iterable[str]) -> None:
        super().__init__()
        # A secret may have been through repr(). The longest go first, as one may contain another.
        forms = {form for secret in secrets if secret.strip() for form in (secret.strip(), repr(secret.strip())[1:-1])}
        self._secrets = sorted(forms, key=len, reverse=True)

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.datetime.fromtimestamp(record.created, datetime.UTC)
        entry: dict[str, object] = {
            "time": time.isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": self._masked(record.getMessage()),
        }
        if record.exc_info:
            entry["exception"] = self._masked(self.formatException(record.exc_info))
        for name, value in vars(record).items():
            if name not in _STANDARD_ATTRIBUTES:
                entry.setdefault(name, self._masked(value))
        return json.dumps(entry)

    def _masked(self, value: object) -> object:
        """Masking comes before encoding, which would disguise a secret that holds a quote or a newline."""
        if value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
            return value
        if isinstance(value, Mapping):
            return {self._masked(str(key)): self._masked(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._masked(item) for item in value]
        text = str(value)
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        return _CREDENTIAL.sub(MASK, text)
