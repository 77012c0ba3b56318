"""Uses that no import or declared type leads to: values, untyped calls, built names and types of the same shape."""

import pytest

ADD = 'add=["n"], order=["n", "a"], values={"n": "9"}'
ADD_TYPED = 'add=["n: number"], order=["n", "a"], values={"n": "9"}'


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("def f(a): pass\ndef g(): return f", "def f(n, a): pass\ndef g(): return lambda a: f(9, a)"),
        (
            "def f(a, b=1): pass\ndef g(): map(f, x)",
            "def f(n, a, b=1): pass\ndef g(): map(lambda *args, **kwargs: f(9, *args, **kwargs), x)",
        ),
        (
            "def f(a): pass\nT = {1: f}\n@f\ndef g(): pass",
            "def f(n, a): pass\n\n\ndef _f_as_before(a):\n    return f(9, a)\n\n\n"
            "T = {1: _f_as_before}\n@_f_as_before\ndef g(): pass",
        ),
        (
            "def f(a): pass\ndef g(): getattr(x, y, f)",
            "def f(n, a): pass\ndef g(): getattr(x, y, lambda a: f(9, a))",
        ),
        ("def f(a): pass\nf(1)\nadd(f)\nremove(f)", "def f(n, a): pass\nf(9, 1)\nadd(f)\nremove(f)"),
        ("@mark\ndef f(a): pass\nf(1)\nadd(f)", "@mark\ndef f(n, a): pass\nf(9, 1)\nadd(f)"),
    ],
)
def test_a_python_function_passed_as_a_value_is_wrapped_unless_it_matters_itself(refactor, before, after):
    done = refactor({"a.py": f"{before}\n"}, f'change_signature("f", {ADD})')
    assert (done.files, bool(done.leftovers)) == ({"a.py": f"{after}\n"}, True), done.summary


def test_an_argument_that_no_call_can_be_given_is_refused(refactor):
    done = refactor({"a.py": "@mark\ndef f(a): pass\nT = [f]\n"}, f'change_signature("f", {ADD})')
    assert "only handed on, as at a.py:3" in done.summary


def test_an_argument_goes_before_a_spread_and_is_not_repeated_by_a_relay(refactor):
    source = (
        "class A:\n    def f(self, a): pass\nclass B(A):\n    def f(self, *args, **kw): super().f(*args, **kw)\n"
        "B().f(*x)\n"
    )
    done = refactor({"a.py": source}, f'change_signature("A.f", {ADD})')
    assert done.files["a.py"] == source.replace("self, a)", "self, n, a)").replace("(*x)", "(9, *x)")


RIVALS = (
    "class A:\n    def to_text(self, a): pass\n    def only_here(self): pass\nclass B:\n    def to_text(self{}): pass\n"
)


@pytest.mark.parametrize(
    ("rival", "body", "follows"),
    [
        ("", "x.to_text(1)", True),
        ("", "x.to_text()", False),
        (", a", "x.to_text(1)", False),
        (", a", "x.only_here(); x.to_text(1)", True),
        (", a", "y.only_here(); x.to_text(1)", False),
    ],
)
def test_an_untyped_call_follows_if_its_arguments_or_its_company_rule_out_the_rivals(refactor, rival, body, follows):
    done = refactor({"a.py": f"{RIVALS.format(rival)}def f(x, y): {body}\n"}, 'rename_symbol("A.to_text", "fresh")')
    assert ("x.fresh(" in done.files["a.py"], done.leftovers) == (follows, [] if follows else ["a.py:6"])


@pytest.mark.parametrize(("name", "typed", "follows"), [("render", 3, True), ("render", 1, False), ("close", 3, False)])
def test_a_plain_word_follows_only_once_typed_uses_vouch_for_it(refactor, name, typed, follows):
    source = f"class A:\n    def {name}(self): pass\ndef f(a: A, x):\n" + f"    a.{name}()\n" * typed
    done = refactor({"a.py": f"{source}    x.{name}()\n"}, f'rename_symbol("A.{name}", "fresh")')
    assert ("x.fresh" in done.files["a.py"]) == follows


VISITOR = (
    "class Leaf: pass\nclass V:\n    def visit_Leaf(self, a): pass\n"
    '    def go(self, a): getattr(self, f"visit_{type(a).__name__}")(a)\n'
)


def test_a_method_found_by_a_class_name_follows_that_class(refactor):
    done = refactor({"a.py": VISITOR}, 'rename_symbol("Leaf", "Tip")')
    assert done.files == {"a.py": VISITOR.replace("Leaf", "Tip")}


def test_a_method_found_by_a_class_name_keeps_an_alias(refactor):
    assert "visit_Leaf = on_leaf" in refactor({"a.py": VISITOR}, 'rename_symbol("visit_Leaf", "on_leaf")').files["a.py"]


def test_a_move_keeps_the_names_that_a_module_offers_without_using_them(refactor):
    source = "import os  # noqa: F401\nimport re\nimport sys\noffered = ['f', 're']\ndef f(): return os, re, sys\n"
    done = refactor({"a.py": source}, 'move_symbols("f", "b.py")')
    assert [line for line in done.files["a.py"].splitlines() if "import" in line] == [
        "import os  # noqa: F401",
        "import re",
        "from b import f as f",
    ]


def test_taking_a_submodule_from_a_package_is_no_cycle(refactor):
    files = {"p/__init__.py": "from p import s\ndef f(): return s\ndef g(): return f()\n", "p/s.py": ""}
    assert "def f" in refactor(files, 'move_symbols("f", "p/t.py")').files["p/t.py"]


@pytest.mark.parametrize(
    ("before", "change", "after"),
    [
        (
            "function f<T>(a: T) {}\nconst api = { f };\nx.map(f);",
            ADD_TYPED,
            "function f<T>(n: number, a: T) {}\nconst api = { f: <T>(a: T) => f(9, a) };\nx.map(<T>(a: T) => f(9, a));",
        ),
        (
            "function f(a) {}\non(f);\noff(f);",
            ADD_TYPED,
            "function f(n: number, a) {}\n\nfunction fAsBefore(a) {\n    return f(9, a);\n}\n\non(fAsBefore);\noff(fAsBefore);",
        ),
        (
            "function f(x: 1, b: 2): 1;\nfunction f(a, b) {}",
            'rename={"x": "z"}, order=["b", "z"]',
            "function f(b: 2, z: 1): 1;\nfunction f(b, z) {}",
        ),
        (
            "function f(x: 1, y: 2): 1;\nfunction f(...a: any[]) {}",
            'add=["n: N"], order=["n", "x", "y"]',
            "function f(n: N, x: 1, y: 2): 1;\nfunction f(n: N, ...a: any[]) {}",
        ),
        ("function f(a) {}\nf(...x);", ADD_TYPED, "function f(n: number, a) {}\nf(9, ...x);"),
        (
            "function f(x: 1, y: 2): 1;\nfunction f(...a: any[]) {}",
            'add=["n: N"]',
            "function f(n: N, x: 1, y: 2): 1;\nfunction f(n: N, ...a: any[]) {}",
        ),
        (
            "function f(a: A): 1;\nfunction f(a: A, b?: () => B) {}\nf(1);",
            'order=["b", "a"]',
            "function f(b: undefined, a: A): 1;\nfunction f(b: (() => B) | undefined, a: A) {}\nf(undefined, 1);",
        ),
    ],
)
def test_typescript_values_spreads_and_unlike_overloads(refactor, before, change, after):
    done = refactor({"a.ts": f"{before}\n"}, f'change_signature("f", {change})')
    assert done.files == {"a.ts": f"{after}\n"}, done.summary


@pytest.mark.parametrize("server", ["tsc", "typescript-language-server"])
@pytest.mark.parametrize(
    "rest",
    [
        "export const made: A = (() => { const f = () => 1; f.OLD = 1; return f; })();",
        "class Twin { OLD = 1 }\nexport const a: A = new Twin();",
        "interface B { OLD: string }\ninterface C { OLD: 1 }\nexport const f = (x: A | B, y: B | C) => [x.OLD, y.OLD];",
        "export const f = (a: Omit<A, 'OLD'>): A => ({ ...a, OLD: 1 });\nexport const g = f({});",
    ],
)
def test_members_tied_by_shape_are_renamed_together_and_a_mere_namesake_is_not(refactor, server, rest):
    source = f"interface A {{ OLD: number }}\nexport class Other {{ old = 1 }}\n{rest}\n"
    files = {"tsconfig.json": "{}", "a.ts": source.replace("OLD", "old")}
    done = refactor(files, 'rename_symbol("A.old", "fresh")', server)
    assert done.files == {"a.ts": source.replace("OLD", "fresh")}, done.summary


def test_an_error_that_a_renamed_member_still_causes_is_reported(refactor):
    source = "interface A { old: number }\ndeclare const x: Record<`ol${'d'}`, number>;\nexport const a: A = x;\n"
    done = refactor({"tsconfig.json": "{}", "a.ts": source}, 'rename_symbol("A.old", "fresh")', "tsc")
    assert (done.leftovers, "sees errors" in done.summary) == (["a.ts:3"], True)


def test_a_function_that_is_a_member_by_shorthand_changes_with_it(refactor):
    source = "interface I { go(a: 1): void }\nfunction go(a: 1) {}\nconst i: I = { go };\ni.go(1);\ngo(1);\n"
    done = refactor({"tsconfig.json": "{}", "a.ts": source}, f'change_signature("I.go", {ADD_TYPED})', "tsc")
    assert done.files["a.ts"] == source.replace("(a: 1", "(n: number, a: 1").replace("(1)", "(9, 1)")


def test_a_member_of_a_library_type_is_refused(refactor):
    files = {"tsconfig.json": "{}", "a.ts": "export const traps: ProxyHandler<{}> = { ownKeys(a) { return []; } };\n"}
    done = refactor(files, f'change_signature("traps.ownKeys", {ADD_TYPED})', "tsc")
    assert "outside the repository" in done.summary


def test_generic_call_signatures_need_no_semicolons(refactor):
    source = "export type Old = 1\nexport interface I {\n  <A>(a: A): A\n  <A, B extends Old>(a: A, b: B): B\n}\n"
    done = refactor({"a.ts": source}, 'rename_symbol("Old", "New")')
    assert (done.files, "syntax error" in done.summary) == ({"a.ts": source.replace("Old", "New")}, False)


def test_only_a_function_that_gains_the_parameter_passes_it_on(refactor):
    source = "class A:\n    def f(self, a): pass\nclass B:\n    def f(self): self.x = A(); self.x.f(1)\n"
    done = refactor({"a.py": source}, f'change_signature("A.f", {ADD})')
    assert "self.x.f(9, 1)" in done.files["a.py"]


THREE = "class A:\n    OLD = 1\nclass B:\n    {} = 2\nclass C:\n    old = 3\n"


def test_classes_that_one_function_reads_alike_change_together(refactor):
    source = THREE.format("OLD") + "def f(kind): return kind.OLD\nf(A), f(kind=B())\n"
    done = refactor({"a.py": source.replace("OLD", "old")}, 'rename_symbol("A.old", "fresh")')
    assert (done.files, "Other classes change too" in done.summary) == ({"a.py": source.replace("OLD", "fresh")}, True)


def test_a_fixture_shows_what_a_test_is_given(refactor):
    files = {
        "a.py": THREE.format("old").replace("OLD", "old"),
        "conftest.py": "from a import A, B\n@fixture\ndef one():\n    x = A()\n    yield x\n@fixture\ndef two(): return B()\n",
        "tests/test_a.py": "def test(one, two): one.old, two.old\n",
    }
    done = refactor(files, 'rename_symbol("A.old", "fresh")')
    assert done.files["tests/test_a.py"] == "def test(one, two): one.fresh, two.old\n"


@pytest.mark.parametrize("name", ["read", "read1"])
def test_a_standard_method_of_a_stand_in_keeps_an_alias(refactor, name):
    source = f"class Echo:\n    def __getattr__(self, name): pass\n    def {name}(self): pass\ndef f(x): x.{name}()\n"
    after = refactor({"a.py": source}, f'rename_symbol("Echo.{name}", "take")').files["a.py"]
    assert f"{name} = take" in after and f"x.{name}()" in after


def test_a_function_type_needs_a_server_and_is_pointed_out_where_a_function_is_declared_with_it(refactor):
    files = {"a.ts": "type F = (a: 1) => void;\nlet f: F = (a) => {};\n"}
    assert "is a type" in refactor(files, f'change_signature("F", {ADD_TYPED})').summary
    assert "Its declared type F is unchanged" in refactor(files, f'change_signature("f", {ADD_TYPED})').summary


@pytest.mark.parametrize(("body", "value"), [("a", "(a: 1) => clock.now(9, a)"), ("this", "clock.now")])
def test_a_method_passed_as_a_value_is_wrapped_unless_it_uses_this(refactor, body, value):
    source = f"const clock = {{ now(a: 1) {{ return {body}; }} }};\nexport const kept = clock.now;\n"
    done = refactor({"tsconfig.json": "{}", "a.ts": source}, f'change_signature("clock.now", {ADD_TYPED})', "tsc")
    assert f"kept = {value};" in done.files["a.ts"]


@pytest.mark.parametrize("server", ["tsc", "typescript-language-server"])
def test_a_function_type_changes_with_its_calls_and_functions(refactor, server):
    files = {
        "a.ts": "export type F = (@a: 1) => void;\nexport const all: F[] = [(@a) => {}];\nconst f: F = (@a) => {};\n"
        "export function add(g: F) { g(#1); }\n",
        "b.ts": "import { add, all } from './a';\nadd(function (@x) {});\nall[0]?.(#1);\nadd(console.log);\n",
    }
    before = {path: source.replace("@", "").replace("#", "") for path, source in files.items()}
    done = refactor(before | {"tsconfig.json": "{}"}, f'change_signature("F", {ADD_TYPED})', server)
    assert done.files == {path: each.replace("@", "n: number, ").replace("#", "9, ") for path, each in files.items()}
    assert done.leftovers == ["b.ts:4"]


@pytest.mark.parametrize(("use", "says"), [("() => f", "now import each other"), ("f", "import cycle")])
def test_with_helpers_two_modules_may_import_each_other_for_use_in_functions(refactor, use, says):
    files = {
        "a.ts": f"export const f = 1;\nexport const g = {use};\n",
        "b.ts": "import { g } from './a';\nexport const h = () => g;\n",
    }
    assert says in refactor(files, 'move_symbols("f", "b.ts", helpers=True)').summary


def test_a_function_that_is_assigned_to_a_member_still_gets_the_old_arguments(refactor):
    source = "export class A {\n  constructor(given: (a: 1) => void) { this.f = given; }\n  f(a: 1) {}\n}\n"
    done = refactor({"tsconfig.json": "{}", "a.ts": source}, f'change_signature("A.f", {ADD_TYPED})', "tsc")
    assert "this.f = function (n, a) { return given.call(this, a); };" in done.files["a.ts"]


def test_static_members_change_with_those_that_they_override(refactor):
    files = {
        "a.ts": "class A { static OLD() {} }\nexport default A;\nexport class Other { static old() {} }\n",
        "b.ts": "import A from './a';\nclass B extends A {}\nclass C extends B { static OLD() {} }\nC.OLD();\n",
    }
    before = {path: source.replace("OLD", "old") for path, source in files.items()}
    done = refactor(before | {"tsconfig.json": "{}"}, 'rename_symbol("A.old", "fresh")', "tsc")
    assert done.files == {path: source.replace("OLD", "fresh") for path, source in files.items()}


def test_a_method_is_followed_through_a_class_that_passes_names_on(refactor):
    files = {
        "a.py": """
            class Table:
                def get(self): pass
            class Base:
                def table(self) -> Table: pass
                def __getattr__(self, name): return getattr(self.table(), name)
        """,
        "t.py": "from a import Base\nBase().get()\ndef f(other):\n    db = Base()\n    db.get()\n    other.get()\n",
    }
    done = refactor(files, 'rename_symbol("Table.get", "fetch")')
    assert (done.files["t.py"].count(".fetch()"), done.leftovers) == (2, ["t.py:6"])


def test_a_method_is_followed_through_attributes_that_give_their_own_class(refactor):
    files = {
        "a.py": "class Query:\n    def any(self): pass\n    def __getattr__(self, name): return type(self)()\n",
        "t.py": "from a import Query\nQuery().user.groups.any()\n",
    }
    assert refactor(files, 'rename_symbol("Query.any", "some")').files["t.py"].endswith("groups.some()\n")


def test_a_variable_that_holds_two_classes_in_turn_does_not_tie_them(refactor):
    classes = "class A:\n    def go(self): pass\nclass B:\n    def go(self): pass\n"
    files = {"a.py": classes + "def f():\n    x = A()\n    x.go()\n    x = B()\n    x.go()\n"}
    text = refactor(files, 'rename_symbol("A.go", "run")').files["a.py"]
    assert (text.count("run("), text.count("go(")) == (2, 2)
