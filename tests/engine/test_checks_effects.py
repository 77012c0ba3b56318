"""Checks run in the real tree, and destroy nothing there that cannot be had again."""

import os

import pytest

from pilotage.tools.tree import snapshots
from tests.conftest import wait_for

DESTROY = "rm -f data/db.sqlite; echo theirs > draft.txt; echo theirs > edited.txt"


@pytest.fixture
def precious(repo):
    repo.add({".gitignore": "data/\n", "edited.txt": "committed\n"}).commit()
    return repo.add({"data/db.sqlite": b"\0rows", "draft.txt": "mine\n", "edited.txt": "mine\n"})


@pytest.mark.parametrize("has_sandbox", ["true", "false"])
def test_what_a_check_destroys_is_named_and_can_be_undone(precious, sandbox, committer, monkeypatch, has_sandbox):
    monkeypatch.setenv("PILOTAGE_SANDBOX", has_sandbox)
    before = precious.tree()

    outcome = precious.exec('write("a", "1")', "--auto", "--commit", "--check", DESTROY)

    assert "data/db.sqlite, draft.txt, edited.txt" in outcome.of("warned")[0]["text"]
    assert (outcome.status["files"], precious.git("show", "--format=", "--name-only")) == (["a"], "a\n")
    assert ("--unsure" in precious.cli("undo").out, "a" in precious, precious["draft.txt"]) == (True, False, "theirs\n")
    assert (precious.json("undo", "--unsure").status["status"], precious.tree()) == ("undone", before)


def test_what_a_check_destroyed_before_a_crash_can_be_undone(precious):
    before = precious.tree()
    process = precious.spawn("exec", precious.plan('write("a", "1")'), "--auto", "--check", f"{DESTROY}; sleep 600")
    wait_for(lambda: precious["edited.txt"] == "theirs\n")
    process.kill()
    process.communicate()
    assert (precious.cli("undo", "--unsure").code, precious.tree()) == (0, before)


def test_what_a_check_destroys_while_judging_anyones_change_can_be_undone(precious, sandbox):
    before = precious.tree()
    run = precious.json("check", "--check", DESTROY).status["run"]
    assert (precious.cli("undo", run, "--unsure").code, precious.tree()) == (0, before)


@pytest.mark.parametrize("harm", ["rm data/db.sqlite", "echo 1 > data/db.sqlite"])
def test_a_sandboxed_check_is_kept_from_what_is_too_large_to_save(precious, sandbox, monkeypatch, harm):
    monkeypatch.setattr(snapshots, "MAX_UNTRACKED_BYTES", 100_000)
    precious.add({"Makefile": f"test:\n\t@{harm}\n", "data/db.sqlite": (data := os.urandom(200_000))})

    gate = precious.exec('write("a", "1")').status["gate"]

    assert ("too large to save" in gate["warning"], (precious.root / "data/db.sqlite").read_bytes()) == (True, data)


def test_the_saved_neighbours_of_many_unsaved_files_stay_writable(repo, monkeypatch):
    monkeypatch.setattr(snapshots, "MAX_UNTRACKED_BYTES", 5000)
    repo.add({"app/code.py": ""}).commit()
    beside = {f"app/{number}.bin": "x" * 9000 for number in range(110)}
    repo.add(beside | {f"data/sets/{number}.bin": "x" * 9000 for number in range(110)} | {"data/notes": "1"})
    workspace = repo.workspace
    assert snapshots.unsaved(workspace, snapshots.take(workspace)) == sorted([*beside, "data/sets"])
