"""The adapters for Jest, Vitest, Mocha, `node --test`, eslint and tsc, against the real programs."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

from pilotage.critic.running import Site, run_check, runners_of
from pilotage.records.checks import Check
from tests.conftest import need
from tests.critic.runners.conftest import outcomes

VITEST = "vitest run --globals --pool=threads"
NODE_TEST = 'const { describe, it, before, after } = require("node:test");\n'
PASSES = 'it("passes", () => {});\n'
SUITE = """describe("outer", () => {
  describe("inner", () => { it("fails", () => { throw new Error("\\x1b[31mwrong sum\\x1b[0m"); }); });
  it("handles errors", () => {});
  it("twin", () => {});
  it("twin", () => { throw new Error("second"); });
  it.skip("skipped", () => {});
});
describe("unready", () => { BEFORE(() => { throw new Error("no set-up"); }); it("waits", () => {}); });
"""
REPORTED = {
    "a.test.js::outer::inner::fails": "failed",
    "a.test.js::outer::handles errors": "passed",
    "a.test.js::outer::twin": "passed",
    "a.test.js::outer::twin #2": "failed",
    "a.test.js::outer::skipped": "skipped",
    "a.test.js::unready::waits": "failed",
    "b.test.js": "unloaded",
    "c.test.js::untidy::passes": "failed",
    "d.test.js::passes": "passed",
}


@pytest.fixture(autouse=True)
def project(repo):
    need("node")
    repo["package.json"] = "{}"


def suite(head="", before="before", after="after", more=""):
    return {
        "a.test.js": head + SUITE.replace("BEFORE", before) + more,
        "b.test.js": f'{head}require("./absent");',
        "c.test.js": f'{head}describe("untidy", () => {{ {after}(() => {{ throw new Error("no tidying"); }}); {PASSES} }});',
        "d.test.js": head + PASSES,
    }


def assert_whole(reading, more=None):
    assert (outcomes(reading), reading.unexplained) == (REPORTED | (more or {}), ""), reading.output
    assert reading.exit_code and not reading.narrowed
    details = {name: test.detail for name, test in reading.tests.items()}
    failure = details["a.test.js::outer::inner::fails"]
    assert "wrong sum" in failure and "a.test.js:" in failure and "wrong sum" in reading.output
    assert not any(noise in failure for noise in ("\x1b", "node_modules", "node:internal"))
    assert "no set-up" in details["a.test.js::unready::waits"]
    assert "absent" in details["b.test.js"]
    assert "no tidying" in details["c.test.js::untidy::passes"]


def found(reading):
    return [(each.file, each.rule, each.line) for each in reading.diagnostics]


def test_jest_reports_every_test_in_spite_of_bail(repo, run):
    need("jest")
    more = 'it.todo("later"); it.failing("known", () => { throw 1; });'
    repo.add(suite("", "beforeAll", "afterAll", more) | {"jest.config.js": "module.exports = { transform: {} };"})
    reading = run("jest -i --bail --reporters=default")
    assert_whole(reading, {"a.test.js::later": "skipped", "a.test.js::known": "skipped"})


def test_vitest_reports_every_test_and_keeps_the_configured_reporters(repo, run):
    need("vitest")
    more = 'it.todo("later"); it.fails("known", () => { throw 1; }); it("leaks", () => { Promise.reject(new Error("stray")); });'
    repo.add(suite("", "beforeAll", "afterAll", more))
    repo["vitest.config.mjs"] = (
        'export default { test: { bail: 1, reporters: ["default", ["junit", { outputFile: "out.xml" }]] } };'
    )
    reading = run(VITEST)
    skipped = {"a.test.js::later": "skipped", "a.test.js::known": "skipped"}
    assert_whole(reading, skipped | {"a.test.js::leaks": "passed", "unhandled error": "failed"})
    assert "handles errors" in repo["out.xml"]


@pytest.mark.parametrize("flags", ["--bail", "--parallel --jobs 2 --bail --reporter dot", "--no-warnings"])
def test_mocha_reports_every_test(repo, run, flags):
    need("mocha")
    repo.add(suite() | {"b.test.js": 'describe("half", () => { it("made", () => {}); require("./absent"); });'})
    assert_whole(run(f"mocha {flags} *.test.js"))


@pytest.mark.parametrize("command", ["node --test", "tsx --test --test-reporter=spec *.test.js"])
def test_node_reports_every_test(repo, run, command):
    need(command.split()[0])
    repo.add(suite(NODE_TEST, more='it.todo("later", () => { throw 1; });'))
    assert_whole(run(command), {"a.test.js::later": "skipped"})


def test_node_gives_a_test_to_the_file_that_was_run_and_keeps_stray_errors(repo, run):
    repo["shared.js"] = (
        NODE_TEST
        + 'it("leaks", () => { setTimeout(() => { throw new Error("stray"); }, 50); }); it("fails", () => { throw 1; });'
    )
    repo.add({"a.test.js": 'require("./shared");', "b.test.js": 'require("assert").ok(true);'})
    assert outcomes(run("node --test")) == {
        "a.test.js::leaks": "passed",
        "a.test.js::fails": "failed",
        "unhandled error": "failed",
        "b.test.js": "passed",
    }


@pytest.mark.parametrize(
    ("command", "head"),
    [
        ("jest -i --transform={} a.test b.test", ""),
        (f"{VITEST} --reporter=dot a.test b.test", ""),
        ("mocha a.test.js b.test.js", ""),
        ("node --test a.test.js b.test.js", NODE_TEST),
    ],
)
def test_a_selection_narrows_the_command_and_never_widens_it(repo, run, command, head):
    need(command.split()[0])
    repo.add({f"{name}.test.js": head + PASSES for name in "abc"})
    reading = run(command, skip=("a.test.js",))
    assert (outcomes(reading), reading.narrowed, reading.unexplained) == ({"b.test.js::passes": "passed"}, True, "")
    reading = run(command, only=("c.test.js",), skip=("a.test.js", "b.test.js"))
    assert (reading.tests, reading.narrowed, reading.exit_code, reading.unexplained) == ({}, True, 0, "")


def test_a_jest_coverage_threshold_is_a_test_of_the_whole_suite(repo, run):
    need("jest")
    repo["package.json"] = json.dumps(
        {"jest": {"collectCoverage": True, "coverageThreshold": {"global": {"functions": 100}}}}
    )
    repo.add({"lib.js": "exports.unused = () => 1;", "a.test.js": f'require("./lib"); {PASSES}'})
    reading = run("jest -i", skip=("a.test.js",))
    assert (outcomes(reading), reading.narrowed) == ({"a.test.js::passes": "passed", "coverage": "failed"}, False)
    reading = run("jest -i", only=("a.test.js",))
    assert (outcomes(reading), reading.exit_code) == ({"a.test.js::passes": "passed"}, 0)


def test_mocha_lists_tests_without_running_them(repo, run):
    need("mocha")
    repo.add(suite())
    reading = run("mocha *.test.js", listing=True)
    assert outcomes(reading) == dict.fromkeys(REPORTED, "listed") | {"b.test.js": "unloaded"}
    assert (reading.narrowed, reading.unexplained) == (True, "")


def test_mocha_keeps_the_root_hooks_and_the_focus_of_a_file_that_is_not_wanted(repo, run):
    need("mocha")
    repo["test/a.js"] = 'before(() => { global.ready = true; }); it.only("focused", () => {});'
    repo["test/b.js"] = f'it.only("is ready", () => ready); {PASSES}'
    assert outcomes(run("mocha", only=("test/b.js",))) == {"test/b.js::is ready": "passed"}


def test_mocha_counts_a_retry_once_and_fails_what_a_hook_cuts_short(repo, run):
    need("mocha")
    repo["test/a.js"] = """let tries = 0, tidied = 0;
it("retries", function () { this.retries(1); if (!tries++) throw new Error(); });
describe("s", () => {
  afterEach(() => { if (tidied++) throw new Error("x".repeat(9000)); });
  for (const title of "abc") it(title, () => {});
});"""
    reading = run("mocha")
    assert [*outcomes(reading).values()] == ["passed", "passed", "failed", "failed"]
    assert len(reading.tests["test/a.js::s::c"].detail) < 4100


@pytest.mark.parametrize("command", ["mocha a.test.js", "jest -i --transform={}"])
@pytest.mark.parametrize("ending", ["process.exit(0)", 'require("child_process").execSync("kill -9 $PPID")'])
def test_a_run_that_ends_early_keeps_what_finished(repo, run, command, ending):
    need(command.split()[0])
    repo["a.test.js"] = f'{PASSES} it("ends", () => {{ {ending}; }});'
    reading = run(command)
    assert outcomes(reading)["a.test.js::passes"] == "passed"
    assert "before the end" in reading.unexplained


def test_node_says_when_a_file_exits_in_the_middle_of_a_test(repo, run):
    repo["a.test.js"] = f'{NODE_TEST} it("ends", (_, done) => {{ setTimeout(process.exit, 200); }}); {PASSES}'
    assert run("node --test").unexplained == "node --test stopped in the middle of a test"


@pytest.mark.parametrize("command", ["npm test", "pnpm run test", "yarn test", "npx --no mocha", "make test"])
def test_a_runner_is_reached_behind_a_script_that_replaces_node_options(repo, run, command):
    need("mocha", command.split()[0])
    script = "NODE_OPTIONS=--no-deprecation mocha"
    repo["package.json"] = json.dumps({"scripts": {"test": script}})
    repo.add({"test/a.js": PASSES, "Makefile": f".PHONY: test\ntest:\n\t{script}\n"})
    (repo.root / "node_modules/.bin").mkdir(parents=True)
    (repo.root / "node_modules/.bin/mocha").symlink_to(shutil.which("mocha"))
    assert outcomes(run(command)) == {"test/a.js::passes": "passed"}


def test_a_runner_that_a_test_starts_is_not_read(repo, run, monkeypatch):
    need("mocha")
    monkeypatch.setenv("NODE_OPTIONS", "--no-deprecation")
    repo["inner.js"] = 'it("fails", () => { throw new Error(); });'
    repo["test/a.js"] = """it("starts", () => {
  require("assert").equal(process.env.NODE_OPTIONS, "--no-deprecation");
  require("assert").equal(require("child_process").spawnSync("mocha", ["inner.js"]).status, 1);
}).timeout(0);"""
    assert outcomes(run("mocha")) == {"test/a.js::starts": "passed"}


def test_odd_paths_to_the_hooks_and_to_the_root_do_no_harm(repo, tmp_path, monkeypatch):
    need("mocha")
    repo["test/a.js"] = PASSES
    (temporary := tmp_path / 'a "b" c').mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    (root := tmp_path / "link").symlink_to(repo.root)
    reading = run_check(Check(shlex.quote(shutil.which("mocha")), "."), Site(root, lambda _: ""))
    assert outcomes(reading) == {"test/a.js::passes": "passed"}


def test_a_command_that_checks_nothing_leaves_no_report(run):
    need("jest", "vitest", "mocha", "eslint", "tsc")
    reading = run(" && ".join(f"{name} --version" for name in ("jest", "vitest", "mocha", "eslint", "tsc")))
    assert (reading.exit_code, reading.reports) == (0, ())


def test_eslint_reports_errors_and_the_warnings_that_fail_it(repo, run):
    need("eslint")
    repo["eslint.config.js"] = 'module.exports = [{ rules: { "no-debugger": "error", "no-var": "warn" } }];'
    repo["src/a.js"] = "var a;\ndebugger;\n"
    reading = run("eslint src")
    assert (found(reading), reading.exit_code, reading.unexplained) == ([("src/a.js", "no-debugger", 2)], 1, "")
    assert reading.diagnostics[0].message.rstrip(".") in reading.output
    assert ("src/a.js", "no-var", 1) in found(run("eslint --quiet --max-warnings 0 src"))
    repo["eslint.config.js"] = "throw new Error();"
    assert run("eslint src").unexplained == "eslint rejected its configuration, or crashed"


def compilers():
    """Version 7 comes first on the PATH. Version 5 is the one that has `tsserver` beside it."""
    need("tsc", "tsserver")
    return {"7": "tsc", "5": shlex.quote(str(Path(shutil.which("tsserver")).with_name("tsc")))}


@pytest.mark.parametrize("version", ["5", "7"])
def test_tsc_reports_errors_and_says_when_it_checked_no_types(repo, run, version):
    tsc = compilers()[version]
    options = {"noEmit": True, "lib": ["es5"], "skipLibCheck": True, "types": []}
    repo["app/tsconfig.json"] = json.dumps({"compilerOptions": options})
    repo["app/a (1).ts"] = '\nexport const a: number = "b.ts(1,1): error TS1005: x";\n'
    for reading in (run(tsc, "app"), run(f"{tsc} -b app --pretty")):
        assert (found(reading), reading.unexplained) == ([("app/a (1).ts", "TS2322", 2)], "")
        assert reading.diagnostics[0].message == "Type 'string' is not assignable to type 'number'."
        assert reading.exit_code and "TS2322" in reading.output
    repo["app/b.ts"] = "let b = (;"
    reading = run(tsc, "app")
    assert found(reading) == [("app/b.ts", "TS1109", 1)]
    assert reading.unexplained == "tsc checked no types, because of a syntax error"
    repo["app/tsconfig.json"] = json.dumps({"compilerOptions": options | {"absent": True}})
    assert run(tsc, "app").unexplained == "tsc rejected its configuration"


@pytest.mark.parametrize(
    ("command", "runner"),
    [
        ("npx -y jest@29 --ci", "jest"),
        ("cross-env A=1 react-scripts test", "jest"),
        ("node --experimental-vm-modules node_modules/jest/bin/jest.js", "jest"),
        ("c8 --reporter lcov mocha", "mocha"),
        ("pnpm --filter eslint exec vitest", "vitest"),
        ("./node_modules/.bin/vue-tsc --noEmit", "tsc"),
        ("eslint jest", "eslint"),
        ("node --import tsx --test test/mocha", "node --test"),
        ("tsx --test", "node --test"),
        ("react-scripts build", ""),
        ("prettier --check jest", ""),
        ("node scripts/jest.js", ""),
        ("node build.js --test", ""),
        ("npm install eslint", ""),
    ],
)
def test_a_runner_is_known_by_its_place_in_the_command(command, runner):
    assert "".join(each.name for each in runners_of([command.split()])) == runner
