"""What real projects hold besides modules: components, notebooks, fixtures, links, and files that cannot be read."""

import json

import pytest

COMPONENTS = {
    "src/lib/money.ts": "export function price() {}\nexport const ONE = 1;\n",
    "svelte.config.js": "",
    "src/A.vue": '<template><b>{{ price() }}</b></template>\n<script setup lang="ts" generic="T extends X<Y>">\n'
    "import { price } from './lib/money'\nprice()\n</script>\n",
    "src/B.svelte": "<script>\r\n  import { price } from '$lib/money';\r\n</script>\r\n<i>é</i>\r\n",
    "src/C.astro": "---\nimport { price as p } from './lib/money';\n---\n<p>{p()}</p>\n",
    "src/D.vue": "<template>The price</template>\n",
}
USERS = ("src/A.vue", "src/B.svelte", "src/C.astro")


def test_a_rename_mends_the_scripts_of_components_and_leaves_their_markup(refactor):
    done = refactor(COMPONENTS, 'rename_symbol("price", "cost")')
    mended = {path: COMPONENTS[path].replace("price", "cost").replace("{{ cost", "{{ price") for path in USERS}
    assert done.files == mended | {"src/lib/money.ts": "export function cost() {}\nexport const ONE = 1;\n"}
    assert (done.leftovers, done.suggestions) == (["src/A.vue:1"], ["<template><b>{{ cost() }}</b></template>"])


@pytest.mark.parametrize("plan", ['move_file("src/lib/money.ts", "@")', 'move_symbols("price", "@")'])
def test_a_move_mends_the_scripts_of_components(refactor, plan):
    done = refactor(COMPONENTS, plan.replace("@", "src/lib/cash.ts"))
    assert [done.files[path] for path in USERS] == [COMPONENTS[path].replace("money", "cash") for path in USERS]
    assert done.leftovers == []


def test_a_component_can_be_moved_and_its_own_function_renamed(refactor):
    files = {
        "a.ts": "import A from './A.vue';\n",
        "b.ts": "export const B = 1;\n",
        "A.vue": "<script setup>\nimport { B } from './b'\nfunction go() {}\n</script>\n<template><a @click=\"go\" /></template>\n",
    }
    done = refactor(files, 'move_file("A.vue", "ui/")\nrename_symbol("go", "run")')
    assert done.files["a.ts"] == "import A from './ui/A.vue';\n"
    assert "from '../b'\nfunction run()" in done.files["ui/A.vue"] and done.leftovers == ["ui/A.vue:5"]


def test_an_import_through_an_unknown_alias_is_left(refactor):
    files = {"src/money.ts": "export function price() {}\n", "src/a.ts": "import { price } from '~/money';\nprice();\n"}
    assert refactor(files, 'move_file("src/money.ts", "src/lib/")').leftovers == ["src/a.ts:1"]
    assert refactor({}, 'rename_symbol("price", "cost")').leftovers == ["src/a.ts:1", "src/a.ts:2"]


def notebook(name, module):
    outputs = [{"output_type": "stream", "name": "stdout", "text": ["tax: é\n"]}]
    sources = [f"from {module} import {name}\n", f"print({name}(1))"], ["%timeit tax(1)"]
    cells = [
        {"cell_type": "code", "execution_count": 1, "metadata": {}, "outputs": outputs, "source": it} for it in sources
    ]
    return json.dumps(
        {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}, indent=1, ensure_ascii=False
    )


def test_a_notebooks_cells_follow_and_the_rest_of_it_stays(refactor):
    files = {"shop.py": "def tax(n): pass\nX = 1\n", "work/my notes.ipynb": notebook("tax", "shop")}
    done = refactor(files, 'rename_symbol("tax", "vat")')
    assert (done.files["work/my notes.ipynb"], done.suggestions) == (notebook("vat", "shop"), ["#~ %timeit vat(1)"])
    done = refactor({}, 'move_symbols("vat", "a.py")\nmove_file("a.py", "b.py")\nmove_file("work", "old")')
    assert done.files["old/my notes.ipynb"] == notebook("vat", "b")


def test_a_fixture_is_followed_to_all_that_asks_for_it(refactor):
    files = {
        "tests/conftest.py": "import pytest\n@pytest.fixture\ndef OLD(): pass\n@pytest.fixture\ndef full(OLD): return OLD\n",
        "tests/test_a.py": "import pytest\ndef test_a(OLD): assert OLD\n@pytest.mark.usefixtures('x', 'OLD')\n"
        "def test_b(request): request.getfixturevalue('OLD')\ndef helper(basket): pass\n",
        "tests/test_b.py": "import pytest\nclass TestB:\n    @pytest.fixture\n    def OLD(self, OLD): return OLD\n"
        "    def test_c(self, OLD): pass\n",
    }
    strangers = {
        "tests/test_c.py": "import pytest\n@pytest.mark.parametrize('n, basket', [])\ndef test_d(n, basket): pass\n",
        "other/test_d.py": "import pytest\n@pytest.fixture\ndef basket(): pass\ndef test_e(basket): pass\n",
    }
    before = {path: each.replace("OLD", "basket") for path, each in files.items()}
    done = refactor(before | strangers, 'rename_symbol("tests/conftest.py:basket", "cart")')
    assert done.files == {path: each.replace("OLD", "cart") for path, each in files.items()}


def test_a_fixture_shows_the_class_of_what_a_test_is_given(refactor):
    files = {
        "a.py": "class A:\n    old = 1\nclass B:\n    old = 2\n",
        "conftest.py": "from a import A, B\n@fixture\ndef one():\n    x = A()\n    yield x\n@fixture\ndef two(): return B()\n",
        "tests/test_a.py": "def test(one, two): one.old, two.old\n",
    }
    done = refactor(files, 'rename_symbol("A.old", "fresh")')
    assert (done.files["tests/test_a.py"], done.leftovers) == ("def test(one, two): one.fresh, two.old\n", [])


def test_a_test_that_may_get_a_fixture_from_a_plugin_is_left(refactor):
    files = {
        "plugin.py": "import pytest\n@pytest.fixture\ndef basket(): pass\n",
        "test_a.py": "def test(basket): pass\n",
    }
    assert refactor(files, 'rename_symbol("basket", "cart")').suggestions == ["def test(cart): pass"]


def test_links_go_on_pointing_at_the_same_thing(repo, refactor):
    repo.add({"data/a.txt": "a\n", "top.txt": "top\n", "site/index.txt": ""})
    links = {"site/all": "../data", "site/one": "../data/a.txt", "data/up": "../top.txt", "data/own": "a.txt"}
    for path, destination in links.items():
        (repo.root / path).symlink_to(destination)
    refactor({}, 'move_file("data", "deep/files")')
    places = ("site/all", "site/one", "deep/files/up", "deep/files/own")
    assert [str((repo.root / path).readlink()) for path in places] == [
        "../deep/files",
        "../deep/files/a.txt",
        "../../top.txt",
        "a.txt",
    ]


def test_files_that_could_not_be_read_are_named_and_the_run_is_not_done(repo):
    use = "from shop import tax\n"
    repo.add({"shop.py": "def tax(): pass\n", "far/use.py": use, "far/other.py": "", "wide.py": use.encode("utf-16")})
    repo.commit()
    repo.git("sparse-checkout", "set", "near")

    outcome = repo.json("rename", "tax", "vat", "--auto", "--check", "true")

    unread = outcome.of("refactored")[0]["report"]["unread"]
    assert (outcome.code, [each.partition(":")[0] for each in unread]) == (5, ["far/use.py", "wide.py"])


@pytest.mark.parametrize(
    ("use", "plan"),
    [
        ("from lib import *\ntax()", 'rename_symbol("tax", "vat")'),
        ("import shop\ndef f(m): m.tax()\nf(shop)", 'move_symbols("tax", "b.py")'),
        ("import shop\nNAMES = ['tax']\ngetattr(shop, NAMES[0])", 'move_symbols("tax", "b.py")'),
        ("import sys\nfrom vendored.shop import tax", 'rename_symbol("tax", "vat")'),
    ],
)
def test_a_python_name_that_no_import_leads_to_is_left(refactor, use, plan):
    done = refactor({"shop.py": "def tax(): pass\nX = 1\n", "use.py": f"{use}\n"}, plan)
    assert ("use.py" in done.files, done.leftovers) == (False, ["use.py:2"])
