"""Keep one comment on a GitHub pull request current with a report.

The token is read from GITHUB_TOKEN or GH_TOKEN, and the API's address from GITHUB_API_URL. The report
says what to write, never where, and no settings or hooks are loaded: it may come from a fork.
"""

import os
import re
from argparse import ArgumentParser, Namespace
from pathlib import Path

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.escaping import escape_for_terminal
from pytest_perfparity.report.files import read_report
from pytest_perfparity.report.github.actions import command
from pytest_perfparity.report.github.api import Api, Refused
from pytest_perfparity.report.github.comments import find_pull_request, keep_comment, own_login
from pytest_perfparity.report.markdown import render_markdown

_NO_PERMISSION = (
    "No comment was posted: the token lacks the permission `pull-requests: write`, "
    "as it does in a pull request from a fork. The report is in the step summary."
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "report", metavar="JSON", type=Path, help="a report written by --perfparity-report"
    )
    parser.add_argument(
        "--pr", metavar="N", type=int, help="the pull request (default: from CI's variables)"
    )
    parser.add_argument(
        "--key", metavar="K", default="default", help="tells apart the comments of several jobs"
    )
    parser.add_argument(
        "--repo", metavar="OWNER/NAME", help="the repository (default: GITHUB_REPOSITORY)"
    )
    parser.add_argument(
        "--author", metavar="LOGIN", help="who the token is, for a GitHub App: NAME[bot]"
    )


def run(options: Namespace) -> int:
    markdown = render_markdown(read_report(options.report))
    repository = options.repo or os.environ.get("GITHUB_REPOSITORY", "")
    token = os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN")
    if not re.fullmatch(r"\w[\w.-]*/(?!\.+$)[\w.-]+", repository, re.ASCII):
        raise UserError("name the repository as OWNER/NAME, with --repo or in GITHUB_REPOSITORY")
    if not token:
        raise UserError(
            "GITHUB_TOKEN is not set; in a workflow, add `env: GITHUB_TOKEN: ${{ github.token }}`"
        )
    if not re.fullmatch(r"[^<>\n\r]{1,100}", options.key) or "--" in options.key:
        raise UserError(
            "--key must be one line of at most 100 characters, without '<', '>' or '--'"
        )
    if options.pr is not None and options.pr < 1:
        raise UserError(f"--pr must be the number of a pull request, not {options.pr}")

    api = Api(os.environ.get("GITHUB_API_URL") or "https://api.github.com", token.strip())
    try:
        number = options.pr or find_pull_request(api, repository)
        if number is None:
            print(
                "No open pull request has this commit at its head, so there is nowhere to comment."
            )
            return 0
        author = options.author or own_login(api)
        comment = keep_comment(api, repository, number, options.key, author, markdown)
    except Refused as refusal:
        if refusal.status != 403:
            raise UserError(
                f"{refusal}; check the token, the repository and the pull request's number"
            ) from None
        _warn(f"{_NO_PERMISSION} ({refusal})")
        return 0
    if (poster := (comment.get("user") or {}).get("login", author)) != author:
        _warn(
            f"The comment was posted as {poster}; pass --author '{poster}' so that the next run edits it."
        )
    print(
        escape_for_terminal(
            f"The comment on {repository}#{number} is current. {comment.get('html_url', '')}".strip()
        )
    )
    return 0


def _warn(message: str) -> None:
    is_actions = os.environ.get("GITHUB_ACTIONS") == "true"
    print(command("warning", message) if is_actions else escape_for_terminal(f"warning: {message}"))
