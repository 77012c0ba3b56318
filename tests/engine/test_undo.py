"""Taking back a run or a step."""

import os
import shlex
import shutil
import signal
import stat
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, given, settings, strategies as st

from tests.conftest import Repo, wait_for

LINES = "".join(f"line {number}\n" for number in range(1, 21))


def test_destroying_uncommitted_work_asks_even_with_auto_and_undo_brings_it_back(repo):
    repo.add({"a": "old\n"}).commit()
    before = repo.add({"a": "modified\r\n", "new/b": b"\xff\0"}).tree()

    asked = repo.exec('shell("git checkout -- . && git clean -fd")', "--auto", "--allow", "git *")
    assert (asked.code, repo.tree()) == (3, before)
    assert "destroy uncommitted work" in asked.status["gate"]["warning"]

    assert (repo.approve().code, repo.tree()) == (5, {"a": b"old\n"})
    assert (repo.cli("undo").code, repo.tree()) == (0, before)


def test_a_kill_during_a_snapshot_leaves_every_git_folder_as_it_was(repo, tmp_path, no_sandbox):
    Repo(tmp_path / "library").add({"l": "1\n"}).commit()
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(tmp_path / "library"), "sub")
    repo.commit()
    Repo(repo.root / "nested").add({"n": "1\n"}).commit()
    gits = repo.tree(git=True)
    # A git that stalls once it has written the snapshot's index, and leaves that index locked.
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").write_text(
        f'#!/bin/sh\ncase "$*" in *write-tree*) touch "$GIT_INDEX_FILE.lock" {tmp_path}/stalled; exec sleep 60;; esac\n'
        f'exec {shutil.which("git")} "$@"\n'
    )
    (tmp_path / "bin/git").chmod(0o755)
    plan, path = repo.plan('shell("echo 2 > sub/l; echo 2 > nested/n")'), f"{tmp_path}/bin:{os.environ['PATH']}"
    process = repo.spawn("exec", plan, "--auto", "--allow", "*", env=os.environ | {"PATH": path}, process_group=0)
    wait_for((tmp_path / "stalled").exists)

    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()

    assert repo.tree(git=True) == gits
    assert repo.json("resume").status["files"] == ["nested/n", "sub/l"]
    assert (repo.cli("undo").code, repo["sub/l"], repo["nested/n"], repo.tree(git=True)) == (0, "1\n", "1\n", gits)


def test_undo_takes_back_what_a_command_did_and_keeps_the_users_edit(repo):
    repo.add({"x.py": "x = 1\n", "z.py": "z = 1\n"}).commit()
    repo.exec('shell("mv x.py y.py")', "--auto", "--allow", "mv *")
    repo["z.py"] = "z = 2\n"

    assert (repo.cli("undo").code, repo.tree()) == (0, {"x.py": b"x = 1\n", "z.py": b"z = 2\n"})


def test_undo_keeps_the_users_edit_in_the_same_file_and_can_be_undone(repo):
    repo.add({"a": LINES}).exec('replace(read("a"), "line 20", "last")')
    repo["a"] = mine = "first\n" + repo["a"]

    assert (repo.json("undo").status["status"], repo["a"]) == ("undone", "first\n" + LINES)
    assert (repo.json("undo").status["status"], repo["a"]) == ("unverified", mine)


def test_a_conflict_is_shown_and_never_overwritten(repo):
    repo.add({"a": "1\n", "b": "1\n"}).exec('write("a", "2\\n")\nwrite("b", "2\\n")')
    repo["a"] = "mine\n"

    refused = repo.cli("undo")
    assert (refused.code, "+mine" in refused.err, repo.tree()) == (1, True, {"a": b"mine\n", "b": b"2\n"})
    assert (repo.cli("undo", "--skip-conflicts").code, repo.tree()) == (0, {"a": b"mine\n", "b": b"1\n"})


def test_one_step_can_be_undone_and_the_planner_learns_of_it(repo, model):
    first, second = 'replace(read("a"), "line 3", "three")', 'replace(read("a"), "line 17", "seventeen")'
    model.script(planner=[f"{first}\nkeep_going()", f"{second}\nkeep_going()", 'ask("Well?")', 'answer("Fine.")'])
    repo.add({"a": LINES}).json("run", "task", "--auto")

    assert "These steps did: 1, 2" in repo.cli("undo", "--step", "3").err
    assert (repo.cli("undo", "--step", "1").code, repo["a"]) == (0, LINES.replace("line 17", "seventeen"))
    repo.json("resume")
    assert "undid the changes of step 1" in model.prompts("planner")[-1]


def test_a_file_that_a_command_stops_ignoring_survives_undo(repo):
    before = repo.add({".gitignore": "local\n", "local": "mine\n"}).tree()
    repo.exec('shell(": > .gitignore")', "--auto", "--allow", "*")
    assert (repo.cli("undo").code, repo.tree()) == (0, before)


@pytest.mark.parametrize("attributes", ["* text eol=crlf", "* ident", "* working-tree-encoding=UTF-16"])
def test_gits_conversions_do_not_touch_what_undo_restores(repo, attributes):
    before = repo.add({".gitattributes": attributes, "a": "$Id: x $\r\nmixed\n"}).tree()
    repo.exec('shell("echo gone > a")', "--auto", "--allow", "*")
    assert (repo["a"], repo.cli("undo").code, repo.tree()) == ("gone\n", 0, before)


PATHS = st.sampled_from(["a", "b.txt", "é ü", "-n", "d", "d/a", "d/e/f", 'q"\n', "b.txt/in"])
CONTENTS = st.binary(max_size=20) | st.lists(
    st.sampled_from([b"\xef\xbb\xbf", b"x\n", b"y\r\n", b"\r", b"\xf1", b"\x0c", b"end"]), max_size=6
).map(b"".join)
FILES = st.tuples(st.sampled_from([0o644, 0o755, 0o600, 0o664, 0o444]), CONTENTS)
TREES = st.dictionaries(PATHS, FILES | st.sampled_from(["a", "d", "nowhere"]), max_size=5)


def plant(root, tree):
    root.mkdir(exist_ok=True)
    for path, entry in tree.items():
        if any(path.startswith(f"{other}/") for other in tree):
            continue
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(entry, str):
            (root / path).symlink_to(entry)
        else:
            (root / path).write_bytes(entry[1])
            (root / path).chmod(entry[0])


def exactly(root):
    return {
        path.relative_to(root): (mode, path.readlink() if stat.S_ISLNK(mode) else path.read_bytes())
        for path in root.rglob("*")
        if ".git" not in path.parts and not stat.S_ISDIR(mode := path.lstat().st_mode)
    }


@pytest.mark.parametrize("staged", ["true", "false"])
@settings(max_examples=10, phases=[Phase.generate], suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(TREES, st.lists(TREES, min_size=1, max_size=2), st.text("ab\n\ré", max_size=6), st.booleans())
def test_undo_and_its_undoing_are_byte_exact(tmp_path, monkeypatch, staged, first, later, text, git):
    monkeypatch.setenv("PILOTAGE_SANDBOX", staged)
    monkeypatch.setenv("PILOTAGE_SANDBOX_READ", str(tmp_path))
    folder = Path(tempfile.mkdtemp(dir=tmp_path))
    repo, plan = Repo(folder / "tree", git), f"write('written.txt', {text!r})\n"
    plant(repo.root, first | {"written.txt": (0o640, b"\xef\xbb\xbfone\r\ntwo\r\n")})
    commands = []
    for number, tree in enumerate(later):
        plant(folder / str(number), tree)
        wipe = "find . -mindepth 1 -maxdepth 1 ! -name .git ! -name written.txt -exec rm -rf {} +"
        commands.append(f"{wipe}; cp -a {shlex.quote(str(folder / str(number)))}/. .")
        plan += f"shell({commands[-1]!r})\n"
    before = exactly(repo.root)

    assert repo.exec(plan, "--auto", *(f"--allow={command}" for command in commands)).code == 5
    after = exactly(repo.root)
    assert {path: each for path, each in after.items() if path.name != "written.txt"} == exactly(folder / str(number))

    assert (repo.cli("undo", "--unsure").err, exactly(repo.root)) == ("", before)
    assert (repo.cli("undo").err, exactly(repo.root)) == ("", after)
