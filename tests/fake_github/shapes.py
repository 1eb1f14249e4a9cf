"""How GitHub writes things down, with every field that its schemas require. `api` is the API's base URL."""

import base64
import datetime
import hashlib
import zlib

from tests.fake_github.identity import APP_ID, APP_SLUG

WEB = "https://github.example"
PERMISSIONS = {"issues": "write", "pull_requests": "write", "checks": "write", "contents": "read", "metadata": "read"}
EVENTS = ["issues", "issue_comment", "pull_request", "pull_request_review_comment"]
REACTIONS = ("+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes")

_LONG_AGO = "2020-01-01T00:00:00Z"
_USER_LINKS = "avatar followers following gists starred subscriptions organizations repos events received_events"
_REPOSITORY_LINKS = """archive assignees blobs branches clone collaborators comments commits compare contents
    contributors deployments downloads events forks git git_commits git_refs git_tags hooks issue_comment issue_events
    issues keys labels languages merges milestones notifications pulls releases ssh stargazers statuses subscribers
    subscription svn tags teams trees"""
_REPOSITORY_COUNTS = """forks forks_count network_count open_issues open_issues_count size stargazers_count
    subscribers_count watchers watchers_count"""
_REPOSITORY_FLAGS = "archived disabled fork has_discussions has_pages has_projects has_wiki private"


def timestamp(seconds):
    return f"{datetime.datetime.fromtimestamp(seconds, datetime.UTC):%Y-%m-%dT%H:%M:%SZ}"


def id_of(name):
    return zlib.crc32(name.encode())


def _ids(number):
    return {"id": number, "node_id": f"N_{number}"}


def _links(url, names):
    return {f"{name}_url": f"{url}/{name}" for name in names.split()}


def _hrefs(url, names):
    return {name: {"href": url} for name in names.split()}


def _dates(time=_LONG_AGO):
    return {"created_at": time, "updated_at": time}


def user(api, login):
    """A login of None stands for a deleted account."""
    if login is None:
        return None
    url = f"{api}/users/{login}"
    return {
        **_ids(id_of(login)),
        **_links(url, _USER_LINKS),
        "login": login,
        "type": "Bot" if login.endswith("[bot]") else "User",
        "url": url,
        "html_url": f"{WEB}/{login}",
        "gravatar_id": "",
        "site_admin": False,
    }


def app(api):
    return {
        **_ids(APP_ID),
        **_dates(),
        "slug": APP_SLUG,
        "name": APP_SLUG,
        "description": None,
        "owner": user(api, "operator"),
        "external_url": WEB,
        "html_url": f"{WEB}/apps/{APP_SLUG}",
        "permissions": PERMISSIONS,
        "events": EVENTS,
    }


def installation_summary(number):
    return _ids(number)


def installation(api, number, account):
    return {
        **_dates(),
        **_links(f"{api}/app/installations/{number}", "access_tokens repositories html"),
        **dict.fromkeys(("single_file_name", "suspended_by", "suspended_at")),
        "id": number,
        "account": user(api, account),
        "app_id": APP_ID,
        "app_slug": APP_SLUG,
        "target_id": id_of(account),
        "target_type": "User",
        "repository_selection": "selected",
        "permissions": PERMISSIONS,
        "events": EVENTS,
    }


def repository_summary(full_name):
    return {**_ids(id_of(full_name)), "name": full_name.split("/")[1], "full_name": full_name, "private": False}


def repository(api, full_name):
    url = f"{api}/repos/{full_name}"
    return {
        **repository_summary(full_name),
        **_dates(),
        **_links(url, _REPOSITORY_LINKS),
        **dict.fromkeys(_REPOSITORY_COUNTS.split(), 0),
        **dict.fromkeys(_REPOSITORY_FLAGS.split(), False),
        **dict.fromkeys(("description", "homepage", "language", "license", "mirror_url")),
        "owner": user(api, full_name.split("/")[0]),
        "url": url,
        "html_url": f"{WEB}/{full_name}",
        "clone_url": f"{api.removesuffix('/api/v3')}/{full_name}.git",
        "default_branch": "main",
        "has_issues": True,
        "pushed_at": _LONG_AGO,
        "topics": [],
        "visibility": "public",
    }


def file(api, full_name, path, content):
    url = f"{api}/repos/{full_name}/contents/{path}"
    return {
        **dict.fromkeys(("git_url", "html_url", "download_url")),
        "type": "file",
        "name": path.rpartition("/")[2],
        "path": path,
        "size": len(content),
        "encoding": "base64",
        "content": base64.encodebytes(content).decode(),
        "sha": hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest(),
        "url": url,
        "_links": {"self": url, "git": None, "html": None},
    }


def label(api, full_name, name):
    return {
        **_ids(id_of(name)),
        **dict.fromkeys(("description", "archived_at", "archived_by")),
        "name": name,
        "url": f"{api}/repos/{full_name}/labels/{id_of(name)}",
        "color": "ededed",
        "default": False,
    }


def labels(api, of):
    return [label(api, of.repository, name) for name in of.labels]


def reaction(api, to, content, login):
    return {**_ids(id_of(f"{to.id}{content}")), "user": user(api, login), "content": content, "created_at": _LONG_AGO}


def _reaction_counts(url, given):
    return {"url": f"{url}/reactions", "total_count": len(given), **{name: given.count(name) for name in REACTIONS}}


def _issue_url(api, of):
    return f"{api}/repos/{of.repository}/issues/{of.number}"


def _pull_url(api, of):
    return f"{api}/repos/{of.repository}/pulls/{of.number}"


def _page_url(of):
    return f"{WEB}/{of.repository}/{'pull' if of.is_pull_request else 'issues'}/{of.number}"


def _issue_or_pull_request(api, of):
    return {
        **_ids(id_of(f"{of.repository}#{of.number}")),
        **_dates(of.created_at),
        **dict.fromkeys(("active_lock_reason", "assignee", "milestone")),
        "number": of.number,
        "title": of.title,
        "body": of.body,
        "user": user(api, of.author),
        "author_association": "NONE",
        "labels": labels(api, of),
        "assignees": [],
        "state": of.state,
        "locked": of.locked,
        "closed_at": of.created_at if of.state == "closed" else None,
        "html_url": _page_url(of),
    }


def issue(api, of):
    url = _issue_url(api, of)
    pull_request = {**_links(_page_url(of), "diff patch"), "url": _pull_url(api, of), "html_url": _page_url(of)}
    return {
        **_issue_or_pull_request(api, of),
        **_links(url, "comments events labels"),
        **({"pull_request": pull_request} if of.is_pull_request else {}),
        "url": url,
        "repository_url": f"{api}/repos/{of.repository}",
        "comments": len(of.comments),
        "reactions": _reaction_counts(url, []),
    }


def pull_request(api, of):
    url = _pull_url(api, of)
    owner = of.repository.split("/")[0]
    branch = {"repo": repository(api, of.repository), "user": user(api, owner)}
    return {
        **_issue_or_pull_request(api, of),
        **_links(url, "comments commits diff patch review_comment review_comments statuses"),
        "url": url,
        "issue_url": _issue_url(api, of),
        "base": {**branch, "sha": of.commits[0], "ref": "main", "label": f"{owner}:main"},
        "head": {**branch, "sha": of.commits[1], "ref": "change", "label": f"{owner}:change"},
        "merged_at": None,
        "requested_reviewers": [],
        "requested_teams": [],
        "_links": _hrefs(url, "comments commits html issue review_comment review_comments self statuses"),
    }


def full_pull_request(api, of):
    counts = ("comments", "review_comments", "commits", "additions", "deletions", "changed_files")
    return {
        **pull_request(api, of),
        **dict.fromkeys(counts, 1),
        **dict.fromkeys(("auto_merge", "merge_commit_sha", "mergeable", "merged_by")),
        **dict.fromkeys(("merged", "maintainer_can_modify", "draft"), False),
        "mergeable_state": "unknown",
    }


def _any_comment(api, of, url):
    return {
        **_ids(of.id),
        **_dates(of.issue.created_at),
        "url": url,
        "html_url": f"{_page_url(of.issue)}#issuecomment-{of.id}",
        "body": of.body,
        "user": user(api, of.author),
        "author_association": "NONE",
        "reactions": _reaction_counts(url, of.reactions),
    }


def comment(api, of):
    return {
        **_any_comment(api, of, f"{api}/repos/{of.issue.repository}/issues/comments/{of.id}"),
        "issue_url": _issue_url(api, of.issue),
        "performed_via_github_app": app(api) if of.author == f"{APP_SLUG}[bot]" else None,
    }


def review_comment(api, of):
    url = f"{api}/repos/{of.issue.repository}/pulls/comments/{of.id}"
    return {
        **_any_comment(api, of, url),
        **dict.fromkeys(("line", "original_line", "position", "original_position"), 1),
        **dict.fromkeys(("start_line", "original_start_line", "start_side", "pull_request_review_id")),
        "pull_request_url": _pull_url(api, of.issue),
        "path": "lowering.py",
        "diff_hunk": "@@ -0,0 +1 @@\n+pass",
        "side": "RIGHT",
        "commit_id": of.issue.commits[1],
        "original_commit_id": of.issue.commits[1],
        "_links": _hrefs(url, "html pull_request self"),
    }


def check_run(api, of):
    url = f"{api}/repos/{of.repository}/check-runs/{of.id}"
    return {
        **_ids(of.id),
        **dict.fromkeys(("external_id", "details_url", "started_at", "completed_at", "check_suite")),
        "url": url,
        "html_url": f"{WEB}/{of.repository}/runs/{of.id}",
        "head_sha": of.commit,
        "name": of.name,
        "status": "completed",
        "conclusion": of.conclusion,
        "output": {"text": None, "annotations_count": 0, "annotations_url": f"{url}/annotations", **of.output},
        "app": app(api),
        "pull_requests": [],
    }
