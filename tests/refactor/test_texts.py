"""Names in strings, templates, docs and tests. No expected value and no generated code is changed."""

import sys

import pytest

SHAPES = "class Circle:\n    def to_json(self):\n        return type(self).__name__\n"
CART = "class Cart:\n    def total(self): pass\n"


def test_a_test_that_expects_the_old_name_is_untouched_and_fails(repo, user_settings):
    test = 'from shapes import Circle\ndef test_it():\n    assert Circle().to_json() == "Circle"\n'
    repo.add({"shapes.py": SHAPES, "test_shapes.py": test})

    outcome = repo.json("rename", "Circle", "Round", "--auto", "--check", f"{sys.executable} -m pytest")

    assert (outcome.code, repo["test_shapes.py"]) == (1, test.replace("Circle", "Round", 2))
    leftovers = outcome.of("refactored")[0]["report"]["leftovers"]
    assert [(each["path"], each["kind"], each["suggestion"]) for each in leftovers] == [
        ("shapes.py", "code", ""),
        ("test_shapes.py", "code", ""),
    ]


@pytest.mark.parametrize(
    ("path", "text", "kind"),
    [
        ("page.html", "{% if order.total %}", "code"),
        ("view.py", 'write("cart.total(")', "code"),
        ("view.py", 'NAMES = ["total"]', "code"),
        ("view.py", 'Row = namedtuple("Row", "id total")', "code"),
        ("tests/out.json", '{"call": "cart.total"}', "code"),
        ("view.py", '"""Call cart.total() first."""', "text"),
        ("view.py", 'raise ValueError("call total() first")', "text"),
        ("docs/page.txt", "{{ order.total }}", "text"),
        ("CHANGELOG.md", "Added `a.Cart.total`.", "text"),
        ("view.py", 'print("the total is wrong.")  # in total', None),
        ("view.js", 'show("total")', None),
    ],
)
def test_a_mention_is_left_as_code_or_as_text(refactor, path, text, kind):
    done = refactor({"a.py": CART, path: f"{text}\n"}, 'rename_symbol("Cart.total", "due")')
    assert done.files == {"a.py": CART.replace("total", "due")}
    assert (done.leftovers, done.mentions) == tuple([f"{path}:1"] if kind == it else [] for it in ("code", "text"))


@pytest.mark.parametrize(
    ("path", "text", "is_reference"),
    [
        ("settings.py", 'BACKEND = "pkg.old.Thing"', True),
        ("setup.cfg", "go = pkg.old:Thing", True),
        ("README.md", "See pkg.old.Thing.", True),
        ("tests/test_a.py", 'patch("pkg.old.Thing.run")', True),
        ("tests/test_a.py", 'assert path_of(x) == "pkg.old.Thing"', False),
        ("tests/test_a.py", 'CASES = [(x, "pkg.old.Thing")]', False),
        ("tests/test_a.py", 'SHOWN = r"<pkg\\.old\\.Thing at"', False),
        ("tests/expected.txt", "<pkg.old.Thing>", False),
        ("emit.py", 'write("x = pkg.old.Thing(1)")', False),
    ],
)
@pytest.mark.parametrize("plan", ['rename_symbol("Thing", "Item")', 'move_file("pkg/old.py", "pkg/new.py")'])
def test_a_full_path_follows_only_where_it_is_a_reference(refactor, plan, path, text, is_reference):
    done = refactor({"pkg/__init__.py": "", "pkg/old.py": "class Thing: pass\n", path: f"{text}\n"}, plan)
    assert (path in done.files, done.leftovers) == (is_reference, [] if is_reference else [f"{path}:1"])


def test_what_a_doctest_shows_is_an_expected_value(refactor):
    doc = ">>> import pkg.old\n>>> pkg.old.Thing\n<class 'pkg.old.Thing'>\n"
    files = {"pkg/__init__.py": "", "pkg/old.py": "class Thing: pass\n", "use.rst": doc, "tox.ini": "--doctest-glob"}
    done = refactor(files, 'rename_symbol("Thing", "Item")')
    assert (done.files["use.rst"], done.leftovers) == (doc.replace("Thing", "Item", 1), ["use.rst:3"])


def test_mentions_change_on_request_but_neither_strings_nor_the_past(refactor):
    files = {"a.py": "def get_tax(): pass  # get_tax\nJOB = 'get_tax'\n", "a.md": "get_tax\n", "NEWS": "get_tax\n"}
    done = refactor(files, 'rename_symbol("get_tax", "vat", mentions=True)')
    assert done.files == {"a.py": "def vat(): pass  # vat\nJOB = 'get_tax'\n", "a.md": "vat\n"}
    assert (done.leftovers, done.mentions) == (["a.py:2"], ["NEWS:1"])


VISITOR = """class Leaf: pass
class V:
    def visit_Leaf(self, a): pass
    def go(self, a): getattr(self, f"visit_{type(a).__name__}")(a)
"""


@pytest.mark.parametrize(
    ("plan", "edited", "leftover"),
    [
        ('rename_symbol("Leaf", "Tip")', ("class Leaf", "class Tip"), "a.py:3"),
        ('rename_symbol("visit_Leaf", "on_leaf")', ("visit_Leaf", "on_leaf"), "a.py:4"),
        ('change_signature("visit_Leaf", remove=["a"])', ("Leaf(self, a", "Leaf(self"), "a.py:4"),
    ],
)
def test_a_method_that_is_found_by_a_built_name_is_left(refactor, plan, edited, leftover):
    done = refactor({"a.py": VISITOR}, plan)
    assert (done.files, done.leftovers) == ({"a.py": VISITOR.replace(*edited)}, [leftover])


def test_a_leftover_keeps_its_place_through_a_formatter(repo, refactor):
    (repo.root / ".venv/bin").mkdir(parents=True)
    (repo.root / ".venv/bin/ruff").symlink_to(f"{sys.prefix}/bin/ruff")
    source = "class A:\n    def go(self, x):\n        f(self.go, x.go)\n"
    files = {".gitignore": ".venv\n", "ruff.toml": "line-length = 30\n", "a.py": source}
    done = refactor(files, 'rename_symbol("A.go", "much_longer")')
    assert (done.leftovers, done.suggestions) == (["a.py:5"], ["x.much_longer,"]), done.files
