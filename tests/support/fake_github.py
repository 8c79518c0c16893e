"""A stand-in for GitHub's API on loopback, with the routes that `perfparity comment` uses."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "ghs_0123456789abcdef"
PAGE_SIZE = 100


@dataclass
class Reply:
    status: int
    body: object = field(default_factory=dict)
    headers: dict = field(default_factory=dict)


class FakeGitHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.login = "github-actions[bot]"
        self.comments = []
        self.requests = []
        #: Replies to give before the normal ones, by HTTP method.
        self.scripted = {}
        options = {"poll_interval": 0.01}
        threading.Thread(target=self.serve_forever, kwargs=options, daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()

    def add_comment(self, login, body):
        comment = {"id": len(self.comments), "user": {"login": login}, "body": body}
        self.comments.append(comment)
        return comment

    def reply_to(self, method, path, body):
        self.requests.append(f"{method} {path}")
        if path == "/user":
            return self._user()
        if self.scripted.get(method):
            return self.scripted[method].pop(0)
        if "/pulls?" in path:
            return self._pull_requests(path)
        if method == "POST":
            return Reply(201, self.add_comment(self.login, body["body"]))
        if method == "PATCH":
            comment_id = int(path.rpartition("/")[2])
            self.comments[comment_id].update(body)
            return Reply(200)
        return self._page_of_comments(path)

    def _user(self):
        if self.login.endswith("[bot]"):
            return Reply(403)
        return Reply(200, {"login": self.login})

    def _pull_requests(self, path):
        if "head=acme%3Atopic" in path:
            return Reply(200, [{"number": 7, "head": {"sha": "abc"}}])
        return Reply(200, [])

    def _page_of_comments(self, path):
        start = int(path.partition("from=")[2] or 0)
        end = start + PAGE_SIZE
        headers = {}
        if end < len(self.comments):
            headers["Link"] = f'<{self.url}/pages?from={end}>; rel="next"'
        return Reply(200, self.comments[start:end], headers)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        assert self.headers["Authorization"] == f"Bearer {TOKEN}"
        body = None
        length = int(self.headers.get("Content-Length", 0))
        if length:
            body = json.loads(self.rfile.read(length))

        reply = self.server.reply_to(self.command, self.path, body)
        self.send_response(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(reply.body).encode())

    do_POST = do_GET
    do_PATCH = do_GET

    def log_message(self, *_):
        pass
