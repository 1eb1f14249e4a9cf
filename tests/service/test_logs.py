"""The log is JSON, a record to a line, and holds no secret."""

import json
import logging
import subprocess
import sys

import jwt
import pytest

from bot.service.logs import MASK, JsonFormatter

TOKEN = "ghs_" + "a1B2" * 9


def written(message, *arguments, secrets=(), **fields):
    record = logging.makeLogRecord({"msg": message, "args": arguments, "levelname": "INFO", **fields})
    line = JsonFormatter(secrets).format(record)
    assert len(line.splitlines()) == 1
    return json.loads(line)


def test_a_record_is_one_line_with_its_extra_fields():
    entry = written("a %s\n\u2028line \udcff", "new", delivery="d-1", job=7, created=0)
    assert entry == {
        "time": "1970-01-01T00:00:00.000+00:00",
        "level": "info",
        "message": "a new\n\u2028line \udcff",
        "delivery": "d-1",
        "job": 7,
    }


@pytest.mark.parametrize("secret", ["plain words", 'a "quote" and a \\', "two\nlines", "pässword"])
def test_a_secret_is_masked_wherever_it_stands(secret):
    entry = written("%s, %r", secret, secret, secrets=[secret, ""], details={"seen": [secret]})
    assert entry["message"] == f"{MASK}, '{MASK}'"
    assert entry["details"] == {"seen": [MASK]}


def test_a_secret_inside_another_leaves_nothing_of_the_longer():
    assert written("hush and more", secrets=["hush", "hush and more"])["message"] == MASK


def test_whatever_is_shaped_like_a_credential_is_masked(github):
    signed = jwt.encode({"iss": "1234"}, github.private_key, "RS256")
    for credential in (TOKEN, "github_pat_" + "x_9" * 20, signed, github.private_key.strip()):
        assert written(f"got {credential} back")["message"] == f"got {MASK} back"
    assert written(github.private_key[:200])["message"] == MASK
    assert written("Authorization: token " + "0f" * 20)["message"] == f"Authorization: token {MASK}"
    assert written("https://me:word@index.example/simple")["message"] == f"https://{MASK}@index.example/simple"


def test_ordinary_text_is_left_alone():
    text = "the token expired at commit " + "0f" * 20 + " of https://github.example/a/b@main"
    assert written(text)["message"] == text


def test_a_traceback_is_kept_and_masked():
    entry = written("failed", exc_info=(ValueError, ValueError(TOKEN), None))
    assert entry["exception"] == f"ValueError: {MASK}"


def test_configuring_twice_writes_each_record_and_warning_once_to_stderr():
    script = """if True:
        import logging, warnings
        from bot.service.logs import configure_logging
        configure_logging([])
        configure_logging(["hush"])
        logging.getLogger("any").info("hush", extra={"issue": "a/b#1"})
        warnings.warn("careful")
    """
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    record, warning = map(json.loads, run.stderr.splitlines())
    assert (record["message"], record["issue"], warning["level"]) == (MASK, "a/b#1", "warning")
