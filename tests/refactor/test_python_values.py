"""Untyped uses of a method, told apart by following values back to their classes."""

import pytest

# Each case spells the uses that must follow OLD, and those that must stay `get`.
CLASSES = (
    "class A:\n    def OLD(self): pass\n    def twin(self): return type(self)()\nclass B:\n    def get(self): pass\n"
)
FOLLOWED = {
    "an attribute": "class T:\n    def up(self): self.a, self.b = A(), B()\n    def go(self): self.a.OLD(), self.b.get()",
    "a constructor": "class T:\n    def __init__(self, x): self.x = x\n    def go(self): self.x.OLD()\nT(A())",
    "__new__": "class T:\n    def __new__(cls, x):\n        it = super().__new__(cls)\n        it.x = x\n        return it\n"
    "    @classmethod\n    def of(cls): return cls(x=A())\n    def go(self): self.x.OLD()",
    "an heir's attribute": "class T:\n    kind = None\n    def go(self): self.kind().OLD()\nclass U(T):\n    kind = A",
    "a method's caller": "class T:\n    def go(self, x, y): x.OLD(), y.get()\nT().go(A(), y=B())",
    "a result": "def make(): return A()\ndef f(): make().twin().OLD()",
    "super": "class S:\n    def f(self): return A()\nclass T(S):\n    def f(self):\n        super().f().OLD()\n        return B()",
    "a property": "class T:\n    @property\n    def p(self): return A()\nT().p.OLD()",
    "a class as a value": "def f(kind): kind().OLD()\nf(A)",
    "a table": "TABLE = {1: A()}\ndef f(k):\n    TABLE[k].OLD()\n    for _, v in TABLE.items(): v.OLD()\n    TABLE.get(k)",
    "a filled list": "class T:\n    def __init__(self): self.all = []\n    def go(self): [x.OLD() for x in self.all]\n"
    "def f(t): t.all.append(A())",
    "a generator": "def each(): yield A()\ndef f():\n    for n, x in enumerate(each()): x.OLD()",
    "an index method": "class T:\n    def __getitem__(self, k): return A()\nT()[0].OLD()",
    "an annotation": "def f(xs: 'dict[str, list[A]] | None', ys: list[B]): xs['k'][0].OLD(), ys[0].get()",
    "the last assignment": "def f():\n    x = B()\n    x.get()\n    x = A()\n    x.OLD()\n    x = {}\n    x.get()",
    "parametrize": "@pytest.mark.parametrize('x, y', [(A(), B())])\ndef test(x, y): x.OLD(), y.get()",
    "custom": "".join(f"def f{n}(it: A): pass\n" for n in range(3))
    + "def g(it): it.OLD()\ndef h(it): it.get(), it.keys()",
    "no dictionary as well": "def f(x): x.get()\nf(A())\nf({})",
    "no library's object as well": "import os\nfor x in [A(), os.environ]: x.get()",
    "no library's result": "import json\ndef f(x): x.get()\nf(A()), f(json.loads(s))\na = json.loads(s)\na.get()",
    "no object that is tested": "def f(x):\n    if not isinstance(x, A): x.get()\nf(A())",
    "no circle": "def f(x): return g(x).get()\ndef g(x): return f(g(x))",
}


@pytest.mark.parametrize("case", FOLLOWED)
def test_a_value_is_followed_through(refactor, case):
    source = f"{CLASSES}{FOLLOWED[case]}\n"
    done = refactor({"a.py": source.replace("OLD", "get")}, 'rename_symbol("A.get", "fetch")', server=None)
    assert done.files == {"a.py": source.replace("OLD", "fetch")}


def test_a_very_long_chain_is_left_open(refactor):
    chain = "".join(f"x{n + 1} = x{n}\n" for n in range(2000))
    source = f"{CLASSES}x0 = A()\n{chain}x2000.get()\n".replace("OLD", "get")
    assert refactor({"a.py": source}, 'rename_symbol("A.get", "fetch")', server=None).leftovers == ["a.py:2007"]


TOGETHER = {
    "a base class uses both": "class Base:\n    def f(self): self.OLD()\nclass A(Base):\n    def OLD(self): pass\n"
    "class B(Base):\n    def OLD(self): pass",
    "one is a protocol": "class P(Protocol):\n    def OLD(self): ...\nclass A:\n    def OLD(self): pass\n"
    "class Unlike:\n    def tally(self, more): pass",
    "one is a proxy": "class A:\n    def OLD(self): pass\nclass P:\n    def __init__(self): self.a = A()\n"
    "    def __getattr__(self, name): return getattr(self.__dict__['a'], name)\n    def OLD(self): pass",
    "a base is a variable": "class A:\n    def OLD(self): pass\ndef f(base=None):\n    base = A\n"
    "    class B(base):\n        def OLD(self): pass",
    "hasattr tests their kin": "class Base: pass\nclass A(Base):\n    def OLD(self): pass\nclass B(Base):\n"
    "    def OLD(self): pass\ndef f(x):\n    if hasattr(x, 'OLD'): x.OLD()\nf(Base())",
}


@pytest.mark.parametrize("case", TOGETHER)
def test_two_classes_change_together_if(refactor, case):
    source = f"{TOGETHER[case]}\n" + "class Other:\n    def tally(self): pass\n" * ("Protocol" not in TOGETHER[case])
    done = refactor({"a.py": source.replace("OLD", "tally")}, 'rename_symbol("A.tally", "count_up")', server=None)
    assert done.files == {"a.py": source.replace("OLD", "count_up")}


def test_an_object_follows_others_of_its_name_and_is_listed(refactor):
    source = "class A:\n    def OLD(self): pass\ndef f(shop: A): shop.OLD()\ndef g(x): x.shop.OLD(), x.till.tally()\n"
    done = refactor({"a.py": source.replace("OLD", "tally")}, 'rename_symbol("A.tally", "count_up")')
    assert (done.files, done.leftovers) == ({"a.py": source.replace("OLD", "count_up")}, ["a.py:4"])


def test_a_standard_name_of_several_words_is_not_taken_for_ours(refactor):
    source = "class A:\n    def OLD(self): pass\ndef f(x): x.write_text()\n"
    done = refactor({"a.py": source.replace("OLD", "write_text")}, 'rename_symbol("A.write_text", "say")')
    assert done.files == {"a.py": source.replace("OLD", "say")}


def test_a_method_that_calls_up_to_an_unknown_base_is_refused(refactor):
    source = "lib = load()\nclass A(lib.Parser):\n    def feed(self): super().feed()\n"
    assert "overrides a member of lib.Parser" in refactor({"a.py": source}, 'rename_symbol("A.feed", "x")').summary


def test_a_standard_name_on_a_parameter_follows_and_is_listed(refactor):
    source = "class A:\n    def write(self): pass\ndef f(x): x.write()\nf(A())\n"
    done = refactor({"a.py": source}, 'rename_symbol("A.write", "emit")')
    assert (done.files, done.leftovers) == ({"a.py": source.replace("write", "emit")}, ["a.py:3"])
    assert "a library that is given this object may use it" in done.summary


def test_a_protocol_with_a_standard_name_follows_what_is_passed_for_it(refactor):
    source = (
        "class P(Protocol):\n    def run(self): ...\nclass A:\n    def run(self): pass\ndef f(x: P): x.run()\nf(A())\n"
    )
    done = refactor({"a.py": source}, 'rename_symbol("A.run", "go")')
    assert (done.files, done.broken) == ({"a.py": source.replace("run", "go")}, ["a.A.run", "a.P.run"])


def test_a_whole_name_counts_for_more_than_its_last_word(refactor):
    source = "class NamedType:\n    def OLD(self): pass\nclass OpenType:\n    def tally(self): pass\n"
    source += "def f(x): x.named_type.OLD(), x.some_type.tally()\n"
    done = refactor({"a.py": source.replace("OLD", "tally")}, 'rename_symbol("NamedType.tally", "count_up")', None)
    assert done.files == {"a.py": source.replace("OLD", "count_up")}


def test_an_heir_is_found_through_another_modules_name_for_its_base(refactor):
    files = {
        "a.py": "class A:\n    OLD = 1\n",
        "b.py": "import a\nAlias = a.A\nclass Other: pass\n",
        "c.py": "import b\nclass C(b.Alias):\n    OLD = 2\n",
    }
    done = refactor({path: each.replace("OLD", "old") for path, each in files.items()}, 'rename_symbol("A.old", "n")')
    assert done.files["c.py"] == files["c.py"].replace("OLD", "n")


@pytest.mark.parametrize(
    "plan", ['rename_symbol("up_major", "n")', 'change_signature("up_major", add=["n"], values={"n": "1"})']
)
def test_a_lookup_on_another_object_of_the_class_still_works(refactor, plan):
    source = "class V:\n    def up_major(self): return 7\ndef f(v: V, part): return getattr(v, 'up_' + part)()\n"
    space = {}
    exec(refactor({"a.py": source}, plan, None).files["a.py"], space)
    assert space["f"](space["V"](), "major") == 7


SHARED = {
    "heirs of one base": "class Base: pass\nclass A(Base):\n    def to_OLD(self): pass\n"
    "class B(Base):\n    def to_OLD(self): pass\nclass C:\n    def to_text(self, n): pass\ndef f(x): x.to_OLD()",
    "a fake of an abstract class": "class A:\n    @abstractmethod\n    def one(self): pass\n    def two(self): pass\n"
    "    def to_OLD(self): pass\nclass Fake:\n    one = two = None\n    def to_OLD(self): pass\n"
    "class C:\n    def to_text(self): pass",
    "an attribute of one class": "class A:\n    def to_OLD(self): pass\nclass B:\n    def to_text(self): pass\n"
    "class T:\n    def __init__(self): self.first, self.other = A(), B()\n    first: A\n    other: B\n"
    "def f(t): t.first.to_OLD(), t.other.to_text()",
}


@pytest.mark.parametrize("case", SHARED)
def test_untyped_uses_are_shared_out_among_classes(refactor, case):
    done = refactor({"a.py": SHARED[case].replace("OLD", "text")}, 'rename_symbol("A.to_text", "to_str")', None)
    assert done.files == {"a.py": SHARED[case].replace("OLD", "str")}


def test_an_assignment_from_outside_is_traced_to_the_one_within(refactor):
    source = (
        "class A:\n    def up(self): self.old = 1\ndef f():\n    x = A()\n    x.old = 2\nclass B(A):\n    old = 0\n"
    )
    assert refactor({"a.py": source}, 'rename_symbol("B.old", "new")').files == {"a.py": source.replace("old", "new")}


def test_a_standard_base_that_is_loaded_by_hand_is_known(refactor):
    source = "copy = load(find_spec('html.parser'))\nclass A(copy.HTMLParser):\n    def handle_data(self, d): pass\n"
    summary = refactor({"a.py": source}, 'rename_symbol("handle_data", "take")', None).summary
    assert "overrides a member of html.parser.HTMLParser" in summary


def test_what_a_metaclass_makes_is_not_taken_for_its_own_instance(refactor):
    source = (
        "class M(type):\n    def __new__(cls, name, bases, body):\n        made = type.__new__(cls, name, bases, body)\n"
        "        made.all_fields.clear()\n        return made\nclass T(metaclass=M):\n    all_fields = []\n"
    )
    done = refactor({"a.py": source}, 'rename_symbol("T.all_fields", "known")', server=None)
    assert done.files == {"a.py": source.replace("all_fields", "known")}


def test_a_changed_init_points_at_a_new_that_takes_the_same_arguments(refactor):
    source = "class A:\n    def __new__(cls, a): return super().__new__(cls)\n    def __init__(self, a): pass\nA(1)\n"
    done = refactor({"a.py": source}, 'change_signature("A", add=["n"], values={"n": "9"})', server=None)
    assert "a.py:2" in done.leftovers and "__new__" in done.summary


@pytest.mark.parametrize(("name", "said"), [("count", "overrides a member of"), ("own", "1 file, by tree-sitter.")])
def test_a_named_tuple_is_known_to_have_the_members_of_a_tuple(refactor, name, said):
    source = f"class A(namedtuple('A', 'x y')):\n    def {name}(self): pass\n"
    summary = refactor({"a.py": source}, f'rename_symbol("A.{name}", "fresh")', server=None).summary
    assert said in summary and "outside the repository" not in summary
