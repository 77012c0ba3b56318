"""A command's effects are its own, and all of them can be undone: on a stage, and between snapshots."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from pilotage.engine.session.log import Log
from pilotage.records.events import CommandEnded
from pilotage.tools.tree import renames, snapshots
from tests.conftest import Repo, is_running, wait_for

IGNORED = {".gitignore": ".env\ndata/\nnode_modules/\n", ".env": "MODE=mine\n", "data/db.sqlite": b"\0rows"}
DESTROY = "echo MODE=theirs > .env; rm data/db.sqlite"
RENAME = "python3 -c \"import os; os.rename('old', 'new')\""


@pytest.fixture(params=["on a stage", "in the sandbox with no overlay", "with no sandbox"])
def way(request, monkeypatch, sandbox, user_settings):
    """Settings, not patches, so that they hold in other processes. A store inside the tree rules an overlay out."""
    if request.param == "with no sandbox":
        monkeypatch.setenv("PILOTAGE_SANDBOX", "false")
    elif request.param != "on a stage":
        monkeypatch.setenv("PILOTAGE_HOME", str(request.getfixturevalue("repo").root / ".git/home"))
    return request.param


def shell(repo, command, *options):
    return repo.exec(f"print(shell({command!r}).output)", "--auto", "--allow", command, *options)


def test_what_a_command_does_to_ignored_files_is_shown_and_undone(repo, way):
    before = repo.add(IGNORED).tree()
    outcome = shell(repo, DESTROY)
    assert (outcome.status["files"], "data/db.sqlite" in repo) == ([".env", "data/db.sqlite"], False)
    assert (repo.cli("undo").code, repo.tree()) == (0, before)


def test_ignored_files_are_undone_for_a_user_who_is_not_root(sandbox):
    """As root, a user namespace makes us another user, with no rights beyond our own files."""
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo(Path(folder, "tree")).add(IGNORED | {"old/a": "1"})
        before, plan = repo.tree(), repo.plan(f"shell({f'{DESTROY}; id -u > who; {RENAME}; chmod 555 new'!r})")
        as_user = ["unshare", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []

        def pilotage(*words):
            command = [*as_user, sys.executable, "-m", "pilotage", "--json", "-C", repo.root, *words]
            return subprocess.run(command, capture_output=True, text=True, check=False).stdout

        assert '"before": null, "sandboxed": true' in pilotage("exec", plan, "--auto", "--allow", "rm data/db.sqlite")
        assert (repo[".env"], repo["who"] != "0\n", repo["new/a"]) == ("MODE=theirs\n", True, "1")
        pilotage("undo")
        assert repo.tree() == before


def waiting_command(repo, tmp_path, monkeypatch, work, *options):
    """Starts a command that does some work and then waits until the returned function is called."""
    (signals := tmp_path / "signals").mkdir()
    monkeypatch.setenv("PILOTAGE_SANDBOX_WRITE", str(signals))
    command = f"{work}; touch {signals}/began; until test -e {signals}/go; do sleep 0.05; done"
    (plan := tmp_path / "waiting.py").write_text(f"shell({command!r})")
    process = repo.spawn("exec", plan, "--auto", "--allow", command, *options)
    wait_for((signals / "began").exists)
    return process, lambda: (signals / "go").touch() or process.communicate()[0]


def test_what_the_user_saves_during_a_command_is_neither_committed_nor_undone(
    repo, way, committer, tmp_path, monkeypatch
):
    repo.add({"mine.py": "a = 1\n", "theirs.py": "b = 1\n"}).commit()
    _, finish = waiting_command(repo, tmp_path, monkeypatch, "echo 'b = 2' > theirs.py", "--commit")
    repo["mine.py"] = "a = 2\n"

    said = finish()

    assert (repo.git("show", "--format=", "--name-only"), repo.git("status", "--porcelain")) == (
        "theirs.py\n",
        " M mine.py\n",
    )
    undone = repo.cli("undo")
    assert (repo["mine.py"], repo["theirs.py"]) == ("a = 2\n", "b = 1\n")
    assert ("mine.py" in said, "mine.py" in undone.out) == (way != "on a stage",) * 2


def test_a_signal_just_after_a_commands_last_file_is_written_leaves_it_on_record(repo, sandbox, monkeypatch):
    emit, signals = Log.emit, [KeyboardInterrupt]

    def interrupted(run, *events):
        if signals and any(isinstance(event, CommandEnded) for event in events):
            raise signals.pop()
        emit(run, *events)

    monkeypatch.setattr(Log, "emit", interrupted)
    assert (shell(repo, "echo 1 > a").code, "a" in repo) == (130, True)
    assert (repo.cli("undo").code, repo.tree()) == (0, {})


def test_a_change_whose_author_is_in_doubt_is_undone_only_on_request(repo, no_sandbox):
    repo.add({"make.sh": "echo made > result\n"})
    shell(repo, "sh make.sh")
    refused = repo.cli("undo")
    assert (refused.code, "--unsure" in refused.err, "result" in repo) == (1, True, True)
    assert (repo.json("undo", "--unsure").status["status"], "result" in repo) == ("undone", False)


def test_a_file_that_both_the_user_and_a_command_wrote_stays_the_users(repo, sandbox, tmp_path, monkeypatch):
    repo["a"] = "old\n"
    _, finish = waiting_command(repo, tmp_path, monkeypatch, "echo theirs > a; touch b")
    repo["a"] = "mine\n"
    assert ("Conflict: a was saved" in finish(), repo.tree()) == (True, {"a": b"mine\n"})


def test_a_file_that_the_user_renames_after_a_crash_does_not_come_back(repo, way, tmp_path, monkeypatch):
    repo.add({"util.py": "x = 1\n", "rows": "1\n"}).commit()
    process, _ = waiting_command(repo, tmp_path, monkeypatch, "cat util.py > log; rm rows")
    process.kill()
    process.communicate()
    (repo.root / "util.py").rename(repo.root / "helpers.py")

    repo.cli("undo")

    assert repo.tree() == {"helpers.py": b"x = 1\n", "rows": b"1\n"}


@pytest.mark.parametrize("decision", ["reject", "request"])
def test_a_policy_on_paths_holds_for_what_a_script_writes(repo, user_settings, sandbox, decision):
    user_settings(f'[[policies]]\ntool = "change"\npath = "migrations/**"\ndecision = "{decision}"')
    before = repo.add({"gen.sh": "mkdir migrations; echo 1 > migrations/one; echo 1 > other"}).tree()

    outcome = shell(repo, "sh gen.sh")

    assert (outcome.code, repo.tree()) == (1 if decision == "reject" else 3, before)
    if decision == "request":
        assert (repo.approve().status["files"], repo["migrations/one"]) == (["migrations/one", "other"], "1\n")


def test_dependencies_and_build_output_are_written_through_and_named(repo, sandbox):
    repo.add({".gitignore": "dist\n", "node_modules/old/a.js": "1", "build/kept.sh": "1\n"})
    command = "rm -r node_modules; mkdir -p node_modules/new dist empty; touch node_modules/new/b.js dist/c; echo 2 > build/kept.sh"

    [ended] = shell(repo, command).of("command_ended")

    assert (ended["unsaved"], [file["path"] for file in ended["change"]]) == (
        ["dist", "node_modules"],
        ["build/kept.sh"],
    )
    assert [path in repo for path in ("node_modules/old", "node_modules/new/b.js", "dist/c", "empty")] == [
        False,
        *[True] * 3,
    ]


@pytest.mark.parametrize("command", ["mv old new", RENAME])
def test_a_command_can_rename_a_folder_where_the_kernel_cannot_hold_its_calls(repo, sandbox, monkeypatch, command):
    monkeypatch.setattr(renames, "_MACHINES", {})
    before = repo.add({"old/deep/a": "1\n"}).tree()
    shell(repo, command)
    assert (repo.tree(), "old" in repo) == ({"new/deep/a": b"1\n"}, False)
    assert (repo.cli("undo").code, repo.tree()) == (0, before)


def test_a_file_over_the_size_limit_is_undone_too(repo, sandbox):
    before = repo.add({".gitignore": "*.db", "a.db": os.urandom(1000) * 21_000, "b.db": bytes(21_000_000)}).tree()
    assert shell(repo, "echo more >> a.db; rm b.db").status["files"] == ["a.db", "b.db"]
    assert (repo.cli("undo").code, repo.tree() == before) == (0, True)


def test_large_untracked_data_is_not_copied_and_is_kept_from_harm(repo, way, monkeypatch):
    monkeypatch.setattr(snapshots, "MAX_UNTRACKED_BYTES", 100_000)
    repo.add({"a.py": "def old(): ...\n", "b.py": "from a import old\n"}).commit()
    repo["data.bin"] = data = os.urandom(2_000_000)
    assert repo.cli("rename", "a.py:old", "new", "--auto").code == 5

    outcome = shell(repo, "echo 1 > note" if way == "on a stage" else "echo 1 > data.bin")

    stored = sum(file.stat().st_size for file in Path(os.environ["PILOTAGE_HOME"]).rglob("*") if file.is_file())
    assert (stored < 1_000_000, (repo.root / "data.bin").read_bytes() == data) == (True, True)
    assert way != "with no sandbox" or "data.bin" in outcome.status["gate"]["warning"]


def test_a_home_folder_is_refused_and_in_a_repository_of_dotfiles_its_keys_stay_unread(tmp_path, monkeypatch, sandbox):
    home = Repo(tmp_path / "user", git=False).add({".ssh/id": "private words", ".vimrc": "", "letter.txt": ""})
    monkeypatch.setenv("HOME", str(home.root))
    refused = home.exec("print(files())")
    assert (refused.code, "home folder" in refused.status["message"]) == (2, True)

    home.git("init", "-q")
    home.git("add", ".vimrc")

    assert home.printed("print(files())") == "['.vimrc']"
    assert "private words" not in home.printed('print(shell("cat .ssh/id; true").output)')
    assert home.exec('read(".ssh/id")').code == 1


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_during_a_commits_hook_leaves_no_commit_and_no_process(repo, committer, tmp_path, how):
    repo.add({"a": "1\n", "b": "1\n"}).commit()
    repo[".git/hooks/pre-commit"] = f"#!/bin/sh\ntest -e {tmp_path}/pid && exit\necho $$ > {tmp_path}/pid\nsleep 600\n"
    (repo.root / ".git/hooks/pre-commit").chmod(0o755)
    process = repo.spawn("exec", repo.plan('write("a", "2\\n")'), "--auto", "--commit")
    wait_for(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())

    process.send_signal(how)
    process.communicate()

    wait_for(lambda: not is_running((tmp_path / "pid").read_text().strip()))
    assert repo.git("log", "--format=%s") == "state\n"
    assert (repo.json("resume").code, repo.git("ls-tree", "--name-only", "HEAD"), repo.git("status", "-s")) == (
        5,
        "a\nb\n",
        "",
    )


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows a daemon's environment")
@pytest.mark.parametrize("is_killed", [True, False])
def test_nothing_that_a_check_started_outlives_it(repo, tmp_path, is_killed):
    daemon = (
        f"setsid sh -c 'echo $$ > {tmp_path}/pid; exec sleep 600' & until test -s {tmp_path}/pid; do sleep 0.05; done"
    )
    process = repo.spawn("exec", repo.plan('write("a", "1")'), "--auto", "--check", daemon + "; sleep 600" * is_killed)
    wait_for(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())
    if is_killed:
        process.kill()
    process.communicate()
    wait_for(lambda: not is_running((tmp_path / "pid").read_text().strip()))


@pytest.mark.parametrize("harm", ["empty objects", "empty index", "no trees"])
def test_a_damaged_store_heals_for_new_runs_and_says_what_is_lost(repo, no_sandbox, tmp_path, harm):
    repo.add({"a": "first\n", "b": "kept\n"})
    run = shell(repo, "echo second > a").status["run"]
    for file in (tmp_path / "home").glob("trees/*/git/" + ("objects/??/*" if harm == "empty objects" else "snapshot")):
        file.unlink()
        file.touch()
    if harm == "no trees":
        shutil.rmtree(tmp_path / "home/trees")
    assert "is damaged" in repo.cli("doctor").out

    assert shell(repo, "echo gone > b").status["files"] == ["b"]
    assert (repo.cli("undo").code, repo["b"]) == (0, "kept\n")
    old = repo.cli("undo", run)
    assert (old.code, "lost the earlier contents of a" in old.err) == (
        (0, False) if harm == "empty index" else (1, True)
    )


def test_prune_frees_a_full_disk(repo, tmp_path, sandbox):
    (tmp_path / "home").mkdir()
    repo["a"] = os.urandom(500_000)
    pilotage = f"{sys.executable} -m pilotage -C '{repo.root}'"
    plan = repo.plan('delete("a")')
    script = f"{pilotage} exec {plan} --auto; cat /dev/zero > {tmp_path}/home/ballast; {pilotage} doctor; {pilotage} prune --days 0"
    small_disk = ["bwrap", "--dev-bind", "/", "/", "--size", "3000000", "--tmpfs", tmp_path / "home"]
    done = subprocess.run(
        [*small_disk, "sh", "-c", f"{script} && {pilotage} runs"], capture_output=True, text=True, check=False
    )
    assert (done.returncode, "is full" in done.stdout, "No runs yet" in done.stdout) == (0, True, True), done.stderr


def test_the_runs_of_a_renamed_repository_can_be_found(repo, tmp_path):
    repo.exec('write("a", "1")')
    moved = Repo(repo.root.rename(tmp_path / "renamed"), git=False)
    assert f"was made in {repo.root}" in moved.cli("undo").err
