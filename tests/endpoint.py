"""An OpenAI-compatible endpoint on loopback that gives scripted replies. It tests plumbing, not quality."""

import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ROLES = {
    "You are the Planner": "planner",
    "You are the Coder": "coder",
    "You review a change": "summarizer",
    "You write the commit message": "committer",
    "You approve the steps": "critic",
    "You find the code": "locate",
    "You are the Reviewer": "reviewer",
    "You are the Analyst": "analyst",
}
YES = "solved: yes\nacceptable: yes\nsummary: It is mended."


@dataclass
class Reply:
    text: str | None = ""
    finish: str | None = "stop"
    status: int = 200
    headers: dict = field(default_factory=dict)
    usage: tuple | None = (100, 0, 10)
    code: str = "scripted"
    delay: float = 0


def _texts(body, role):
    contents = (message["content"] for message in body["messages"] if message["role"] == role)
    return [each if isinstance(each, str) else "".join(part.get("text", "") for part in each) for each in contents]


class Endpoint:
    """A role's replies are given in order, and the last one repeats. A reply may be a function of the prompt."""

    def __init__(self):
        self.replies = {"summarizer": [YES]}
        self.requests = []
        self.arrived = threading.Event()
        endpoint = self

        class Handler(BaseHTTPRequestHandler):
            def log_message(self, *_):
                pass

            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                endpoint.arrived.set()
                endpoint._respond(self, endpoint._reply(body, self.headers), body["model"])

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def script(self, **replies):
        self.replies |= {role: each if isinstance(each, list) else [each] for role, each in replies.items()}

    def prompts(self, role):
        return [request["user"] for request in self.requests if request["role"] == role]

    @property
    def roles(self):
        return [request["role"] for request in self.requests]

    def _reply(self, body, headers):
        system = _texts(body, "system")[-1]
        user = "\n\n".join(_texts(body, "user"))
        role = next(role for start, role in ROLES.items() if system.startswith(start))
        self.requests.append(
            {"role": role, "system": system, "user": user, "body": body, "key": headers["Authorization"]}
        )
        queue = self.replies.get(role) or [Reply(f"no reply is scripted for the {role}", status=400)]
        reply = queue.pop(0) if len(queue) > 1 else queue[0]
        reply = reply(user) if callable(reply) else reply
        return Reply(reply) if isinstance(reply, str) else reply

    def _respond(self, handler, reply, model):
        handler.send_response(reply.status)
        kind = "text/event-stream" if reply.status == 200 else "application/json"
        for name, value in {"Content-Type": kind, **reply.headers}.items():
            handler.send_header(name, value)
        handler.end_headers()
        if reply.status != 200:
            handler.wfile.write(json.dumps({"error": {"message": reply.text, "code": reply.code}}).encode())
            return
        pieces = reply.text.splitlines(keepends=True) if reply.text else [reply.text]
        chunks = [{"choices": [{"index": 0, "delta": {"role": "assistant", "content": each}}]} for each in pieces]
        if reply.finish:
            chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": reply.finish}]})
        if reply.finish and reply.usage:
            read, cached, written = reply.usage
            counts = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
            chunks.append({"choices": [], "usage": counts | {"prompt_tokens_details": {"cached_tokens": cached}}})
        for chunk in chunks:
            head = {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": model}
            handler.wfile.write(f"data: {json.dumps(head | chunk)}\n\n".encode())
            time.sleep(reply.delay)
        if reply.finish:
            handler.wfile.write(b"data: [DONE]\n\n")
