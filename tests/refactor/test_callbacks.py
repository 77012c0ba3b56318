"""Functions whose signature changes, where they are not simply called. No wrapper or alias is ever written."""

import pytest

ADD = 'add=["n"], order=["n", "a"], values={"n": "9"}'
TYPED = 'add=["n: number"], order=["n", "a"], values={"n": "9"}'


@pytest.mark.parametrize(
    ("path", "use", "suggestion"),
    [
        ("b.py", "TABLE = {1: a.Cart().total}", "TABLE = {1: lambda a: None}"),
        ("b.py", "getattr(a.Cart(), 'total')(1)", ""),
        ("b.py", "PLUGINS = ['a.Cart.total']", ""),
        ("b.py", "write('cart.total(')", ""),
        ("b.py", "def g(x): x.total(1)", "def g(x): x.total(9, 1)"),
        ("page.html", "{{ cart.total(1) }}", ""),
    ],
)
def test_a_use_in_a_table_a_template_or_a_lookup_is_left(refactor, path, use, suggestion):
    source = "class Cart:\n    def total(self, a): pass\n"
    use, suggestion = use.replace("a.Cart()", "Cart()"), suggestion.replace("None", "Cart().total(9, a)")
    done = refactor({"a.py": source, path: f"from a import Cart\n{use}\n"}, f'change_signature("Cart.total", {ADD})')
    assert done.files == {"a.py": source.replace("a)", "n, a)")}
    assert (done.leftovers, done.suggestions) == ([f"{path}:2"], [suggestion])


@pytest.mark.parametrize(
    ("suffix", "use", "after", "is_applied"),
    [
        ("py", "map(f, x)", "map(lambda a: f(9, a), x)", True),
        ("py", "sorted(x, key=f)", "sorted(x, key=lambda a: f(9, a))", True),
        ("py", "on(f)", "on(lambda a: f(9, a))", False),
        ("py", "g = h or f", "g = h or (lambda a: f(9, a))", False),
        ("py", "g is f", "", False),
        ("ts", "x.map(f);", "x.map((a) => f(9, a));", True),
        ("ts", "on(f);", "on((a: 1) => f(9, a));", False),
        ("ts", "const api = { f };", "const api = { f: (a: 1) => f(9, a) };", False),
        ("ts", "type T = typeof f;", "", False),
    ],
)
def test_a_lambda_is_written_for_a_builtin_and_suggested_elsewhere(refactor, suffix, use, after, is_applied):
    head = "def f(a): pass" if suffix == "py" else "function f(a: 1) {}"
    done = refactor({f"a.{suffix}": f"{head}\n{use}\n"}, f'change_signature("f", {ADD})')
    lines = done.files[f"a.{suffix}"].splitlines()
    assert (lines[1:], done.suggestions) == (([after], []) if is_applied else ([use], [after]))


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("@command\ndef f(a): pass\n", "This decorator may call"),
        ("class f:\n    def __new__(cls, a): pass\n    def __init__(self, a): pass\n", "__new__ is given the same"),
        ("class f:\n    def __init__(self, a): pass\nKINDS = [f]\n", "used here as a value"),
    ],
)
def test_what_calls_it_unseen_is_left(refactor, source, reason):
    assert reason in refactor({"a.py": source}, f'change_signature("f", {ADD})').reasons


def test_an_optional_parameter_leaves_nothing(refactor):
    done = refactor({"a.py": "@command\ndef f(a): pass\non(f, 'f')\n"}, 'change_signature("f", add=["n=0"])')
    assert (len(done.files), done.leftovers) == (1, [])


def test_an_argument_goes_before_a_spread_and_is_not_repeated_by_a_relay(refactor):
    source = (
        "class A:\n    def f(self, a): pass\nclass B(A):\n    def f(self, *r, **k): super().f(*r, **k)\nB().f(*x)\n"
    )
    done = refactor({"a.py": source}, f'change_signature("A.f", {ADD})')
    assert done.files["a.py"] == source.replace("self, a)", "self, n, a)").replace("(*x)", "(9, *x)")


@pytest.mark.parametrize(
    ("use", "follows"), [("a.f = fake", True), ("patch('a.f', fake)", True), ("a.f = fake\nfake(1)", False)]
)
def test_a_fake_changes_with_the_function_that_it_replaces(refactor, use, follows):
    files = {"a.py": "def f(a): pass\n", "t.py": f"import a\ndef fake(y): pass\n{use}\n"}
    done = refactor(files, f'change_signature("f", {ADD})')
    assert done.files.get("t.py") == (files["t.py"].replace("(y)", "(n, y)") if follows else None)


@pytest.mark.parametrize(
    ("change", "before", "after"),
    [
        (ADD, "f.call(x, 1, 2)", "f.call(x, 9, 1, 2)"),
        (ADD, "f.apply(x, [1, 2])", "f.apply(x, [9, 1, 2])"),
        (ADD, "f.bind(x, 1)", "f.bind(x, 9, 1)"),
        (ADD, "f(...x)", "f(9, ...x)"),
        (ADD, "const g = f; g(1)", "const g = f; g(9, 1)"),
        ('order=["b", "a"]', "f.bind(x, 1, 2)", "f.bind(x, 2, 1)"),
        ('order=["b", "a"]', "f.bind(x, 1)", None),
        (ADD, "f.apply(x, all)", None),
    ],
)
def test_arguments_are_mended_through_call_apply_and_bind(refactor, change, before, after):
    change = change.replace('["n", "a"]', '["n", "a", "b"]')
    done = refactor({"a.js": f"function f(a, b) {{}}\n{before};\n"}, f'change_signature("f", {change})')
    assert (done.files["a.js"].splitlines()[1:], done.leftovers) == (
        [f"{after or before};"],
        [] if after else ["a.js:2"],
    )


def test_what_rests_on_the_old_places_is_left(refactor):
    source = "const f: F = function (a) {\n  return arguments[0];\n};\n"
    done = refactor({"a.ts": source}, f'change_signature("f", {TYPED})', None)
    assert (done.files, done.leftovers) == ({"a.ts": source.replace("(a)", "(n: number, a)")}, ["a.ts:1", "a.ts:2"])
