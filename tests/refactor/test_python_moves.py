import subprocess
import sys

import pytest

PACKAGE = {
    "pkg/__init__.py": "",
    "pkg/base.py": "X = 1\n",
    "pkg/old.py": "from .base import X\ndef f(): return X\n",
    "pkg/sub/__init__.py": "",
}


def imports_cleanly(repo):
    modules = [
        path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        for path in repo.tree()
        if path.endswith(".py")
    ]
    return all(
        not subprocess.run([sys.executable, "-Bc", f"import {each}"], cwd=repo.root, check=False).returncode
        for each in modules
    )


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("use.py", "import pkg.old\npkg.old.f()\n", "import pkg.sub.new\npkg.sub.new.f()\n"),
        ("use.py", "import os, pkg.old as o\no.f()\n", "import os, pkg.sub.new as o\no.f()\n"),
        ("use.py", "from pkg import old\nold.f()\n", "from pkg.sub import new\nnew.f()\n"),
        ("use.py", "from pkg import old\nnew = old.f()\n", "from pkg.sub import new as old\nnew = old.f()\n"),
        ("use.py", "from pkg import base, old as o\n", "from pkg import base\nfrom pkg.sub import new as o\n"),
        ("use.py", "from pkg.old import *  # noqa\n", "from pkg.sub.new import *  # noqa\n"),
        ("use.py", "from pkg.old import (\n    f,  # why\n)\n", "from pkg.sub.new import (\n    f,  # why\n)\n"),
        ("use.py", "def g():\n    from pkg.old import f\n", "def g():\n    from pkg.sub.new import f\n"),
        ("use.py", "import pkg\ndef g(): pkg.old.f()\n", "import pkg\nimport pkg.sub.new\ndef g(): pkg.sub.new.f()\n"),
        (
            "use.py",
            "from pkg.old import f\nfrom pkg.sub import __doc__\n",
            "from pkg.sub import __doc__\nfrom pkg.sub.new import f\n",
        ),
        (
            "use.py",
            'M = "pkg.old.f", "pkg.older", "other.pkg.old"\n',
            'M = "pkg.sub.new.f", "pkg.older", "other.pkg.old"\n',
        ),
        ("pkg/a.py", "from . import old\nold.f()\n", "from .sub import new\nnew.f()\n"),
        ("pkg/a.py", "from .old import f\r\n", "from .sub.new import f\r\n"),
        ("pkg/sub/a.py", "from ..old import f as g\n", "from .new import f as g\n"),
        ("pkg/__init__.py", 'from . import old\n__all__ = ["old"]\n', 'from .sub import new\n__all__ = ["new"]\n'),
        (
            "docs.rst",
            ".. automodule:: pkg.old\nSee pkg/old.py.\n",
            ".. automodule:: pkg.sub.new\nSee pkg/sub/new.py.\n",
        ),
    ],
)
def test_every_form_of_import_follows_a_moved_file(repo, refactor, path, before, after):
    done = refactor(PACKAGE | {path: before}, 'move_file("pkg/old.py", "pkg/sub/new.py")')
    assert done.files == {
        "pkg/old.py": None,
        "pkg/sub/new.py": "from ..base import X\ndef f(): return X\n",
        path: after,
    }
    assert imports_cleanly(repo)


def test_a_folder_moves_whole_into_a_new_package(repo, refactor):
    files = {
        "pkg/sub/a.py": "from . import b\nfrom ..base import X\n",
        "pkg/sub/b.py": "",
        "pkg/sub/run.sh": "x\n",
        "use.py": "from pkg.sub import a\nimport pkg.sub.b\npkg.sub.b\n",
    }
    repo["pkg/sub/logo.png"] = b"\0\1"
    done = refactor(PACKAGE | files, 'move_file("pkg/sub", "pkg/deep/")')
    assert done.files["use.py"] == "from pkg.deep.sub import a\nimport pkg.deep.sub.b\npkg.deep.sub.b\n"
    assert done.files["pkg/deep/sub/a.py"] == "from . import b\nfrom ...base import X\n"
    assert (repo["pkg/deep/sub/logo.png"], "pkg/deep/__init__.py" in repo, "pkg/sub" in repo) == ("\0\1", True, False)
    assert imports_cleanly(repo)


def test_a_module_can_become_a_package_and_keeps_its_mode(repo, refactor):
    (repo.add(PACKAGE).root / "pkg/old.py").chmod(0o755)
    done = refactor({"use.py": "from pkg.old import f\n"}, 'move_file("pkg/old.py", "pkg/old/__init__.py")')
    assert done.files == {"pkg/old.py": None, "pkg/old/__init__.py": "from ..base import X\ndef f(): return X\n"}
    assert (repo.root / "pkg/old/__init__.py").stat().st_mode & 0o100


def test_a_top_level_module_moves_into_a_package_and_out_again(repo, refactor):
    files = {"util.py": "def f(): pass\n", "pkg/__init__.py": "", "use.py": 'import util\nutil.f()\nP = "util.f"\n'}
    assert (
        refactor(files, 'move_file("util.py", "pkg/util.py")').files["use.py"]
        == 'import pkg.util\npkg.util.f()\nP = "pkg.util.f"\n'
    )
    assert refactor({}, 'move_file("pkg/util.py", "util.py")').files["use.py"] == files["use.py"]


@pytest.mark.parametrize(
    ("target", "reason"),
    [
        ("pkg/base.py", "exists already"),
        ("../x.py", "outside"),
        ("pkg/sub.py", "has that module name"),
        ("pkg/a-b.py", "not a name that Python"),
    ],
)
def test_a_bad_target_is_refused(refactor, target, reason):
    assert reason in refactor(PACKAGE, f'move_file("pkg/old.py", "{target}")').summary


SOURCE = '''"""Doc."""

from __future__ import annotations

import json
import os
from functools import cache
from typing import TYPE_CHECKING

from .base import X

if TYPE_CHECKING:
    from pathlib import Path

__all__ = ["load", "stay"]


# Reads it.
@cache
def load(path: Path):
    return json.loads(X), os.sep


def stay():
    return load(os.sep)
'''


def test_a_symbol_takes_its_comments_and_imports_and_all_is_true_at_both_ends(repo, refactor):
    done = refactor(PACKAGE | {"pkg/old.py": SOURCE}, 'move_symbols(["load"], "pkg/sub/new.py")')
    assert done.files["pkg/sub/new.py"] == (
        "from __future__ import annotations\n\nimport json\nimport os\nfrom functools import cache\nfrom typing import TYPE_CHECKING\n\n"
        'from ..base import X\n\nif TYPE_CHECKING:\n    from pathlib import Path\n\n__all__ = ["load"]\n\n\n'
        "# Reads it.\n@cache\ndef load(path: Path):\n    return json.loads(X), os.sep\n"
    )
    assert done.files["pkg/old.py"] == (
        '"""Doc."""\n\nfrom __future__ import annotations\n\nimport os\n\nfrom .sub.new import load\n\n__all__ = ["stay"]\n\n\n'
        "def stay():\n    return load(os.sep)\n"
    )
    assert (done.broken, imports_cleanly(repo)) == (["pkg.old.load"], True)


TWO = PACKAGE | {"pkg/old.py": "def f():\n    pass\n\n\ndef g():\n    pass\n"}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("from pkg.old import f, g\n", "from pkg.base import f\nfrom pkg.old import g\n"),
        ("from pkg.base import X\nfrom pkg.old import f as h\n", "from pkg.base import X, f as h\n"),
        ("from pkg import old\n\nold.f()\n", "from pkg import base\n\nbase.f()\n"),
        (
            "import pkg.old\n\npkg.old.f(), pkg.old.g()\n",
            "import pkg.base\nimport pkg.old\n\npkg.base.f(), pkg.old.g()\n",
        ),
        ("import pkg.old as o\n\nbase = o.f()\n", "import pkg.base\n\nbase = pkg.base.f()\n"),
        ("from pkg.old import *\n\nf()\n", "from pkg.base import f\nfrom pkg.old import *\n\nf()\n"),
        (
            'def t():\n    from pkg.old import f\n    patch("pkg.old.f")\n',
            'def t():\n    from pkg.base import f\n    patch("pkg.base.f")\n',
        ),
    ],
)
def test_importers_and_qualified_uses_follow_a_symbol(repo, refactor, before, after):
    done = refactor(TWO | {"use.py": before}, 'move_symbols("pkg/old.py:f", "pkg/base.py")')
    assert done.files == {
        "use.py": after,
        "pkg/old.py": "def g():\n    pass\n",
        "pkg/base.py": "X = 1\n\n\ndef f():\n    pass\n",
    }
    assert imports_cleanly(repo)


def test_imports_that_stand_apart_go_with_the_only_function_that_uses_them(refactor):
    function = "def f():\n    return math.pi + X\n"
    source = f"import math\n\nfrom .base import X\n\n\n{function}"
    done = refactor(PACKAGE | {"pkg/old.py": f"{source}\n\nY = 2\n"}, 'move_symbols("f", "pkg/new.py")')
    assert done.files == {"pkg/old.py": "Y = 2\n", "pkg/new.py": source}


def test_a_re_export_can_stay_behind(refactor):
    done = refactor(TWO, 'move_symbols("f", "pkg/new.py", reexport=True)')
    assert (done.files["pkg/old.py"], done.broken) == ("from pkg.new import f as f\n\n\ndef g():\n    pass\n", [])


def test_a_whole_module_can_be_merged_away(repo, refactor):
    files = PACKAGE | {"use.py": 'import pkg.old\nfrom pkg.old import f\nM = "pkg.old"\n'}
    done = refactor(files, 'move_symbols("pkg/old.py", "pkg/base.py")')
    assert done.files == {
        "pkg/old.py": None,
        "pkg/base.py": "X = 1\n\n\ndef f(): return X\n",
        "use.py": 'import pkg.base\nfrom pkg.base import f\nM = "pkg.base"\n',
    }
    assert imports_cleanly(repo)


def test_functions_can_be_gathered_into_a_class(repo, refactor):
    files = PACKAGE | {
        "pkg/old.py": 'Y = 1\n\n\ndef f():\n    return """a\nb"""\n\n\ndef g():\n    return f()\n',
        "use.py": "from pkg.old import f, g as h\n\nassert f() == h() == 'a\\nb'\n",
    }
    done = refactor(files, 'move_symbols("pkg/old.py:f,g", "pkg/new.py", into_class="Tools")')
    assert (
        done.files["pkg/new.py"]
        == 'class Tools:\n    @staticmethod\n    def f():\n        return """a\nb"""\n\n    @staticmethod\n    def g():\n        return Tools.f()\n'
    )
    assert done.files["use.py"] == "from pkg.new import Tools\n\nassert Tools.f() == Tools.g() == 'a\\nb'\n"
    assert imports_cleanly(repo)


KNOT = PACKAGE | {"pkg/old.py": "def helper(): pass\ndef f(): helper()\ndef g(): f()\n"}


def test_an_import_cycle_is_refused_and_helpers_untie_it(repo, refactor):
    assert "import cycle: pkg/new.py would import helper" in refactor(KNOT, 'move_symbols("f", "pkg/new.py")').summary
    assert (
        refactor(KNOT, 'move_symbols("f", "pkg/new.py", helpers=True)').files["pkg/new.py"]
        == "def helper(): pass\ndef f(): helper()\n"
    )
    assert imports_cleanly(repo)


def test_a_longer_cycle_is_found_too(refactor):
    files = {
        "a.py": "def f(): pass\ndef g(): f()\n",
        "b.py": "from a import g\ndef h(): pass\n",
        "c.py": "from b import h\n",
    }
    assert "import cycle: a.py -> c.py -> b.py -> a.py" in refactor(files, 'move_symbols("f", "c.py")').summary


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("def f(): pass\n", "f means something else at b.py:1"),
        ("import json as j\ndef g(): j\n", "j means something else at b.py:2"),
        ("n = 0\ndef g():\n    global n\n    n += 1\n", "assigned with `global`"),
        ("class A:\n    def g(self): pass\n", "not at the top level"),
    ],
)
def test_a_move_that_would_change_a_meaning_is_refused(refactor, source, reason):
    name = "f" if "def f" in source else "g"
    assert (
        reason in refactor({"a.py": source, "b.py": "f = 1\nj = 2\n"}, f'move_symbols("a.py:{name}", "b.py")').summary
    )


def test_a_patch_that_the_moved_code_no_longer_sees_is_pointed_out(refactor):
    files = {
        "a.py": "from time import sleep\ndef f(): sleep(1)\ndef g(): pass\n",
        "t.py": 'import a\npatch("a.sleep")\n',
    }
    done = refactor(files, 'move_symbols("f", "b.py")')
    assert (done.leftovers, "no longer looks" in done.reasons) == (["t.py:2"], True)


def test_the_projects_formatter_runs_on_files_that_it_left_alone_before(repo, refactor):
    (repo.root / ".venv/bin").mkdir(parents=True)
    (repo.root / ".venv/bin/ruff").symlink_to(f"{sys.prefix}/bin/ruff")
    files = {
        ".gitignore": ".venv\n",
        "ruff.toml": "line-length = 30\n",
        "a.py": "def f(*args):\n    pass\n\n\nf(1, 2, 3, 4, 5, 6, 7)\n",
        "b.py": "from a import f\nf( 1 )\n",
    }
    done = refactor(files, 'rename_symbol("f", "much_longer")')
    assert done.files["a.py"].endswith("much_longer(\n    1, 2, 3, 4, 5, 6, 7\n)\n")
    assert done.files["b.py"] == "from a import much_longer\nmuch_longer( 1 )\n"


def test_a_program_that_came_with_the_repository_is_not_run(repo, refactor):
    repo[".venv/bin/ruff"] = "#!/bin/sh\ntouch ran\n"
    (repo.root / ".venv/bin/ruff").chmod(0o755)
    assert set(refactor({"ruff.toml": "", "a.py": "f = 1\n"}, 'rename_symbol("f", "g")').files) == {"a.py"}
