"""Members of Python classes: what scopes and types prove is edited, and the rest is left."""

import pytest

CART = "class Cart:\n    def grand_total(self): pass\n"
TWO = "class Reader:\n    def OLD(self, a): pass\nclass Writer:\n    def {}(self, a): pass\n"


def follows(refactor, source, symbol, server="ty"):
    """Each OLD is renamed and nothing else, with no leftover."""
    done = refactor({"a.py": source.replace("OLD", "tally")}, f'rename_symbol("{symbol}.tally", "fresh")', server)
    assert (done.files, done.leftovers) == ({"a.py": source.replace("OLD", "fresh")}, []), done


def test_untyped_calls_stay_and_are_listed_with_the_most_likely_first(refactor):
    uses = """
        import os, stripe
        stripe.Invoice.retrieve("x").grand_total()
        def f(x, cart):
            x.grand_total(1)
            os.path.grand_total()
            cart.grand_total() + x.grand_total()
    """
    done = refactor({"a.py": CART, "b.py": uses}, 'rename_symbol("Cart.grand_total", "due")')
    assert (list(done.files), done.leftovers) == (["a.py"], ["b.py:6", "b.py:2"])
    assert done.suggestions[0] == "cart.due() + x.due()" and "may be Cart" in done.reasons


@pytest.mark.parametrize(
    "use",
    [
        "def f(x: Reader | Writer): x.OLD(1)",
        "class Base:\n    def f(self): self.OLD(1)\nclass A(Reader, Base): pass\nclass B(Writer, Base): pass",
    ],
)
def test_classes_that_types_show_to_be_used_alike_change_together(refactor, use):
    follows(refactor, f"{TWO.format('OLD')}{use}\n", "Reader")


@pytest.mark.parametrize(
    "use",
    [
        "def f():\n    x = Reader()\n    x.OLD(1)\n    x = Writer()\n    x.tally(1)",
        "class T:\n    def __init__(self): self.a, self.b = Reader(), Writer()\nT().a.OLD(1), T().b.tally(1)",
        "class T:\n    def g(self):\n        cls = Reader\n        cls.OLD(cls(), 1)",
        "class T(Reader):\n    def g(self): return getattr(self, 'OLD'), hasattr(Reader, 'OLD')",
        "Alias = Reader\nclass T(Alias):\n    def OLD(self, a): pass",
    ],
)
def test_a_namesake_that_types_tell_apart_is_neither_edited_nor_listed(refactor, use):
    follows(refactor, f"{TWO.format('tally')}{use}\n", "Reader")


@pytest.mark.parametrize(
    "source",
    [
        "class A:\n    def up(self): self.OLD, self.n = 1, 2\ndef f():\n    x = A()\n    x.OLD = 2\nclass B(A):\n    OLD = 0\n",
        "class S:\n    def __init__(self): pass\nclass B:\n    OLD = S\ndef f(x: B): x.OLD()\n",
        "class B:\n    __slots__ = ('OLD',)\n    OLD: int\n",
    ],
)
def test_a_field_is_followed_through_assignments_calls_and_slots(refactor, source):
    follows(refactor, source, "B")


@pytest.mark.parametrize(
    ("head", "reason"),
    [
        ("class B(Protocol):", "meet one protocol"),
        ("class B(Base):", "has the same base class"),
        ("class B:\n    def __getattr__(self, name): pass", "may be a proxy"),
    ],
)
def test_a_class_that_may_stand_in_is_listed_with_its_uses(refactor, head, reason):
    files = {
        "a.py": "class Base: pass\nclass A(Base):\n    def tally(self): pass\n",
        "b.py": f"from a import Base\n{head}\n    def tally(self): pass\ndef f(b: B): b.tally()\n",
    }
    done = refactor(files, 'rename_symbol("A.tally", "fresh")')
    assert (list(done.files), done.suggestions) == (["a.py"], ["def fresh(self): pass", "def f(b: B): b.fresh()"])
    assert reason in done.reasons


@pytest.mark.parametrize(
    ("call", "outcome"),
    [
        ("dataclasses.replace(p, name='b')", "mended"),
        ("P(name='b')", "mended"),
        ("dataclasses.replace(x, name='b')", "left"),
        ("x.create(name='b')", "left"),
        ("x.filter(owner__name='b')", "left"),
        ("dataclasses.replace(Q(), name='b')", "stranger"),
        ("greet(name='b')", "stranger"),
        ("dataclasses.make_dataclass(name='b')", "stranger"),
    ],
)
def test_a_field_that_a_call_names_is_mended_or_left(refactor, call, outcome):
    source = "import dataclasses\nclass P:\n    name: str\nclass Q:\n    name: str\ndef greet(name): pass\n"
    done = refactor({"a.py": f"{source}def f(p: P, x):\n    {call}\n"}, 'rename_symbol("P.name", "title")')
    changed = call.replace("name", "title")
    assert (changed in done.files["a.py"], done.suggestions) == (
        outcome == "mended",
        [changed] if outcome == "left" else [],
    )


@pytest.mark.parametrize(
    ("source", "new", "reason"),
    [
        ("class A:\n    n = 1\n", "__new__", "Python itself gives a meaning"),
        ("class A:\n    n = 1\nA.n\n", "__n", "Python hides __n from a.py:3"),
        ("class A(dict):\n    n = 1\n", "keys", "the base class dict has one"),
        ("lib = load()\nclass A(lib.Parser):\n    def n(self): super().n()\n", "m", "overrides a member of lib.Parser"),
    ],
)
def test_a_name_that_python_or_a_library_relies_on_is_refused(refactor, source, new, reason):
    assert reason in refactor({"a.py": source}, f'rename_symbol("A.n", "{new}")').summary


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("import lib\nclass A(lib.Model):\n    def read(self): pass\n", "lib.Model is outside the repository"),
        ("class A:\n    def read(self): pass\n", "Files have a read too"),
        ("class A:\n    def __getattr__(self, name): pass\n    read = 1\n", "has a __getattr__"),
        ("class A:\n    read = 1\n    def go(self, key): getattr(self, key)\n", "by a computed name"),
        ("import lib\nclass A:\n    @lib.route\n    def read(self): pass\n", "may register read under its name"),
    ],
)
def test_a_member_that_unseen_code_may_use_is_a_leftover_and_gets_no_alias(refactor, source, reason):
    done = refactor({"a.py": source}, 'rename_symbol("A.read", "take")')
    assert done.files == {"a.py": source.replace("read", "take")} and reason in done.reasons


def test_with_no_server_a_variable_of_one_class_is_still_proof(refactor):
    source = (
        f"{TWO.format('tally')}def f(r: Reader, w: Writer):\n    x = Reader()\n    r.OLD(1), w.tally(1), x.OLD(1)\n"
    )
    follows(refactor, source, "Reader", server=None)
