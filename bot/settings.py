"""What the commands that need no server read from the environment."""

import os

PUBLIC_GITHUB_API = "https://api.github.com"


def github_api_url() -> str:
    return os.environ.get("REPROBOT_GITHUB_API_URL") or PUBLIC_GITHUB_API
