"""Templates, generated code and printed names."""

import pytest

CART = "class Cart:\n    @property\n    def {}(self): pass\n"


@pytest.mark.parametrize(
    ("name", "path", "text", "stays"),
    [
        ("total", "page.html", "{% if order.total %}", True),
        ("total", "view.py", 'PAGE = "{{ order.total }}"', True),
        ("total", "view.py", 'write("cart.total(")', True),
        ("total", "view.py", 'write(f"{x}.total")', True),
        ("total", "view.py", '"""Write {{ order.total }} or cart.total(1)."""', False),
        ("total", "page.html", "{{ order }} order.total", False),
        ("total", "docs/page.txt", "{{ order.total }}", False),
        ("index", "page.html", "{{ cart.index }}", True),
        ("index", "page.html", "{{ names.index }}", False),
    ],
)
def test_a_method_that_a_template_may_use_keeps_an_alias(refactor, name, path, text, stays):
    done = refactor({"a.py": CART.format(name), path: f"{text}\n"}, f'rename_symbol("Cart.{name}", "fresh")', None)
    assert (f"{name} = fresh" in done.files["a.py"], list(done.files)) == (stays, ["a.py"])


def test_generated_code_that_keeps_its_arguments_is_named(refactor):
    files = {"a.py": "class A:\n    def pick(self, a): pass\n", "b.py": 'write("env.pick(")\n'}
    done = refactor(files, 'change_signature("A.pick", remove=["a"])', None)
    assert "may call it with the old arguments: see b.py:1" in done.summary


@pytest.mark.parametrize(("shown", "follows"), [("type(self).__name__", True), ("'thing'", False)])
def test_a_printed_name_follows_its_class(refactor, shown, follows):
    expected = 'assert repr(x) in ["<OLD 1>", "OLD(1)", "a Cart is full"]\nXML = "<Cart id=1>"\n'
    files = {"a.py": f"class Base:\n    def __repr__(self): return {shown}\nclass Cart(Base): pass\n"}
    done = refactor(files | {"t.py": expected.replace("OLD", "Cart")}, 'rename_symbol("Cart", "Bag")', None)
    assert done.files.get("t.py") == (expected.replace("OLD", "Bag") if follows else None)


def test_the_alias_of_a_cached_property_works(refactor):
    source = "from functools import cached_property\nclass Cart:\n    @cached_property\n    def total(self): return 7\n"
    done, space = refactor({"a.py": source, "a.html": "{{ x.total }}"}, 'rename_symbol("Cart.total", "due")', None), {}
    exec(done.files["a.py"], space)
    assert (space["Cart"]().total, space["Cart"]().due) == (7, 7)


def test_a_test_that_expects_a_class_to_give_its_name_follows(refactor):
    test = 'from a import Old\nassert Old().kind() == "Old"\nOld().say("Old")\n'
    files = {"a.py": "class Old:\n    def kind(self): return type(self).__name__\n", "test_a.py": test}
    assert refactor(files, 'rename_symbol("Old", "New")').files["test_a.py"] == test.replace("Old", "New", 4)


def test_a_printed_name_follows_only_its_own_class_among_namesakes(refactor):
    source = "class Cart:\n    def __repr__(self): return type(self).__name__\n"
    test = 'import a, b\nassert repr(a.OLD()) == "<OLD 1>"\nassert repr(b.Cart()) == "<Cart 1>"\n'
    files = {"a.py": source, "b.py": source, "t.py": test.replace("OLD", "Cart")}
    assert refactor(files, 'rename_symbol("a.py:Cart", "Bag")', None).files["t.py"] == test.replace("OLD", "Bag")


def test_generated_code_that_chooses_a_decorated_method_calls_its_wrapper(refactor):
    chooser = 'def emit(one):\n    kind = "OLD"\n    label = "pick"\n    return f"env.{kind}("\n'
    files = {"a.py": "class Env:\n    @timed\n    def pick(self, a): pass\n", "b.py": chooser.replace("OLD", "pick")}
    done = refactor(files, 'change_signature("Env.pick", remove=["a"])', None)
    assert done.files["b.py"] == chooser.replace("OLD", "pick_as_before")
    assert done.files["a.py"].endswith("\n    def pick_as_before(self, a):\n        return self.pick()\n")
