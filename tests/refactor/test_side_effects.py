"""Behaviour that rests on a name or a place without a plain use of it."""

import pytest

FIELD = "from dataclasses import asdict\nclass U:\n    nick: str\n"
MODEL = "import lib\nclass U(lib.Model):\n    nick = 1\n"
RENAME = 'rename_symbol("U.nick", "handle")'


@pytest.mark.parametrize(
    ("path", "source", "plan", "reason"),
    [
        ("a.py", f"{FIELD}hello(**asdict(U()))", RENAME, "now gives the key handle"),
        ("a.py", f"{FIELD}print('Hi {{u.nick}}'.format(u=u))", RENAME, "may be code that uses nick"),
        ("a.py", f"{MODEL}ORDER = ['-nick']", RENAME, "may be code that uses nick"),
        ("a.py", f"{MODEL}x.get_nick_display()", RENAME, "put together from nick"),
        ("a.py", "import enum\nclass U(enum.StrEnum):\n    nick = enum.auto()", RENAME, "auto() may make the value"),
        ("a.py", "def f(name):\n    return '{name}'.format(**locals())", 'rename_symbol("f.name", "who")', "by their"),
        (
            "a.py",
            "@singledispatch\ndef f(x): pass\n@f.register\ndef _(x: int): pass",
            'move_symbols("f", "b.py")',
            "set up",
        ),
        ("a.js", "export const f = [];\nf.push(1);", 'move_symbols("f", "b.js")', "runs only once a.js"),
        ("a.js", "export const f = 1;\nimport './polyfill.js';", 'move_symbols("f", "b.js")', "runs only once a.js"),
        ("a.js", "class U {\n  toJSON() {} }", 'rename_symbol("U.toJSON", "dump")', "JavaScript itself calls"),
        ("a.js", "require(join(here, 'users'));", 'move_file("users.js", "people.js")', "now people.js"),
    ],
)
def test_it_is_left_at_the_line_that_shows_it(repo, refactor, path, source, plan, reason):
    done = refactor({path: f"{source}\n", "users.js": ""}, plan, None)
    assert reason in done.reasons and any(place.startswith(path) for place in done.leftovers), done


def test_a_plain_member_of_an_enum_leaves_nothing(refactor):
    done = refactor({"a.py": "import enum\nclass U(enum.Enum):\n    nick = 1\nU.nick\n"}, RENAME)
    assert (done.files["a.py"].count("handle"), done.leftovers) == (2, [])


@pytest.mark.parametrize(
    ("path", "source", "server"),
    [
        ("a.py", "class U:\n    def __init__(self, nick): self.OLD = nick\nU(nick=1).OLD\n", "ty"),
        ("a.ts", "export enum U { OLD = 'nick' }\nU.OLD;\n", "tsc"),
        ("a.js", "export class U { constructor(nick) { this.OLD = nick; } }\nnew U(1).OLD;\n", "tsc"),
    ],
)
def test_a_member_that_is_only_assigned_can_be_named(refactor, path, source, server):
    done = refactor({path: source.replace("OLD", "nick")}, RENAME, server)
    assert done.files == {path: source.replace("OLD", "handle")}, done


def test_a_moved_function_takes_its_directive_and_its_properties(refactor):
    moved = "export function f() {}\nf.label = 1;\n"
    done = refactor({"a.ts": f'"use server";\n\n{moved}export const g = 1;\n'}, 'move_symbols("f", "b.ts")')
    assert (done.files["b.ts"], done.leftovers) == (f'"use server";\n\n{moved}', [])


@pytest.mark.parametrize(
    ("source", "change", "after"),
    [
        ("class f { constructor(a, b) {} static of() { new this(5, 1); } }", 'order=["b", "a"]', "new this(1, 5)"),
        ("function f(a) {}\nall.map(f);", 'add=["k = 2"]', "all.map((a) => f(a))"),
    ],
)
def test_a_script_keeps_its_arguments_in_their_parameters(refactor, source, change, after):
    assert after in refactor({"a.js": f"{source}\n"}, f'change_signature("f", {change})').files["a.js"]


@pytest.mark.parametrize(
    ("plan", "reason"),
    [('rename_symbol("B", "b")', "JSX would take <b> for HTML"), ('move_symbols("C", "c.ts")', "needs a .tsx file")],
)
def test_what_jsx_would_read_otherwise_is_refused(refactor, plan, reason):
    assert reason in refactor({"a.tsx": "export const B = () => 1;\nexport const C = () => <B />;\n"}, plan).summary


def test_a_stores_value_follows_and_an_attribute_keeps_its_name(refactor):
    files = {
        "s.js": "export const userCount = 1;\n",
        "A.svelte": "<script>import { userCount } from './s.js'; $: d = $userCount * 2</script>\n",
        "B.vue": "<script setup>import { userCount } from './s.js'</script>\n<a :user-count />\n"
        '<a :userCount="userCount" />\n',
    }
    done = refactor(files, 'rename_symbol("userCount", "total")')
    assert done.files["A.svelte"] == files["A.svelte"].replace("userCount", "total")
    assert done.suggestions == ['<a :user-count="total" />', '<a :userCount="total" />']


@pytest.mark.parametrize("path", ["a.py", "a.js"])
@pytest.mark.parametrize(
    ("call", "change", "reason"),
    [
        ("f(1, save())", 'remove=["b"]', "no longer evaluates save()"),
        ("f(1, save())", 'values={"b": "2"}', "no longer evaluates save()"),
        ("f(pop(), top())", 'order=["b", "a"]', "evaluates top() before pop()"),
        ("f(x.advance(), x.place)", 'order=["b", "a"]', "evaluates x.place before x.advance()"),
        ("f(pop(), y.size)", 'order=["b", "a"]', ""),
        ("f(pop(), top())", 'add=["n"], order=["n", "a", "b"], values={"n": "0"}', ""),
        ("f(pop(), LATER top())", 'remove=["b"]', ""),
    ],
)
def test_a_call_is_left_if_what_its_arguments_do_may_change(refactor, path, call, change, reason):
    head, later = ("def f(a, b): pass", "lambda:") if path == "a.py" else ("function f(a, b) {}", "() =>")
    done = refactor({path: f"{head}\n{call.replace('LATER', later)}\n"}, f'change_signature("f", {change})', None)
    assert done.files and reason in done.reasons and done.leftovers == [f"{path}:2"] * bool(reason), done


def test_a_moved_folder_is_not_done_while_its_ignored_settings_stay_behind(refactor):
    files = dict.fromkeys(["app/a.py", "app/local.py", "app/run.log", "app/old/__pycache__/b.pyc"], "x = 1\n")
    files[".gitignore"] = "local.py\n*.log\n__pycache__\n"
    done = refactor(files, 'move_file("app", "shop")')
    assert done.unread == ["app/local.py: git ignores it, so it stays behind"]


@pytest.mark.parametrize(
    ("files", "plan"),
    [
        ({"a.js": "import './api.js';\nexport function api() {}\n", "api.js": ""}, 'rename_symbol("a.js:api", "b")'),
        ({"api.py": "x = 1\n", "a.py": "URL = 'https://api.example.invalid/'\n"}, 'move_file("api.py", "b.py")'),
        (
            {"api.py": "x = 1\n", "a.rst": ">>> f(api=1)\n", "tox.ini": "--doctest-glob\n"},
            'move_file("api.py", "b.py")',
        ),
    ],
)
def test_an_import_path_a_host_and_a_keyword_that_only_share_the_name_are_no_leftovers(refactor, files, plan):
    done = refactor(files, plan, None)
    assert done.files and done.leftovers == [], done
