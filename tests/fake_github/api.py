"""The REST endpoints of the fake GitHub, with GitHub's checks of App JWTs and installation tokens."""

import datetime
import re
import secrets
import time
from dataclasses import dataclass, field

import jwt

from .state import APP_ID, APP_SLUG, BOT_LOGIN, INSTALLATION, user_json

MAX_COMMENT = 65_536
_REPO = r"/repos/(?P<repository>[^/]+/[^/]+)"
_PERMISSION_OF_ROLE = {"none": "none", "read": "read", "triage": "read", "admin": "admin"}


@dataclass
class Call:
    method: str
    path: str
    query: dict
    authorization: str
    json: dict | None


@dataclass
class Answer:
    status: int
    json: object
    headers: dict = field(default_factory=dict)


class Refusal(Exception):
    def __init__(self, status, message):
        self.answer = Answer(status, {"message": message})


def answer(github, call):
    try:
        for method, pattern, authenticate, endpoint in _ROUTES:
            if method == call.method and (match := re.fullmatch(pattern, call.path)):
                authenticate(github, call)
                return endpoint(github, call, **match.groupdict())
        raise Refusal(404, "Not Found")
    except Refusal as refusal:
        return refusal.answer


def _as_app(github, call):
    scheme, _, token = call.authorization.partition(" ")
    try:
        claims = jwt.decode(token, github.public_key, algorithms=["RS256"], options={"require": ["iss", "iat", "exp"]})
    except jwt.InvalidTokenError as error:
        raise Refusal(401, f"A JSON web token could not be decoded: {error}") from None
    if scheme != "Bearer" or str(claims["iss"]) != str(APP_ID):
        raise Refusal(401, "The token's issuer is not this App")
    if claims["exp"] > time.time() + 600:
        raise Refusal(401, "The token expires too far in the future")


def _as_installation(github, call):
    scheme, _, token = call.authorization.partition(" ")
    if scheme not in ("token", "Bearer") or github.tokens.get(token, 0) < time.time():
        raise Refusal(401, "Bad credentials")


def _get_app(github, call):
    return Answer(200, {"id": APP_ID, "slug": APP_SLUG, "name": APP_SLUG})


def _create_token(github, call, installation):
    if int(installation) != INSTALLATION:
        raise Refusal(404, "Not Found")
    token = f"ghs_{secrets.token_hex(20)}"
    github.tokens[token] = time.time() + 3600
    expiry = datetime.datetime.fromtimestamp(github.tokens[token], datetime.UTC)
    return Answer(201, {"token": token, "expires_at": f"{expiry:%Y-%m-%dT%H:%M:%SZ}"})


def _get_permission(github, call, repository, login):
    role = github.roles.get(login, "read")  # As in a public repository.
    if role is None:
        raise Refusal(404, "Not Found")
    permission = _PERMISSION_OF_ROLE.get(role, "write")
    return Answer(200, {"permission": permission, "role_name": role, "user": user_json(login)})


def _get_issue(github, call, repository, number):
    return Answer(200, _find(github.issues, (repository, int(number))).json(github.url))


def _list_comments(github, call, repository, number):
    comments = _find(github.issues, (repository, int(number))).comments
    size, page = min(100, int(call.query.get("per_page", 30))), int(call.query.get("page", 1))
    link = f'<{github.url}{call.path}?per_page={size}&page={page + 1}>; rel="next"'
    listed = [comment.json(github.url) for comment in comments[(page - 1) * size : page * size]]
    return Answer(200, listed, {"Link": link} if page * size < len(comments) else {})


def _create_comment(github, call, repository, number):
    issue = _find(github.issues, (repository, int(number)))
    return Answer(201, github.add_comment(issue, _comment_body(call), author=BOT_LOGIN).json(github.url))


def _edit_comment(github, call, repository, number):
    # Like GitHub, this lets an App with write access edit anyone's comment.
    issues = [issue for issue in github.issues.values() if issue.repository == repository]
    comment = _find({comment.id: comment for issue in issues for comment in issue.comments}, int(number))
    comment.body = _comment_body(call)
    comment.edits += 1
    return Answer(200, comment.json(github.url))


def _comment_body(call):
    body = call.json["body"]
    if not 0 < len(body) <= MAX_COMMENT:
        raise Refusal(422, "Validation Failed")
    return body


def _find(things, key):
    if key not in things:
        raise Refusal(404, "Not Found")
    return things[key]


_ROUTES = [
    ("GET", "/app", _as_app, _get_app),
    ("POST", r"/app/installations/(?P<installation>\d+)/access_tokens", _as_app, _create_token),
    ("GET", rf"{_REPO}/collaborators/(?P<login>[^/]+)/permission", _as_installation, _get_permission),
    ("GET", rf"{_REPO}/issues/(?P<number>\d+)", _as_installation, _get_issue),
    ("GET", rf"{_REPO}/issues/(?P<number>\d+)/comments", _as_installation, _list_comments),
    ("POST", rf"{_REPO}/issues/(?P<number>\d+)/comments", _as_installation, _create_comment),
    ("PATCH", rf"{_REPO}/issues/comments/(?P<number>\d+)", _as_installation, _edit_comment),
]
