"""Verdicts with the runners of other languages, and behind package managers."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.conftest import need
from tests.engine.projects import evidence, names

pytestmark = pytest.mark.usefixtures("sandbox")
NODE_TEST = """const test = require("node:test"), assert = require("node:assert"), lib = require("./lib.js");
test("old", () => assert.equal(lib.two, 3));
test("one", () => assert.equal(lib.one, 1));
"""
NODE = {
    "pkg/a/package.json": json.dumps({"name": "a", "version": "1.0.0", "scripts": {"test": "node --test a.test.js"}}),
    "pkg/a/lib.js": "exports.one = 1;\nexports.two = 2;\n",
    "pkg/a/a.test.js": NODE_TEST,
    "pkg/b/package.json": json.dumps({"name": "b", "version": "1.0.0", "scripts": {"test": "exit 1"}}),
    "package.json": json.dumps({"private": True, "workspaces": ["pkg/*"]}),
}
UNITTEST = "import unittest, lib\nclass T(unittest.TestCase):\n" + "".join(
    f"    def test_{name}(self):\n        self.assertEqual(lib.{name}, {value})\n"
    for name, value in (("one", 1), ("two", 3))
)
# Each has a test that fails already, and one that fails once `= 1` in the first file becomes `= 5`.
PROJECTS = {
    "unittest": {"lib.py": "one = 1\ntwo = 2\n", "tests/test_lib.py": UNITTEST},
    "npm": {"pkg/a/lib.js": ""} | NODE,
    "pnpm": {"pkg/a/lib.js": ""} | NODE | {"pnpm-workspace.yaml": "packages: ['pkg/*']\n"},
    "yarn": {"pkg/a/lib.js": ""} | NODE | {"yarn.lock": ""},
    "cargo": {
        "a/src/lib.rs": "pub const ONE: u8 = 1;\n#[test]\nfn one() { assert_eq!(ONE, 1); }\n#[test]\nfn old() { assert_eq!(2, 3); }\n",
        "a/Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n',
        "Cargo.toml": '[workspace]\nmembers = ["a"]\nresolver = "2"\n',
        ".gitignore": "target\n",
    },
    "go": {
        "m/a.go": "package m\n\nvar One = 1\n",
        "m/go.mod": "module m\n\ngo 1.19\n",
        "m/a_test.go": 'package m\n\nimport "testing"\n\nfunc TestOld(t *testing.T) { t.Fatal("old") }\n'
        'func TestOne(t *testing.T) {\n\tif One != 1 {\n\t\tt.Fatal("one")\n\t}\n}\n',
    },
    "make": {
        "lib.py": "one = 1\ntwo = 2\n",
        "check_lib.py": UNITTEST,
        "Makefile": "test:\n\tpython3 -m unittest check_lib\n",
    },
}


@pytest.mark.parametrize("kind", PROJECTS)
def test_an_old_failure_does_not_block_and_a_new_one_does(repo, kind):
    if kind == "unittest":
        (repo.root / ".venv/bin").mkdir(parents=True)
        (repo.root / ".venv/bin/python").symlink_to(Path(sys.executable).resolve())
    else:
        need(kind)
    repo.add(PROJECTS[kind])
    path = next(iter(PROJECTS[kind]))

    shifted = repo.exec(f'edit(":e {path}\\n:0a\\n\\n\\n.")')
    broken = repo.exec(f'replace(read("{path}", 1, 5), "= 1", "= 5")')

    last = shifted.of("check_ran")[-1]["result"]
    assert (shifted.code, last["status"], kind in last["check"]["command"]) == (0, "known", True), shifted.status
    assert (broken.code, [name.lower()[-3:] for name in names(broken, "failing")]) == (1, ["one"])


def test_cargo_never_takes_the_old_trees_build_for_the_new_ones(repo, monkeypatch, tmp_path):
    need("cargo")
    monkeypatch.setenv("CARGO_TARGET_DIR", str(tmp_path / "shared"))
    repo.add(PROJECTS["cargo"])
    outcome = repo.exec('replace(read("a/src/lib.rs", 1, 1), "= 1", "= 5")', "--auto", "--check", "cargo test")
    assert (outcome.code, evidence(outcome)["flaky"]) == (1, [])


def test_a_test_inside_a_rust_file_is_tried_on_the_old_code(repo):
    need("cargo")
    repo.add(PROJECTS["cargo"] | {"a/src/lib.rs": "pub const ONE: u8 = 2;\n"})
    mended = "pub const ONE: u8 = 1;\n#[cfg(test)]\nmod tests {\n#[test]\nfn one() { assert_eq!(super::ONE, 1); }\n}\n"
    assert evidence(repo.exec(f'write("a/src/lib.rs", {mended!r})'))["proven"] == ["a/src/lib.rs::tests::one"]


def test_a_break_behind_an_old_go_panic_is_never_done(repo):
    need("go")
    repo.add(PROJECTS["go"])["m/a_test.go"] = PROJECTS["go"]["m/a_test.go"].replace('t.Fatal("old")', 'panic("old")')
    outcome = repo.exec('replace(read("m/a.go"), "= 1", "= 5")')
    assert (outcome.code, "TestOld" in outcome.status["summary"]) == (5, True)


BREAK = 'replace(read("lib.js"), "one = 1", "one = 5")'
JEST = {
    "lib.js": "exports.one = 1;\n",
    "a.test.js": 'test("old", () => { expect(1).toBe(2); });\n',
    "b.test.js": 'test("one", () => { expect(require("./lib.js").one).toBe(1); });\n',
    "eslint.config.js": 'module.exports = [{rules: {"no-var": "error"}}];\n',
}


def package(**scripts):
    return {"package.json": json.dumps({"name": "a", "version": "1.0.0", "scripts": scripts})}


@pytest.mark.parametrize(("script", "code"), [("eslint . && jest", 5), ("jest --bail -i", 1)])
def test_a_break_behind_an_old_failure_that_stops_the_run_is_never_done(repo, script, code):
    need("jest", "eslint")
    assert repo.add(JEST | package(test=script) | {"old.js": "var old = 1;\n"}).exec(BREAK).code == code


@pytest.mark.parametrize(
    ("script", "head"),
    [("jest --verbose", ""), ("vitest run --globals", ""), ("node --test", 'const test = require("node:test");\n')],
)
def test_timings_counts_and_titles_make_no_failure_new(repo, script, head):
    need(script.split()[0])
    repo.add(package(test=script) | {"a.test.js": head + 'test("old", () => { throw new Error(Date.now()); });\n'})
    more = 'test("handles errors", () => { for (const end = Date.now() + 5; Date.now() < end; ); });\n'
    outcome = repo.exec(f'write("a.test.js", read("a.test.js").text + {more!r})')
    assert (outcome.code, evidence(outcome)["old"], evidence(outcome)["passed"]) == (0, ["a.test.js::old"], 1)


def test_a_dropped_test_is_not_taken_for_its_namesake_in_another_file(repo, monkeypatch):
    need("node")
    monkeypatch.setattr("pilotage.critic.cover.QUICK_SECONDS", 0)
    head, works = 'const test = require("node:test");\ntest("first", () => {});\n', 'test("works", () => {});\n'
    repo.add(package(test="node --test") | {"a.test.js": head + works, "b.test.js": head + works})
    assert names(repo.exec(f'write("a.test.js", {head!r})'), "lost") == ["a.test.js::works"]


def test_tests_that_never_start_as_their_file_exits_early_are_lost(repo):
    need("node")
    repo.add(
        package(test="node --test")
        | {"lib.js": "", "a.test.js": 'require("./lib");\nrequire("node:test")("one", () => {});'}
    )
    assert names(repo.exec('write("lib.js", "process.exit(0);")'), "lost") == ["a.test.js::one"]


def test_a_compiler_that_rejects_its_configuration_proves_nothing(repo):
    need("tsc")
    repo.add(package(typecheck="tsc") | {"a.ts": "export const a = 1;\n"})
    repo["tsconfig.json"] = '{"compilerOptions": {"noEmit": true, "noSuchOption": true}}'
    outcome = repo.exec('replace(read("a.ts"), "1", "2")')
    assert (outcome.code, evidence(outcome)["passed_checks"]) == (5, [])


@pytest.mark.parametrize("lint", ["eslint .", "! grep -Hn var lib.js"])
def test_the_person_sees_the_line_that_a_package_script_complains_of(repo, lint):
    need("pnpm", "eslint")
    repo.add(JEST | package(lint=lint) | {"pnpm-lock.yaml": ""})
    outcome = repo.cli("exec", repo.plan('write("lib.js", "// a\\nvar one = 1;\\n")'), "--auto")
    assert (outcome.code, "pnpm run lint failed" in outcome.out, "    lib.js:2:" in outcome.out) == (1, True, True)


@pytest.mark.parametrize("options", [[], ["--check", "npm test"]])
def test_what_npm_passes_proves_nothing_about_java(repo, monkeypatch, options):
    need("npm")
    which = shutil.which
    monkeypatch.setenv("PATH", ":".join(each for each in os.get_exec_path() if not which("gradle", path=each)))
    repo.add(package(test="node --test") | {"a.test.js": 'require("node:test")("fine", () => {});\n'})
    repo.add({"build.gradle": "plugins { id 'java' }\n", "src/main/java/A.java": "class A {}\n"})
    outcome = repo.exec('write("src/main/java/A.java", "class A { Absent a; }\\n")', "--auto", *options)
    assert (outcome.code, "A.java" in outcome.status["summary"] or "gradle" in outcome.status["summary"]) == (5, True)
