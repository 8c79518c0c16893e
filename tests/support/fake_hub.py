"""A stand-in for the Hugging Face hub on loopback, which serves only `config.json` files."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

CONFIG = b'{"model_type": "llama"}'
#: The status and the error code with which it refuses a model, by the model's name.
REFUSALS = {
    "gated": (403, "GatedRepo"),
    "absent": (404, "RepoNotFound"),
    "bare": (404, "EntryNotFound"),
    "refused": (403, "Forbidden"),
}


class FakeHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.authorizations = []
        options = {"poll_interval": 0.01}
        threading.Thread(target=self.serve_forever, kwargs=options, daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        authorization = self.headers["Authorization"]
        self.server.authorizations.append(authorization)
        name = self.path.partition("/resolve/")[0].rpartition("/")[2]
        status, code = REFUSALS.get(name, (200, None))
        self.send_response(status)
        if code:
            self.send_header("X-Error-Code", code)
            self.send_header("X-Error-Message", f"refused with {authorization}")
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", '"1234"')
        self.send_header("Content-Length", str(len(CONFIG)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(CONFIG)

    def log_message(self, *arguments):
        pass
