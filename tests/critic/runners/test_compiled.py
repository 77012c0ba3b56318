"""The adapters for Go, Cargo, Maven, Gradle and JUnit XML, against the real programs."""

import json
import os
import shutil
import time
from pathlib import Path

import pytest

from pilotage.critic.runners import launch
from pilotage.critic.running import Site, run_check
from pilotage.records.checks import Check
from tests.conftest import need
from tests.critic.runners.conftest import outcomes


def diagnostics(reading):
    return sorted((each.file, each.rule, each.line) for each in reading.diagnostics)


def killed(repo, command, is_time):
    """Run a check until `is_time`, which is told the number of results, and then kill it."""
    site = Site(repo.root, lambda _: "")
    return run_check(
        Check(command, "."), site, timeout=120, pulse=lambda count: "was killed" if is_time(count) else None
    )


# Go


def go_file(body, *imports):
    return "package p\n" + "".join(f'import "{each}"\n' for each in ("testing", *imports)) + body + "\n"


GO = {
    "a/one_test.go": go_file("""func TestPasses(t *testing.T) { t.Log("chatter") }
func TestTable(t *testing.T) {
    t.Run("x y", func(t *testing.T) { t.Error(`want "<é>" & a\\n`) })
    t.Run("z", func(t *testing.T) {})
}"""),
    "a/two_test.go": go_file('func TestSkipped(t *testing.T) { t.Skip("later") }'),
    "b/b_test.go": go_file("func TestB(t *testing.T) {}"),
}
GO_REPORTED = {
    "a/one_test.go::TestPasses": "passed",
    "a/one_test.go::TestTable": "passed",
    "a/one_test.go::TestTable::x_y": "failed",
    "a/one_test.go::TestTable::z": "passed",
    "a/two_test.go::TestSkipped": "skipped",
    "b/b_test.go::TestB": "passed",
}


@pytest.fixture
def go(repo):
    need("go", "make")
    return repo.add({"go.mod": "module example.test/m\ngo 1.20\n"})


@pytest.mark.parametrize("command", ["go test -failfast -timeout 1m ./... -count 2", "make test"])
def test_go_reports_every_test_by_its_file_and_prints_text(go, run, command):
    go.add(GO | {"Makefile": "test:\n\tgo test ./...\n"})
    reading = run(command)
    assert (outcomes(reading), reading.unexplained, reading.narrowed) == (GO_REPORTED, "", False)
    assert reading.exit_code == (2 if command == "make test" else 1)
    for text in (reading.output, reading.tests["a/one_test.go::TestTable::x_y"].detail):
        assert 'one_test.go:5: want "<é>" & a\\n\n' in f"{text}\n"
    assert "Action" not in reading.output
    assert "chatter" not in reading.output


def test_go_keeps_the_output_that_was_asked_for(go, run):
    go.add(GO)
    assert "chatter" in run("go -C a test -v").output
    reading = run("go test -C b -json")
    assert json.loads(reading.output.splitlines()[-1])["Action"] == "pass"
    assert outcomes(reading) == {"b/b_test.go::TestB": "passed"}


def test_a_go_package_that_does_not_compile_is_unloaded(go, run):
    go.add(GO | {"a/a.go": "package p\nvar n int = absent\n"})
    reading = run("go test ./...")
    assert outcomes(reading) == {
        "a/one_test.go": "unloaded",
        "a/two_test.go": "unloaded",
        "b/b_test.go::TestB": "passed",
    }
    assert ("undefined: absent" in reading.tests["a/two_test.go"].detail, reading.unexplained) == (True, "")
    assert "could run no test: a/a.go:2:13: undefined: absent" in run("go test ./a").unexplained
    go["go.mod"] = "nonsense"
    assert "could run no test" in run("go test ./...").unexplained


@pytest.mark.parametrize("death", ['panic("boom")', 'println("boom"); os.Exit(3)'])
def test_a_go_test_that_ends_its_binary_is_named(go, run, death):
    tests = f"var _ = os.Args\nfunc TestDies(t *testing.T) {{ {death} }}\nfunc TestLater(t *testing.T) {{}}"
    go["p_test.go"] = go_file(tests, "os")
    reading = run("go test")
    assert outcomes(reading) == {"p_test.go::TestDies": "failed", "p_test.go::TestLater": "listed"}
    assert "ended in p_test.go::TestDies" in reading.unexplained
    assert "boom" in reading.tests["p_test.go::TestDies"].detail
    assert "boom" in reading.output
    assert run("go test", ids=("p_test.go::TestDies",)).unexplained == ""


def test_a_go_subtest_that_panics_fails_alone(go, run):
    go["p_test.go"] = go_file('func TestA(t *testing.T) { t.Run("s", func(t *testing.T) { panic("boom") }) }')
    reading = run("go test")
    assert outcomes(reading) == {"p_test.go::TestA": "listed", "p_test.go::TestA::s": "failed"}
    assert "panic: boom" in reading.tests["p_test.go::TestA::s"].detail
    assert "ended in p_test.go::TestA::s" in reading.unexplained


def test_go_failures_outside_a_subtest_are_not_lost(go, run):
    go["a/a_test.go"] = go_file(
        'func TestA(t *testing.T) { t.Run("s", func(t *testing.T) { t.Fail() }); t.Error("own") }'
    )
    go["b/b_test.go"] = go_file("func TestMain(m *testing.M) { m.Run(); os.Exit(1) }", "os")
    go["c/c_test.go"] = go_file('func init() { panic("early") }\nfunc TestC(t *testing.T) {}')
    reading = run("go test ./...")
    failed = dict.fromkeys(["a/a_test.go::TestA", "a/a_test.go::TestA::s", "b::TestMain"], "failed")
    assert outcomes(reading) == failed | {"c/c_test.go": "unloaded"}
    assert "package c before any of its tests" in reading.unexplained


@pytest.mark.parametrize(
    ("arguments", "selection", "names", "narrowed"),
    [
        ("./...", {"only": ("b/b_test.go",)}, "TestB", True),
        ("./...", {"skip": ("a/one_test.go", "a/two_test.go")}, "TestB", True),
        ("./...", {"skip": ("a/one_test.go",)}, "TestB TestPasses TestSkipped TestTable", False),
        ("./...", {"ids": ("a/one_test.go::TestTable::z",)}, "TestTable", True),
        ("./b", {"only": ("a/one_test.go",)}, "", True),
        ("-run Passes ./a", {"ids": ("a/one_test.go::TestTable",)}, "TestPasses", False),
        ("b/b_test.go", {"only": ("b/b_test.go",)}, "TestB", False),
    ],
)
def test_go_narrows_within_what_the_command_asks_for(go, run, arguments, selection, names, narrowed):
    go.add(GO)
    reading = run(f"go test -vet=off {arguments}", **selection)
    assert (sorted({name.split("::")[1] for name in reading.tests}), reading.narrowed) == (names.split(), narrowed)


def test_go_lists_its_tests(go, run):
    go.add(GO)
    reading = run("go test ./...", listing=True)
    assert outcomes(reading) == {name: "listed" for name in GO_REPORTED if name.count("::") == 1}
    assert (reading.narrowed, reading.unexplained) == (True, "")


def test_go_keeps_what_had_finished_when_it_is_killed(go):
    go["p_test.go"] = go_file("func TestA(t *testing.T) {}\nfunc TestB(t *testing.T) { time.Sleep(time.Hour) }", "time")
    reading = killed(go, "go test", lambda count: count == 1)
    assert (reading.stopped, outcomes(reading)["p_test.go::TestA"]) == ("was killed", "passed")
    assert "died" in reading.unexplained


def test_go_passes_on_what_it_does_not_know(go, run):
    body = 'var mode = flag.String("mode", "", "")\nfunc TestA(t *testing.T) { if *mode != "a b" { t.Fail() } }'
    go["p_test.go"] = go_file(body, "flag")
    assert outcomes(run("go test -mode 'a b'")) == {"p_test.go::TestA": "passed"}
    reading = run("go list && go test -list .")
    assert (reading.exit_code, reading.reports, reading.output.split()[:2]) == (0, (), ["example.test/m", "TestA"])


def test_go_vet_gives_diagnostics_and_says_when_it_could_not_check(go, run):
    go["a/a.go"] = 'package p\nimport "fmt"\nfunc F() { fmt.Printf("%d", "x") }\n'
    reading = run("go vet ./...")
    assert (diagnostics(reading), reading.unexplained, reading.exit_code) == ([("a/a.go", "printf", 3)], "", 1)
    assert "a.go:3:" in reading.output
    go["b/b.go"] = "package p\nvar n int = absent\n"
    reading = run("go vet ./...")
    assert diagnostics(reading) == [("a/a.go", "printf", 3), ("b/b.go", "compile", 2)]
    assert "could not check everything" in reading.unexplained


# Cargo

RUST = """/// ```
/// assert_eq!(my_crate::one(), 1);
/// ```
/// ```compile_fail
/// absent();
/// ```
pub fn one() -> i32 { 1 }
#[cfg(test)]
mod tests {
    #[test] fn fails() { println!("test tests::passes ... FAILED"); assert_eq!(1, 2) }
    #[test] #[ignore = "later"] fn ignored() {}
    #[test] #[should_panic] fn passes() { panic!() }
}
"""
RUST_REPORTED = {
    "src/lib.rs::tests::fails": "failed",
    "src/lib.rs::tests::ignored": "skipped",
    "src/lib.rs::tests::passes": "passed",
    "src/lib.rs::one (doc 1)": "passed",
    "src/lib.rs::one (doc 2)": "passed",
    "tests/more.rs::more": "passed",
}


def manifest(name, more=""):
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n{more}'


@pytest.fixture
def crate(repo):
    need("cargo", "make")
    return repo.add({"Cargo.toml": manifest("my-crate"), "src/lib.rs": ""})


def test_cargo_reports_and_lists_every_test_whatever_its_line(crate, run):
    crate.add({"src/lib.rs": RUST, "tests/more.rs": "#[test] fn more() {}", "Makefile": "test:\n\tcargo test\n"})
    reading = run("cargo -q test -- --test-threads 1")
    assert (outcomes(reading), reading.unexplained, reading.exit_code) == (RUST_REPORTED, "", 101)
    assert "left: 1" in reading.tests["src/lib.rs::tests::fails"].detail
    assert reading.tests["src/lib.rs::tests::ignored"].detail == "later"
    assert '"reason"' not in reading.output
    crate["src/lib.rs"] = "\n" * 7 + RUST
    assert outcomes(run("make test")) == RUST_REPORTED
    reading = run("cargo test", listing=True)
    assert (outcomes(reading), reading.unexplained) == (dict.fromkeys(RUST_REPORTED, "listed"), "")
    assert reading.narrowed


def test_a_cargo_target_that_does_not_compile_is_unloaded(crate, run):
    crate["tests/new.rs"] = "#[test] fn new() { my_crate::absent() }"
    reading = run("cargo test")
    assert outcomes(reading) == {"tests/new.rs": "unloaded"}
    for text in (reading.output, reading.unexplained, reading.tests["tests/new.rs"].detail):
        assert "cannot find function `absent`" in text
    crate["Cargo.toml"] = manifest("my-crate", '[dependencies]\nabsent = { path = "absent" }')
    assert "could run no test: failed to" in run("cargo test --offline").unexplained


def test_a_rust_test_that_aborts_is_named(crate, run):
    crate["src/lib.rs"] = "#[test] fn a() {} #[test] fn b() { std::process::abort() } #[test] fn c() {}"
    reading = run("cargo test --lib -- --test-threads=1")
    assert outcomes(reading) == {"src/lib.rs::a": "passed", "src/lib.rs::b": "listed", "src/lib.rs::c": "listed"}
    assert "no result for src/lib.rs::b" in reading.unexplained


def test_what_rust_tests_start_is_neither_read_nor_waited_for(crate, run):
    script = "(cd inner && cargo test --lib); sleep 600 &"
    crate["src/lib.rs"] = (
        f'#[test] fn outer() {{ std::process::Command::new("sh").args(["-c", "{script}"]).status().unwrap(); }}'
    )
    crate.add({"inner/Cargo.toml": manifest("inner"), "inner/src/lib.rs": "#[test] fn inner() { panic!() }"})
    reading = run("cargo test --lib", timeout=60)
    assert (outcomes(reading), reading.unexplained, reading.exit_code) == ({"src/lib.rs::outer": "passed"}, "", 0)


def test_cargo_keeps_what_had_finished_when_it_is_killed(crate):
    crate["src/lib.rs"] = "#[test] fn a() {} #[test] fn b() { loop { std::thread::park() } }"
    reading = killed(crate, "cargo test", lambda count: count == 1)
    assert (outcomes(reading), reading.stopped) == ({"src/lib.rs::a": "passed"}, "was killed")


def test_cargo_check_gives_errors_and_says_when_they_may_hide_others(crate, run):
    crate["Cargo.toml"] = manifest("my-crate", '[workspace]\nmembers = ["member"]')
    linted = "#![deny(unused_variables)]\nfn unused() {}\npub fn f() { let x = 1; }\n"
    crate.add({"member/Cargo.toml": manifest("member"), "member/src/lib.rs": linted})
    reading = run("cargo check --all-targets", "member")
    assert (diagnostics(reading), reading.unexplained) == ([("member/src/lib.rs", "unused_variables", 3)], "")
    assert "error: unused variable: `x`" in reading.output
    crate["member/src/main.rs"] = "fn main() {}"
    assert "did not get to member/src/main.rs" in run("cargo check", "member").unexplained
    crate["src/lib.rs"] = "pub fn f() { absent() }"
    reading = run("cargo build")
    assert (diagnostics(reading), reading.exit_code) == ([("src/lib.rs", "E0425", 1)], 101)
    assert "may hide other errors" in reading.unexplained
    assert run("cargo locate-project && cargo test --help").reports == ()


# Maven and Gradle


def java(name, body):
    return f"package shop;\nimport org.junit.*;\npublic class {name} {{\n{body}\n}}\n"


CART, TAX = "a/src/test/java/shop/CartTest.java", "b/src/test/java/shop/TaxTest.java"
JAVA = {
    CART: java(
        "CartTest",
        "@Test public void fails() { Assert.assertEquals(1, 2); }\n@Test public void passes() {}\n@Ignore @Test public void later() {}",
    ),
    TAX: java("TaxTest", "@Test public void passes() {}"),
    "b/src/test/java/shop/CartTest.java": java("CartTest", "@Test public void passes() {}"),
}
JAVA_REPORTED = {
    f"{CART}::CartTest::fails": "failed",
    f"{CART}::CartTest::passes": "passed",
    f"{CART}::CartTest::later": "skipped",
    f"{TAX}::TaxTest::passes": "passed",
    "b/src/test/java/shop/CartTest.java::CartTest::passes": "passed",
}
DEBIAN_REPOSITORY = Path("/usr/share/maven-repo")


def dependency(group, name, version):
    return f"<groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version>"


def pom(name, more=""):
    plugins = ""
    for plugin in ("maven-resources-plugin", "maven-compiler-plugin", "maven-surefire-plugin"):
        versions = [each.name for each in (DEBIAN_REPOSITORY / "org/apache/maven/plugins" / plugin).glob("[0-9]*")]
        newest = max(versions, key=lambda version: [int(part) for part in version.split(".")])
        plugins += f"<plugin>{dependency('org.apache.maven.plugins', plugin, newest)}</plugin>"
    return f"""<project><modelVersion>4.0.0</modelVersion>{dependency("shop", name, "1")}
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<build><plugins>{plugins}</plugins></build>{more}</project>"""


def module(name, *needs):
    wanted = [dependency("junit", "junit", "4.x"), *(dependency("shop", each, "1") for each in needs)]
    return pom(name, f"<dependencies>{''.join(f'<dependency>{each}</dependency>' for each in wanted)}</dependencies>")


def add_wrapper(repo, name, program):
    repo[name] = f'#!/bin/sh\necho wrapped\nexec "{shutil.which(program)}" "$@"\n'
    (repo.root / name).chmod(0o755)


@pytest.fixture
def quick_jvm(monkeypatch):
    """A build starts several JVMs, and none lives long enough to gain from optimising or from parallel collection."""
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")


@pytest.fixture
def maven(repo, monkeypatch, quick_jvm):
    need("mvn", "javac", "make")
    monkeypatch.setenv("MAVEN_OPTS", f"-Dmaven.repo.local={DEBIAN_REPOSITORY}")
    top = pom("top", "<packaging>pom</packaging><modules><module>a</module><module>b</module></modules>")
    return repo.add(JAVA | {"pom.xml": top, "a/pom.xml": module("a"), "b/pom.xml": module("b")})


def test_maven_reports_every_module_and_later_only_what_it_ran_again(maven, run):
    maven[".mvn/maven.config"] = "-DforkCount=0"  # Debian's Surefire waits ten seconds for each fork
    maven["Makefile"] = "test:\n\tmvn -o -q --fail-fast test\n"
    reading = run("make test")
    assert (outcomes(reading), reading.unexplained, reading.narrowed) == (JAVA_REPORTED, "", False)
    assert "expected:<1> but was:<2>" in reading.tests[f"{CART}::CartTest::fails"].detail
    assert "[INFO]" not in reading.output
    add_wrapper(maven, "mvnw", "mvn")
    maven["b/pom.xml"] = module("b", "a")
    maven["a/src/test/java/shop/OtherTest.java"] = java("OtherTest", "@Test public void passes() {}")
    reading = run("cd . && A=1 ./mvnw -o test", ids=(f"{CART}::CartTest::fails",))
    assert ({test.file for test in reading.tests.values()}, reading.exit_code) == ({CART}, 1)
    assert (reading.narrowed, reading.output.split()[0]) == (True, "wrapped")
    assert "left out b" in reading.unexplained


def test_maven_names_what_crashes_and_what_does_not_compile(maven, run):
    maven[CART] = java("CartTest", "@Test public void exits() { System.exit(0); }")
    maven[TAX] = java("TaxTest", "Absent absent;")
    reading = run("mvn -o test")
    assert outcomes(reading) == {TAX: "unloaded"}
    assert "class Absent" in reading.tests[TAX].detail
    assert "ended in shop.CartTest" in reading.unexplained


@pytest.fixture
def gradle(repo, monkeypatch, tmp_path_factory, quick_jvm):
    need("gradle", "javac", "make")
    monkeypatch.setenv("GRADLE_USER_HOME", str(tmp_path_factory.getbasetemp() / "gradle"))
    build = """subprojects {
    apply plugin: "java"
    dependencies { testImplementation files("/usr/share/java/junit4.jar", "/usr/share/java/hamcrest.jar") }
    test { failFast = true }
}"""
    properties = (
        "org.gradle.caching=true\norg.gradle.configuration-cache=true\norg.gradle.jvmargs=-XX:TieredStopAtLevel=1\n"
    )
    return repo.add(
        JAVA
        | {
            "settings.gradle": 'include "a", "b", "c"',
            "c/build.gradle": "",
            "build.gradle": build,
            "gradle.properties": properties,
        }
    )


def test_gradle_reports_every_project_and_later_runs_it_again_though_others_break(gradle, run):
    gradle["Makefile"] = "test:\n\tgradle --offline check\n"
    reading = run("make test")
    assert (outcomes(reading), reading.unexplained, reading.narrowed) == (JAVA_REPORTED, "", False)
    assert "expected:<1> but was:<2>" in reading.tests[f"{CART}::CartTest::fails"].detail
    add_wrapper(gradle, "gradlew", "gradle")
    gradle[CART] = java("CartTest", "@Test public void exits() { System.exit(3); }")
    gradle["a/src/test/java/shop/OtherTest.java"] = java("OtherTest", "@Test public void passes() {}")
    gradle["c/src/test/java/shop/NewTest.java"] = java("NewTest", "Absent absent;")
    reading = run("./gradlew --offline test", ids=(f"{CART}::CartTest::exits", f"{TAX}::TaxTest::passes"))
    unchanged = {name: outcome for name, outcome in JAVA_REPORTED.items() if name.startswith("b/")}
    broken = {f"{CART}::CartTest::exits": "failed", "c/src/test/java/shop/NewTest.java": "unloaded"}
    assert (outcomes(reading), reading.exit_code, reading.narrowed) == (unchanged | broken, 1, True)
    assert "class Absent" in reading.tests["c/src/test/java/shop/NewTest.java"].detail
    assert "failed in :a:test, at shop.CartTest.exits" in reading.unexplained


# JUnit XML

XML = """<?xml version="1.0" encoding="UTF-8"?>
<testsuites><testsuite name="outer"><testsuite name="inner">
<testcase classname="Cart" name="adds é" file="spec/cart.rb"/>
<testcase classname="Cart" name="fails"><failure message="no">at line 3</failure></testcase>
<testcase classname="Cart" name="later"><skipped/></testcase>
</testsuite></testsuite></testsuites>"""
XML_REPORTED = {"sub/spec/cart.rb::Cart::adds é": "passed", "Cart::fails": "failed", "Cart::later": "skipped"}


@pytest.mark.parametrize(("ending", "code"), [("; exit 3", 3), (" # it's done", 0), ("; sleep 60 &", 0)])
@pytest.mark.parametrize("glob", ["out put/a/new.xml", "**/*.{xml,junit}"])
def test_junit_reads_the_files_that_this_run_wrote(repo, run, glob, ending, code):
    repo.add({"sub/made": XML, "sub/out put/a/stale.xml": XML})
    reading = run(f"cp made 'out put/a/new.xml'{ending}", "sub", glob)
    assert (outcomes(reading), reading.exit_code, reading.reports[0].problem) == (XML_REPORTED, code, "")
    assert reading.tests["Cart::fails"].detail == "no\nat line 3"


@pytest.mark.parametrize("command", ['cat made > "$CHECK_JUNIT"', "make test"])
def test_junit_gives_a_file_to_a_command_that_asks_for_one(repo, run, command):
    need("make")
    repo.add({"sub/made": XML, "sub/Makefile": 'test:\n\tcp made "$(CHECK_JUNIT)"\n'})
    assert outcomes(run(command, "sub")) == XML_REPORTED


@pytest.mark.parametrize(("target", "glob"), [("report.xml", "*.xml"), ('"$CHECK_JUNIT"', "")])
@pytest.mark.parametrize(
    ("command", "problem"),
    [
        ("echo", "left no report"),
        ("head -c 200 made >", "cut off or malformed"),
        ("echo '<html/>' >", "not JUnit XML"),
        ("echo '<testsuite errors=\"1\"/>' >", "counts failures but names none"),
        ("cat made made made >", "over 1,000 bytes"),
    ],
)
def test_junit_says_what_is_wrong_with_a_report(repo, run, monkeypatch, target, glob, command, problem):
    monkeypatch.setattr(launch, "MAX_REPORT_BYTES", 1000)
    repo["made"] = XML
    assert problem in run(f"{command} {target}", junit=glob).unexplained


@pytest.mark.parametrize("age", [0, -3600])
def test_junit_does_not_count_an_earlier_report(repo, run, age):
    repo["report.xml"] = XML
    os.utime(repo.root / "report.xml", (time.time() - age,) * 2)
    reading = run("true", junit="report.xml")
    assert (reading.tests, "from an earlier run" in reading.unexplained) == ({}, True)


def test_junit_keeps_what_was_written_when_the_command_is_killed(repo, run, timeout_on_cue):
    repo["sub/made"] = XML
    until_gathered = 'until cmp -s made "$TMPDIR"/../reports/*/files/report.xml; do sleep 0.1; done'
    reading = run(f"cp made report.xml; {until_gathered}; echo time is up; sleep 600", "sub", "*.xml")
    assert (outcomes(reading), "died" in reading.unexplained) == (XML_REPORTED, True)
