"""GitHub's checks of who is calling: App JWTs, installation tokens, and anyone at all for what is public."""

import time

import jwt

from tests.fake_github.calls import Refusal
from tests.fake_github.identity import APP_ID


def as_app(github, call, repository):
    scheme, _, token = call.authorization.partition(" ")
    try:
        claims = jwt.decode(token, github.public_key, algorithms=["RS256"], options={"require": ["iss", "iat", "exp"]})
    except jwt.InvalidTokenError as error:
        raise Refusal(401, f"A JSON web token could not be decoded: {error}") from None
    if scheme != "Bearer" or str(claims["iss"]) != str(APP_ID):
        raise Refusal(401, "The token's issuer is not this App")
    if claims["exp"] > time.time() + 600:
        raise Refusal(401, "The token expires too far in the future")


def as_installation(github, call, repository):
    scheme, _, token = call.authorization.partition(" ")
    if scheme not in ("token", "Bearer") or github.tokens.get(token, 0) < time.time():
        raise Refusal(401, "Bad credentials")
    installation, names = github.token_scopes[token]
    if installation in github.removed_installations:
        raise Refusal(401, "Bad credentials")
    if installation != github.installation_of(repository) or (names and repository.split("/")[1] not in names):
        raise Refusal(404, "Not Found")


def as_anyone(github, call, repository):
    """No token will do, and so will any personal one; the App's own are checked."""
    if call.authorization.partition(" ")[2].startswith(("ghs_", "eyJ")):
        as_installation(github, call, repository)
