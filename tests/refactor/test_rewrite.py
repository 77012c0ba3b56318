"""Structural search and replace."""

import pytest

from pilotage.records.errors import ToolError
from pilotage.refactor.rewrite import rewrite
from pilotage.tools.symbols import patterns
from tests.conftest import Repo
from tests.tools.test_notebooks import cell, notebook


@pytest.fixture
def rewritten(tmp_path):
    """Gives a file's new text, and the line and reason of each leftover."""

    def apply(path, text, pattern, replacement):
        workspace = Repo(tmp_path / "tree", git=False).add({path: text}).workspace
        [file], report = rewrite(workspace, pattern, replacement, path)
        new = workspace.objects.get(file.after.blob).decode("utf-8", "surrogateescape")
        return new, [(each.start, each.reason) for each in report.leftovers]

    return apply


@pytest.mark.parametrize(
    ("pattern", "replacement", "old", "new"),
    [
        ("f($A)", "g($A)", "é = '😀 f(1)'; f(f(é))  # f(2)", "é = '😀 f(1)'; g(g(é))  # f(2)"),
        ("f($$$A)", "g($$$A, k=1)", "f()\nf(1, 2,)", "g(k=1)\ng(1, 2, k=1)"),
        ("f($A, $A, $_)", "g($A)", "f(a, a, 1)\nf(a, b, 1)", "g(a)\nf(a, b, 1)"),
        ("f($A)", "$A * 2", "f(a + b)\nf(a.b)\nf(f(c)) ** 3", "(a + b) * 2\na.b * 2\n(c * 2 * 2) ** 3"),
        ("f($$$A)", "-$$$A", "f(a + b)", "-(a + b)"),
        ("f($A, $B)", "$A - $B", "3 * f(a * b, c - d)", "3 * (a * b - (c - d))"),
        ("f($A)", "$A.real", "not f(a or b), f(1), f('a' + b), f(-c)", "not (a or b).real, (1).real, ('a' + b).real, (-c).real"),
        ("f($A)", "$A", "x = f(a if b else c).d\ny = f(a\n  .b())\nz = f(a +\n  b)", "x = (a if b else c).d\ny = (a\n  .b())\nz = (a +\n  b)"),
        ("f($A, $B)", "assert $A == $B", "f(a or b, c < d)", "assert (a or b) == (c < d)"),
        ("f($A)", "log('got $A')", "f(a + b)", "log('got a + b')"),
        ("f($$$A)", "g($$$A)", "if x:\n    f(  # why\n        a,  # one\n        b,  # two\n    )", "if x:\n    g(  # why\n        a,  # one\n        b,  # two\n    )"),
        ("f($A, $B)", "g($B, $A)", "f(\n    a,\n    [\n        b,\n    ],\n)", "g(\n    [\n        b,\n    ],\n    a,\n)"),
        ("$A.f()", "$A.g()", "x = (\n    a.b()\n    .f()\n)", "x = (\n    a.b()\n    .g()\n)"),
        (
            "with lock:\n    $$$BODY",
            "if x:\n    with guard:\n        $$$BODY",
            "def f():\n\twith lock:\n\t\t# why\n\t\ta('''\n\t\ttext''')\n\n\t\tb()  # end\n\tc()",
            "def f():\n\tif x:\n\t\twith guard:\n\t\t\t# why\n\t\t\ta('''\n\t\ttext''')\n\n\t\t\tb()  # end\n\tc()",
        ),
        ("if True:\n    $$$BODY", "$$$BODY", "def f():\n    if True:\n        a()\n        b()", "def f():\n    a()\n    b()"),
        ("log($$$)", "", "def f():\n    log(1)\n    log(2)\n    a()", "def f():\n    a()"),
        ("@old($A)", "@new($A)", "@old(1)\ndef f(): ...", "@new(1)\ndef f(): ..."),
    ],
)  # fmt: skip
def test_python_keeps_its_meaning_and_layout(rewritten, pattern, replacement, old, new):
    assert rewritten("a.py", f"{old}\n", pattern, replacement) == (f"{new}\n", [])


@pytest.mark.parametrize(
    ("path", "pattern", "replacement", "text"),
    [
        ("a.go", "fmt.old($A)", "fmt.new($A)", "package a\n\nfunc f() {\n\tx := fmt.old(\n\t\t1,\n\t)\n\tfmt.old(x)\n}\n"),
        ("a.json", '"old": "$A"', '"new": "$A"', '{"a": {"old": "b"}}\n'),
        ("a.css", "old: $A", "new: $A", "a { old: red; }\n"),
        ("a.yml", "old: $A", "new: $A", "a:\n  old: b c\n"),
        ("a.html", "<old>$$$A</old>", "<new>$$$A</new>", "<p><old>a <i>b</i></old></p>\n"),
        ("a.md", "# old", "# new", "# old\n\ntext\n"),
        ("a.sh", "old $A", "new $A", 'old "$x" | cat\n'),
        ("a.ts", "const old = $A", "const new1 = $A", "const old = 1;\n"),
        ("a.java", "void old() { $$$B }", "void new1() { $$$B }", "class A {\n  void old() {\n    a();\n    b();\n  }\n}\n"),
        ("a.hs", "old $A", "new $A", "f = old 1\n"),
        ("a.nix", "old $A", "new $A", "{ a = old 1; }\n"),
        *(
            (f"a.{suffix}", "old($A)", "new1($A)", text.replace("@", "old(1 + 2)"))
            for suffixes, text in {
                "c cpp dart": "void f() { @; x = @; }\n",
                "cs java": "class A { void f() { @; x = @; } }\n",
                "js ts tsx ex rb lua tf swift": "x = @\n",
                "kt scala": "val x = @\n",
                "php": "<?php $x = @;\n",
                "rs": "fn f() { let x = @; }\n",
                "sol": "contract A { function f() public { @; } }\n",
                "zig": "const x = @;\n",
            }.items()
            for suffix in suffixes.split()
        ),
    ],
)  # fmt: skip
def test_every_language_is_rewritten(rewritten, path, pattern, replacement, text):
    name = "new1" if "new1" in replacement else "new"
    assert rewritten(path, text, pattern, replacement) == (text.replace("old", name), [])


@pytest.mark.parametrize(
    ("path", "pattern", "replacement", "fit", "unfit", "reason"),
    [
        ("a.py", "from a import b", "from c import b", "from a import b", "from a import b, d", "more than the pattern"),
        ("a.js", "var $A = $B", "let $A = $B", "var a = 1;", "var b = 2, c = 3;", "more than the pattern"),
        ("a.py", "f($A, $B)", "$A + $B", "f(1, 2)", "f(1,  # one\n  2)", "no place for a comment"),
        ("a.py", "f($A, $B)", "$A + $B", "f(1, 2)", "f(1, k=2)", "$B is no plain value"),
        ("a.py", "f()", "a()\nb()", "f()", "if x: f()", "no whole statement"),
        ("a.js", "f()", "a();\nb()", "f();", "if (x)\n  f();", "no whole statement"),
        ("a.js", "f()", "", "f();", "x = 1 + f()\n-2", "no whole statement"),
    ],
)  # fmt: skip
def test_a_match_that_would_lose_something_stays_and_is_listed(
    rewritten, path, pattern, replacement, fit, unfit, reason
):
    new, [(line, why)] = rewritten(path, f"{fit}\n{unfit}\n", pattern, replacement)
    assert (new.endswith(f"{unfit}\n"), fit in new.split("\n"), reason in why) == (True, False, True)
    assert new.split("\n")[line - 1] in unfit


@pytest.mark.parametrize(
    ("path", "pattern", "replacement", "old", "new"),
    [
        ("a.js", "f($A)", "{a: $A}", "x = () => f(1)", "x = () => ({a: 1})"),
        ("a.js", "log($$$)", "", "log(1); go();\nlog(2) // why", "go();\n// why"),
        ("a.tsx", "<A>$$$C</A>", "<B>$$$C</B>", "<A>\n  hi {b}\n</A>", "<B>\n  hi {b}\n</B>"),
        ("a.go", "func f() { $$$B }", "func g() { $$$B }", "func f() {\n\tb()\n}", "func g() {\n\tb()\n}"),
    ],
)
def test_other_languages_keep_their_meaning_and_layout(rewritten, path, pattern, replacement, old, new):
    assert rewritten(path, f"{old}\n", pattern, replacement) == (f"{new}\n", [])


def test_a_line_that_would_become_a_call_of_the_line_above_is_refused(rewritten):
    with pytest.raises(ToolError, match="would join the code around it"):
        rewritten("a.js", "x = y\nf(a + b)\n", "f($A)", "$A.run()")


def test_line_ends_a_bom_and_bytes_that_are_not_utf8_stay(rewritten):
    old = b"\xef\xbb\xbfif a:\r\n    f('\xe9', [\r\n        1])\r\nb = 1"
    new = "\ufeffif a:\r\n    g('\udce9')\r\n    h([\r\n        1])\r\nb = 1"
    assert rewritten("a.py", old, "f($A, $B)", "g($A)\nh($B)") == (new, [])


def test_only_the_cells_of_a_notebook_change(rewritten):
    saved = notebook(cell("f(1)", "markdown"), cell("%pwd\nf(2)\nprint('ROW')"))
    assert rewritten("a.ipynb", saved, "f($A)", "g($A)") == (saved.decode().replace("f(2)", "g(2)"), [])


@pytest.mark.parametrize(
    ("pattern", "replacement", "glob", "message"),
    [
        ("f($A", "g($A)", "", "does not parse as javascript or python"),
        ("a = 1\nb = 2", "c", "*.py", "one whole expression"),
        ("$A", "g($A)", "", "holds no code"),
        ("h($A)", "g($A)", "", "Nothing in the tree matches"),
        ("f($A)", "g($B)", "", "has no $B. Its named holes are: $A"),
        ("f($$$A)", "g($A)", "", "has no $A"),
        ("f($A)", "g($A)", "", "several languages: a.js, a.py"),
        ("f($A)", "g($A)", "*.txt", "No file in *.txt has a suffix"),
        ("f($A)", "g($A", "*.py", "the result does not parse"),
        ("f($A)", "g($A", "*.js", "the result does not parse"),
        ("f($A)", "f($A)", "*.py", "Nothing would change"),
    ],
)
def test_a_refusal_says_why(tmp_path, pattern, replacement, glob, message):
    tree = Repo(tmp_path / "tree", git=False).add(dict.fromkeys(("a.py", "a.js", "a.txt", "a.md"), "f(1)\n"))
    with pytest.raises(ToolError) as refusal:
        rewrite(tree.workspace, pattern, replacement, glob)
    assert message in str(refusal.value)


def test_a_search_gives_the_lines_of_each_match(repo):
    workspace = repo.add(
        {"a.py": "# f(0)\nf(\n  1)\n", "b.ts": "f(2)\n", "r.ipynb": notebook(cell("f(3)"), kernel="R")}
    ).workspace
    assert [workspace.text(each) for each in patterns.find(workspace, "f($A)")] == ["f(\n  1)\n", "f(2)\n"]
    assert patterns.find(workspace, "g($A)") == patterns.find(workspace, "f($A)", "*.go") == []
    workspace = repo.add({"a.vue": "<script>f(4)</script>", "b.py": "f(5)".encode("utf-16")}).workspace
    assert [each.partition(":")[0] for each in patterns.not_searched(workspace, "f($A)", "")] == ["a.vue", "b.py"]


def test_the_command_waits_at_the_gate_is_checked_and_can_be_undone(repo):
    before = repo.add({"a.py": "old(1)\n"}).tree()
    waiting = repo.json("rewrite", "old($A)", "new($A)", "--check", "grep -q new a.py")
    assert ("+new(1)" in waiting.status["gate"]["content"], repo.tree()) == (True, before)
    assert (repo.approve().code, repo["a.py"]) == (0, "new(1)\n")
    assert (repo.cli("undo").code, repo.tree()) == (0, before)


def test_the_summarizer_sees_the_diff_of_a_rewrite(buggy, model):
    model.script(planner='```python\nrewrite("$A + 2", "$A * 2")\n```')
    assert buggy.json("run", "mend it", "--auto").code == 0
    assert "+    return n * 2" in model.prompts("summarizer")[0]
