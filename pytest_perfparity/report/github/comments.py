"""One comment on a pull request, kept current."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.strict_json import load_json
from pytest_perfparity.core.files.table import is_count
from pytest_perfparity.core.files.text import read_text
from pytest_perfparity.report.github.api import Api, Refused

ACTIONS_BOT = "github-actions[bot]"


def find_pull_request(api: Api, repository: str) -> int | None:
    """The pull request that this CI run is about, or None if its branch has none."""
    name = os.environ.get("GITHUB_EVENT_PATH")
    event = (
        load_json(read_text(Path(name), "GITHUB_EVENT_PATH"), "GITHUB_EVENT_PATH") if name else {}
    )
    ref = os.environ.get("GITHUB_REF", "")
    on_issue = _at(event, "issue", "pull_request") and _at(event, "issue", "number")
    for number in (_at(event, "pull_request", "number"), on_issue):
        if is_count(number):
            return int(number)
    if merging := re.fullmatch(r"refs/pull/(\d+)/\w+", ref):
        return int(merging[1])
    if run := _at(event, "workflow_run"):  # its own list of pull requests is empty for a fork
        head = f"{_at(run, 'head_repository', 'owner', 'login')}:{_at(run, 'head_branch')}"
        return _pull_request_from(api, repository, head, _at(run, "head_sha"))
    if ref.startswith("refs/heads/"):
        head = f"{repository.partition('/')[0]}:{ref.removeprefix('refs/heads/')}"
        return _pull_request_from(api, repository, head, os.environ.get("GITHUB_SHA"))
    raise UserError("CI's variables name no pull request; pass --pr NUMBER")


def _pull_request_from(api: Api, repository: str, head: str, commit: str | None) -> int | None:
    pulls = api.pages(f"/repos/{repository}/pulls?{urlencode({'state': 'open', 'head': head})}")
    # If the branch has moved on, a later run will write the comment.
    numbers = (pull.get("number") for pull in pulls if commit in (None, _at(pull, "head", "sha")))
    return next(filter(is_count, numbers), None)


def own_login(api: Api) -> str:
    try:
        return str(_at(api.call("GET", "/user"), "login") or ACTIONS_BOT)
    except Refused as refusal:
        if refusal.status not in (403, 404):
            raise
        return ACTIONS_BOT  # a workflow's token may not ask who it is


def keep_comment(
    api: Api, repository: str, number: int, key: str, author: str, markdown: str
) -> dict[str, Any]:
    """Post the comment, or edit the one that `author` posted under this key. Anyone can copy the marker."""
    marker = f"<!-- perfparity: {key} -->"
    body = {"body": f"{marker}\n{markdown}"}
    comments = f"/repos/{repository}/issues/{number}/comments"
    for comment in api.pages(f"{comments}?per_page=100"):
        is_ours = _at(comment, "user", "login") == author and str(comment.get("body")).startswith(
            marker
        )
        if is_ours and isinstance(comment.get("id"), int):
            if comment["body"].strip() != body["body"].strip():
                api.call("PATCH", f"/repos/{repository}/issues/comments/{comment['id']}", body)
            return comment
    posted = api.call("POST", comments, body)
    return posted if isinstance(posted, dict) else {}


def _at(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data
