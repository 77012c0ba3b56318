"""Members and function types, which the compiler ties together by their shape."""

import pytest

TYPED = 'add=["n: number"], order=["n", "a"], values={"n": "9"}'


def spelt(files, name):
    return {path: source.replace("OLD", name) for path, source in files.items()}


@pytest.mark.parametrize(
    ("server", "rest"),
    [
        ("tsc", "export const made: A = (() => { const f = () => 1; f.OLD = 1; return f; })();"),
        ("tsc", "class One { OLD = 1 }\nclass Two { OLD = 2 }\nexport const all: A[] = [new One(), new Two()];"),
        ("typescript-language-server", "class Twin { OLD = 1 }\nexport const a: A = new Twin();"),
        ("tsc", "interface B { OLD: string }\nexport const f = (x: A | B) => x.OLD;"),
        ("tsc", "export const f = (a: Omit<A, 'OLD'>): A => ({ ...a, OLD: 1 });\nexport const g = f({});"),
    ],
)
def test_members_tied_by_shape_are_renamed_together_and_a_mere_namesake_is_not(refactor, server, rest):
    files = {"a.ts": f"interface A {{ OLD: number }}\nexport class Other {{ old = 1 }}\n{rest}\n"}
    done = refactor(spelt(files, "old") | {"tsconfig.json": "{}"}, 'rename_symbol("A.old", "fresh")', server)
    assert (done.files, done.leftovers) == (spelt(files, "fresh"), []), done


def test_an_untyped_use_and_an_error_that_remains_are_left(refactor):
    source = "interface A { old: number }\ndeclare const x: Record<`ol${'d'}`, number>, y: any;\nexport const a: A = x;\ny.old;\n"
    done = refactor({"tsconfig.json": "{}", "a.ts": source}, 'rename_symbol("A.old", "fresh")', "tsc")
    assert (done.leftovers, done.suggestions) == (["a.ts:3", "a.ts:4"], ["", "y.fresh;"])


def test_with_no_server_only_the_class_itself_is_edited(refactor):
    source = "class A {\n  OLD() {}\n  go() { this.OLD(); }\n}\nx.old();\n"
    done = refactor(spelt({"a.ts": source}, "old"), 'rename_symbol("A.old", "fresh")', None)
    assert (done.files, done.suggestions) == (spelt({"a.ts": source}, "fresh"), ["x.fresh();"])


def test_static_members_change_with_those_that_they_override(refactor):
    files = {
        "a.ts": "class A { static OLD() {} }\nexport default A;\nexport class Other { static old() {} }\n",
        "b.ts": "import A from './a';\nclass B extends A {}\nclass C extends B { static OLD() {} }\nC.OLD();\n",
    }
    done = refactor(spelt(files, "old") | {"tsconfig.json": "{}"}, 'rename_symbol("A.old", "fresh")', "tsc")
    assert done.files == spelt(files, "fresh")


def test_a_function_that_is_a_member_by_shorthand_changes_with_it(refactor):
    source = "interface I { go(a: 1): void }\nfunction go(a: 1) {}\nconst i: I = { go };\ni.go(1);\ngo(1);\n"
    done = refactor({"tsconfig.json": "{}", "a.ts": source}, f'change_signature("I.go", {TYPED})', "tsc")
    assert done.files["a.ts"] == source.replace("(a: 1", "(n: number, a: 1").replace("(1)", "(9, 1)")


def test_a_member_of_a_library_type_is_refused(refactor):
    files = {"tsconfig.json": "{}", "a.ts": "export const traps: ProxyHandler<{}> = { ownKeys(a) { return []; } };\n"}
    assert "outside the repository" in refactor(files, f'change_signature("traps.ownKeys", {TYPED})', "tsc").summary


@pytest.mark.parametrize("server", ["tsc", "typescript-language-server"])
def test_a_function_type_changes_with_its_calls_and_the_functions_written_for_it(refactor, server):
    files = {
        "a.ts": "export type F = (@a: 1) => void;\nexport const all: F[] = [(@a) => {}];\n"
        "export function add(g: F) { g(#1); }\n",
        "b.ts": "import { add, all } from './a';\nadd(function (@x) {});\nall[0]?.(#1);\nadd(console.log);\n",
    }
    before = {path: source.replace("@", "").replace("#", "") for path, source in files.items()}
    done = refactor(before | {"tsconfig.json": "{}"}, f'change_signature("F", {TYPED})', server)
    assert done.files == {path: each.replace("@", "n: number, ").replace("#", "9, ") for path, each in files.items()}
    assert done.leftovers == ["b.ts:4"]


def test_a_function_type_needs_a_server(refactor):
    assert "is a type" in refactor({"a.ts": "type F = (a: 1) => void;\n"}, f'change_signature("F", {TYPED})').summary


def test_an_override_that_lacks_the_new_first_parameter_is_left(refactor):
    source = "class A { f(a: 1, b: 2) {} }\nclass B extends A { f(a: 1) {} }\n"
    done = refactor({"tsconfig.json": "{}", "a.ts": source}, 'change_signature("A.f", order=["b", "a"])', "tsc")
    assert (done.files["a.ts"], done.leftovers) == (source.replace("a: 1, b: 2", "b: 2, a: 1"), ["a.ts:2"])
