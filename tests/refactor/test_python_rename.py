import pytest


def test_an_alias_keeps_its_name_the_import_changes_and_a_string_is_listed(refactor):
    done = refactor(
        {
            "lib.py": "def fetch_all():\n    pass\n",
            "app.py": 'from lib import fetch_all as get\n\nget()\nJOB = "fetch_all"\n',
        },
        'rename_symbol("lib.py:fetch_all", "load_all")',
    )
    assert done.files == {
        "lib.py": "def load_all():\n    pass\n",
        "app.py": 'from lib import load_all as get\n\nget()\nJOB = "fetch_all"\n',
    }
    assert (done.leftovers, done.broken) == (["app.py:4"], ["lib.fetch_all"])


def test_changing_nothing_is_an_error(refactor):
    assert "nothing would change" in refactor({"a.py": "def f(): pass\n"}, 'rename_symbol("f", "f")').summary


def test_a_form_feed_an_emoji_a_bom_and_a_legacy_byte_shift_nothing(repo, only_server):
    only_server("ty")
    source = b'\xef\xbb\xbfclass A:\r\n\x0c\r\n    def go(self): pass\r\n# \xf1\r\na = A()\r\nprint("\xf0\x9f\x98\x80\xf0\x9f\x98\x80", a.go())\r\n'
    repo["my a.py"] = source
    assert "by ty" in repo.cli("rename", "my a.py:A.go", "run", "--auto").out
    assert repo.tree() == {"my a.py": source.replace(b"go", b"run")}


def test_re_exports_all_qualified_uses_annotations_and_dotted_paths_follow(refactor):
    files = {
        "src/pkg/__init__.py": 'from .core import Old as Old\nfrom .star import *\n__all__ = ["Old"]\n',
        "src/pkg/star.py": "from pkg.core import *\n\nx = Old\n",
        "src/pkg/core.py": 'class Old:\n    def copy(self) -> "Old | None":\n        return Old()\n',
        "src/pkg/core.pyi": "class Old: ...\n",
        "tests/t.py": 'import pkg.core as c, pkg\nc.Old, pkg.Old, pkg.core.Old\npatch("pkg.star.Old.copy")\npatch.object(c, "Old")\nf"{c.Old}"\n',
        "docs/api.rst": ":class:`~pkg.core.Old` and pkg.Old.copy\n",
        "setup.cfg": "entry = pkg.core:Old\n",
    }
    done = refactor(files | {"CHANGELOG.md": "Added `pkg.Old`.\n"}, 'rename_symbol("Old", "New")')
    assert done.files == {path: text.replace("Old", "New") for path, text in files.items()}
    assert (done.leftovers, done.mentions) == ([], ["CHANGELOG.md:1"])


def test_other_things_of_the_same_name_are_left_alone(refactor):
    others = """
        import os
        def a(path): return path
        def b():
            path = 1
            return [path for path in os.path.split(path)], dict(path=path)
        class C:
            path = 2
            def d(self): return self.path
        """
    done = refactor(
        {"lib.py": "path = 1\n", "other.py": others, "use.py": "from lib import path\nclass C:\n    path = path\n"},
        'rename_symbol("lib.py:path", "trail")',
    )
    assert done.files == {"lib.py": "trail = 1\n", "use.py": "from lib import trail\nclass C:\n    path = trail\n"}


def test_an_import_that_shares_its_variable_with_the_target_gets_an_alias(refactor):
    source = "try:\n    from fast import dump\nexcept ImportError:\n    def dump(): pass\n"
    done = refactor({"a.py": source}, 'rename_symbol("dump", "save")')
    assert done.files["a.py"] == "try:\n    from fast import dump as save\nexcept ImportError:\n    def save(): pass\n"


SHAPES = {
    "base.py": "class Shape:\n    def area(self): pass\n    def twice(self): return 2 * self.area()\n",
    "kinds.py": "from base import Shape as S\nclass Square(S):\n    def area(self): return super().area()\nclass Tile(Square): pass\n",
    "land.py": "class Field:\n    def area(self): pass\n",
    "use.py": "from kinds import Tile\nfrom land import Field\ndef f(t: Tile, g: Field, x):\n    t.area()\n    g.area()\n    x.area()\n",
}


def test_a_method_goes_with_its_overrides_and_an_untyped_call_is_listed(refactor):
    done = refactor(SHAPES, 'rename_symbol("kinds.py:Square.area", "size")')
    assert done.files == {
        "base.py": SHAPES["base.py"].replace("area", "size"),
        "kinds.py": SHAPES["kinds.py"].replace("area", "size"),
        "use.py": SHAPES["use.py"].replace("t.area", "t.size"),
    }
    assert (done.leftovers, "by ty" in done.summary) == (["use.py:6", "land.py:2"], True)


def test_with_no_server_tree_sitter_answers_and_says_so(refactor):
    done = refactor(SHAPES, 'rename_symbol("Shape.area", "size")', server=None)
    assert (set(done.files), "by tree-sitter" in done.summary) == ({"base.py", "kinds.py", "use.py"}, True)
    assert done.leftovers == ["use.py:6", "land.py:2"]


def test_leftovers_can_be_passed_to_replace(refactor):
    done = refactor(SHAPES, 'replace(rename_symbol("Shape.area", "size").leftovers[:1], "area", "size")')
    assert "g.area()\n    x.size()" in done.files["use.py"]


def test_a_field_goes_with_its_keyword_arguments_and_assignments(refactor):
    source = "@dataclass\nclass P:\n    size: int\n    def grow(self): self.size += 1\np = P(size=1)\nprint(p.size)\n"
    assert refactor({"a.py": source}, 'rename_symbol("P.size", "n")').files == {"a.py": source.replace("size", "n")}


def test_a_parameter_goes_with_its_keyword_arguments_and_its_docstring(refactor):
    source = 'def f(a, old=1):\n    """:param old: how old"""\n    return lambda: old\nf(1, old=2)\ndict(old=3)\n'
    done = refactor({"a.py": source}, 'rename_symbol("a.py:f.old", "new")')
    assert (
        done.files["a.py"]
        == 'def f(a, new=1):\n    """:param new: how old"""\n    return lambda: new\nf(1, new=2)\ndict(old=3)\n'
    )


@pytest.mark.parametrize(
    ("symbol", "new", "reason"),
    [
        ("a.py:f", "class", "is a keyword"),
        ("a.py:f", "no name", "not a valid name"),
        ("a.py:f", "g", "g is taken: see a.py:2"),
        ("a.py:f", "local", "local is taken: see b.py:3"),
        ("a.py:f", "len", "len is taken: see b.py:4"),
        ("A.m", "n", "the class B has one"),
        ("A.get", "fetch", "overrides a member of dict"),
        ("A.__len__", "size", "Python itself calls"),
        ("g", "h", "ambiguous. Name one of: a.py:g, b.py:g"),
        ("a.py:ff", "h", "The nearest are: a.py:f"),
        ("b.py:A", "h", "The nearest are: a.py:A"),
        ("../a.py:f", "h", "outside the repository"),
        ("a.py:f.nope", "h", "no definition"),
    ],
)
def test_a_refusal_gives_its_reason(refactor, symbol, new, reason):
    files = {
        "a.py": "def f(): pass\ndef g(): pass\nclass A(dict):\n    def m(self): pass\n    def get(self): pass\n    def __len__(self): pass\n",
        "b.py": "from a import A, f\ndef g():\n    local = 1\n    return f(len(local))\nclass B(A):\n    def n(self): pass\n",
    }
    assert reason in refactor(files, f"rename_symbol({symbol!r}, {new!r})").summary


def test_a_file_with_a_syntax_error_is_reported_and_does_not_stop_the_rest(refactor):
    done = refactor(
        {"a.py": "def f(): pass\n", "b.py": "from a import f\n", "c.py": "from a import f\ndef (:\n"},
        'rename_symbol("f", "g")',
    )
    assert (done.files["b.py"], "c.py has a syntax error" in done.summary) == ("from a import g\n", True)


@pytest.mark.parametrize("new", ["go", "much_longer"])
def test_lines_that_hang_from_a_bracket_follow_it(refactor, new):
    def source(name):
        pad = " " * len(name)
        return (
            f"def {name}(a,\n    {pad} b): pass\n"
            f"x = {name}({name}(1,\n    {pad} {pad} 2),\n    {pad} [\n    {pad}     3])\n"
            f"y = {name}('''text\n         stays''',\n    {pad} 4)\n"
            f"z = {name}(\n         5, 6)\n"
        )

    assert refactor({"a.py": source("work")}, f'rename_symbol("work", "{new}")').files == {"a.py": source(new)}


def test_a_class_name_that_is_an_everyday_word_is_left_over_in_a_string_but_not_in_prose(refactor):
    files = {"a.py": 'class Where:\n    """A place. Where it is."""\n', "t.py": 'expected = "8 Where at 1"\n'}
    assert refactor(files, 'rename_symbol("Where", "Filter")').leftovers == ["t.py:1"]


def test_a_call_that_the_method_would_reject_is_left_whatever_its_declared_type(refactor):
    files = {
        "a.py": "class Box:\n    def append(self, key, item): pass\n    def at(self) -> 'Box': return []\n",
        "t.py": "from a import Box\nBox().at().append(1)\nBox().at().append(1, 2)\n",
    }
    done = refactor(files, 'rename_symbol("Box.append", "put")')
    assert (done.files["t.py"].count(".put("), done.leftovers) == (1, ["t.py:2"])
