"""Background processes: real servers, in the real sandbox."""

import os
import socket
import subprocess
import sys

import httpx
import pytest

from pilotage.engine.actions import background as starting
from pilotage.engine.commands import processes
from pilotage.tools.shell import background
from tests.conftest import wait_for

PYTHON = os.path.realpath(sys.executable)  # the sandbox may hide the environment that the tests run in


@pytest.fixture(autouse=True)
def ended(user_settings):
    user_settings("checks = []")
    yield
    background.stop_all()


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def serve(port):
    return f"start_process('{PYTHON} -m http.server {port} --bind 127.0.0.1')"


def visit(port):
    code = f"import urllib.request as r; print(r.urlopen('http://localhost:{port}/a.txt').read().decode())"
    command = f'{PYTHON} -c "{code}"'
    return f"shell({command!r}).output"


def page(url):
    return httpx.get(f"{url}/a.txt", trust_env=False, timeout=60).text


@pytest.mark.parametrize("enclosure", ["sandbox", "no_sandbox"])
def test_a_server_outlives_its_run_and_is_reached_by_commands_and_browsers(repo, port, enclosure, request):
    request.getfixturevalue(enclosure)
    repo["a.txt"] = "one"
    options = ["--auto", "--allow", f"{PYTHON} *"]
    url = f"http://localhost:{port}"
    assert repo.printed(f"print({serve(port)}['urls'][0], {serve(port)}['id'])", *options) == f"{url} 1"
    assert [each.status for each in processes.listed(repo.root)] == [f"running at {url}"] and page(url) == "one"

    repo["a.txt"] = "two"
    assert repo.printed(f"print({visit(port)})", *options) == "two"
    wait_for(lambda: processes.output(1).count("GET /a.txt") == 2)
    assert "GET /a.txt" in repo.printed("print(process_output(1))\nstop_process(1)")
    assert processes.listed()[0].status == "stopped"
    with pytest.raises(httpx.ConnectError):
        page(url)
    assert "no background process 7. There are: 1" in repo.exec("stop_process(7)").status["summary"]


def test_the_planner_is_never_told_that_a_dead_process_runs(repo, model, sandbox, monkeypatch):
    monkeypatch.setattr(starting, "QUIET_SECONDS", 60)
    plans = ['shell("sleep 99 &")', 'start_process("echo no module; exit 3")', 'start_process("sleep 99 &")']
    model.script(planner=[f'{plan}\nanswer("It runs")' for plan in plans[:2]] + ['answer("It does not")'])
    assert repo.json("run", "Start the server", "--auto").status["summary"] == "It does not"
    first, second, third = model.prompts("planner")
    assert "no network" in first and "their children end with them" in first
    assert "Use start_process" in second
    assert "1. `echo no module; exit 3`: ended with exit code 3\nno module" in third
    assert "must stay in the foreground" in repo.exec(plans[2]).status["summary"]


def test_a_process_is_approved_as_a_command_is_and_its_first_writes_are_undone(repo, sandbox, port, user_settings):
    plan = serve(port).replace("('", "('echo made > made.txt; exec ")
    assert repo.exec(plan, "--manual").status["gate"]["kind"] == "command" and not processes.listed()
    started = repo.approve()
    assert started.status["files"] == ["made.txt"] and started.of("command_ended")[0]["keeps_running"]
    assert repo.cli("undo").code == 0 and "made.txt" not in repo

    user_settings('[[policies]]\ncommand = "sleep *"\ndecision = "reject"')
    assert "A policy rejects" in repo.exec('start_process("sleep 99")').status["summary"]
    user_settings('[[policies]]\npath = "data/**"\ndecision = "reject"')
    assert "do not see what a background" in repo.exec('start_process("sleep 99")').status["gate"]["warning"]


def test_a_process_ends_with_a_killed_pilotage_and_a_resumed_plan_has_it_again(repo, sandbox, port):
    repo["a.txt"] = "one"
    plan = repo.plan(f"{serve(port)}\nask('Go on?')\nprint({visit(port)})")
    script = "import sys; from pilotage.cli.main import main; main(sys.argv[1:]); print('paused', flush=True); input()"
    words = [sys.executable, "-c", script, "-C", str(repo.root), "--json", "exec", plan, "--auto"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as program:
        assert "paused\n" in iter(program.stdout) and page(f"http://localhost:{port}") == "one"
        program.kill()
    wait_for(lambda: subprocess.run(["pgrep", "-f", f"http.server {port} "], check=False).returncode)

    resumed = repo.approve("--text", "yes")
    assert resumed.of("plan_printed")[0]["text"].strip() == "one"
    assert "is started again" in resumed.out


def test_a_program_that_the_sandbox_hides_is_named(repo, sandbox, tmp_path, monkeypatch):
    repo["../kit/bin/deploy"] = "#!/bin/sh\n"
    (tmp_path / "kit/bin/deploy").chmod(0o755)
    monkeypatch.setattr("pilotage.tools.shell.sandbox_paths.toolchains", lambda *_: [])
    monkeypatch.setenv("PATH", str(tmp_path / "kit/bin"), prepend=":")
    warning = repo.exec('shell("deploy")').status["gate"]["warning"]
    assert f"running {tmp_path}/kit/bin/deploy, which it hides" in warning
    assert f'sandbox_read = ["{tmp_path}/kit"]' in warning
    assert "which it hides" in repo.exec(f'shell("{tmp_path}/kit/bin/deploy")').status["gate"]["warning"]
    assert repo.printed('print(shell("no-such-program").exit_code)') == "127"
