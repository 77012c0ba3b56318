"""Repositories out of the ordinary: objects named by SHA-256, and submodules."""

import shutil
from pathlib import Path

import pytest

from tests.conftest import Repo


@pytest.fixture
def sha256(tmp_path, committer, user_settings):
    user_settings("checks = []")
    repo = Repo(tmp_path / "long names", git=False)
    repo.git("init", "-q", "-b", "main", "--object-format=sha256")
    repo.add(
        {"a.py": "def a():\n    return 1\n", "gone.txt": "x\n", "same.txt": "y\n", ".gitattributes": "*.txt eol=crlf\n"}
    )
    repo.commit()
    return repo


def test_review_and_check_read_a_sha256_repository(sha256, model):
    def titles(*options):
        return [unit["title"] for unit in sha256.json("review", *options).of("unit")]

    model.script(reviewer="none")
    sha256.git("checkout", "-qb", "work")
    sha256.add({"a.py": "def a():\n    return 2\n"}).git("commit", "-qam", "Return two")
    sha256.add({"b.py": "def b():\n    return 1\n"}).git("add", "b.py")
    sha256.add({"b.py": "def b():\n    return 1\ndef c():\n    return 1\n", "same.txt": "y\r\n"})

    assert [len(titles(*options, "--no-model")) for options in (["--staged"], [])] == [1, 2]
    assert len(titles("--base", "main")) == 3
    assert "Return two" in model.prompts("reviewer")[0]
    assert "-|    return 1" in model.prompts("reviewer")[0]
    assert sha256.json("check", "--base", "main", "--check", "grep -q 2 a.py").code == 0


def test_a_run_commits_in_a_worktree_of_a_sha256_repository(sha256):
    status = sha256.exec('write("a.py", "A = 1\\n")\ndelete("gone.txt")', "--auto", "--worktree", "--commit").status

    assert len(status["commit"]) == 64
    assert sha256.git("diff", "--name-status", "main", status["branch"]) == "M\ta.py\nD\tgone.txt\n"


def with_submodule(outer, inner, path):
    outer.git(
        "-c", "protocol.file.allow=always", "submodule", "add", "-q", "--name", f"my.{path}", str(inner.root), path
    )
    outer.commit()


def test_a_worktree_gets_its_submodules_from_the_origin_and_not_from_their_remotes(repo, tmp_path, user_settings):
    user_settings("checks = []")
    deep, library = (Repo(tmp_path / "remotes" / name).add({"name": name}) for name in ("deep", "library"))
    deep.commit()
    with_submodule(library, deep, "deep")
    with_submodule(repo, library, "the lib")
    with_submodule(repo, deep, "unused")
    with_submodule(repo, deep, "ahead")
    repo.git("-c", "protocol.file.allow=always", "submodule", "update", "-q", "--init", "--recursive")
    repo.git("submodule", "deinit", "-q", "unused")
    repo.git("update-index", "--cacheinfo", f"160000,{'1' * 40},ahead")
    repo.git("commit", "-qm", "Point at a commit that nobody has")
    shutil.rmtree(tmp_path / "remotes")
    settings = repo[".git/config"]

    outcome = repo.exec('print("hello")', "--auto", "--worktree")

    made = Repo(Path(outcome.of("run_started")[0]["root"]), git=False)
    assert (made["the lib/name"], made["the lib/deep/name"], "unused/name" in made) == ("library", "deep", False)
    assert made.git("-C", "the lib", "remote", "get-url", "origin").strip() == str(library.root)
    assert [each["text"][:19] for each in outcome.of("warned") if "submodule" in each["text"]] == [
        "The submodule ahead"
    ]
    assert repo[".git/config"] == settings
