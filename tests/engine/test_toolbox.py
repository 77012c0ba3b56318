"""The plan tools, as a plan of the user's own sees them."""

import os

import pytest

from tests.conftest import Repo, is_running, wait_for

TWINS = "def f():\n    return 0\n\n\ndef g():\n    return 0\n"


def test_replace_changes_only_the_fragment(repo):
    repo["a.py"] = TWINS
    repo.exec('replace(find_definition("g"), "return 0", "return 1")')
    assert repo["a.py"] == "def f():\n    return 0\n\n\ndef g():\n    return 1\n"


def test_replacing_nothing_is_an_error(repo):
    repo["a.py"] = TWINS
    assert "nothing would change" in repo.exec('replace(read("a.py"), "absent", "x")').status["summary"]


def test_a_held_fragment_is_found_again_after_a_command_shifts_it(repo):
    repo["a.py"] = TWINS
    plan = """
        held = search("return 0")[1]
        shell("printf '# 1\\\\n# 2\\\\n# 3\\\\n' | cat - a.py > b && mv b a.py")
        replace(held, "0", "1")
    """
    assert repo.exec(plan, "--auto", "--allow", "*").code == 5
    assert repo["a.py"] == "# 1\n# 2\n# 3\ndef f():\n    return 0\n\n\ndef g():\n    return 1\n"


def test_a_held_fragment_whose_code_is_gone_is_reported_stale(repo):
    repo["a.py"] = TWINS
    outcome = repo.exec('held = find_definition("g")\nedit(":e a.py\\n:3,6d")\nreplace(held, "0", "1")')
    assert "stale" in outcome.status["summary"]
    assert repo["a.py"] == "def f():\n    return 0\n"


def test_one_bad_edit_refuses_the_whole_script(repo):
    before = repo.add({"a.txt": "1\n2\n", "b.txt": "1\n2\n"}).tree()
    outcome = repo.exec('edit(":e a.txt\\n:1d\\n:e b.txt\\n:99d")')
    assert (outcome.code, repo.tree()) == (1, before)
    assert "b.txt, `:99d`: the file has 2 lines" in outcome.status["summary"]


@pytest.mark.parametrize(
    "plan",
    [
        'edit(":e a.py\\n:2s/2/9/")',
        'edit(":e a.py\\n:2c\\nb = 9\\n.")',
        'edit(":e a.py\\n:1,4c\\na = 1\\nb = 9\\nc = 3\\nd = 4\\n.")',
        'replace(read("a.py"), "2", "9")',
        'replace(read("a.py"), "1\\nb = 2\\nc", "1\\nb = 9\\nc")',
        'write("a.py", read("a.py").text.replace("2", "9"))',
    ],
)
def test_mixed_line_ends_differ_in_exactly_one_byte(repo, plan):
    repo["a.py"] = b"a = 1\r\nb = 2\nc = 3\r\nd = 4"
    repo.exec(plan)
    assert repo.tree() == {"a.py": b"a = 1\r\nb = 9\nc = 3\r\nd = 4"}


@pytest.mark.parametrize(
    "plan",
    [
        'edit(":e a.py\\n:2s/1/2/")',
        'replace(search("n = "), "1", "2")',
        'write("a.py", read("a.py").text.replace("1", "2"))',
    ],
)
def test_a_legacy_byte_survives(repo, plan):
    repo["a.py"] = b"# se\xf1al\nn = 1\n"
    repo.exec(plan)
    assert repo.tree() == {"a.py": b"# se\xf1al\nn = 2\n"}


def test_retyping_a_line_with_a_legacy_byte_is_refused(repo):
    repo["a.py"] = b"# se\xf1al\n"
    assert "not UTF-8" in repo.exec('write("a.py", read("a.py").text.replace("al", "ales"))').status["summary"]
    assert repo.tree() == {"a.py": b"# se\xf1al\n"}


def test_the_bom_stays_first(repo):
    repo["a.py"] = b"\xef\xbb\xbfn = 1\r\n"
    repo.exec('edit(":e a.py\\n:1i\\nimport os\\n.")')
    assert repo.tree() == {"a.py": b"\xef\xbb\xbfimport os\r\nn = 1\r\n"}


def test_link_and_mode_survive(repo):
    repo["real.sh"] = "echo 1\n"
    (repo.root / "real.sh").chmod(0o755)
    (repo.root / "link.sh").symlink_to("real.sh")

    repo.exec('edit(":e link.sh\\n:1s/1/2/")')

    assert (repo.root / "link.sh").is_symlink()
    assert (repo["real.sh"], (repo.root / "real.sh").stat().st_mode & 0o777) == ("echo 2\n", 0o755)
    repo.exec('delete("link.sh")')
    assert set(repo.tree()) == {"real.sh"}


@pytest.mark.parametrize(
    "call",
    [
        *(
            'write("link", "x")',
            'edit(":e link\\n:1d")',
            'read("link")',
            'write("up/secret", "x")',
            'delete("up/secret")',
        ),
        *(
            'read("../secret")',
            'outline("../secret")',
            'files("../*")',
            'search("key", "../secret")',
            'locate("?", "..")',
        ),
    ],
)
def test_no_path_leads_out_of_the_root(repo, tmp_path, model, call):
    (tmp_path / "secret").write_text("key\n")
    repo["a"] = "key\n"
    (repo.root / "link").symlink_to(tmp_path / "secret")
    (repo.root / "up").symlink_to(tmp_path)

    assert "outside the repository" in repo.exec(call).status["summary"]
    assert (tmp_path / "secret").read_text() == "key\n"
    assert repo.printed('print([hit.path for hit in search("key")])') == "['a']"


def test_a_made_up_fragment_is_refused(repo):
    plan = """
        import collections
        made_up = collections.namedtuple("made_up", "path start end name text version")
        memento(made_up("a", 1, 1, "", "", "../../config"))
    """
    assert "not a fragment" in repo.exec(plan).status["summary"]


def test_git_s_own_files_are_off_limits(repo):
    assert repo.exec('write(".git/hooks/pre-commit", "x")').code == 1
    assert ".git/hooks/pre-commit" not in repo


@pytest.mark.parametrize("kind", ["no commits", "detached", "sparse", "no git", "subfolder", "store inside"])
def test_edit_diff_and_undo_work_in_any_kind_of_tree(tmp_path, kind):
    repo = Repo(tmp_path if kind == "store inside" else tmp_path / "tree", git=kind != "no git")
    repo.add({"src/a.py": "x = 1\n", "far/b.py": "y = 1\n"})
    if kind in ("detached", "sparse", "subfolder"):
        repo.commit()
        repo.git(*(["sparse-checkout", "set", "src"] if kind == "sparse" else ["checkout", "-q", "--detach"]))
    gits_own = repo.tree(git=True)
    start = Repo(repo.root / "src", git=False) if kind == "subfolder" else repo

    outcome = start.exec('replace(find_definition("x"), "1", "2")\nshell("echo z > src/new")', "--auto", "--allow", "*")

    assert (outcome.code, repo["src/a.py"]) == (5, "x = 2\n")
    assert start.json("show").status["diff"] == (
        "--- a/src/a.py\n+++ b/src/a.py\n@@ -1,1 +1,1 @@\n-x = 1\n+x = 2\n"
        "--- /dev/null\n+++ b/src/new\n@@ -0,0 +1,1 @@\n+z\n"
    )
    assert (start.cli("undo").code, repo["src/a.py"], "src/new" in repo) == (0, "x = 1\n", False)
    assert repo.tree(git=True) == gits_own


def test_a_linked_worktree_cannot_reach_the_main_checkout(repo):
    repo.add({"a.py": "x = 1\n"}).commit()
    repo.git("worktree", "add", "-q", "linked")
    linked = Repo(repo.root / "linked", git=False)

    outcome = linked.exec(f'write("{repo.root}/a.py", "x = 2")')

    assert "outside the repository" in outcome.status["summary"]
    assert linked.exec('write("a.py", "x = 3")').code == 5
    assert (repo["a.py"], linked["a.py"]) == ("x = 1\n", "x = 3")


@pytest.mark.parametrize(
    ("command", "expected"), [("sleep 600 & echo up", "0 up"), ("cat", "0"), ("git commit", "1 Abort")]
)
def test_a_command_that_would_wait_comes_back_by_itself(repo, command, expected):
    repo["a"] = "1"
    repo.git("add", "a")
    for key in ("name", "email"):
        repo.git("config", f"user.{key}", "test")
    printed = repo.printed(f'r = shell("{command}")\nprint(r.exit_code, r.output)', "--auto", "--allow", "*")
    assert printed.startswith(expected)


def test_a_timeout_ends_the_group_and_keeps_the_output(repo, no_sandbox, timeout_on_cue):
    assert repo.printed('print(shell("sleep 600", timeout=1).exit_code)', "--auto", "--allow", "*") == "124"
    plan = 'r = shell("sleep 600 & echo $!; echo time is up; wait")\nprint(r.exit_code, r.output)'
    code, child, *rest = repo.printed(plan, "--auto", "--allow", "*").split()
    assert (code, "timed" in rest) == ("124", True)
    wait_for(lambda: not is_running(child))


def test_files_and_search_skip_what_is_ignored_or_binary(repo):
    repo.add(
        {
            ".gitignore": "built/\n",
            "built/a.py": "hit",
            "src/a b.py": "x\r\nhit(\r\n",
            "src/c.ts": "hit",
            "blob": b"hit\0",
        }
    )
    assert repo.printed('print(files("*.py"), files("src/**/*.{ts,tsx}"), files("src"))') == (
        "['src/a b.py'] ['src/c.ts'] ['src/a b.py', 'src/c.ts']"
    )
    assert (
        repo.printed('print([(f.path, f.start) for f in search("^hit.?$")])') == "[('src/a b.py', 2), ('src/c.ts', 1)]"
    )
    assert repo.printed('print(repr(search("hit(", context=1)[0].text))') == "'x\\nhit(\\n'"


def test_a_file_name_that_is_not_utf8_harms_nothing(repo, model):
    (repo.root / os.fsdecode(b"caf\xe9.py")).write_text("def brew():\n    return 1\n")
    model.script(planner=['print(search("brew"))', 'shell("sed -i s/1/2/ *.py")'])
    assert repo.cli("run", "mend brew", "--auto", "--allow", "*").code == 5
    assert "+    return 2" in repo.cli("show").out


def test_a_missing_file_comes_with_a_suggestion(repo):
    repo["src/util.py"] = ""
    assert "Did you mean src/util.py?" in repo.exec('read("util.py")').status["summary"]


def test_locate_returns_the_places_that_exist(repo, model):
    repo["a.py"] = TWINS
    model.script(locate="a.py:5\na.py:90-95\n../other.py:1-2")
    assert repo.printed('print([(f.name, f.start, f.end) for f in locate("Where is g?", "a.py")])') == "[('g', 5, 6)]"
    assert "5|def g():" in model.prompts("locate")[0]


def test_a_plan_of_your_own_can_use_the_coder_and_needs_no_summarizer(buggy, model):
    assert buggy.exec('memento(read("calc.py"), "it")\nset_coding_goal("Multiply.")').code == 0
    assert model.roles == ["coder"]


@pytest.mark.parametrize(
    ("before", "plan", "after"),
    [
        (b"a\nb\n", 'replace(read("f", 1, 1), "a\\n", "a")', b"ab\n"),
        (b"a\nb", 'replace(read("f"), "b", "b\\n")', b"a\nb\n"),
        (b"a\r\r\nb\r\r\n", 'write("f", read("f").text.replace("b", "c"))', b"a\r\r\nc\r\r\n"),
        (b"a\xf1\na\xe9\nz\n", 'write("f", read("f", 2, 3).text)', b"a\xf1\na\xe9\nz\n"),
        (b"x\n", 'write("f", "\\ufffd\\n")', "\ufffd\n".encode()),
    ],
)
def test_odd_line_ends_and_bytes_are_kept_or_the_edit_is_refused(repo, before, plan, after):
    repo["f"] = before
    repo.exec(plan)
    assert repo.tree() == {"f": after}
