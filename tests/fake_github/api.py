"""The REST endpoints of the fake GitHub."""

import re
import secrets
import time
from urllib.parse import urlencode

from tests.fake_github import shapes
from tests.fake_github.access import as_anyone, as_app, as_installation
from tests.fake_github.calls import Answer, Refusal
from tests.fake_github.identity import BOT_LOGIN, MANIFEST_CODE, WEBHOOK_SECRET
from tests.fake_github.state import CheckRun

MAX_COMMENT = 65_536
CONFIG_PATH = ".github/reprobot.yml"
_PERMISSION_OF_ROLE = {"none": "none", "read": "read", "triage": "read", "admin": "admin"}


def answer(github, call):
    try:
        for method, pattern, authenticate, endpoint in ROUTES:
            if method == call.method and (match := re.fullmatch(pattern, call.path)):
                _redirect_if_renamed(github, call, match.groupdict().get("repository"))
                authenticate(github, call, match.groupdict().get("repository"))
                return endpoint(github, call, **match.groupdict())
        raise Refusal(404, "Not Found")
    except Refusal as refusal:
        return refusal.answer


def _redirect_if_renamed(github, call, repository):
    if new := github.former_names.get(repository):
        location = call.api + call.path.replace(repository, new, 1)
        raise Refusal(301 if call.method == "GET" else 307, "Moved Permanently", {"Location": location})


def _get_app(github, call):
    return Answer(200, shapes.app(call.api))


def _convert_manifest(github, call, code):
    if code != MANIFEST_CODE or github.manifest_converted:
        raise Refusal(404, "Not Found")
    github.manifest_converted = True
    credentials = {"client_id": "Iv1.test", "client_secret": secrets.token_hex(20), "webhook_secret": WEBHOOK_SECRET}
    return Answer(201, shapes.app(call.api) | credentials | {"pem": github.private_key})


def _create_token(github, call, installation):
    if int(installation) not in github.installations.keys() - github.removed_installations:
        raise Refusal(404, "Not Found")
    token = f"ghs_{secrets.token_hex(20)}"
    github.tokens[token] = time.time() + github.token_lifetime
    github.token_scopes[token] = int(installation), (call.json or {}).get("repositories")
    expiry = shapes.timestamp(github.tokens[token])
    return Answer(201, {"token": token, "expires_at": expiry, "permissions": shapes.PERMISSIONS})


def _list_deliveries(github, call):
    cursor = call.query.get("cursor")
    older = [each for each in reversed(github.hook.attempts) if not cursor or each.id < int(cursor.removeprefix("v1_"))]
    page = older[: _page_size(call)]
    headers = _next_link(call, cursor=f"v1_{page[-1].id}") if len(page) < len(older) else {}
    return Answer(200, [attempt.json() for attempt in page], headers)


def _redeliver(github, call, number):
    github.hook.redeliver(_find({attempt.id: attempt for attempt in github.hook.attempts}, int(number)).delivery)
    return Answer(202, {})


def _get_repository(github, call, repository):
    _require_repository(github, repository)
    return Answer(200, shapes.repository(call.api, repository) | {"private": repository in github.private})


def _get_config(github, call, repository):
    if repository in github.empty:
        raise Refusal(404, "This repository is empty.")
    text = _find(github.config, repository)
    return Answer(200, shapes.file(call.api, repository, CONFIG_PATH, text.encode() if isinstance(text, str) else text))


def _get_permission(github, call, repository, login):
    role = github.roles.get(login, "read")  # As in a public repository.
    if role is None:
        raise Refusal(404, f"{login} is not a user")
    permission = _PERMISSION_OF_ROLE.get(role, "write")
    user = shapes.user(call.api, login) | {"role_name": role}
    return Answer(200, {"permission": permission, "role_name": role, "user": user})


def _list_issues(github, call, repository):
    """Pull requests are among them, as on GitHub."""
    _require_repository(github, repository)
    state = call.query.get("state", "open")
    labels = set(filter(None, call.query.get("labels", "").split(",")))
    issues = [each for each in _issues_in(github, repository) if state in ("all", each.state)]
    issues = [each for each in issues if labels <= set(each.labels)]
    issues.sort(key=lambda issue: (issue.created_at, issue.number), reverse=call.query.get("direction") != "asc")
    return _paged(call, issues, shapes.issue)


def _get_issue(github, call, repository, number):
    return Answer(200, shapes.issue(call.api, _issue(github, call, repository, number)))


def _get_pull_request(github, call, repository, number):
    return Answer(200, shapes.full_pull_request(call.api, _issue(github, call, repository, number)))


def _list_labels(github, call, repository, number):
    return Answer(200, shapes.labels(call.api, _issue(github, call, repository, number)))


def _add_labels(github, call, repository, number):
    issue = _issue(github, call, repository, number)
    names = call.json.get("labels") if isinstance(call.json, dict) else call.json
    if not names or not all(isinstance(name, str) and 0 < len(name) <= 50 for name in names):
        raise Refusal(422, "Validation Failed")
    issue.labels[:] = dict.fromkeys([*issue.labels, *names])
    return Answer(200, shapes.labels(call.api, issue))


def _remove_label(github, call, repository, number, name):
    issue = _issue(github, call, repository, number)
    if name not in issue.labels:
        raise Refusal(404, "Label does not exist")
    issue.labels.remove(name)
    return Answer(200, shapes.labels(call.api, issue))


def _list_comments(github, call, repository, number):
    return _paged(call, _issue(github, call, repository, number).comments, shapes.comment)


def _create_comment(github, call, repository, number):
    author = "github-actions[bot]" if "ghs_workflow" in call.authorization else BOT_LOGIN
    comment = github.add_comment(_issue(github, call, repository, number), _comment_body(call), author=author)
    return Answer(201, shapes.comment(call.api, comment))


def _get_comment(github, call, repository, number):
    return Answer(200, shapes.comment(call.api, _comment(github, call, repository, number)))


def _edit_comment(github, call, repository, number):
    # Like GitHub, this lets an App with write access edit anyone's comment.
    comment = _comment(github, call, repository, number)
    comment.body = _comment_body(call)
    comment.edits += 1
    return Answer(200, shapes.comment(call.api, comment))


def _delete_comment(github, call, repository, number):
    comment = _comment(github, call, repository, number)
    comment.issue.comments.remove(comment)
    return Answer(204)


def _get_review_comment(github, call, repository, number):
    comment = _comment(github, call, repository, number, "review_comments")
    # Unlike a delivery, the API leaves these out where they have no value.
    shape = shapes.review_comment(call.api, comment)
    return Answer(200, {name: value for name, value in shape.items() if "start_" not in name})


def _list_check_runs(github, call, repository, commit):
    _require_checks(github, repository)
    named = (repository, commit, call.query.get("check_name"))
    runs = [
        shapes.check_run(call.api, run) for run in github.check_runs if (run.repository, run.commit, run.name) == named
    ]
    return Answer(200, {"total_count": len(runs), "check_runs": runs})


def _create_check_run(github, call, repository):
    _require_checks(github, repository)
    run = CheckRun(repository, len(github.check_runs) + 1, call.json["head_sha"], call.json["name"])
    github.check_runs.append(run)
    return Answer(201, _concluded(call, run))


def _update_check_run(github, call, repository, number):
    _require_checks(github, repository)
    return Answer(200, _concluded(call, _find({run.id: run for run in github.check_runs}, int(number))))


def _concluded(call, run):
    run.conclusion, run.output = call.json["conclusion"], call.json["output"]
    return shapes.check_run(call.api, run)


def _require_checks(github, repository):
    if repository in github.without_checks:
        raise Refusal(403, "Resource not accessible by integration")


def _react_to_comment(github, call, repository, number):
    return _react(call, _comment(github, call, repository, number))


def _react_to_review_comment(github, call, repository, number):
    return _react(call, _comment(github, call, repository, number, "review_comments"))


def _react(call, comment):
    content = call.json["content"]
    if content not in shapes.REACTIONS:
        raise Refusal(422, "Validation Failed")
    is_new = content not in comment.reactions
    if is_new:
        comment.reactions.append(content)
    return Answer(201 if is_new else 200, shapes.reaction(call.api, comment, content, BOT_LOGIN))


def _comment_body(call):
    body = call.json["body"]
    if not 0 < len(body) <= MAX_COMMENT:
        raise Refusal(422, "Validation Failed")
    return body


def _require_repository(github, repository):
    if not any(repository in repositories for repositories in github.installations.values()):
        raise Refusal(404, "Not Found")


def _issues_in(github, repository):
    issues = [issue for issue in github.issues.values() if issue.repository == repository]
    return [issue for issue in issues if not issue.deleted and not issue.moved_to]


def _issue(github, call, repository, number):
    issue = _find(github.issues, (repository, int(number)))
    if issue.deleted:
        raise Refusal(410, "This issue was deleted")
    if moved := issue.moved_to:
        path = call.path.replace(f"{repository}/issues/{number}", f"{moved.repository}/issues/{moved.number}")
        raise Refusal(301, "Moved Permanently", {"Location": call.api + path})
    _refuse_write_if_locked(call, issue)
    return issue


def _comment(github, call, repository, number, kind="comments"):
    comments = {comment.id: comment for issue in _issues_in(github, repository) for comment in getattr(issue, kind)}
    comment = _find(comments, int(number))
    _refuse_write_if_locked(call, comment.issue)
    return comment


def _refuse_write_if_locked(call, issue):
    if issue.locked and call.method != "GET":
        raise Refusal(403, "Unable to create comment because issue is locked.")


def _find(things, key):
    if key not in things:
        raise Refusal(404, "Not Found")
    return things[key]


def _paged(call, things, shape):
    size, page = _page_size(call), int(call.query.get("page", 1))
    listed = [shape(call.api, thing) for thing in things[(page - 1) * size : page * size]]
    return Answer(200, listed, _next_link(call, page=page + 1) if page * size < len(things) else {})


def _page_size(call):
    return min(100, int(call.query.get("per_page", 30)))


def _next_link(call, **position):
    return {"Link": f'<{call.api}{call.path}?{urlencode(call.query | position)}>; rel="next"'}


_REPO = r"/repos/(?P<repository>[^/]+/[^/]+)"
_NUMBER = r"(?P<number>\d+)"
ROUTES = [
    ("GET", "/app", as_app, _get_app),
    ("POST", "/app-manifests/(?P<code>[^/]+)/conversions", as_anyone, _convert_manifest),
    ("POST", r"/app/installations/(?P<installation>\d+)/access_tokens", as_app, _create_token),
    ("GET", "/app/hook/deliveries", as_app, _list_deliveries),
    ("POST", f"/app/hook/deliveries/{_NUMBER}/attempts", as_app, _redeliver),
    ("GET", _REPO, as_anyone, _get_repository),
    ("GET", f"{_REPO}/contents/{re.escape(CONFIG_PATH)}", as_anyone, _get_config),
    ("GET", f"{_REPO}/collaborators/(?P<login>[^/]+)/permission", as_installation, _get_permission),
    ("GET", f"{_REPO}/issues", as_anyone, _list_issues),
    ("GET", f"{_REPO}/issues/{_NUMBER}", as_anyone, _get_issue),
    ("GET", f"{_REPO}/issues/{_NUMBER}/labels", as_anyone, _list_labels),
    ("POST", f"{_REPO}/issues/{_NUMBER}/labels", as_installation, _add_labels),
    ("DELETE", f"{_REPO}/issues/{_NUMBER}/labels/(?P<name>.+)", as_installation, _remove_label),
    ("GET", f"{_REPO}/issues/{_NUMBER}/comments", as_anyone, _list_comments),
    ("POST", f"{_REPO}/issues/{_NUMBER}/comments", as_installation, _create_comment),
    ("GET", f"{_REPO}/issues/comments/{_NUMBER}", as_anyone, _get_comment),
    ("PATCH", f"{_REPO}/issues/comments/{_NUMBER}", as_installation, _edit_comment),
    ("DELETE", f"{_REPO}/issues/comments/{_NUMBER}", as_installation, _delete_comment),
    ("POST", f"{_REPO}/issues/comments/{_NUMBER}/reactions", as_installation, _react_to_comment),
    ("GET", f"{_REPO}/commits/(?P<commit>[0-9a-f]+)/check-runs", as_installation, _list_check_runs),
    ("POST", f"{_REPO}/check-runs", as_installation, _create_check_run),
    ("PATCH", f"{_REPO}/check-runs/{_NUMBER}", as_installation, _update_check_run),
    ("GET", f"{_REPO}/pulls/{_NUMBER}", as_anyone, _get_pull_request),
    ("GET", f"{_REPO}/pulls/comments/{_NUMBER}", as_anyone, _get_review_comment),
    ("POST", f"{_REPO}/pulls/comments/{_NUMBER}/reactions", as_installation, _react_to_review_comment),
]
