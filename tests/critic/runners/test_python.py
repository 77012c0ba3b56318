"""The adapters for pytest, unittest, Django, ruff and mypy, against the real programs."""

import os
import sys
from pathlib import Path

import pytest

from pilotage.critic.runners import launch
from tests.conftest import need
from tests.critic.runners.conftest import outcomes

PYTEST = "python -m pytest -q -p no:cacheprovider"
TESTS = {
    "tests/test_a.py": """import pytest
def test_fails(): assert 1 == 2
@pytest.mark.parametrize("n", ["x y", "z"])
def test_passes(n): pass
@pytest.mark.skip(reason="later")
def test_skipped(): pass
@pytest.mark.xfail
def test_expected(): assert False
@pytest.fixture
def untidy():
    yield
    raise OSError
def test_teardown(untidy): pass
""",
    "tests/test_b.py": "import absent\n",
    "tests/test_c.py": "class TestC:\n    def test_c(self): pass\n",
}
REPORTED = {
    "tests/test_a.py::test_fails": "failed",
    "tests/test_a.py::test_passes[x y]": "passed",
    "tests/test_a.py::test_passes[z]": "passed",
    "tests/test_a.py::test_skipped": "skipped",
    "tests/test_a.py::test_expected": "skipped",
    "tests/test_a.py::test_teardown": "failed",
    "tests/test_b.py": "unloaded",
    "tests/test_c.py::TestC::test_c": "passed",
}


@pytest.fixture(autouse=True)
def our_programs(monkeypatch):
    monkeypatch.setenv("PYTEST_ADDOPTS", "-p xdist")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.parametrize(
    "command", [PYTEST, f"{PYTEST} -x", f"{PYTEST} -n2", f"PYTHONPATH=src {sys.executable} -m pytest", "make test"]
)
def test_pytest_reports_every_test_by_its_id(repo, run, command):
    need("make")
    repo.add(TESTS | {"Makefile": "PY = python\ntest:\n\t@echo testing\n\tPYTHONPATH=src $(PY) -m pytest\n"})
    reading = run(command)
    assert (outcomes(reading), reading.unexplained) == (REPORTED, "")
    assert "assert 1 == 2" in reading.tests["tests/test_a.py::test_fails"].detail


@pytest.mark.parametrize("more", ["", " -n2"])
def test_pytest_runs_a_selection(repo, run, more):
    repo.add(TESTS)
    one = "tests/test_a.py::test_passes[x y]"
    assert [*run(PYTEST + more, only=("tests/test_a.py",), ids=(one,)).tests] == [one]
    assert [*run(PYTEST + more, skip=("tests/test_a.py", "tests/test_b.py")).tests] == [
        "tests/test_c.py::TestC::test_c"
    ]
    assert outcomes(run(PYTEST + more, listing=True)) == dict.fromkeys(REPORTED, "listed") | {
        "tests/test_b.py": "unloaded"
    }


def test_a_runner_that_the_tests_start_is_not_read(repo, run):
    repo["inner/check_it.py"] = "def test_inner(): assert False\n"
    repo["test_outer.py"] = (
        "import subprocess\ndef test_outer():\n"
        "    assert subprocess.run(['python', '-m', 'pytest', 'inner/check_it.py']).returncode == 1\n"
    )
    assert outcomes(run(PYTEST)) == {"test_outer.py::test_outer": "passed"}


def test_a_runner_that_dies_keeps_what_had_finished(repo, run):
    repo["test_a.py"] = "import os\ndef test_a(): pass\ndef test_b(): os._exit(0)\n"
    reading = run(PYTEST)
    assert outcomes(reading) == {"test_a.py::test_a": "passed", "test_a.py::test_b": "listed"}
    assert (reading.exit_code, reading.unexplained) == (0, "pytest died before the end of its report")


def test_a_huge_report_proves_nothing(repo, run, monkeypatch):
    monkeypatch.setattr(launch, "MAX_REPORT_BYTES", 100)
    repo.add(TESTS)
    reading = run(PYTEST)
    assert (reading.tests, reading.unexplained) == ({}, "pytest wrote a report of over 100 bytes, the limit")


@pytest.mark.parametrize(
    ("command", "why"),
    [
        (f"{PYTEST} && {PYTEST} tests/test_c.py", "it stopped before pytest"),
        (f"{PYTEST} && ./more", "it may have stopped before the end of `./more`"),
        ("sh all.sh", "it may have stopped before the end of `sh all.sh`"),
        (f"true && {PYTEST} && echo fine", ""),
    ],
)
def test_a_failure_explains_the_exit_code_only_if_nothing_was_to_follow(repo, run, command, why):
    repo.add(TESTS | {"all.sh": PYTEST})
    assert run(command).unexplained == why


CASES = """import unittest
class A(unittest.TestCase):
    def test_fails(self): self.assertEqual(1, 2)
    def test_passes(self): pass
    @unittest.skip("later")
    def test_skipped(self): pass
    def test_parts(self):
        for n in (1, 2):
            with self.subTest(n=n): self.assertEqual(n, 1)
class B(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError("no service")
    def test_b(self): pass
"""
MANAGE = """import django.conf, django.core.management
django.conf.settings.configure(SECRET_KEY="none")
if __name__ == "__main__": django.core.management.execute_from_command_line()
"""


@pytest.mark.parametrize("command", ["python -m unittest -f", "python manage.py test"])
def test_unittest_and_djangos_runner_report_and_select(repo, run, command):
    repo.add({"app/__init__.py": "", "app/test_a.py": CASES, "app/test_b.py": "import absent\n", "manage.py": MANAGE})
    reading, part = run(command), "app/test_a.py::A::test_parts (n=2)"

    assert outcomes(reading) == {
        "app/test_a.py::A::test_fails": "failed",
        "app/test_a.py::A::test_passes": "passed",
        "app/test_a.py::A::test_skipped": "skipped",
        "app/test_a.py::A::test_parts": "passed",
        part: "failed",
        "app/test_a.py::B::test_b": "failed",
        "app/test_b.py": "unloaded",
    }
    assert (reading.unexplained, "no service" in reading.tests["app/test_a.py::B::test_b"].detail) == ("", True)
    assert [*run(command, only=("app/test_a.py",), ids=(part,)).tests] == [part, "app/test_a.py::A::test_parts"]
    assert set(outcomes(run(command, listing=True)).values()) == {"listed"}


def test_djangos_parallel_runner_is_read(repo, run):
    case = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n"
    repo.add({f"test_{name}.py": case for name in "abc"} | {"manage.py": MANAGE})
    reading = run("python manage.py test --parallel 2", skip=("test_c.py",))
    assert outcomes(reading) == {"test_a.py::A::test_a": "passed", "test_b.py::A::test_a": "passed"}


@pytest.mark.parametrize(
    ("command", "rule"),
    [
        ("ruff check --no-cache --output-format concise .", "F821"),
        ("ruff format --no-cache --check . && ruff check --no-cache .", "F821"),
        ("mypy --pretty --cache-dir /dev/null .", "name-defined"),
    ],
)
def test_linters_report_diagnostics_by_file_and_rule(repo, run, command, rule):
    repo["pkg/a b.py"] = "x = 1\ny = absent\n"
    reading = run(command, "pkg")
    assert [(each.file, each.rule, each.line) for each in reading.diagnostics] == [("pkg/a b.py", rule, 2)]
    assert reading.unexplained == ""
