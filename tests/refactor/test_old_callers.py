"""Callers and types that cannot follow a changed function, and must work as before."""

import subprocess
import sys

import pytest

ADD = 'add=["n"], order=["n", "a"], values={"n": "9"}'
VISITOR = """
    class Leaf: pass
    class Node: pass
    class V:
        def visit_Leaf(self, a): return "leaf"
        def visit_Node(self, a): return "node"
        def go(self, a):
            %s
    class W(V):
        def visit_Leaf(self, a): return "own " + super().visit_Leaf(a)
    assert (V().go(Leaf()), W().go(Leaf()), W().go(Node())) == ("leaf", "own leaf", "node")
"""
LOOKUP = 'getattr(self, f"visit_{type(a).__name__}")'


def runs(repo):
    return not subprocess.run([sys.executable, "-B", "a.py"], cwd=repo.root, check=False).returncode


@pytest.mark.parametrize("body", [f"return {LOOKUP}(a)", f"f = {LOOKUP}; return f(a)"])
@pytest.mark.parametrize(
    "then",
    ["", 'rename_symbol("Leaf", "Tip")', 'change_signature("V.visit_Leaf", order=["a", "n"])'],
)
def test_a_lookup_reaches_a_changed_method_through_a_wrapper(repo, refactor, body, then):
    after = refactor({"a.py": VISITOR % body}, f'change_signature("V.visit_Leaf", {ADD})\n{then}').files["a.py"]
    assert after.count("_as_before") == 2 and runs(repo)


def test_a_lookup_that_cannot_be_repeated_refuses_the_change(refactor):
    source = VISITOR % 'return getattr(self, f"visit_{type(next(a)).__name__}")(a)'
    assert "by the name of a class" in refactor({"a.py": source}, f'change_signature("V.visit_Leaf", {ADD})').summary


def test_a_borrowed_static_method_gets_the_old_arguments(repo, refactor):
    source = (
        "def other(a): return a\nclass A:\n    f = staticmethod(other)\n"
        "class B(A):\n    @staticmethod\n    def f(a): pass\nassert A().f(1) == 1\n"
    )
    assert "A().f(9, 1)" in refactor({"a.py": source}, f'change_signature("B.f", {ADD})').files["a.py"]
    assert runs(repo)


def test_a_test_for_presence_does_not_prevent_a_wrapper(refactor):
    source = "class A:\n    def to_text(self, a): pass\n    __call__ = to_text\nhasattr(A(), 'to_text')\n"
    assert "__call__ = lambda" in refactor({"a.py": source}, f'change_signature("A.to_text", {ADD})').files["a.py"]


def test_a_function_that_leaves_its_declared_type_takes_its_types_from_it(refactor):
    source = "type F = (a: 1) => 1;\nconst f: F = (a) => a;\nconst all = { f };\n"
    done = refactor({"a.ts": source}, f'change_signature("f", {ADD.replace("n", "n: 9", 1)})')
    assert done.files["a.ts"].splitlines()[1:] == [
        "const f = (n: 9, a: Parameters<F>[0]): ReturnType<F> => a;",
        "const all = { f: (a: Parameters<F>[0]) => f(9, a) };",
    ]


def test_a_rename_follows_a_chain_of_shapes(refactor):
    source = (
        "interface Shape { old: number }\nclass One { old = 1 }\nclass Two { old = 2 }\n"
        "export const first: Shape = new One();\nexport const second: Shape = new Two();\n"
    )
    done = refactor({"tsconfig.json": "{}", "a.ts": source}, 'rename_symbol("One.old", "fresh")', "tsc")
    assert done.files == {"a.ts": source.replace("old", "fresh")}


@pytest.mark.parametrize(("order", "is_wrapped"), [((0, 1), True), ((1, 0), False)])
def test_a_wrapper_copies_the_properties_that_are_set_before_it(refactor, order, is_wrapped):
    lines = ["f.extra = 1;\n", "const all = [f];\n"]
    done = refactor({"a.js": "function f(a) {}\n" + "".join(lines[i] for i in order)}, f'change_signature("f", {ADD})')
    assert ("[Object.assign((a) => f(9, a), { ...f })]" in done.files["a.js"]) == is_wrapped


def test_a_member_that_holds_a_class_is_followed_by_type(refactor):
    source = "class S:\n    def __init__(self): pass\nclass A:\n    old = S\ndef f(x: A): x.old()\n"
    assert "x.fresh()" in refactor({"a.py": source}, 'rename_symbol("A.old", "fresh")').files["a.py"]


@pytest.mark.parametrize(
    ("source", "before", "after"),
    [
        (
            "class A { f(a: 1) { this; } }\nconst x = new A();\nexport const g = @;",
            "x.f.bind(x)",
            "(a: 1) => x.f(9, a)",
        ),
        (
            "class A {\n  constructor() { this.f = this.f.bind(this); }\n  f(a: 1) { return { g: @ }; }\n}",
            "this.f",
            "(a: 1) => this.f(9, a)",
        ),
        (
            "function f(this: Date, a: 1) {}\nexport const g = [@];",
            "f",
            "function (this: Date, a: 1) { return f.call(this, 9, a); }",
        ),
        (
            "function f(a: 1) { this; }\nexport const g = [@];",
            "f",
            "function (this: any, a: 1) { return f.call(this, 9, a); }",
        ),
        ("class A { f(a: 1) {} }\nconst other = new A().f;\n@;", "other(1)", "other(9, 1)"),
    ],
)
def test_bound_and_aliased_typescript_functions_get_their_arguments(refactor, source, before, after):
    files = {"tsconfig.json": "{}", "a.ts": f"export {source.replace('@', before)}\n"}
    done = refactor(files, 'change_signature("f", add=["n: 9"], order=["n", "a"], values={"n": "9"})', "tsc")
    assert done.files["a.ts"] == f"export {source.replace('a: 1)', 'n: 9, a: 1)').replace('@', after)}\n"


@pytest.mark.parametrize("rest", ["use(old);\nx.f = (a) => {};", "removeListener(old);"])
def test_a_saved_member_is_not_wrapped_if_it_is_replaced_or_unregistered(refactor, rest):
    source = f"export class A {{ f = (a: 1) => {{}}; }}\nconst x = new A();\nconst old = x.f;\n{rest}\n"
    done = refactor(
        {"tsconfig.json": "{}", "a.ts": source}, 'change_signature("A.f", add=["n: 9"], values={"n": "9"})', "tsc"
    )
    assert "const old = x.f;" in done.files["a.ts"] and "a.ts:3" in done.leftovers


@pytest.mark.parametrize(
    ("use", "follows"),
    [
        ("a.f = fake", True),
        ("monkeypatch.setattr(a, 'f', fake)", True),
        ("patch('a.f', fake)", True),
        ("a.f = fake\nfake(1)", False),
        ("other.f = fake", False),
    ],
)
def test_a_fake_changes_with_the_function_that_it_replaces(refactor, use, follows):
    files = {"a.py": "def f(x): pass\nf(1)\n", "t.py": f"import a\ndef fake(y): pass\n{use}\n"}
    done = refactor(files, 'change_signature("f", add=["n"], order=["n", "x"], values={"n": "9"})', None)
    assert done.files.get("t.py") == (files["t.py"].replace("(y)", "(n, y)") if follows else None)


def test_a_method_with_an_async_override_gets_a_wrapper_that_stays_a_coroutine(refactor):
    source = "class A:\n    def f(self): later(self.f)\nclass B(A):\n    async def f(self): pass\nA().f()\n"
    done = refactor({"a.py": source}, 'change_signature("A.f", add=["n"], values={"n": "9"})', None)
    assert "later(partial(self.f, 9))" in done.files["a.py"] and "a.py:5" in done.leftovers


def test_an_override_with_the_same_names_in_other_places_keeps_its_order(refactor):
    source = "class A:\n    def f(self, a, b): pass\nclass B(A):\n    def f(self, b, a=0): pass\n"
    done = refactor({"a.py": source}, 'change_signature("A.f", add=["n"], order=["n", "a", "b"])', None)
    assert done.files == {"a.py": source.replace("self,", "self, n,")}


@pytest.mark.parametrize(
    ("change", "before", "after"),
    [
        (ADD, "f.call(x, 1, 2)", "f.call(x, 9, 1, 2)"),
        (ADD, "f.apply(x, [1, 2])", "f.apply(x, [9, 1, 2])"),
        (ADD, "f.bind(x, 1)", "f.bind(x, 9, 1)"),
        ('add=["n = 0"], order=["a", "n", "b"]', "f.bind(x, 1)", "f.bind(x, 1, undefined)"),
        ('order=["b", "a"]', "f.bind(x, 1, 2)", "f.bind(x, 2, 1)"),
        ('remove=["a"]', "f.bind(x, 1)", "f.bind(x)"),
        ('order=["b", "a"]', "f.bind(x, 1)", "fAsBefore.bind(x, 1)"),
        (ADD, "f.apply(x, all)", "fAsBefore.apply(x, all)"),
        (ADD, "f.call(...all)", "fAsBefore.call(...all)"),
    ],
)
def test_arguments_are_mended_through_call_apply_and_bind(refactor, change, before, after):
    change = change.replace('["n", "a"]', '["n", "a", "b"]')
    done = refactor({"a.js": f"function f(a, b) {{}}\n{before};\n"}, f'change_signature("f", {change})')
    assert done.files["a.js"].splitlines()[-1] == f"{after};"
