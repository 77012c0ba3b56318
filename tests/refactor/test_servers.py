"""Against the real servers, and against some that misbehave."""

import sys

import pytest

from tests.conftest import is_running, wait_for

# In each, OLD is the method to rename and `old` is a namesake. An emoji stands left of a use, and a form feed above.
TYPESCRIPT = {
    "tsconfig.json": "{}",
    "a.ts": "export class A { OLD() {} }\nexport class B { old() {} }\n",
    "b.ts": "import { A, B } from './a';\n\x0c\nexport const f = (a: A, b: B) => ['😀', a.OLD(), b.old()];\n",
}
PROJECTS = {
    "ty": {
        "a.py": "class A:\n    def OLD(self): pass\nclass B:\n    def old(self): pass\n",
        "b.py": "from a import A, B\n\x0c\ndef f(a: A, b: B): return '😀', a.OLD(), b.old()\n",
    },
    "tsc": TYPESCRIPT,
    "typescript-language-server": TYPESCRIPT,
    "gopls": {
        "go.mod": "module m\n\ngo 1.19\n",
        "a.go": "package m\n\ntype A struct{}\ntype B struct{}\n\nfunc (A) OLD() int { return 1 }\n\nfunc (B) old() int { return 2 }\n",
        "b.go": 'package m\n\nfunc F(a A, b B) int { return len("😀") + a.OLD() + b.old() }\n',
    },
    "rust-analyzer": {
        "Cargo.toml": '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/a.rs": "pub struct A;\npub struct B;\nimpl A { pub fn OLD(&self) {} }\nimpl B { pub fn old(&self) {} }\n",
        "src/lib.rs": 'mod a;\npub fn f(a: a::A, b: a::B) { let _ = ("😀", a.OLD(), b.old()); }\n',
    },
    "clangd": {
        "a.hpp": "struct A { int OLD(); };\nstruct B { int old(); };\n",
        "b.cpp": '#include "a.hpp"\n\x0c\nint f(A a, B b) { return sizeof("😀") + a.OLD() + b.old(); }\n',
        "c.cpp": '#include "a.hpp"\nint g(A a) { return a.OLD(); }\n',
    },
}


def spelt(files, name):
    return {path: text.replace("OLD", name) for path, text in files.items()}


@pytest.mark.parametrize("server", PROJECTS)
def test_each_server_finds_and_renames_a_method_twice_and_leaves_its_namesake(repo, refactor, server):
    files = PROJECTS[server]
    plan = 'assert len(find_references("A.old")) == {}\nrename_symbol("A.old", "between")\nrename_symbol("A.between", "fresh")'
    done = refactor(spelt(files, "old"), plan.format(2 if server == "clangd" else 1), server)
    assert done.files == spelt({path: text for path, text in files.items() if "OLD" in text}, "fresh"), done.summary
    assert f"by {server}" in done.summary


@pytest.mark.parametrize("server", ["ty", "tsc", "typescript-language-server", "gopls", "clangd"])
def test_diagnostics_stand_in_for_checks_and_only_new_errors_count(repo, only_server, user_settings, tmp_path, server):
    only_server(server)
    user_settings((tmp_path / "home/pilotage.toml").read_text().replace("checks = []", "allow = []"))
    repo.add(spelt(PROJECTS[server], "old"))
    path = next(path for path in PROJECTS[server] if path.startswith("b."))

    def run(plan):
        outcome = repo.exec(plan)
        return repo.approve("--reject") if outcome.code == 3 else outcome

    broken = run(f'replace(read("{path}"), "a.old", "a.missing")')
    shifted = run(f'edit(":e {path}\\n:1a\\n\\n.")')

    assert (broken.code, "missing" in broken.status["summary"], shifted.code) == (1, True, 5), broken.status
    assert "sees no new error" in shifted.of("check_ran")[-1]["result"]["detail"]


def test_references_say_who_answered_and_keep_what_the_server_cannot_tell(repo, only_server):
    repo.add(spelt(PROJECTS["ty"], "old") | {"c.py": "def g(x): x.old()\n", "d.py": "from a import B\nB().old()\n"})
    only_server("ty")
    assert [
        (each["path"], each["by"], each["proven"]) for each in repo.json("find", "A.old", "--references").lines
    ] == [("b.py", "ty", True), ("c.py", "ty", False)]
    assert repo.cli("find", "d.py:old").out == "a.py:4: def old(self): pass\n"
    only_server()
    outcome = repo.cli("find", "A.old", "--references")
    assert (len(outcome.out.splitlines()), "by tree-sitter" in outcome.err) == (3, True)


def test_with_no_server_only_the_definition_is_renamed(refactor):
    done = refactor(spelt(PROJECTS["gopls"], "old"), 'rename_symbol("B", "C")', None)
    assert (list(done.files), done.leftovers) == (["a.go"], ["a.go:8", "b.go:3"])
    assert "No language server answered" in done.summary and "b C) int" in done.suggestions[1]


def test_a_file_in_another_language_moves_as_far_as_its_server_goes(refactor):
    done = refactor(spelt(PROJECTS["rust-analyzer"], "old"), 'move_file("src/a.rs", "src/z.rs")', "rust-analyzer")
    assert done.files["src/lib.rs"].startswith("mod z;\npub fn f(a: z::A")
    done = refactor(spelt(PROJECTS["clangd"], "old"), 'move_file("a.hpp", "z.hpp")', None)
    assert (done.files["c.cpp"].startswith('#include "z.hpp"'), "No language server" in done.summary) == (True, True)


def test_doctor_says_what_to_install(repo, user_settings):
    repo["a.zig"] = ""
    user_settings('[servers.zls]\ncommand = ["no-such-zls"]\nsuffixes = ["zig"]')
    assert "for .zig files, check `servers.zls`" in repo.cli("doctor").out


FAKE = """
import json, os, sys, time
open(sys.argv[2], "w").write(str(os.getpid()))
sys.stderr.write("noise " * 100_000)
while line := sys.stdin.buffer.readline():
    if not line.startswith(b"Content-Length"):
        continue
    while sys.stdin.buffer.readline().strip():
        pass
    message, result = json.loads(sys.stdin.buffer.read(int(line.split()[1]))), {"capabilities": {}}
    if message["method"] == "textDocument/rename":
        if sys.argv[1] == "hangs":
            time.sleep(600)
        if sys.argv[1] == "dies":
            sys.exit("out of memory")
        uri = message["params"]["textDocument"]["uri"]
        edits = [{"range": {"start": {"line": 0, "character": 3}, "end": {"line": 0, "character": 6}}, "newText": "fresh"}]
        result = {"changes": {uri: edits} | ({uri + "/../../outside.zig": edits} if sys.argv[1] == "strays" else {})}
        if sys.argv[1] == "babbles":
            result = {"changes": 3}
    if "id" in message:
        body = json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}).encode()
        os.write(1, b"Content-Length: %d\\r\\n\\r\\n" % len(body) + body)
"""


@pytest.mark.parametrize(
    ("manner", "said"),
    [
        ("works", "by mine"),
        ("hangs", "did not answer textDocument/rename in 2 s"),
        ("dies", "out of memory"),
        ("babbles", "does not follow the protocol"),
        ("strays", "outside the repository"),
    ],
)
def test_a_server_from_the_settings_is_used_and_always_ended(repo, only_server, tmp_path, manner, said):
    (tmp_path / "fake.py").write_text(FAKE)
    command = [sys.executable, str(tmp_path / "fake.py"), manner, str(tmp_path / "pid")]
    only_server(
        extra=f"server_timeout = {2 if manner == 'hangs' else 60}\nservers.mine = {{command = {command}, suffixes = ['zig']}}"
    )
    repo["a.zig"] = "fn old() void {}\n"

    outcome = repo.cli("rename", "a.zig:old", "fresh", "--auto")

    assert said in outcome.out
    assert (outcome.code, repo["a.zig"]) == (
        (5, "fn fresh() void {}\n") if manner == "works" else (1, "fn old() void {}\n")
    )
    wait_for(lambda: not is_running((tmp_path / "pid").read_text()))


def test_rename_and_move_pass_the_same_gate_and_are_computed_again_after_a_wait(repo):
    inside = type(repo)(repo.add({"pkg/a.py": "def f(): pass\n", "pkg/__init__.py": ""}).root / "pkg", git=False)
    waiting = inside.json("rename", "a.py:f", "g", "--check", "true")
    assert (waiting.code, "Renamed pkg/a.py:f to g" in waiting.status["gate"]["warning"]) == (3, True)
    repo["b.py"] = "from pkg.a import f\n"

    assert "+from pkg.a import g" in repo.approve().status["gate"]["content"]
    assert repo.approve().code == 0
    assert inside.json("move", "a.py:g", "c.py", "--auto", "--check", "true").code == 0
    assert inside.json("move", "c.py", "d.py", "--auto", "--check", "false || test -e pkg/c.py").code == 1
    assert repo["b.py"] == "from pkg.d import g\n"


def test_thousands_of_uses_do_not_flood_the_server(refactor):
    source = "class A:\n    def go(self): pass\ndef f(a: A):\n" + "    a.go()\n" * 3000
    assert refactor({"a.py": source}, 'rename_symbol("A.go", "run")').files["a.py"] == source.replace("go(", "run(")
