import html
import json
import re
import subprocess
import sys
from pathlib import Path

import requests

from tests.deploy.programs import DEPLOY


def test_the_manifest_is_what_setup_sends(tmp_path):
    manifest = json.loads((DEPLOY / "app-manifest.json").read_text())
    options = ["--webhook-url", manifest["hook_attributes"]["url"], "--dir", tmp_path]
    command = [Path(sys.executable).with_name("reprobot"), "setup", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as setup:
        try:
            page = requests.get(re.search(r"http://\S+", setup.stderr.readline())[0]).text
        finally:
            setup.kill()
    sent = json.loads(html.unescape(re.search(r'name="manifest" value="(.*?)"', page)[1]))
    del sent["redirect_url"]  # the page that setup serves while it runs
    assert sent == manifest
