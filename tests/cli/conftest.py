import os

import pytest
from typer.testing import CliRunner

from bot.cli import app
from repro_runners.environments.uv import Uv
from repro_runners.toolchains import TOOLCHAINS
from tests.environments.conftest import index  # noqa: F401
from tests.environments.toy import TOY


@pytest.fixture
def reprobot(index, tmp_path, monkeypatch):  # noqa: F811
    """The command, with a cache and an index of its own."""
    for name in [name for name in os.environ if name.startswith(("REPROBOT_", "PIP_FIND_LINKS"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("REPROBOT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("REPROBOT_INDEX_URL", index.url)
    monkeypatch.setitem(TOOLCHAINS, "toy", TOY)
    monkeypatch.setattr(Uv, "download_python", lambda *_: False)

    def reprobot(arguments, **settings):
        variables = {f"REPROBOT_{name.upper()}": str(value) for name, value in settings.items()}
        return CliRunner().invoke(app, arguments, env=variables, catch_exceptions=False)

    return reprobot
