"""Runs that are interrupted, killed or resumed by another process."""

import json
import os
import signal
import sqlite3
import subprocess
import sys

import pytest

from pilotage.engine.session.budget import Budget
from pilotage.tools.changes import writer
from tests.conftest import wait_for
from tests.endpoint import Reply

DIE_AFTER_FILES = """
import os, sys
from pilotage.cli.main import main
from pilotage.tools.changes import writer
put, left = writer._put, int(sys.argv[1])
def dying(*arguments):
    global left
    put(*arguments)
    if not (left := left - 1):
        os._exit(9)
writer._put = dying
main(sys.argv[2:])
"""
THREE_FILES = 'edit(":e a\\n:1s/1/one/\\n:e new/b\\n:0a\\ntwo\\n.\\n:e c\\n:1s/3/three/")'
WRITTEN = {"a": b"one\n", "new/b": b"two\n", "c": b"three\n"}


def crash(repo, files_written):
    repo.add({"a": "1\n", "c": "3\n"})
    arguments = [str(files_written), "-C", str(repo.root), "exec", repo.plan(THREE_FILES), "--auto"]
    assert (
        subprocess.run([sys.executable, "-c", DIE_AFTER_FILES, *arguments], check=False, capture_output=True).returncode
        == 9
    )


def test_answer_and_resume_work_across_processes(repo):
    first = repo.spawn("exec", repo.plan('write("a", ask("What?"))'), "--auto")
    out, _ = first.communicate()
    assert (first.returncode, "gate g1" in out, "What?" in out) == (3, True, True)

    assert repo.spawn("answer", "--text", "this").wait() == 0
    assert repo.spawn("resume").wait() == 5
    assert repo["a"] == "this"


@pytest.mark.parametrize("files_written", [1, 2, 3])
def test_a_crash_while_writing_is_completed_on_resume(repo, files_written):
    crash(repo, files_written)
    outcome = repo.json("resume")
    assert (outcome.code, repo.tree()) == (5, WRITTEN), outcome.status
    assert len(outcome.lines) == len({line.get("seq") for line in outcome.lines})


def test_the_next_run_takes_back_a_change_that_a_crash_left_in_part(repo):
    crash(repo, 2)
    repo.exec("files()")
    assert (repo.tree(), "new" in repo) == ({"a": b"1\n", "c": b"3\n"}, False)


def test_a_write_that_fails_midway_leaves_every_file_as_it_was(repo, monkeypatch):
    repo.add({"a": "1\n", "c": "3\n"})
    write_draft = writer._write_draft

    def full_disk(draft, data, *rest, **options):
        write_draft(draft, data, *rest, **options)
        if data == b"three\n":
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(writer, "_write_draft", full_disk)
    outcome = repo.exec(THREE_FILES)

    assert (outcome.code, repo.tree()) == (1, {"a": b"1\n", "c": b"3\n"})
    assert "Cannot write c: No space left" in outcome.status["summary"]


def test_ctrl_c_during_a_model_call_leaves_a_resumable_run(buggy, model):
    model.replies["coder"].insert(0, Reply("\n" * 600, delay=0.1))
    process = buggy.spawn("--json", "run", "mend double", "--auto")
    wait_for(lambda: "coder" in model.roles)

    process.send_signal(signal.SIGINT)
    out, err = process.communicate()

    assert (process.returncode, err, json.loads(out.splitlines()[-1])["status"]) == (130, "", "stopped")
    assert buggy.json("resume").code == 0
    assert model.roles == ["planner", "coder", "coder", "summarizer"]


@pytest.mark.parametrize("is_recorded", [False, True])
def test_a_call_counts_once_if_ctrl_c_comes_as_it_is_being_recorded(buggy, model, monkeypatch, is_recorded):
    settle = Budget.settle

    def interrupted(budget, call):
        monkeypatch.setattr(Budget, "settle", settle)
        if is_recorded:
            settle(budget, call)
        raise KeyboardInterrupt

    monkeypatch.setattr(Budget, "settle", interrupted)
    outcome = buggy.json("run", "mend double", "--auto")

    assert (outcome.code, outcome.status["calls"], outcome.status["estimated"]) == (130, 1, False)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_command_that_was_cut_short_is_never_run_again_unasked(repo, how, no_sandbox):
    plan = repo.plan('shell("echo x >> log; while kill -0 $PPID; do sleep 0.05; done")')
    process = repo.spawn("exec", plan, "--auto", "--allow", "*")
    wait_for(lambda: "log" in repo and repo["log"])
    assert "is at work" in repo.exec("files()").status["message"]
    process.send_signal(how)
    assert "Traceback" not in process.communicate()[1]

    outcome = repo.json("resume")

    assert (outcome.code, repo["log"], outcome.status["files"]) == (3, "x\n", ["log"])
    assert "outcome is unknown" in outcome.status["gate"]["warning"]
    assert (repo.approve("--reject").code, repo["log"]) == (1, "x\n")


def test_an_interrupted_command_runs_again_once_approved(repo, no_sandbox):
    plan = repo.plan('shell("echo x >> log; test $(wc -l < log) = 2 || { kill -INT $PPID; sleep 600; }")')
    assert repo.spawn("exec", plan, "--auto", "--allow", "*").wait() == 130
    assert repo.json("resume").code == 3
    assert (repo.approve().code, repo["log"]) == (5, "x\nx\n")


def test_spend_is_summed_over_all_branches_and_the_state_follows_the_newest(buggy):
    before = buggy.json("run", "mend double", "--auto").status
    with sqlite3.connect(f"{os.environ['PILOTAGE_HOME']}/pilotage.db") as store:
        store.execute(
            "INSERT INTO events VALUES (?, 1000, 1, 0, 'run_stopped', '{\"reason\": \"a\"}')", [before["run"]]
        )

    after = buggy.json("runs").status

    assert (after["status"], after["steps"], after["usd"]) == ("stopped", 0, before["usd"])
