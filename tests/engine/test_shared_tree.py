"""A command shares the tree with the user, their servers and git, and none of them loses anything to it."""

import os
import signal
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest

from pilotage.tools.tree import open_files
from tests.conftest import Repo
from tests.engine.test_commands_effects import shell, waiting_command


@pytest.fixture(params=["on a stage", "between snapshots"])
def both_ways(request, monkeypatch, sandbox):
    monkeypatch.setenv("PILOTAGE_SANDBOX", str(request.param == "on a stage"))


def sql(statement):
    code = f"import sqlite3; c = sqlite3.connect('dev.db'); print(c.execute('{statement}').fetchall()); c.commit()"
    return f'python3 -c "{code}; c.close()"'


def folders(repo):
    found = (path for path in repo.root.rglob("*") if path.is_dir() and ".git" not in path.parts)
    return {str(path.relative_to(repo.root)): stat.S_IMODE(path.stat().st_mode) for path in found}


def test_a_database_that_a_server_has_open_can_be_read_and_is_never_replaced(repo, sandbox):
    repo[".gitignore"] = "dev.db*\n"
    made = shell(repo, sql("create table t(n)")).status["run"]
    with closing(sqlite3.connect(repo.root / "dev.db", isolation_level=None)) as server:
        server.execute("select * from t")
        assert "Another program has dev.db open" in repo.cli("undo", made).err
        server.executescript("pragma journal_mode=wal; insert into t values (1)")

        read, write = shell(repo, sql("select * from t")), shell(repo, sql("delete from t"))

        assert (read.of("plan_printed")[0]["text"].strip(), read.status["files"]) == ("[(1,)]", [])
        assert "dev.db, which another program has open" in write.status["gate"]["warning"]
        server.execute("insert into t values (2)")
    with closing(sqlite3.connect(repo.root / "dev.db")) as later:
        assert later.execute("select * from t").fetchall() == [(1,), (2,)]


def test_a_database_is_known_by_its_locks_if_its_program_cannot_be_seen(repo, monkeypatch):
    monkeypatch.setattr(open_files, "_open_for_writing", lambda _: [])
    with closing(sqlite3.connect(repo.root / "dev.db")) as server:
        server.executescript("pragma journal_mode=wal; create table t(n)")
        assert open_files.OpenFiles(repo.root).is_database("dev.db")
    assert not open_files.OpenFiles(repo.root).is_database("dev.db")


def test_logs_get_the_lines_of_both_and_a_file_that_was_only_opened_is_no_conflict(
    repo, sandbox, tmp_path, monkeypatch
):
    repo.add({".gitignore": "*.log\nserved\n", "app.log": "up\n", "served": "up\n", "opened": "old\n"})
    with (repo.root / "served").open("a", buffering=1) as server:
        work = "echo command | tee -a app.log served; : >> opened; echo 1 > made"
        _, finish = waiting_command(repo, tmp_path, monkeypatch, work)
        repo.add({"app.log": "up\nserver\n", "opened": "mine\n"})
        finish()
        server.write("later\n")
    assert [repo[path] for path in ("app.log", "served", "opened", "made")] == [
        "up\nserver\ncommand\n",
        "up\ncommand\nlater\n",
        "mine\n",
        "1\n",
    ]


def test_a_log_that_has_moved_on_does_not_hold_up_undo(repo, sandbox):
    repo.add({".gitignore": "*.log\n", "app.log": "up\n"})
    shell(repo, "echo command >> app.log; echo 1 > made")
    repo["app.log"] = "rotated\n"
    assert (repo.cli("undo").code, "made" in repo, repo["app.log"]) == (0, False, "rotated\n")


def test_a_file_that_the_user_renames_while_a_command_edits_it_does_not_come_back(repo, sandbox, tmp_path, monkeypatch):
    repo["a"] = "old\n"
    _, finish = waiting_command(repo, tmp_path, monkeypatch, "sed -i s/old/new/ a")
    (repo.root / "a").rename(repo.root / "b")
    assert ("Conflict: a was moved" in finish(), repo.tree()) == (True, {"b": b"old\n"})
    [kept] = Path(os.environ["PILOTAGE_HOME"]).glob("trees/*/tmp/unwritten-*/a")
    assert kept.read_text() == "new\n"


def test_an_interrupted_git_command_leaves_the_tree_and_git_in_step(repo, sandbox, committer, tmp_path, monkeypatch):
    repo.add({"a": "1\n", "b": "1\n"}).commit()
    repo.git("checkout", "-qb", "other")
    repo.add({"b": "merged\n"}).commit()
    repo.git("checkout", "-q", "-")
    repo["a"] = "stashed\n"
    repo.git("stash")
    process, _ = waiting_command(repo, tmp_path, monkeypatch, "git merge -q other && git stash pop")

    process.send_signal(signal.SIGINT)
    process.communicate()

    assert (repo["a"], repo["b"], repo.git("status", "-s")) == ("stashed\n", "merged\n", " M a\n")


def test_a_path_that_a_command_only_reads_may_be_the_users_work(repo, no_sandbox, committer, tmp_path, monkeypatch):
    repo.add({"src/a.py": "1\n", "test.py": "1\n", "lib.py": "1\n"}).commit()
    work = "grep -r 1 src test.py > found; cp lib.py src"
    _, finish = waiting_command(repo, tmp_path, monkeypatch, work, "--commit")
    repo.add({"src/mine.py": "2\n", "test.py": "2\n"})

    assert "src/mine.py, test.py" in finish()

    assert repo.git("show", "--format=", "--name-only") == "found\nsrc/lib.py\n"
    repo.cli("undo")
    assert (sorted(repo.tree()), repo["test.py"]) == (["lib.py", "src/a.py", "src/mine.py", "test.py"], "2\n")


def test_undo_brings_back_seeming_build_output_repositories_and_folders(repo, both_ways):
    repo.add({".gitignore": "out/\ndata/\nclones/\n", "out/results.csv": "1,2\n", "study/notes": "1\n"}).commit()
    repo.add({"data/out/a": "a", "data/target/b": "b", "study/out/c": "c", "keys/one": "1"})
    (repo.root / "study/empty").mkdir()
    (repo.root / "study").chmod(0o700)
    for top in ("clones/library", "nested"):
        Repo(repo.root / top).add({"l": "1\n"}).commit()
    before = repo.tree(), folders(repo)

    shell(repo, "mv out/results.csv . && rm -rf data study clones && mv nested moved && chmod 500 keys")

    assert sorted(repo.tree()) == [".gitignore", "keys/one", "moved/l", "results.csv"]
    assert (repo.git("-C", "moved", "log", "--format=%s"), "nested" in repo) == ("state\n", False)
    assert (repo.cli("undo").code, repo.tree(), folders(repo)) == (0, *before)
    for top in ("clones/library", "nested"):
        assert (repo.git("-C", top, "status", "-s"), repo.git("-C", top, "show", "HEAD:l")) == ("", "1\n")


def test_a_program_that_moves_half_of_a_nested_repository_moves_none_of_it(repo, sandbox):
    Repo(repo.root / "nested").add({"l": "1\n"}).commit()
    outcome = shell(repo, "python3 -c \"import shutil; shutil.move('nested', 'moved')\"")
    assert ("`mv` or `rm -r`" in outcome.status["summary"], sorted(repo.tree())) == (True, ["nested/l"])


def test_a_program_that_hides_its_errors_can_rename_a_folder_with_the_network_open(repo, sandbox):
    repo.add({"old/deep/a": "1\n", "run.py": "import os\nos.rename('old', 'new')\n"})
    shell(repo, "python3 run.py 2> /dev/null; true", "--network")
    assert (sorted(repo.tree()), "old" in repo) == (["new/deep/a", "run.py"], False)


def test_hard_links_stay_and_what_a_command_leaves_as_it_was_is_not_stored(repo, sandbox):
    repo.add({".gitignore": "*.bin\n", "a": "1\n", "large.bin": os.urandom(2_000_000)})
    os.link(repo.root / "a", repo.root / "b")

    shell(repo, "chmod -R u+r .; echo 2 >> a; ln a c")

    assert (repo["b"], (repo.root / "a").stat().st_nlink) == ("1\n2\n", 3)
    stored = Path(os.environ["PILOTAGE_HOME"]).rglob("*")
    assert sum(file.stat().st_size for file in stored if file.is_file()) < 1_000_000
    repo.cli("undo")
    assert (repo["b"], (repo.root / "a").stat().st_nlink) == ("1\n", 2)


def test_the_contents_of_an_ignored_file_are_not_committed_under_another_name(repo, sandbox, committer):
    repo.add({".gitignore": "/.env\n/frontend/local.json\n/notes\n", "frontend/app.js": "1\n"}).commit()
    repo.add({".env": "MODE=a\nAPI_TOKEN=zq81Kd02mXv7Lw93\n", "frontend/local.json": "{}\n", "notes": "private\n"})
    command = "sed -i.bak s/=a/=b/ .env; mv frontend web; cp notes copy; tail -1 .env > part; head -1 .env > example"

    outcome = shell(repo, command, "--commit")

    assert repo.git("ls-files") == ".gitignore\nexample\nweb/app.js\n"
    assert any(".env.bak, copy, part, web/local.json" in each["text"] for each in outcome.of("warned"))
