"""Moves that meet a cycle, shared state, or a name that is written outside code."""

import subprocess
import sys

import pytest


def test_moved_code_stops_naming_its_new_module(refactor):
    files = {"a.py": "import b\n\nX = [b.ONE]\nY = 2\n", "b.py": "ONE = 1\n"}
    assert refactor(files, 'move_symbols("X", "b.py")').files == {"a.py": "Y = 2\n", "b.py": "ONE = 1\n\n\nX = [ONE]\n"}


def test_a_cycle_is_untied_in_a_third_module(refactor):
    files = {
        "a.py": "from tools import Base\nclass Moved(Base): pass\nY = 2\n",
        "tools.py": "from b import Oops\nclass Base:\n    def f(self):\n        raise Oops\n",
        "b.py": "class Oops(Exception): pass\n",
    }
    done = refactor(files, 'move_symbols("Moved", "b.py", helpers=True)')
    assert done.files["tools.py"].endswith("        from b import Oops\n\n        raise Oops\n")
    assert "tools.py imports Oops inside the functions" in done.summary


def test_a_helper_whose_name_is_taken_stays_with_its_user(refactor):
    files = {"a.py": "def inner(): pass\ndef mid(): inner()\ndef f(): mid()\n", "b.py": "inner = 1\n"}
    done = refactor(files, 'move_symbols("f", "b.py", helpers=True)')
    assert "from a import mid" in done.files["b.py"] and "inner means something else" in done.summary


@pytest.mark.parametrize(
    ("suffix", "source"),
    [
        ("py", "n = 0\ndef f(): return n\ndef up():\n    global n\n    n += 1\ndef g(): return n\nother = 1\n"),
        ("ts", "let n = 0;\nexport const f = () => n;\nexport function up() { n++; }\nexport const other = 1;\n"),
    ],
)
def test_helpers_include_what_assigns_to_them(refactor, suffix, source):
    done = refactor({f"a.{suffix}": source}, f'move_symbols("f", "b.{suffix}", helpers=True)')
    assert done.summary.startswith("Moved f, n, up") and "helpers stay" not in done.summary, done.summary


def test_a_key_in_a_type_is_not_needed_while_a_module_loads(refactor):
    files = {
        "index.ts": "export * from './env';\nexport * from './types';\nexport * from './a';\n",
        "env.ts": "export const KEY = Symbol();\n",
        "types.ts": "import { KEY } from './index';\nexport type T = { [KEY]: 1 };\nexport const g = () => KEY;\n",
        "a.ts": "import { g } from './index';\nexport const f = () => g();\nexport const other = 1;\n",
    }
    assert "env.ts" in refactor(files, 'move_symbols("f", "env.ts", helpers=True)').files


def test_a_patch_that_now_precedes_the_moved_code_is_pointed_out(refactor):
    source = "class Base: pass\nclass Moved(Base): pass\nBase.__init_subclass__ = forbid\n"
    assert "ran after the moved code" in refactor({"a.py": source}, 'move_symbols("Moved", "b.py")').reasons


def test_entry_points_follow_a_module(refactor):
    texts = {
        "pyproject.toml": '[project.scripts]\ngo = "pkg.OLD:main"\n',
        "pkg.egg-info/entry_points.txt": "go = pkg.OLD:main\n",
    }
    files = {path: each.replace("OLD", "old") for path, each in texts.items()}
    done = refactor(files | {"pkg/__init__.py": "", "pkg/old.py": ""}, 'move_file("pkg/old.py", "pkg/new.py")')
    assert [done.files[path] for path in texts] == [each.replace("OLD", "new") for each in texts.values()]
    assert "install the package again" in done.summary


def test_a_pattern_that_names_the_old_module_is_left(refactor):
    files = {"a.py": "def main(): pass\ndef main_loop(): pass\n", "test.py": 'SHOWN = r"a\\.main.*"\n'}
    done = refactor(files, 'move_symbols("main", "b.py")')
    assert ("test.py" in done.files, done.leftovers) == (False, ["test.py:1"])


def test_a_patch_follows_a_name_that_its_old_module_reads_from_the_new(refactor):
    files = {"a.py": "X = 1\ndef f(): return X\n", "t.py": "import a\na.X = 2\npatch('a.X', 3)\n"}
    assert "patch('b.X', 3)" in refactor(files, 'move_symbols("a.py:X", "b.py")').files["t.py"]


def test_code_that_no_longer_loads_on_demand_is_pointed_out(refactor):
    files = {
        "p/__init__.py": "from . import a\n",
        "p/a.py": "def g():\n    from .slow import f\n    f()\n",
        "p/slow.py": "import decimal\ndef f(): return decimal\nX = 1\n",
    }
    assert "now also loads decimal" in refactor(files, 'move_symbols("f", "p/a.py")').reasons


def test_an_import_is_not_deferred_into_a_function_that_another_module_calls_while_loading(refactor):
    files = {
        "a.py": "TABLE = {}\ndef register():\n    TABLE[1] = 2\n",
        "plugin.py": "import a\na.register()\nclass Base: pass\n",
        "b.py": "from plugin import Base\nclass B(Base): pass\n",
    }
    assert "import cycle:" in refactor(files, 'move_symbols("TABLE", "b.py", helpers=True)').summary


def runs(repo, code):
    return not subprocess.run([sys.executable, "-B", "-c", code], cwd=repo.root, check=False).returncode


@pytest.mark.parametrize(
    ("source", "target"),
    [("int = float", "def int(): pass"), ("", "def int(): pass"), ("from decimal import Decimal as int", "N = int()")],
)
def test_a_needed_name_that_means_something_else_in_the_target_is_refused(refactor, source, target):
    files = {"a.py": f"{source}\ndef f(x): return int(x)\n", "b.py": f"{target}\n"}
    assert "int means something else at b.py:1" in refactor(files, 'move_symbols("f", "b.py")').summary


@pytest.mark.parametrize(("decorator", "is_untied"), [("", True), ("@route\n", False)])
def test_an_annotation_is_quoted_to_untie_a_cycle_unless_a_decorator_may_read_it(repo, refactor, decorator, is_untied):
    files = {
        "a.py": f"class Base: pass\nclass Leaf: pass\n{decorator}def f(x: list[Leaf]):\n    return Leaf()\n",
        "b.py": "from a import Base\nclass B(Base): pass\n",
    }
    done = refactor(files, 'move_symbols("Leaf", "b.py", helpers=True)')
    assert ("import cycle:" not in done.summary) == is_untied
    assert not is_untied or ('x: "list[Leaf]"' in done.files["a.py"] and runs(repo, "import a; a.f([])"))


def test_a_module_that_comes_to_load_with_its_package_is_named_with_its_libraries(refactor):
    files = {
        "p/__init__.py": "from .a import f\n",
        "p/a.py": "def f(): pass\nX = 1\n",
        "p/extra.py": "import decimal\n",
    }
    assert "now also loads p/extra.py, decimal." in refactor(files, 'move_symbols("f", "p/extra.py")').reasons


PACKAGE = {"p/__init__.py": "", "p/sub/__init__.py": "from .leaf import Leaf\n", "p/sub/base.py": "class Base: pass\n"}


def test_a_cycle_that_a_moved_file_makes_is_untied(repo, refactor):
    files = {
        "p/errors.py": "class Bad(Exception): pass\n",
        "p/core.py": "from .errors import Bad\nclass Core:\n    def go(self):\n        raise Bad\n",
        "p/sub/leaf.py": "from ..core import Core\nclass Leaf(Core): pass\n",
    }
    done = refactor(PACKAGE | files, 'move_file("p/errors.py", "p/sub/")')
    assert "p/core.py imports Bad inside" in done.summary and runs(repo, "import p.core") and runs(repo, "import p.sub")


@pytest.mark.parametrize(("user", "outcome"), [("p.sub", "before the others in its"), ("p.sub.leaf", "import cycle:")])
def test_a_moved_file_that_cannot_be_imported_first_is_refused_only_if_something_does(refactor, user, outcome):
    files = {
        "p/sub/leaf.py": "from .base import Base\nclass Leaf(Base): pass\n",
        "use.py": f"from {user} import Leaf\n",
    }
    done = refactor(PACKAGE | files, 'move_file("p/sub/leaf.py", "p/leaf.py")')
    assert outcome in done.summary + done.reasons


RUN_SOONER = {
    "a call": "def g(): return f()\nX = g()\n",
    "a metaclass": "class M(type):\n    def __init__(cls, *args): f()\nclass A(metaclass=M): pass\n",
    "a base class": "class A:\n    def __init_subclass__(cls): f()\nclass B(A): pass\n",
}


@pytest.mark.parametrize("case", RUN_SOONER)
def test_moved_code_stands_above_what_runs_it_while_the_module_loads(repo, refactor, case):
    files = {"a.py": "def f(): return 1\nY = 2\n", "b.py": f"from a import f\n{RUN_SOONER[case]}"}
    assert "def f()" in refactor(files, 'move_symbols("f", "b.py")').files["b.py"] and runs(repo, "import b")


def test_a_moved_constant_stands_above_a_call_that_reads_it(repo, refactor):
    home = 'import { N } from "./a.mjs";\nfunction g() { return N; }\nexport const x = g();\n'
    refactor({"a.mjs": "export const N = 1;\nexport const M = 2;\n", "b.mjs": home}, 'move_symbols("N", "b.mjs")')
    assert "const N" in repo["b.mjs"] and not subprocess.run(["node", "b.mjs"], cwd=repo.root, check=False).returncode


def test_moved_code_stays_below_what_it_runs_and_the_doubt_is_told(repo, refactor):
    home = "def make(): return Later()\ndef g():\n    from a import X\n    return X\nALL = [g]\nclass Later: pass\n"
    files = {"a.py": "from b import make\nX = make()\nY = 2\n", "b.py": home}
    assert "uses g above" in refactor(files, 'move_symbols("X", "b.py")').reasons and runs(repo, "import b")


def test_a_local_does_not_hide_the_module_through_which_a_moved_name_is_reached(repo, refactor):
    user = "import a\nfrom p import b\ndef g(b): return a.f()\nassert g(b.N) == 1\n"
    files = {"a.py": "def f(): return 1\nY = 2\n", "p/__init__.py": "", "p/b.py": "N = 1\n", "c.py": user}
    assert "c.py" in refactor(files, 'move_symbols("f", "p/b.py")').files and runs(repo, "import c")


def test_a_target_that_its_package_hides_is_refused(refactor):
    files = {
        "a.py": "def f(): pass\nY = 2\n",
        "p/__init__.py": "def b(): pass\n",
        "p/b.py": "",
        "c.py": "import a\na.f()\n",
    }
    assert "hides p/b.py from c.py:2" in refactor(files, 'move_symbols("f", "p/b.py")').summary


def test_a_library_that_the_target_comes_to_need_is_named(refactor):
    files = {"a.py": "import os, numpy.fft\ndef f(): return os, numpy.fft\nY = 2\n", "b.py": "N = 1\n"}
    assert "b.py can no longer be imported without numpy." in refactor(files, 'move_symbols("f", "b.py")').summary


@pytest.mark.parametrize(
    ("suffix", "line"), [("py", "a = 1; b = 2\n"), ("ts", "export const a = 1; export const b = 2;\n")]
)
def test_a_symbol_that_shares_its_line_is_not_moved(refactor, suffix, line):
    done = refactor({f"old.{suffix}": line}, f'move_symbols("old.{suffix}:a", "new.{suffix}")', server=None)
    assert (done.files, f"old.{suffix}:1 shares its line" in done.summary) == ({}, True)


def test_a_go_parameter_is_renamed_with_no_server_unless_its_new_name_is_in_use(refactor):
    code = "package a\n\nfunc F(n int, p P) int {\n\treturn n + p.n + p.m\n}\n"
    assert "p is taken" in refactor({"a.go": code}, 'rename_symbol("a.go:F.n", "p")', server=None).summary
    done = refactor({"a.go": code}, 'rename_symbol("a.go:F.n", "m")', server=None)
    assert done.files == {"a.go": code.replace("(n int", "(m int").replace("return n", "return m")}
