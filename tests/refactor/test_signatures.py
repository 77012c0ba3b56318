import pytest


@pytest.mark.parametrize(
    ("before", "change", "after"),
    [
        (
            "def f(a, b=1): pass\nf(1)\nf(1, 2)\nf(a=1)",
            'add=["n: int"], values={"n": "9"}',
            "def f(a, n: int, b=1): pass\nf(1, 9)\nf(1, 9, 2)\nf(a=1, n=9)",
        ),
        (
            "def f(a, **kw): pass\nf(1, **x)",
            'add=["n=0"], values={"n": "9"}',
            "def f(a, n=0, **kw): pass\nf(1, n=9, **x)",
        ),
        ("def f(a): pass\nf(1)", 'add=["*, n=0"]', "def f(a, *, n=0): pass\nf(1)"),
        (
            "def f(t, a=0, b=1): pass\nf(1, 2, b=3)\nf(1, 2, x := 3)\nf(1)",
            'order=["t", "*", "a", "b"]',
            "def f(t, *, a=0, b=1): pass\nf(1, a=2, b=3)\nf(1, a=2, b=(x := 3))\nf(1)",
        ),
        (
            "def f(a, b, *, c): pass\nf(1, 2, c=3)",
            'order=["*", "z"], rename={"b": "z"}',
            "def f(a, *, z, c): pass\nf(1, z=2, c=3)",
        ),
        ("def f(a, b, *r): pass\nf(1, 2, 3)", 'order=["a", "*"]', "def f(a, *r, b): pass\nf(1, 3, b=2)"),
        (
            "def f(a, b): pass\ndef g(): map(f, x, y)",
            'order=["a", "*", "b"]',
            "def f(a, *, b): pass\ndef g(): map(lambda a, b: f(a, b=b), x, y)",
        ),
        ("def f(*args): pass\nf(1, 2)", 'add=["n"], values={"n": "9"}', "def f(n, *args): pass\nf(9, 1, 2)"),
        ("def f(a, b=1, c=2): pass\nf(1, 2, 3)\nf(1, b=2)", 'remove=["b"]', "def f(a, c=2): pass\nf(1, 3)\nf(1)"),
        ("def f(a, *, b): pass\nf(1, b=2)", 'remove=["b"]', "def f(a): pass\nf(1)"),
        (
            "def f(a, b): pass\nf(f(1, 2), 3)\nf(1, b=2)",
            'order=["b", "a"]',
            "def f(b, a): pass\nf(3, f(2, 1))\nf(a=1, b=2)",
        ),
        ("def f(a, b): return a\nf(b=1, a=2)", 'rename={"a": "b", "b": "a"}', "def f(b, a): return b\nf(a=1, b=2)"),
        (
            "def f(a=0, b=1): pass\nf(b=2)\nf()\nf(1, 2)",
            'values={"b": "5"}',
            "def f(a=0, b=1): pass\nf(b=5)\nf(b=5)\nf(1, 5)",
        ),
        ("def f(a): pass\nf(x for x in y)", 'add=["n"], values={"n": "9"}', "def f(a, n): pass\nf((x for x in y), 9)"),
        ("def f(a): f(a - 1)\nf(3)", 'add=["n"], values={"n": "9"}', "def f(a, n): f(a - 1, n)\nf(3, 9)"),
        (
            "def f(\n    a,  # one\n    b,  # two\n): pass",
            'order=["b", "a"], add=["n=0"]',
            "def f(\n    b,  # two\n    a,  # one\n    n=0,\n): pass",
        ),
        (
            "class f:\n    def __init__(self, a): pass\n    @classmethod\n    def new(cls): return cls(1)\n    def twin(self): type(self)(4)\nclass B(f): pass\n"
            "class C(f):\n    def __init__(self): super().__init__(2)\nB(3), C()",
            'add=["n"], values={"n": "9"}',
            "class f:\n    def __init__(self, a, n): pass\n    @classmethod\n    def new(cls): return cls(1, 9)\n    def twin(self): type(self)(4, 9)\nclass B(f): pass\n"
            "class C(f):\n    def __init__(self): super().__init__(2, 9)\nB(3, 9), C()",
        ),
        (
            "class A:\n    def f(self, a): pass\nclass B(A):\n    def f(self, a): super().f(a)\nb = B()\nb.f(1), A.f(b, 2)",
            'add=["n"], order=["n", "a"], values={"n": "9"}',
            "class A:\n    def f(self, n, a): pass\nclass B(A):\n    def f(self, n, a): super().f(n, a)\nb = B()\nb.f(9, 1), A.f(b, 9, 2)",
        ),
    ],
)
def test_python_definitions_and_calls_change_together(refactor, before, change, after):
    done = refactor({"a.py": f"{before}\n"}, f'change_signature("{"A.f" if "class A" in before else "f"}", {change})')
    assert done.files == {"a.py": f"{after}\n"}, done.summary


def test_an_argument_is_chosen_by_path_and_aliases_are_followed(refactor):
    files = {
        "lib.py": "def f(): pass\n",
        "app.py": "import lib\nlib.f()\n",
        "tests/t.py": "from lib import f as g\ng()\n",
    }
    done = refactor(files, 'change_signature("f", add=["n"], values={"n": {"tests/*": "1", "*": "30"}})')
    assert (done.files["app.py"], done.files["tests/t.py"]) == (
        "import lib\nlib.f(30)\n",
        "from lib import f as g\ng(1)\n",
    )


def test_what_cannot_be_proved_is_listed(refactor):
    done = refactor(
        {"a.py": "def f(a, b):\n    return a\nf(*x)\nf(**y)\nf.cache_clear()\nf(1, 2)\n"},
        'change_signature("f", remove=["a"])',
    )
    assert done.leftovers == ["a.py:2", "a.py:3", "a.py:4", "a.py:5"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ('add=["n"]', "a.py:2 needs an argument for n"),
        ('remove=["z"]', "no parameter z. It has: a, b"),
        ('order=["b", "a"]', "not a valid parameter list"),
        ('rename={"a": "b"}', "two parameters named b"),
        ('rename={"a": "used"}', "used is taken"),
        ('add=["own=1"]', "own is taken"),
        ('add=["1 +"]', "is not a parameter"),
        ("", "Nothing would change"),
    ],
)
def test_a_bad_change_is_refused(refactor, change, reason):
    assert reason in refactor({"a.py": "def f(a, b=1): own = used\nf(1)\n"}, f'change_signature("f", {change})').summary


@pytest.mark.parametrize(
    ("before", "change", "after"),
    [
        (
            "function f(a: A, b?: B) {}\nf(1);\nf(1, 2);",
            'add=["n: N"], values={"n": "9"}',
            "function f(a: A, n: N, b?: B) {}\nf(1, 9);\nf(1, 9, 2);",
        ),
        (
            "const f = (a?: A) => 1;\nf();",
            'add=["n = 0"], values={"n": "9"}',
            "const f = (a?: A, n = 0) => 1;\nf(undefined, 9);",
        ),
        ("const f = a => 1;\nf(1);", 'add=["n = 0"]', "const f = (a, n = 0) => 1;\nf(1);"),
        ("function f(a, b, ...r) {}\nf(1, 2, 3, 4);", 'remove=["a"]', "function f(b, ...r) {}\nf(2, 3, 4);"),
        (
            "function f(this: T, a, b) {}\nf(f(1, 2), 3);",
            'order=["b", "a"]',
            "function f(this: T, b, a) {}\nf(3, f(2, 1));",
        ),
        (
            "/** @param a x */\nfunction f(a) { return { a }; }",
            'rename={"a": "z"}',
            "/** @param z x */\nfunction f(z) { return { a: z }; }",
        ),
        (
            "function f(a: 1): 1;\nfunction f(a: any) {}",
            'add=["n = 0"]',
            "function f(a: 1, n?: number): 1;\nfunction f(a: any, n = 0) {}",
        ),
        (
            "class f { constructor(a) {} }\nclass B extends f {}\nclass C extends f { constructor() { super(1); } }\nnew B(2); new C();",
            'add=["n: N"], values={"n": "9"}',
            "class f { constructor(a, n: N) {} }\nclass B extends f {}\nclass C extends f { constructor() { super(1, 9); } }\nnew B(2, 9); new C();",
        ),
    ],
)
def test_typescript_definitions_and_calls_change_together(refactor, before, change, after):
    done = refactor({"a.ts": f"{before}\n"}, f'change_signature("f", {change})')
    assert done.files == {"a.ts": f"{after}\n"}, done.summary


@pytest.mark.parametrize(("head", "leftovers"), [("", []), ("log = print\n", ["a.py:3"])])
def test_a_body_may_use_a_parameter_before_it_is_added(refactor, head, leftovers):
    plan = 'replace(read("a.py"), "pass", "log(a)")\nchange_signature("f", add=["log"], values={"log": "repr"})'
    done = refactor({"a.py": f"{head}def f(a):\n    pass\nf(1)\n"}, plan)
    assert (done.files["a.py"], done.leftovers) == (f"{head}def f(a, log):\n    log(a)\nf(1, repr)\n", leftovers)


@pytest.mark.parametrize(
    ("before", "change", "after"),
    [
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
        (
            "function f(a: A): 1;\nfunction f(a: A, b?: () => B) {}\nf(1);",
            'order=["b", "a"]',
            "function f(b: undefined, a: A): 1;\nfunction f(b: (() => B) | undefined, a: A) {}\nf(undefined, 1);",
        ),
        ("function f() { log(); }", 'add=["log"]', "function f(log) { log(); }"),
    ],
)
def test_typescript_overloads_that_differ_change_by_place(refactor, before, change, after):
    assert refactor({"a.ts": f"{before}\n"}, f'change_signature("f", {change})').files == {"a.ts": f"{after}\n"}


def test_a_call_fits_the_definition_that_it_reaches_where_an_override_has_another_order(refactor):
    source = (
        "class A:\n    def f(self, b, a): pass\nclass B(A):\n    def f(self, a, b=0): pass\nA().f(1, 2), B().f(2)\n"
    )
    done = refactor({"a.py": source}, 'change_signature("B.f", add=["n"], order=["n", "a"], values={"n": "9"})')
    assert "A().f(1, 9, 2), B().f(9, 2)" in done.files["a.py"]


def test_a_typescript_method_changes_with_its_interface_and_leaves_namesakes(refactor):
    source = "interface I { go(a: number): void }\nclass A implements I { go(x: number) {} }\nclass B { go(a: number) {} }\nexport const f = (i: I, b: B) => [i.go(1), b.go(2)];\n"
    done = refactor(
        {"tsconfig.json": "{}", "a.ts": source}, 'change_signature("I.go", add=["n: string"], values={"n": "s"})', "tsc"
    )
    assert done.files["a.ts"] == source.replace("number): ", "number, n: string): ").replace(
        "x: number", "x: number, n: string"
    ).replace("(1)", "(1, s)")


def test_a_docstring_follows_renamed_parameters(refactor):
    source = 'def f({0}, {1}=None):\n    """Is it i?\n    :param {0}: one\n    :param list {1}: two\n    :type {0}: int\n    """\n'
    done = refactor({"a.py": source.format("i", "m")}, 'change_signature("f", rename={"i": "kind", "m": "match"})')
    assert done.files == {"a.py": source.format("kind", "match")}


def test_an_override_with_other_names_is_reordered_by_place(refactor):
    source = "class A:\n    def f(self, a, b, c): pass\nclass B(A):\n    def f(self, a, y, z): pass\n"
    done = refactor({"a.py": source}, 'change_signature("A.f", rename={"b": "n"}, order=["n", "a"], remove=["c"])')
    assert done.files["a.py"] == source.replace("a, b, c", "n, a").replace("a, y, z", "y, a")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("(self, a, _b): pass\nB().f(1, _b=2)", "(self, a): pass\nB().f(1)"),
        ("(self, a, own=0, **more): pass\nB().f(1, 2)", "(self, a, own=0, **more): pass\nB().f(1, 2)"),
    ],
)
def test_an_override_loses_only_the_parameter_that_stands_for_the_removed_one(refactor, before, after):
    source = "class A:\n    def f(self, a{}): pass\nclass B(A):\n    def f{}\n"
    done = refactor({"a.py": source.format(", b", before)}, 'change_signature("A.f", remove=["b"])')
    assert done.files["a.py"] == source.format("", after)
