"""GitHub's API for one pull request, on loopback. It refuses a review that breaks a rule of the API's documentation."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from unidiff import PatchSet

TOKEN = "a-token-for-tests"
_MOST_CHARS = 65_536
_COMMENT_FIELDS = {"path", "body", "line", "side"}


class GitHub:
    """Pull request 7 of o/r leads from `base` to the tip of `branch`. `events` has the event of each workflow run."""

    def __init__(self, repo, base, branch):
        self._repo, self._base, self._branch = repo, base, branch
        self.reviews, self.artifacts, self.events, self.too_large = [], [], {}, set()
        mock = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                is_known = self.headers.get("Authorization") == f"Bearer {TOKEN}"
                status, reply = mock.answer(self.command, self.path, body) if is_known else (401, "Bad credentials")
                self.send_response(status)
                self.end_headers()
                self.wfile.write(json.dumps(reply).encode())

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, method, path, body):
        route = path.removeprefix("/repos/o/r/")
        if (method, route) == ("POST", "pulls/7/reviews"):
            if problem := next(self._problems(review := json.loads(body)), None):
                return 422, problem
            self.reviews.append(review)
            return 200, {"id": len(self.reviews)}
        if route.startswith("actions/artifacts?name=pilotage-review-7&"):
            return 200, {"artifacts": self.artifacts}
        if route.startswith("actions/runs/"):
            return 200, {"event": self.events[int(route.rpartition("/")[2])]}
        return 404, "Not Found"

    def _problems(self, review):
        if review.keys() - {"commit_id", "body", "event", "comments"}:
            yield "unknown field"
        if review.get("event") not in ("APPROVE", "REQUEST_CHANGES", "COMMENT") or not review.get("body"):
            yield "a submitted review needs an event and a body"
        commits = self._repo.git("rev-list", f"{self._base}..{self._branch}").split()
        if (commit := review.get("commit_id", commits[0])) not in commits:
            yield "commit_id is not part of the pull request"
        files = PatchSet(self._repo.git("-c", "core.quotepath=false", "diff", "-M", f"{self._base}...{commit}"))
        rows = [(file.path, row) for file in files if file.path not in self.too_large for hunk in file for row in hunk]
        lines = {(path, "RIGHT", row.target_line_no) for path, row in rows if not row.is_removed}
        lines |= {(path, "LEFT", row.source_line_no) for path, row in rows if row.is_removed}
        for comment in review.get("comments", []):
            if comment.keys() != _COMMENT_FIELDS or not comment["body"]:
                yield "a comment needs a path, a body and a line"
            if (comment["path"], comment["side"], comment["line"]) not in lines:
                yield "line must be part of the diff"
            if comment["side"] == "LEFT" and "```suggestion" in comment["body"]:
                yield "a deleted line takes no suggestion"
        if any(len(each["body"]) > _MOST_CHARS for each in (review, *review.get("comments", []))):
            yield "body is too long"
