"""The real `pilotage serve` in a process of its own, and a small shop for it to work on."""

import http.client
import json
import sys
from contextlib import closing
from itertools import takewhile
from urllib.parse import urlsplit

from tests.conftest import wait_for

CART = """\
TAX = 0.2


def subtotal(items):
    return sum(item.price for item in items)


def shipping(items):
    weight = sum(item.weight for item in items)
    if weight > 20:
        return 12
    return 5


def total(items):
    net = subtotal(items) + shipping(items)
    return round(net * (1 + TAX), 2)
"""
PLAN = '```python\nmemento(find_definition("subtotal"), "sum")\nmemento(read("cart.py"), "cart")\nset_coding_goal("Count each item\'s quantity.")\n```'
EDITS = ":e cart.py\n:5s/item.price/item.price * item.quantity/\n:17s/, 2)/, 1)/"


def stock(repo, model):
    repo.add({"cart.py": CART, "check.py": "import cart\nassert cart.subtotal([]) == 0\n"}).commit()
    repo["../home/pilotage.toml"] = f'checks = ["{sys.executable} -B check.py"]\nservers.ty.command = []\n'
    model.script(planner=PLAN, coder=EDITS)


class Server:
    def __init__(self, repo, *options):
        self.repo, self.port = repo, 0
        self.start(*options)

    def start(self, *options):
        self.process = self.repo.spawn("--json", "serve", "--port", str(self.port), *options)
        self.url = json.loads(self.process.stdout.readline())["url"]
        self.port, self.token = urlsplit(self.url).port or self.port, self.url.partition("#token=")[2]

    def stop(self, kill=False):
        """Gives what it printed after its address."""
        if self.process.returncode is not None:
            return ""
        self.process.kill() if kill else self.process.terminate()
        return "".join(self.process.communicate(timeout=90))

    def open(self, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        headers = {"Authorization": f"Bearer {self.token}", "Connection": "close"} | headers
        connection.request("GET" if body is None else "POST", path, body, headers)
        return connection.getresponse()

    def ask(self, path, body=None, **headers):
        with closing(self.open(path, body, **headers)) as response:
            return response.status, json.loads(response.read())

    def get(self, path):
        status, data = self.ask(f"/api/{path}")
        assert status == 200, data
        return data

    def post(self, kind, **fields):
        return self.ask("/api/commands", json.dumps({"type": kind, **fields}))

    def send(self, kind, **fields):
        status, data = self.post(kind, **fields)
        assert status == 200, data
        return data["run"]

    def rested(self, run):
        wait_for(lambda: self.get(f"runs/{run}")["status"] != "open")
        return self.get(f"runs/{run}")

    def await_idle(self):
        """The page shows a review, a gate or an end a moment before the run gives up the tree."""
        wait_for(lambda: not self.get("runs")["run_at_work"])

    def events(self, run, after=0):
        """Those that are stored by now, by their ids."""
        with closing(self.open(f"/api/runs/{run}/events", **{"Last-Event-ID": str(after)})) as response:
            stored = takewhile(lambda line: line != b"event: pulse\n", response)
            lines = [line.decode().partition(": ")[2] for line in stored]
        return {int(seq): json.loads(data) for seq, data in zip(lines[::3], lines[1::3], strict=True)}
