"""Imports around a move: those for type checkers, and those that would make a cycle."""

import subprocess
import sys

import pytest

MOVE = 'move_symbols("a.py:f", "b.py", helpers=True)'
CHECKING = "from typing import TYPE_CHECKING\n\nif TYPE_CHECKING:\n"


def runs(repo, code):
    return not subprocess.run([sys.executable, "-Bc", code], cwd=repo.root, check=False).returncode


def test_a_block_that_loses_several_imports_goes_with_them(refactor):
    source = f"{CHECKING}    from x import X\n    from y import Y\ndef f(x: 'X', y: 'Y'): pass\ndef g(): pass\n"
    assert refactor({"a.py": source}, MOVE).files["a.py"].strip() == "def g(): pass"


def test_a_name_that_only_checkers_see_is_imported_back_only_for_them(repo, refactor):
    source = f"{CHECKING}    K = int\n    def f(): pass\nelse:\n    def f(): pass\ndef g(k: 'K'): pass\n"
    assert "    from b import K\n" in refactor({"a.py": source}, MOVE).files["a.py"]
    assert runs(repo, "import a")


def test_the_source_imports_late_what_would_make_a_cycle(repo, refactor):
    files = {"a.py": 'def f(): pass\ndef g():\n    """Doc."""\n    f()\n', "b.py": "from a import g\nh = g\n"}
    done = refactor(files, MOVE)
    assert done.files["a.py"] == 'def g():\n    """Doc."""\n    from b import f\n\n    f()\n'
    assert "a.py imports f inside the functions" in done.summary
    assert runs(repo, "import a; a.g()") and runs(repo, "import b; b.h()")


def test_the_target_imports_late_if_the_source_cannot(repo, refactor):
    files = {"a.py": "f = 1\ndef g(x=f): pass\n", "b.py": "from a import g\ndef h():\n    g()\n"}
    assert "def h():\n    from a import g\n" in refactor(files, MOVE).files["b.py"]
    assert runs(repo, "import a") and runs(repo, "import b; b.h()")


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": "def f(): pass\ndef g():\n    f()\ndef k():\n    g()\nk()\n"},
        {"a.py": "def f(): pass\ndef g():\n    f()\n", "test.py": "patch('a.f')\n"},
    ],
)
def test_an_import_that_is_needed_at_once_or_patched_cannot_wait(refactor, files):
    assert "import cycle" in refactor(files | {"b.py": "from a import g\nh = g\n"}, MOVE).summary


@pytest.mark.parametrize("demand", ["assert ON_WINDOWS", "import numpy"])
def test_a_target_that_may_not_load_everywhere_is_pointed_out(refactor, demand):
    done = refactor({"a.py": "def f(): pass\ndef g(): pass\n", "b.py": f"{demand}\n"}, MOVE)
    assert done.leftovers == ["b.py:1"] and "must get past this line" in done.reasons


def test_what_fills_in_a_moved_object_comes_along(refactor):
    done = refactor({"a.py": "f = {}\nf['x'] = 1\nf.update(y=2)\ndef g(): pass\n"}, MOVE)
    assert done.files == {"a.py": "def g(): pass\n", "b.py": "f = {}\nf['x'] = 1\nf.update(y=2)\n"}


def test_what_fills_it_in_from_the_old_module_stays_and_is_pointed_out(refactor):
    assert "set up the moved code" in refactor({"a.py": "f = {}\ndef g(): pass\nf['x'] = g\n"}, MOVE).reasons


@pytest.mark.parametrize(
    ("source", "reason"), [("@route\ndef f(): pass", "registers"), ("f = __name__", "was that of")]
)
def test_code_that_depends_on_its_module_is_left(refactor, source, reason):
    done = refactor({"a.py": f"{source}\ndef g(): pass\n"}, MOVE)
    assert done.leftovers == ["b.py:1"] and reason in done.reasons


def test_a_module_that_is_loaded_on_demand_is_not_made_to_load_with_its_package(refactor):
    files = {
        "p/__init__.py": "from .a import f\n",
        "p/a.py": "def f(): pass\ndef g():\n    from .b import h\n",
        "p/b.py": "def h(): pass\n",
    }
    assert "loaded only on demand, as at p/a.py:3" in refactor(files, 'move_symbols("f", "p/b.py")').summary


def test_a_new_block_for_checkers_is_spelt_as_in_the_source(refactor):
    head = "import typing as t\n\nif t.TYPE_CHECKING:\n    from x import X\n"
    done = refactor({"a.py": f"{head}def f(x: 'X'): pass\ndef g(): pass\n"}, MOVE)
    assert done.files == {"a.py": "def g(): pass\n", "b.py": f"{head}\n\ndef f(x: 'X'): pass\n"}


def test_helpers_stay_if_only_they_would_make_a_cycle(repo, refactor):
    files = {
        "a.py": "class Base: pass\nclass f(Base): pass\nclass Other(Base): pass\n",
        "b.py": "from a import Other\nclass Mine(Other): pass\n",
    }
    done = refactor(files, MOVE)
    assert "The helpers stay" in done.summary and "class f(Base)" in done.files["b.py"]
    assert runs(repo, "import a") and runs(repo, "import b")


@pytest.mark.parametrize(("extra", "use"), [("", "b.f"), ("b = 0\n", "f")])
def test_a_name_that_others_assign_to_is_read_from_its_new_module(refactor, extra, use):
    files = {
        "p/__init__.py": "",
        "p/a.py": f"f = input\nh = 1\ndef g(): return f(h)\n{extra}",
        "p/t.py": "from . import a\na.f = print\n",
    }
    done = refactor(files, 'move_symbols(["f", "h"], "p/b.py")')
    assert (f"return {use}(h)" in done.files["p/a.py"], "b.f = print" in done.files["p/t.py"]) == (True, True)
    assert ("Other files assign to f" in done.reasons) == bool(extra)


def test_the_path_in_an_import_is_not_taken_for_a_use_of_its_package(repo, refactor):
    files = {
        "p/__init__.py": "from p import cli\nfrom p import sub\n",
        "p/cli.py": "import p\nfrom p.errors import E\n",
        "p/errors.py": "E = 1\n",
        "p/sub/__init__.py": "",
    }
    assert refactor(files, 'move_file("p/errors.py", "p/sub/")').files["p/sub/errors.py"] == "E = 1\n"
    assert runs(repo, "import p.cli")


def test_helpers_stay_and_an_import_waits_if_only_that_ends_the_cycle(repo, refactor):
    files = {"a.py": "T = int\ndef f(x=T): pass\ndef g(x=T):\n    f()\n", "b.py": "from a import g\nh = g\n"}
    assert "The helpers stay" in refactor(files, MOVE).summary
    assert runs(repo, "import a; a.g()") and runs(repo, "import b; b.h()")


@pytest.mark.parametrize(("line", "use"), [("from a import f as _f", "_f"), ("import a", "a.f")])
def test_a_move_is_refused_if_a_local_in_the_target_would_hide_the_symbol(refactor, line, use):
    files = {"a.py": "def f(x): pass\ndef g(): pass\n", "b.py": f"{line}\ndef h(f):\n    return {use}(f)\n"}
    assert "A local f would hide the moved one at b.py:3" in refactor(files, MOVE).summary
