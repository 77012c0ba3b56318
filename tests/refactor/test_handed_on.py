"""Functions that are passed as values, and must take their old arguments there."""

import subprocess
import sys

import pytest

ADD = 'add=["n"], order=["n", "a"], values={"n": "9"}'
TYPED = 'add=["n: 9"], order=["n", "a"], values={"n": "9"}'
WRAPS = (
    "from functools import wraps\ndef log(g):\n    @wraps(g)\n    def inner(*args): return g(*args)\n    return inner\n"
)
PYTHON = {
    "a decorator that wraps": f"{WRAPS}@log\ndef f(a): return a\ndef go(): return next(map(f, [1]))",
    "a decorator that registers": "ALL = set()\ndef note(g):\n    ALL.add(g.__code__)\n    return g\n"
    "@note\ndef f(a): return a\ndef go(): return next(map(f, [1]))",
    "a taker that reads its name": "def f(a): return a\ndef take(g): return g.__name__ == 'f' and g(1)\n"
    "ONE = take(f)\ndef go(): return ONE and take(f)",
    "a cache": "from functools import cache\n@cache\ndef f(a): return a\ndef go(): return next(map(f, [1]))",
    "a choice": "def f(a): return a\ndef go():\n    g = (None or f) if go else f\n    return g(1)",
    "a class method": "class A:\n    @classmethod\n    def f(cls, a): return a\ndef go(): return next(map(A.f, [1]))",
    "an unbound method": "class A:\n    def f(self, a): return a\ndef go(): return next(map(A.f, [A()], [1]))",
    "an object that changes": "class A:\n    def f(self, a): return a\n"
    "def go():\n    x = A()\n    g = x.f\n    x = None\n    return g(1)",
    "a coroutine": "import asyncio, inspect\nasync def f(a): return a\n"
    "def go():\n    g = f\n    return inspect.iscoroutinefunction(g) and asyncio.run(g(1))",
}


def succeeds(repo, *command):
    return not subprocess.run(command, cwd=repo.root, check=False).returncode


@pytest.mark.parametrize("case", PYTHON)
def test_python_callers_work_as_before(repo, refactor, case):
    done = refactor({"a.py": f"{PYTHON[case]}\nassert go() == 1\n"}, f'change_signature("f", {ADD})')
    assert "n, a): return a" in done.files["a.py"] and succeeds(repo, sys.executable, "-B", "a.py")


def test_what_an_unknown_decorator_makes_is_not_wrapped(refactor):
    source = "@command\ndef f(a): pass\ngroup.add(f)\nf(1)\n"
    done = refactor({"a.py": source}, f'change_signature("f", {ADD})', None)
    assert "group.add(f)" in done.files["a.py"] and "a.py:3" in done.leftovers


@pytest.mark.parametrize(("owner", "after"), [("cart", "total_as_before"), ("other", "total")])
def test_a_template_calls_a_wrapper_if_its_object_is_named_after_the_class(repo, refactor, owner, after):
    files = {"a.py": "class Cart:\n    def total(self): pass\n", "page.html": f"{{{{ {owner}.total }}}}\n"}
    done = refactor(files, 'change_signature("total", add=["n"], values={"n": "9"})', None)
    assert repo["page.html"] == f"{{{{ {owner}.{after} }}}}\n" and done.leftovers == ["page.html:1"]
    assert f"def {after}(self" in done.files["a.py"]


SCRIPT = {
    "overloads": (
        "export function f(a: 1): 1;\nexport function f(a: 2): 2;\nexport function f(a: number) { return a; }",
        "export const g: (a: 2) => 2 = f;",
    ),
    "typeof": (
        "export const f = <T>(a: T[]) => a;",
        "type Box<F extends (a: 1[]) => 1[]> = [F];\nexport const g: Box<typeof f> = [f];",
    ),
    "a comparison": ("export function f(a: 1) {}", "export function g(h: (a: 1) => void = f) { return h === f; }"),
}


@pytest.mark.parametrize(("case", "barrel"), list(zip(SCRIPT, ["*", "{ f }", "*"], strict=True)))
def test_typescript_values_share_one_function_with_the_old_signature(repo, refactor, case, barrel):
    files = {
        "tsconfig.json": '{"compilerOptions": {"noEmit": true, "noUnusedLocals": true}}',
        "a.ts": f"{SCRIPT[case][0]}\n",
        "index.ts": f'export {barrel} from "./a";\n',
        "b.ts": f'import {{ f }} from "./index";\n{SCRIPT[case][1]}\n',
    }
    done = refactor(files, f'change_signature("f", {TYPED})', "tsc")
    assert done.files["b.ts"].startswith(f'import {{ fAsBefore }} from "./{"index" if barrel == "*" else "a"}";\n')
    assert succeeds(repo, "tsc")


@pytest.mark.parametrize(
    ("use", "listed"),
    [
        ("export const g = { h: Date.now() ? f : null };", "a: Parameters<typeof f>[1]"),
        ("export function g() { return [f]; }", "a: Parameters<typeof f>[1]"),
        ("export const g: { h(a: 1): void } = { h: f };", "a"),
        ("[1 as const].map(f);", "a"),
    ],
)
def test_an_arrow_in_another_file_borrows_the_types_that_its_place_does_not_give(repo, refactor, use, listed):
    files = {
        "tsconfig.json": "{}",
        "a.ts": "export function f(a: 1) {}\n",
        "b.ts": f'import {{ f }} from "./a";\n{use}',
    }
    assert f"({listed}) => f(9, a)" in refactor(files, f'change_signature("f", {TYPED})', "tsc").files["b.ts"]
    assert succeeds(repo, "tsc", "--noEmit", "--strict")


def test_a_function_that_is_given_a_changed_type_by_name_is_wrapped(repo, refactor):
    source = "export type F = (a: 1, b: 2) => 1;\nfunction same(a: 1) { return a; }\nexport const g: F = same;\n"
    done = refactor({"tsconfig.json": "{}", "a.ts": source}, f'change_signature("F", {TYPED})', "tsc")
    assert "g: F = (n, b, a) => same(a);" in done.files["a.ts"] and succeeds(repo, "tsc", "--noEmit")


def test_a_body_that_reads_its_arguments_by_place_is_listed(refactor):
    done = refactor({"a.js": "function f(a) {\n  return arguments[0];\n}\n"}, f'change_signature("f", {ADD})')
    assert done.leftovers == ["a.js:2"] and "reads `arguments`" in done.summary


@pytest.mark.parametrize("use", ['assert getattr(A(), "to_text")(1) == 1', 'for k in ["to_text"]: getattr(A(), k)(1)'])
def test_a_string_that_is_given_to_getattr_names_a_wrapper(repo, refactor, use):
    source = f"class A:\n    def to_text(self, a): return a\n{use}\n"
    assert '"to_text_as_before"' in refactor({"a.py": source}, f'change_signature("to_text", {ADD})').files["a.py"]
    assert succeeds(repo, sys.executable, "-B", "a.py")
