"""The routes, over real HTTP."""

import base64
import json
import os
import pty
import select
import socket
import stat
import threading

from tests.conftest import Repo, wait_for
from tests.endpoint import Reply
from tests.web.serving import CART, PLAN


def test_data_needs_the_token_and_the_right_host_and_origin(server, repo, tmp_path):
    run = repo.json("exec", repo.plan('write("a", "1")')).status["run"]
    approval = f'{{"type": "answer", "run": "{run}", "gate": "g1", "approved": true}}'
    reads = [(f"/api/runs{rest}", None) for rest in ("", f"/{run}", f"/{run}/events", f"/{run}/view/diff")]
    for path, body in [*reads, ("/api/commands", approval), ("/api/view/messages", '{"text": "!true"}')]:
        assert server.ask(path, body, Authorization="")[0] == 401
        assert server.ask(f"{path}?token={server.token}", body, Authorization="Bearer wr\xf6ng")[0] == 401
        assert server.ask(path, body, Host=f"other.invalid:{server.port}")[0] == 403
        for origin in ("null", "http://127.0.0.1:1"):
            assert server.ask(path, body, Origin=origin)[0] == 403
    assert server.get(f"runs/{run}")["status"] == "waiting"

    headers = server.open("/", Authorization="").headers
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert headers["Referrer-Policy"] == "no-referrer"
    elsewhere = Repo(tmp_path / "other").exec("print(1)").status["run"]
    assert (server.ask(f"/api/runs/{elsewhere}")[0], server.post("undo", run=elsewhere)[0]) == (404, 400)

    for body, status, said in [
        ("[", 400, "no JSON object"),
        ('{"type": "dance"}', 400, "no command 'dance'"),
        ('{"type": "start", "folder": "/"}', 400, "no field 'folder'"),
        ('{"type": "start", "task": " "}', 400, "task is empty"),
        ('{"type": "start", "task": "\\ud800"}', 400, "Cannot read"),
        ('{"type": "start", "task": "t", "options": {"budget": -1}}', 400, "budget"),
        ('{"type": "start", "flow": "["}', 400, "not valid TOML"),
        (approval.replace("true", '"no"'), 400, "Cannot read approved"),
        (approval.replace("g1", ""), 400, "must name its `gate`"),
        (f'{{"type": "undo", "run": "{run}", "seen": 1}}', 409, "has moved on"),
        (" " * 2_000_001, 413, "2,000,000 bytes"),
    ]:
        got, data = server.ask("/api/commands", body)
        assert (got, said in data["error"]) == (status, True), data
    assert [server.ask(f"/api/runs/{run}/view/{part}")[0] for part in ("0", "999", "-1")] == [404, 404, 400]


def test_a_message_that_cannot_be_used_is_refused_before_a_run_begins(server, model):
    png = {"name": "a.png", "data": base64.b64encode(b"\x89PNG\r\n\x1a\n" + bytes(3_000_000)).decode()}
    for message, said in [
        ({"text": "/remember"}, "needs a rule"),
        ({"text": "!"}, "command is empty"),
        ({"text": "!ls", "images": [png]}, "takes no image"),
        ({"text": "Look", "images": [png | {"data": "é"}]}, "not in base64"),
        ({"text": "Look", "images": [png | {"data": "AAAA"}]}, "is no PNG"),
        ({"text": "Look", "images": [png], "options": {"model": "openai/gpt-3.5-turbo"}}, "not known to read images"),
        ({"text": "More", "after": "nothing"}, "no run nothing"),
        ({"accepts": ""}, "no plan to accept"),
    ]:
        status, data = server.ask("/api/view/messages", json.dumps(message))
        assert (status, said in data["error"]) == (400, True), data
    assert (server.get("runs")["total"], model.requests) == (0, [])


def test_a_new_token_shuts_out_the_old_and_a_public_address_gets_a_qr_code(server, repo, tmp_path):
    second = repo.spawn("serve", "--port", "0", "--new-token", "--url", "http://Shop.invalid:80/")
    printed = "".join(iter(lambda: (line := second.stdout.readline()) * ("Ctrl-C" not in line), ""))
    second.terminate()
    second.communicate(timeout=90)

    file = tmp_path / "home/web-token"
    assert f"http://shop.invalid/#token={file.read_text()}" in printed
    assert "█" in printed and "TLS" in printed
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert server.ask("/api/runs")[0] == 401

    server.stop()
    server.start("--url", "https://shop.invalid")
    assert server.ask("/api/runs", Host="shop.invalid", Origin="https://shop.invalid")[0] == 200


def test_a_taken_port_and_a_bad_address_are_explained(repo):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = repo.cli("serve", "--port", str(taken.getsockname()[1]))
    assert (outcome.code, "Choose another --port" in outcome.err) == (2, True)
    assert "no path" in repo.cli("serve", "--url", "https://shop.invalid/sub").err


def test_a_run_that_was_at_work_when_the_server_died_is_resumed(server, model):
    asked, release = threading.Event(), threading.Event()
    model.script(planner=[lambda _: (asked.set(), release.wait(60), PLAN)[-1], PLAN])
    run = server.send("start", task="Count", options={"mode": "auto"})
    wait_for(asked.is_set)
    assert server.get(f"runs/{run}")["at_work"]
    assert "is at work" in server.post("start", task="Another")[1]["error"]
    seen = server.events(run)

    server.stop(kill=True)
    release.set()
    server.start()

    assert [server.get(f"runs/{run}")[key] for key in ("status", "at_work")] == ["open", False]
    server.send("resume", run=run)
    state = server.rested(run)
    assert state["status"] == "done"
    assert [*seen, *server.events(run, after=max(seen))] == list(range(1, state["head"] + 1))
    assert server.get("runs")["days"][-1]["usd"] == state["usd"] > 0


def test_stopping_the_server_pauses_the_run_that_it_is_at_work_on(server, repo, model):
    model.script(planner=Reply("# thinking\n" * 6000, delay=0.01))
    run = server.send("start", task="Count")
    wait_for(model.arrived.is_set)

    assert (server.stop(), server.process.returncode) == ("", 0)

    assert repo.json("show", run).status["summary"] == "Paused."


def test_terminal_json_and_web_give_the_same_events(server, repo):
    def at_a_terminal():
        ours, theirs = pty.openpty()
        process = repo.spawn("run", "Count", "--manual", stdin=theirs, stdout=theirs, stderr=theirs)
        for _ in ("plan", "change"):
            screen = b""
            while b"[p]ause" not in screen:
                assert select.select([ours], [], [], 60)[0], screen
                screen += os.read(ours, 65536)
            os.write(ours, b"y\n")
        while process.poll() is None:
            select.select([ours], [], [], 0.05)[0] and os.read(ours, 65536)
        os.close(ours)
        os.close(theirs)
        return repo.json("show").lines

    def as_json():
        lines = repo.json("run", "Count", "--manual").lines
        for _ in ("plan", "change"):
            lines += repo.json("answer", "--approve").lines + repo.json("resume").lines
        return lines

    def on_the_web():
        run = server.send("start", task="Count", options={"mode": "manual"})
        while gate := server.rested(run)["gate"]:
            server.send("answer", run=run, gate=gate["gate"], approved=True, resume=True)
        return server.events(run).values()

    def timeless(data):
        if not isinstance(data, dict):
            return data
        return {key: timeless(value) for key, value in data.items() if key not in ("run", "time", "seconds", "cached")}

    logs = []
    for way in (at_a_terminal, as_json, on_the_web):
        repo["cart.py"] = CART
        logs.append([timeless(line) for line in way() if line["type"] != "status"])

    assert logs[0] == logs[1] == logs[2]
    assert (logs[0][-1]["outcome"], sum(line["type"] == "gate_answered" for line in logs[0])) == ("done", 2)
