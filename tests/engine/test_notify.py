"""A run that needs the person calls them."""

import json
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pilotage.engine.actions import notify
from pilotage.engine.engine import Engine
from pilotage.records.commands import Pause
from tests.conftest import wait_for

ASKS = 'ask("Shall I change secret_plan.py?")'


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(notify, "PATIENCE_SECONDS", 60)
    monkeypatch.setattr(notify, "TIMEOUT_SECONDS", 60)


@pytest.fixture
def webhook():
    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_POST(self):
            posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(500 if "broken" in self.path else 204)
            self.end_headers()

    posts, server = [], ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}", posts
    server.shutdown()
    server.server_close()


def test_a_gate_calls_once_with_a_link_and_no_code_or_token(repo, user_settings, webhook, tmp_path):
    url, posts = webhook
    user_settings(f"notify_url = '{url}'\nnotify_command = 'echo \"$PILOTAGE_TEXT\" >> {tmp_path}/called'")
    notify.remember_page(repo.root, "https://pilotage.example/#token=TOKEN")

    run = repo.exec(ASKS).status["run"]
    assert (repo.json("resume").code, repo.approve("--text", "no").code) == (3, 0)

    link = f"https://pilotage.example/#/runs/{run}"
    text = f"Pilotage: run {run} in dépôt one waits for you. A question: {link}"
    assert posts == [{"run": run, "repository": "dépôt one", "status": "waiting", "link": link, "text": text}]
    assert (tmp_path / "called").read_text() == f"{text}\n"


def test_a_person_who_pauses_a_run_is_not_called(repo, model, user_settings, webhook):
    url, posts = webhook
    user_settings(f"notify_url = '{url}'")

    def pausing(_):
        with closing(Engine()) as engine:
            engine.submit(Pause(engine.runs(repo.root)[0]))
        return "keep_going()"

    model.script(planner=pausing)
    assert (repo.json("run", "think", "--auto").status["standing"], posts) == ("paused", [])


def test_a_repository_calls_nobody_until_it_is_trusted(repo, webhook):
    url, posts = webhook
    repo["pilotage.toml"] = f"notify_url = '{url}'\nnotify_on = ['ended']"
    assert "notify_url" in repo.exec("1").of("warned")[0]["text"]
    assert not posts
    repo.cli("trust")
    repo.exec("1")
    assert [post["status"] for post in posts] == ["done"]


def test_a_call_that_fails_or_hangs_is_a_warning(repo, user_settings, webhook, monkeypatch):
    user_settings(f"notify_url = '{webhook[0]}/broken/KEY'\nnotify_command = 'echo oops; exit 7'")
    failed = repo.exec(ASKS)
    assert [each["text"].partition(") ")[2] for each in failed.of("warned")] == [
        "exited with 7: oops.",
        "got the status 500.",
    ]

    user_settings("notify_command = 'sleep 600'")
    monkeypatch.setattr(notify, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(notify, "TIMEOUT_SECONDS", 0.2)
    monkeypatch.setattr(notify.running, "run", held_until(release := threading.Event(), notify.running.run))
    before = set(threading.enumerate())
    slow = repo.exec(ASKS)
    release.set()
    assert (failed.code, slow.code, "is slow" in slow.of("warned")[0]["text"]) == (3, 3, True)
    wait_for(lambda: all(each.daemon for each in set(threading.enumerate()) - before))


def held_until(event, function):
    """So that the call cannot end before the run has looked at it."""
    return lambda *arguments, **options: event.wait(60) and function(*arguments, **options)
