"""The Python API, with its adapters."""

import io
import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pilotage.api import Assistant, Decision, PilotageError, TerminalAdapter, Tool, WebhookAdapter


def ticket(number: int) -> dict[str, str]:
    """a ticket of the tracker"""
    return {"title": f"Ticket {number}"}


def test_a_custom_tool_is_shown_to_the_planner_type_checked_and_called(repo, model):
    model.script(planner=['answer(ticket("7")["title"])', 'answer(ticket(7)["title"])'])
    heard = []
    with Assistant(repo.root, tools=[Tool(ticket, reads_only=True)], on_event=heard.append) as assistant:
        run = assistant.start("What is ticket 7?", mode="auto")
        assert list(assistant.follow(run.id)) == heard

    assert (run.status, run.summary, run.exit_code) == ("done", "Ticket 7", 0)
    assert "ticket(number) -> dict[str, str] # a ticket of the tracker" in model.requests[0]["system"]
    assert "`int`" in model.prompts("planner")[1]


def test_a_tool_with_effects_is_approved_first_and_not_repeated_by_replay(repo):
    sent = []

    def notify(text: str) -> None:
        sent.append(text)

    with Assistant(repo.root, tools=[notify]) as assistant:
        run = assistant.start("task", plan='notify("hello")\nwrite("a", "1")')
        assert (run.request.kind, sent) == ("tool", [])
        assert "Resume it from that program" in repo.cli("resume").err
        while run.request:
            assistant.answer(run.request.id, "approve")
            run = assistant.resume(run.id)

        assert (sent, run.files, "+1" in assistant.diff(run.id)) == (["hello"], ("a",), True)
        assert (assistant.undo(run.id).status, repo.tree()) == ("undone", {})


def test_a_policy_of_the_program_outranks_the_settings(repo):
    def no_shell(call):
        return Decision("reject", f"not {call.commands}") if call.tool == "shell" else None

    with Assistant(repo.root, policies=[no_shell]) as assistant:
        run = assistant.start("task", plan='shell("ls | wc")', allow=["*"])
    assert (run.status, "not ('ls', 'wc')" in run.summary) == ("failed", True)


def test_a_wrong_setting_or_tool_name_is_refused(repo):
    def shell() -> None: ...

    with pytest.raises(PilotageError, match="name is taken"):
        Assistant(repo.root, tools=[shell])
    with Assistant(repo.root) as assistant, pytest.raises(PilotageError, match="Did you mean `budget`"):
        assistant.start("task", budgett=1)


def test_the_terminal_adapter_asks_and_can_leave_a_request_for_later(repo, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.StringIO("2\n\n1\n"))
    with Assistant(repo.root, adapter=TerminalAdapter()) as assistant:
        run = assistant.start("task", plan='write("a", ask("Colour?", ["red", "blue"]))')
    assert (run.status, "+blue" in capsys.readouterr().out) == ("waiting", True)

    with Assistant(repo.root, adapter=TerminalAdapter()) as assistant:
        assert (assistant.resume(run.id).status, repo["a"]) == ("unverified", "blue")


@pytest.fixture
def hook():
    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_POST(self):
            server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

        def do_GET(self):
            body = server.answers.get(self.path.rpartition("/")[2])
            self.send_response(200 if body else 404)
            self.end_headers()
            self.wfile.write(body or b"")

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.answers, server.url = [], {}, f"http://127.0.0.1:{server.server_port}/gates"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_a_webhook_gets_a_request_once_and_its_answer_is_fetched_by_another_process(repo, hook):
    with Assistant(repo.root, adapter=WebhookAdapter(hook.url)) as assistant:
        run = assistant.start("task", plan='write("a", "1")')
        assert assistant.resume(run.id).status == "waiting"
        [request] = hook.requests
        assert (request["choices"], "+1" in request["prompt"]) == (["approve", "reject"], True)
        for nonsense, said in ((b"<html>", "It must send"), (b'{"answer": "sure"}', "Use one of")):
            hook.answers[request["id"]] = nonsense
            with pytest.raises(PilotageError, match=said):
                assistant.resume(run.id)

    hook.answers[request["id"]] = b'{"answer": "approve"}'
    later = f"from pilotage.api import *; Assistant(adapter=WebhookAdapter({hook.url!r})).resume({run.id!r})"
    subprocess.run([sys.executable, "-c", later], cwd=repo.root, check=True)

    assert (repo["a"], len(hook.requests)) == ("1", 1)


def test_a_conversation_with_a_plan_first(repo, model, user_settings):
    user_settings("checks = []")
    model.script(planner=['answer("1. Add a.py")', 'write("a.py", "A = 1\\n")\nclose_todo(1)', 'answer("Yes")'])
    with Assistant(repo.root) as assistant:
        planned = assistant.start("Never use tabs. Add a file.", plan_first=True, mode="auto")
        assistant.accept(planned.id, mode="auto")
        last = assistant.start("Is it there?", after=planned.id)
        assert [run.files for run in assistant.conversation(last.id)] == [(), ("a.py",), ()]
    assert "Never use tabs" in model.prompts("planner")[-1]
