import os
import subprocess
import sys

from pilotage.tools.tree.unread import unread
from tests.conftest import Repo

USER = "from shop import tax\n"
SPARSE = "it is outside the sparse checkout"


def test_files_that_cannot_be_searched_are_named_if_they_may_hold_the_word(repo, only_server):
    only_server()
    repo.add({"shop.py": "def tax(): ...\n", "gone.py": USER, "far/é user.py": USER, "far/other.py": "taxes = 1\n"})
    repo.add({"far/wide.txt": USER.encode("utf-16"), "far/logo.png": b"\x89PNG\0 tax "}).commit()
    repo.git("sparse-checkout", "set", "near")
    (repo.root / "gone.py").unlink()
    repo.add({"a.py": USER.encode("utf-16"), "b.py": USER.encode("utf-32"), "c.py": USER.encode("utf-16-be")})
    repo.add({"d.py": "x = 1\n".encode("utf-16"), "nul.js": "tax('\0')\n", "font.ttf": b"\0\1\0\0 tax "})
    wide = ["a.py: it is in UTF-16", "b.py: it is in UTF-32", "c.py: it is in UTF-16"]

    assert unread(repo.workspace, ["tax"], [".py"]) == [*wide, f"far/é user.py: {SPARSE}"]
    assert unread(repo.workspace, ["tax"], [".js", ".txt"]) == [f"far/wide.txt: {SPARSE}", "nul.js: it holds NUL bytes"]
    assert len(unread(repo.workspace)) == 8

    calls = repo.exec('search("tax(es)?", "far/*.py")\nsearch("nowhere")\nfind_references("tax")').of("tool_called")
    assert calls[0]["brief"] == f"nothing (Could not read far/other.py: {SPARSE}; far/é user.py: {SPARSE})"
    assert calls[1]["brief"] == "nothing"
    assert wide[0] in calls[2]["brief"]
    assert repo.json("find", "tax").of("unread")[0]["files"][:3] == wide
    assert f"Could not read far/other.py: {SPARSE}." in repo.cli("find", "taxes").err


def test_a_partial_clone_downloads_nothing(repo, tmp_path):
    repo.add({"top.py": "", "far/other.py": "x = 1\n"}).commit()
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--sparse", "--filter=blob:none", repo.root.as_uri(), str(tmp_path / "clone"))
    clone = Repo(tmp_path / "clone", git=False)
    before = clone.tree(git=True)
    assert unread(clone.workspace, ["tax"]) == [f"far/other.py: {SPARSE}"]
    assert clone.tree(git=True) == before


def test_locked_files_are_named_unless_git_shows_that_they_lack_the_word(repo, sandbox):
    repo.add({"shop.py": "def tax(): ...\n", "user.py": USER, "other.py": "", "edited.py": "", "shut/a.py": ""})
    repo["other.py"] = "x = 1\n"
    os.utime(repo.root / "other.py", (1, 1))
    repo.commit()
    repo.add({"edited.py": "x = 2\n", "new.py": "x = 3\n"})
    for path in ("user.py", "other.py", "edited.py", "new.py", "shut"):
        (repo.root / path).chmod(0)
    as_user = ["unshare", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []
    command = [*as_user, sys.executable, "-m", "pilotage", "-C", str(repo.root), "find", "tax"]
    told = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    (repo.root / "shut").chmod(0o700)
    locked = "; ".join(f"{path}: permission denied" for path in ("edited.py", "new.py", "shut/a.py", "user.py"))
    assert told == f"Could not read {locked}.\n"
