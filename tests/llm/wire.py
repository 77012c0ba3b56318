"""A loopback server that gives scripted bytes, and replies in the providers' own wire formats."""

import base64
import json
import random
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Raw:
    """`endless` gives what follows the body until the client hangs up, a piece every `delay` seconds."""

    body: str
    status: int = 200
    kind: str = "text/event-stream"
    headers: dict = field(default_factory=dict)
    endless: Callable[[], Iterable[str]] = tuple
    delay: float = 0


class Wire:
    """Replies are given in order, and the last one repeats. `routes` answer by the end of a path instead."""

    def __init__(self, tls=None):
        self.replies, self.routes, self.requests = [], {"/api/show": lambda _: as_json({})}, []
        self._hang_ups = []
        wire = self

        class Handler(BaseHTTPRequestHandler):
            def log_message(self, *_):
                pass

            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
                if route := next((each for end, each in wire.routes.items() if self.path.endswith(end)), None):
                    reply = route(body)
                else:
                    wire.requests.append({"path": self.path, "headers": self.headers, "body": body})
                    reply = wire.replies.pop(0) if len(wire.replies) > 1 else wire.replies[0]
                self.send_response(reply.status)
                for name, value in {"Content-Type": reply.kind, **reply.headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                try:
                    self.wfile.write(reply.body.encode())
                    for piece in reply.endless():
                        self.wfile.write(piece.encode())
                        time.sleep(reply.delay)
                except ConnectionError:
                    wire._hang_ups.append(self.path)

            do_GET = do_POST

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def hang_ups(self):
        return len(self._hang_ups)

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def as_json(data, status=200, headers=None):
    return Raw(json.dumps(data, indent=2), status, "application/json", headers or {})


def events(*items):
    named = (f"event: {each['type']}\n" if "type" in each else "" for each in items)
    return Raw("".join(f"{name}data: {json.dumps(each)}\n\n" for name, each in zip(named, items, strict=True)))


# As long and as random as a real one, which the search for secrets must let pass.
SEAL = base64.b64encode(random.Random(0).randbytes(600)).decode()


def anthropic(*texts, stop="end_turn", then=()):
    """1,000 fresh tokens, 8,000 read from the cache, 2,000 written to it; 500 out, thinking included."""
    usage = {"input_tokens": 1000, "cache_read_input_tokens": 8000, "cache_creation_input_tokens": 2000}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "content": [], "model": "claude"}
    items = [
        {"type": "message_start", "message": message | {"usage": usage | {"output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "thinking_delta", "thinking": "Hmm."}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "signature_delta", "signature": SEAL}},
        {"type": "content_block_stop", "index": 0},
        {"type": "ping"},
        {"type": "content_block_start", "index": 1, "content_block": {"type": "text", "text": ""}},
        *({"type": "content_block_delta", "index": 1, "delta": {"type": "text_delta", "text": t}} for t in texts),
    ]
    ending = [
        {"type": "content_block_stop", "index": 1},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 500}},
        {"type": "message_stop"},
    ]
    return events(*items, *(ending if stop else then))


def anthropic_error(kind, message):
    return {"type": "error", "error": {"type": kind, "message": message}}


def gemini(*texts, stop="STOP", then=()):
    """11,000 tokens in, 8,000 of them cached; 100 out, and 400 of thinking."""
    counts = {"promptTokenCount": 11_000, "totalTokenCount": 11_000}
    parts = [{"text": "Hmm.", "thought": True}, *({"text": text} for text in texts)]
    items = [{"candidates": [{"content": {"role": "model", "parts": [p]}}], "usageMetadata": counts} for p in parts]
    if stop:
        items[-1]["candidates"][0]["finishReason"] = stop
        last = {"cachedContentTokenCount": 8000, "candidatesTokenCount": 100, "thoughtsTokenCount": 400}
        items[-1]["usageMetadata"] = counts | last | {"totalTokenCount": 11_500}
    return events(*items, *then)


def gemini_error(code, status, message, *details):
    return {"error": {"code": code, "message": message, "status": status, "details": details}}


def openai(*texts, stop="stop", then=(), part="content", **more_usage):
    """The counts of `anthropic`."""
    head = {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    items = [head | {"choices": [{"index": 0, "delta": {part: text}}]} for text in texts]
    usage = {
        "prompt_tokens": 11_000,
        "completion_tokens": 500,
        "total_tokens": 11_500,
        "prompt_tokens_details": {"cached_tokens": 8000, "cache_write_tokens": 2000},
        "completion_tokens_details": {"reasoning_tokens": 400},
        **more_usage,
    }
    ending = [{"choices": [{"index": 0, "delta": {}, "finish_reason": stop}]}, {"choices": [], "usage": usage}]
    return events(*items, *([head | each for each in ending] if stop else then))


def responses(*texts, stop="completed", then=(), part="output_text"):
    """OpenAI's Responses API, with the counts of `anthropic`. Any other `stop` is the reason for an incomplete reply."""
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": SEAL}
    content = [{"type": "output_text", "text": "".join(texts), "annotations": []}]
    message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content}
    items = [
        {"type": "response.output_item.added", "item": thought | {"encrypted_content": ""}},
        {"type": "response.output_item.done", "item": thought},
        {"type": "response.output_item.added", "item": message | {"content": []}},
        *({"type": f"response.{part}.delta", "delta": text} for text in texts),
    ]
    details = {"cached_tokens": 8000, "cache_write_tokens": 2000}
    usage = {"input_tokens": 11_000, "input_tokens_details": details, "output_tokens": 500, "total_tokens": 11_500}
    last = {"type": "response.completed", "response": {"usage": usage}}
    if stop != "completed":
        last = {"type": "response.incomplete", "response": {"usage": usage, "incomplete_details": {"reason": stop}}}
    return events(*items, *([{"type": "response.output_item.done", "item": message}, last] if stop else then))


def ollama(*texts, stop="stop", then=()):
    items = [{"model": "m", "message": {"role": "assistant", "content": text}, "done": False} for text in texts]
    last = {"model": "m", "message": {"role": "assistant", "content": ""}, "done": True, "done_reason": stop}
    items += [last | {"prompt_eval_count": 11_000, "eval_count": 500}] if stop else then
    return Raw("".join(json.dumps(each) + "\n" for each in items), kind="application/x-ndjson")
