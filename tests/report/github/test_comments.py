import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pytest_perfparity.report.github import api

TOKEN = "ghs_0123456789abcdef"
MARKED = "<!-- perfparity: default -->\n"


class GitHub(ThreadingHTTPServer):
    """The routes that the command uses, on loopback. `scripted` answers come first, by method."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.login = "github-actions[bot]"
        self.comments, self.requests, self.scripted = [], [], {}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def add(self, login, body):
        self.comments.append({"id": len(self.comments), "user": {"login": login}, "body": body})
        return self.comments[-1]

    def answer(self, method, path, body):
        self.requests.append(f"{method} {path}")
        if path == "/user":
            return (
                (403, {}, {}) if self.login.endswith("[bot]") else (200, {"login": self.login}, {})
            )
        if self.scripted.get(method):
            return self.scripted[method].pop(0)
        if "/pulls?" in path:
            return 200, [{"number": 7, "head": {"sha": "abc"}}] * ("head=acme%3Atopic" in path), {}
        if method == "POST":
            return 201, self.add(self.login, body["body"]), {}
        if method == "PATCH":
            self.comments[int(path.rpartition("/")[2])].update(body)
            return 200, {}, {}
        start = int(path.partition("from=")[2] or 0)
        more = (
            {"Link": f'<{self.url}/pages?from={start + 100}>; rel="next"'}
            if self.comments[start + 100 :]
            else {}
        )
        return 200, self.comments[start : start + 100], more


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        assert self.headers["Authorization"] == f"Bearer {TOKEN}"
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "null")
        status, answer, headers = self.server.answer(self.command, self.path, body)
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_POST = do_PATCH = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def github(project, monkeypatch):
    server = GitHub()
    server.waits = []
    monkeypatch.setattr(api.time, "sleep", server.waits.append)
    for name, value in {
        "API_URL": server.url,
        "REPOSITORY": "acme/train",
        "TOKEN": TOKEN,
        "REF": "refs/pull/7/merge",
    }.items():
        monkeypatch.setenv(f"GITHUB_{name}", value)
    for name, message in (("first", "one"), ("second", "two")):
        project.write(
            f"{name}.json",
            json.dumps(
                {"format": 1, "results": [], "problems": [{"kind": "x", "message": message}]}
            ),
        )
    yield server
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("login", ["github-actions[bot]", "a-user"])
def test_it_edits_only_its_own_comment_for_the_key(github, cli, login):
    github.login = login
    others = [dict(github.add(author, MARKED)) for author in ["someone", "other[bot]"] * 120]
    for arguments in (["first.json"], ["first.json", "--key=flops"], ["second.json"]):
        assert cli("comment", *arguments).code == 0
    assert github.comments[:240] == others
    assert ["- two" in comment["body"] for comment in github.comments[240:]] == [True, False]


def test_an_app_is_told_how_to_find_its_comment(github, cli):
    github.login = "our-app[bot]"
    assert "--author 'our-app[bot]'" in cli("comment", "first.json").out
    cli("comment", "second.json", "--author=our-app[bot]")
    assert len(github.comments) == 1


@pytest.mark.parametrize(
    ("ref", "event"),
    [
        ("refs/heads/main", {"pull_request": {"number": 7}}),
        ("refs/heads/topic", {}),
        (
            "refs/heads/main",
            {
                "workflow_run": {
                    "head_repository": {"owner": {"login": "acme"}},
                    "head_branch": "topic",
                    "head_sha": "abc",
                }
            },
        ),
    ],
)
def test_the_pull_request_comes_from_ci(github, cli, project, monkeypatch, ref, event):
    monkeypatch.setenv("GITHUB_REF", ref)
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(project.write("event.json", json.dumps(event))))
    assert cli("comment", "first.json").code == 0
    assert github.requests[-1] == "POST /repos/acme/train/issues/7/comments"


def test_a_push_without_a_pull_request_posts_nothing(github, cli, monkeypatch):
    monkeypatch.setenv("GITHUB_REF", "refs/heads/main")
    assert (cli("comment", "first.json").code, github.comments) == (0, [])


def test_a_fork_gets_a_warning_that_names_the_permission(github, cli):
    github.scripted["POST"] = [(403, {"message": "Resource not accessible by integration"}, {})]
    cli("comment", "first.json").assert_exit(0, "warning", "pull-requests: write")


def test_rate_limits_are_waited_out_within_bounds(github, cli):
    spent = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1"}
    github.scripted["POST"] = [
        (429, {}, {"retry-after": "7"}),
        (403, {}, spent),
        (403, {"message": "secondary rate limit"}, {}),
    ]
    assert (cli("comment", "first.json").code, github.waits, len(github.comments)) == (
        0,
        [7, 1, 60],
        1,
    )
    github.scripted["PATCH"] = [(429, {}, {"retry-after": "1"})] * 9
    cli("comment", "second.json").assert_exit(2, "gave up after 4")
    github.scripted["PATCH"] = [(403, {}, {"retry-after": "3600"})]
    cli("comment", "second.json").assert_exit(2, "3600 s")


def test_a_post_that_may_have_been_carried_out_is_not_repeated(github, cli):
    github.scripted = {"GET": [(502, {}, {})], "POST": [(502, {"message": f"echo {TOKEN}"}, {})]}
    run = cli("comment", "first.json")
    assert (run.code, github.comments, TOKEN in run.out) == (2, [], False)


@pytest.mark.parametrize("status", [200, 307])
def test_the_token_goes_to_no_other_host(github, cli, status):
    other = GitHub()
    github.scripted["GET"] = [
        (status, [], {"Link": f'<{other.url}/x>; rel="next"', "Location": other.url})
    ]
    cli("comment", "first.json").assert_exit(2, "another host")
    other.shutdown()
    other.server_close()
    assert other.requests == []


def test_a_silent_server_times_out(github, cli, monkeypatch):
    monkeypatch.setattr(api, "TIMEOUT", 0.05)
    github.shutdown()
    cli("comment", "first.json").assert_exit(2, "timed out")


@pytest.mark.parametrize(
    ("variable", "words"), [("TOKEN", "GITHUB_TOKEN"), ("REPOSITORY", "--repo"), ("REF", "--pr")]
)
def test_what_is_missing_is_named(github, cli, monkeypatch, variable, words):
    monkeypatch.delenv(f"GITHUB_{variable}")
    monkeypatch.delenv("GH_TOKEN", raising=False)
    cli("comment", "first.json").assert_exit(2, words)
