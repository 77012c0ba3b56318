"""Python members that are reached by strings, through unions and lists, or on objects with telling names."""

import pytest

ADD = 'add=["n"], order=["n", "a"], values={"n": "9"}'
TWO = "class Reader:\n    def OLD(self, a): pass\nclass Writer:\n    def {}(self, a): pass\n"


def follows(refactor, source, old="old"):
    done = refactor({"a.py": source.replace("OLD", old)}, f'rename_symbol("Reader.{old}", "fresh")')
    assert done.files == {"a.py": source.replace("OLD", "fresh")}, done.summary


def test_a_variable_called_cls_may_hold_another_class(refactor):
    source = "class A:\n    @classmethod\n    def f(cls, a): pass\nclass B:\n    def g(self):\n        cls = A\n"
    done = refactor({"a.py": f"{source}        cls.f(1)\n"}, f'change_signature("A.f", {ADD})')
    assert "cls.f(9, 1)" in done.files["a.py"]


@pytest.mark.parametrize(
    "use",
    [
        "def f(x): return hasattr(x, 'OLD') and x.OLD(1)",
        "def f(x):\n    for name in 'OLD', 'other': getattr(x, name)",
        "@mark.parametrize('name, kept', [('OLD', 'to_text')])\ndef test(name, kept): getattr(make(), name)",
    ],
)
def test_a_string_that_reaches_a_lookup_follows(refactor, use):
    follows(refactor, f"class Reader:\n    def OLD(self, a): pass\n{use}\n", "to_text")


def test_a_string_that_may_name_a_rival_is_pointed_out(refactor):
    source = TWO.format("OLD").replace("OLD", "old") + "def f(x): return hasattr(x, 'old')\n"
    assert "types are unknown: a.py:5" in refactor({"a.py": source}, 'rename_symbol("Reader.old", "fresh")').summary


def test_a_call_through_a_string_is_pointed_out(refactor):
    source = "class A:\n    def to_text(self, a): pass\nA().to_text(1)\nNAMES = ['to_text']\n"
    assert refactor({"a.py": source}, f'change_signature("A.to_text", {ADD})').leftovers == ["a.py:4"]


@pytest.mark.parametrize(("key", "kind"), [("kind", "on_text"), ("'on_' + kind", "text")])
def test_a_method_that_its_class_looks_up_keeps_an_alias(repo, refactor, key, kind):
    source = f"class A:\n    def go(self, kind): getattr(self, {key})(1)\n    def on_text(self, a): pass\n"
    files = {"a.py": f"{source}A().go('{kind}')\n"}
    done = refactor(files, 'rename_symbol("A.on_text", "fresh")')
    assert "def fresh(self, a): pass\n\n    on_text = fresh  #" in done.files["a.py"]
    assert ("a.py:2 may find on_text" in done.summary, done.broken) == (True, [])


def test_a_lookup_is_pointed_out_when_the_signature_changes(refactor):
    source = "class A:\n    def go(self, k): self.__getattribute__(k)(1)\n    def f(self, a): pass\nA().go('f')\n"
    assert "a.py:2 may find f by name" in refactor({"a.py": source}, f'change_signature("A.f", {ADD})').summary


def test_a_lookup_that_no_string_leads_here_needs_no_alias(refactor):
    follows(refactor, "class Reader:\n    def go(self, k): getattr(self, k)\n    def OLD(self): pass\n")


@pytest.mark.parametrize(
    "use",
    [
        "def f(x: Reader | Writer): x.OLD(1)",
        "class Stack:\n    def __init__(self): self.steps = []\n    def run(self):\n"
        "        for step in self.steps: step.OLD(1)\ndef fill(s): s.steps.append(Reader()); s.steps.append(Writer())",
    ],
)
def test_classes_that_share_a_union_or_a_list_change_together(refactor, use):
    follows(refactor, f"{TWO.format('OLD')}{use}\n")


def test_an_object_that_is_named_after_one_class_counts_as_that_class(refactor):
    follows(refactor, TWO.format("old") + "def f(x): x.reader.OLD(1), x.writer.old(1)\n")


def test_a_rival_that_typed_uses_hardly_ever_mean_does_not_hold_back_the_untyped(refactor):
    uses = "def f(r: Reader, x, writer):\n" + "    r.OLD(1)\n" * 9 + "    x.OLD(1), writer.to_text(1)\n"
    follows(refactor, TWO.format("to_text") + uses, "to_text")


def test_a_duck_test_ties_all_classes_that_would_pass_it(refactor):
    follows(refactor, TWO.format("OLD") + "def f(x): return hasattr(x, 'OLD') and x.OLD(1)\n", "to_text")


def test_a_table_of_paths_is_pointed_at_a_wrapper(refactor):
    files = {"p/__init__.py": "PLUGINS = {'f': 'p.m.f'}\n", "p/m.py": "def f(a): pass\n"}
    assert refactor(files, f'change_signature("f", {ADD})').files == {
        "p/__init__.py": "PLUGINS = {'f': 'p.m._f_as_before'}\n",
        "p/m.py": "def f(n, a): pass\n\n\ndef _f_as_before(a):\n    return f(9, a)\n",
    }


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("    __call__ = f", "    __call__ = lambda self, a: A.f(self, 9, a)"),
        ("def g():\n    x = A()\n    map(x.f, y)", "map(lambda a: x.f(9, a), y)"),
        ("def g():\n    x = A()\n    map(x.f, y)\n    x = A()\n    x.f(1)", "map(partial(x.f, 9), y)"),
    ],
)
def test_a_method_that_is_handed_on_is_wrapped_if_its_object_stays(refactor, before, after):
    done = refactor({"a.py": f"class A:\n    def f(self, a): pass\n{before}\n"}, f'change_signature("A.f", {ADD})')
    assert after in done.files["a.py"]


def test_a_call_fits_the_definition_that_it_reaches_where_an_override_has_another_order(refactor):
    source = (
        "class A:\n    def f(self, b, a): pass\nclass B(A):\n    def f(self, a, b=0): pass\nA().f(1, 2), B().f(2)\n"
    )
    assert "A().f(1, 9, 2), B().f(9, 2)" in refactor({"a.py": source}, f'change_signature("B.f", {ADD})').files["a.py"]
