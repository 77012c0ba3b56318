"""`local` models, with a stand-in for llama-server."""

import json
import os
import shutil
import sys
import threading
from pathlib import Path

import pytest

from pilotage.cli import doctor
from pilotage.engine.engine import Engine
from pilotage.llm import llama
from pilotage.records.commands import Answer, Resume, Start
from tests.conftest import is_running, wait_for
from tests.llm.wire import openai


class StandIn:
    def __init__(self, folder):
        self.folder, self.weights = folder, folder / "weights.gguf"
        self.name = f"local/{self.weights}"
        folder.mkdir()
        self.weights.write_bytes(b"GGUF")
        (folder / "cache").write_text("someone/Kept-GGUF:Q8_0\n")
        script = Path(__file__).with_name("llama_server.py").read_text()
        (folder / "llama-server").write_text(f"#!{sys.executable} -S\n{script}")
        (folder / "llama-server").chmod(0o755)
        self.says('answer("-")')

    def says(self, text):
        (self.folder / "reply").write_text(openai(text).body)

    def records(self, name="starts"):
        file = self.folder / name
        return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


@pytest.fixture
def server(tmp_path, monkeypatch):
    stand_in = StandIn(tmp_path / "llama")
    monkeypatch.setenv("STAND_IN", str(stand_in.folder))
    monkeypatch.setenv("PATH", f"{stand_in.folder}{os.pathsep}{os.environ['PATH']}")
    return stand_in


def test_a_file_is_served_privately_for_free_and_within_the_servers_context(repo, server, wire, monkeypatch):
    monkeypatch.setenv("http_proxy", wire.url)
    monkeypatch.setenv("no_proxy", "")
    process = repo.spawn("--json", "run", "task", "--auto", "--model", server.name, "--budget", "0", cwd=repo.root)
    out = process.communicate()[0]

    (start,), (request,) = server.records(), server.records("requests")
    assert (process.returncode, json.loads(out.splitlines()[-1])["usd"], wire.requests) == (0, 0, [])
    assert request["max_tokens"] == 16_000 // 4
    assert "--host 127.0.0.1" in " ".join(start["arguments"])
    assert start["key"] not in f"{start['arguments']} {out} key-of-openai"
    assert start["folder"] != str(repo.root)
    wait_for(lambda: not is_running(start["pid"]))


def test_the_server_outlives_a_pause_and_a_thread_and_is_restarted_if_it_dies(repo, server):
    server.says('search("x")')
    engine = Engine()
    start = Start(
        repo.root, "task", options={"mode": "manual", "model": server.name, "models": {server.name: {"context": 9000}}}
    )
    thread = threading.Thread(target=engine.submit, args=(start,))
    thread.start()
    thread.join()
    name = repo.json("runs").status["run"]

    def next_step():
        engine.submit(Answer(name, approved=True))
        assert engine.submit(Resume(name)).status == "waiting"

    next_step()
    (first,) = server.records()
    assert "--ctx-size 9000" in " ".join(first["arguments"])
    os.kill(int(first["pid"]), 9)
    wait_for(lambda: not is_running(first["pid"]))
    next_step()
    assert is_running(second := server.records()[1]["pid"])
    engine._services.close()
    assert not is_running(second)
    engine.close()


def test_the_server_does_not_survive_our_being_killed(repo, server):
    (server.folder / "stuck").touch()
    with repo.spawn("run", "task", "--model", server.name) as process:
        wait_for(server.records)
        process.kill()
    wait_for(lambda: not is_running(server.records()[0]["pid"]))


def test_a_download_is_asked_for_once_even_unattended(repo, server):
    first = repo.json("run", "task", "--auto", "--model", "local")
    assert (first.code, server.records()) == (3, [])
    assert f"{llama.DEFAULT} ({llama.DEFAULT_SIZE})" in first.of("gate_opened")[0]["content"]

    assert repo.approve("--text", "yes").code == 0
    assert repo.json("run", "task", "--auto", "--model", "local").code == 0
    assert ["--offline" in start["arguments"] for start in server.records()] == [False, True]


@pytest.mark.parametrize(
    ("name", "code"), [("someone/kept-gguf", 0), ("someone/Kept-GGUF:Q4_0", 3), ("someone/Kept", 3)]
)
def test_only_the_very_model_counts_as_downloaded(repo, server, name, code):
    assert repo.json("run", "task", "--auto", "--model", f"local/{name}").code == code


@pytest.mark.parametrize("no", [["--text", "no"], ["--reject"]])
def test_a_no_stops_the_run_and_resuming_asks_again(repo, server, no):
    repo.json("run", "task", "--auto", "--model", "local")
    stopped = repo.approve(*no)
    assert (stopped.code, "was not approved" in stopped.status["summary"]) == (1, True)
    assert (repo.json("resume").code, server.records()) == (3, [])


def test_a_review_stops_at_a_refusal(repo, server):
    repo.add({"a.py": "x = 1\n"}).commit()
    repo["a.py"] = "x = 2\n"
    assert repo.json("review", "--model", "local").code == 3
    assert (repo.approve("--reject").code, server.records()) == (1, [])


def test_the_critic_can_be_the_first_to_need_the_model(repo, server):
    server.says("approve")
    assert repo.exec('write("a.txt", "1")', "--critic", "--model", "local").code == 3
    repo.approve("--text", "yes")
    assert repo["a.txt"].strip() == "1"


@pytest.mark.parametrize(
    ("chooser", "code"), [("repository", 3), ("absolute", 3), ("standing", 3), ("trusted", 0), ("flag", 0)]
)
def test_a_file_that_the_repository_chose_is_not_loaded_unasked(repo, server, user_settings, chooser, code):
    repo["own.gguf"] = "GGUF"
    name = f"local/{repo.root}/own.gguf" if chooser == "absolute" else "local/own.gguf"
    if chooser == "standing":
        user_settings(f'model = "{name}"')
    else:
        repo["pilotage.toml"] = f'model = "{name}"'
    if chooser == "trusted":
        repo.cli("trust")

    outcome = repo.json("run", "task", "--auto", *["--model", name] * (chooser == "flag"))

    assert (outcome.code, bool(server.records())) == (code, code == 0)
    if chooser == "repository":
        repo.approve("--text", "no")
        assert (repo.json("resume").code, repo.approve("--text", "yes").code) == (3, 0)


@pytest.mark.parametrize(
    ("name", "code", "message"),
    [
        ("local/--help", 2, "local/FILE.gguf"),
        ("local/missing.gguf", 1, "There is no file"),
        ("local/bad.gguf", 1, "invalid magic characters\nCheck that the model is whole"),
    ],
)
def test_a_bad_model_is_explained(repo, server, name, code, message):
    repo["bad.gguf"] = "junk"
    outcome = repo.cli("run", "task", "--auto", "--model", name)
    assert (outcome.code, message in outcome.out + outcome.err) == (code, True)


def test_a_server_that_never_gets_ready_is_ended(repo, server, monkeypatch):
    (server.folder / "stuck").touch()
    monkeypatch.setenv("PILOTAGE_MODEL_TIMEOUT", "0.2")
    outcome = repo.json("run", "task", "--auto", "--model", server.name)
    assert "model_timeout" in outcome.status["summary"]
    assert not any(is_running(start["pid"]) for start in server.records())


def test_doctor_and_the_errors_say_what_to_install(repo, server, monkeypatch):
    def diagnosis():
        return doctor._model(repo.root)[1]

    with monkeypatch.context() as patch:
        which = shutil.which
        patch.setattr(shutil, "which", lambda name, **more: None if name == "llama-server" else which(name, **more))
        assert "--model local" in repo.cli("run", "task").err
        assert llama.INSTALL in repo.cli("run", "task", "--model", "local").err
        assert llama.INSTALL in diagnosis()
    monkeypatch.setenv("PILOTAGE_MODEL", "local")
    assert "not downloaded yet" in diagnosis()
