import pytest

CONFIG = {
    "tsconfig.json": '{\n  // aliases\n  "extends": "./base",\n}',
    "base.json": '{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}',
}
PROJECT = CONFIG | {
    "src/base.ts": "export const X = 1;\n",
    "src/old.ts": "import { X } from './base';\nexport const f = () => X;\n",
}


@pytest.mark.parametrize(
    "line",
    [
        *(
            "import { f } from './old';",
            'import type { f } from "./old.js"',
            "import './old.ts';",
            "export * from './old';",
        ),
        *("export { f as g } from '@/old';", "const m = await import('./old');", "const m = require('./old');"),
        *("import m = require('./old');", "jest.mock('./old', () => ({}));", "vi.importActual(`@/old`);"),
        *("type T = typeof import('./old');", "declare module './old' {}", '/// <reference path="./old.ts" />'),
    ],
)
def test_every_form_of_specifier_follows_a_moved_file(refactor, line):
    done = refactor(
        PROJECT | {"src/use.ts": f"{line}\nconst s = 'old';\n"}, 'move_file("src/old.ts", "src/lib/new.ts")'
    )
    assert done.files == {
        "src/old.ts": None,
        "src/lib/new.ts": "import { X } from '../base';\nexport const f = () => X;\n",
        "src/use.ts": f"{line.replace('old', 'lib/new')}\nconst s = 'old';\n",
    }


def test_a_folder_moves_with_its_index_its_assets_and_its_alias(refactor):
    files = {
        "tsconfig.json": '{"compilerOptions": {"baseUrl": ".", "paths": {"@ui/*": ["src/ui/*"]}}}',
        "src/ui/index.ts": "export * from './button';\nimport '../theme.css';\nimport '../generated';\n",
        "src/ui/button.tsx": "import './button.css';\n",
        "src/ui/button.css": "a {}\n",
        "src/theme.css": "b {}\n",
        "src/app.js": "import './ui';\nimport '@ui/button';\nimport 'src/ui/button';\n",
    }
    done = refactor(files, 'move_file("src/ui", "src/parts/ui")')
    assert done.files["src/app.js"] == "import './parts/ui';\nimport '@ui/button';\nimport 'src/parts/ui/button';\n"
    assert (
        done.files["src/parts/ui/index.ts"]
        == "export * from './button';\nimport '../../theme.css';\nimport '../../generated';\n"
    )
    assert '["src/parts/ui/*"]' in done.files["tsconfig.json"]


WORKSPACE = {
    "packages/core/package.json": '{"name": "@x/core", "types": "dist/index.d.ts"}',
    "packages/core/src/index.ts": "export { old } from './a';\nexport * as all from './a';\n",
    "packages/core/src/a.ts": "export function old() {}\nexport const api = { old };\n",
    "packages/app/package.json": '{"name": "@x/app"}',
    "packages/app/main.ts": "import { old as alias, all } from '@x/core';\nalias(); all.old();\nfunction g(old) { return old; }\n",
    "packages/app/cjs.js": "const { old } = require('@x/core');\nold();\n",
}


def test_a_rename_passes_through_barrels_namespaces_require_and_packages(refactor):
    assert refactor(WORKSPACE, 'rename_symbol("a.ts:old", "fresh")').files == {
        "packages/core/src/index.ts": "export { fresh } from './a';\nexport * as all from './a';\n",
        "packages/core/src/a.ts": "export function fresh() {}\nexport const api = { old: fresh };\n",
        "packages/app/main.ts": "import { fresh as alias, all } from '@x/core';\nalias(); all.fresh();\nfunction g(old) { return old; }\n",
        "packages/app/cjs.js": "const { fresh } = require('@x/core');\nfresh();\n",
    }


def test_a_commonjs_export_is_renamed_at_both_ends(refactor):
    files = {"a.js": "function old() {}\nmodule.exports = { old };\n", "b.js": "const a = require('./a');\na.old();\n"}
    assert refactor(files, 'rename_symbol("old", "fresh")').files == {
        path: text.replace("old", "fresh") for path, text in files.items()
    }


@pytest.mark.parametrize(("new", "reason"), [("delete", "keyword"), ("api", "api is taken"), ("all", "all is taken")])
def test_keywords_and_collisions_are_refused(refactor, new, reason):
    assert reason in refactor(WORKSPACE, f'rename_symbol("a.ts:old", "{new}")').summary


SOURCE = """import { join } from 'path';
import { X } from './base';

export interface Shape {}

/** Does it. */
export function f(shape: Shape) {
  return join(X);
}

export const g = () => f(X);
"""


def test_a_symbol_takes_its_comment_and_imports_and_every_importer_follows(refactor):
    users = {
        "src/index.ts": "export * from './old';\n",
        "src/a.ts": 'import { f as h, g } from "@/old.js"\n',
        "src/b.ts": "import * as old from './old';\nold.f();\n",
        "src/c.ts": "export { f } from './old';\nimport { f as viaBarrel } from '.';\n",
    }
    assert refactor(PROJECT | users | {"src/old.ts": SOURCE}, 'move_symbols("f", "src/lib/new.ts")').files == {
        "src/lib/new.ts": "import { join } from 'path';\nimport { X } from '../base';\nimport type { Shape } from '../old';\n\n"
        "/** Does it. */\nexport function f(shape: Shape) {\n  return join(X);\n}\n",
        "src/old.ts": "import { X } from './base';\nimport { f } from './lib/new';\n\nexport interface Shape {}\n\nexport const g = () => f(X);\n",
        "src/index.ts": "export * from './old';\nexport { f } from './lib/new';\n",
        "src/a.ts": 'import { g } from "@/old.js"\nimport { f as h } from "@/lib/new.js"\n',
        "src/b.ts": "import { f } from './lib/new';\nf();\n",
        "src/c.ts": "export { f } from './lib/new';\nimport { f as viaBarrel } from '.';\n",
    }


def test_a_module_can_be_merged_away_with_its_default_export(refactor):
    files = PROJECT | {
        "src/old.ts": "import { X } from './base';\nexport default function f() { return X; }\n",
        "src/a.ts": "import go from './old';\nimport './old';\n",
    }
    assert refactor(files, 'move_symbols("src/old.ts", "src/base.ts")').files == {
        "src/old.ts": None,
        "src/base.ts": "export const X = 1;\n\nexport default function f() { return X; }\n",
        "src/a.ts": "import go from './base';\nimport './base';\n",
    }


def test_a_cycle_is_refused_and_helpers_untie_it(refactor):
    files = {"a.ts": "const helper = 1;\nexport const f = helper;\nexport const g = f;\n"}
    assert "import cycle" in refactor(files, 'move_symbols("f", "b.ts")').summary
    assert refactor(files, 'move_symbols("f", "b.ts", helpers=True, reexport=True)').files == {
        "a.ts": 'import { f } from "./b";\n\nexport { f } from "./b";\n\nexport const g = f;\n',
        "b.ts": "const helper = 1;\nexport const f = helper;\n",
    }


def test_functions_can_be_gathered_into_a_class(refactor):
    files = {
        "a.ts": "export async function f() {\n  return 1;\n}\nexport const k = 1;\n",
        "b.ts": "import { f } from './a';\nf();\n",
    }
    done = refactor(files, 'move_symbols("f", "c.ts", into_class="Tools")')
    assert done.files["c.ts"] == "export class Tools {\n  static async f() {\n    return 1;\n  }\n}\n"
    assert done.files["b.ts"] == "import { Tools } from './c';\nTools.f();\n"


def test_a_file_that_shares_its_name_with_a_folder_above_is_named_in_full(refactor):
    files = {"src/utils.ts": "export const X = 1;\n", "src/utils/a.ts": "import { X } from '../utils';\n"}
    done = refactor(files, 'move_file("src/utils/a.ts", "src/utils/deep/")')
    assert done.files["src/utils/deep/a.ts"] == "import { X } from '../../utils';\n"


@pytest.mark.parametrize("server", ["tsc", "typescript-language-server"])
def test_a_type_error_that_a_new_signature_brings_is_a_leftover(refactor, server):
    files = {
        "tsconfig.json": "{}",
        "a.ts": "export function f(x: number) {}\n",
        "b.ts": "import { f } from './a';\nconst old: number = null as unknown as boolean;\nf(1);\n",
    }
    done = refactor(files, """change_signature("f", add=["y: number"], values={"y": "'2'"})""", server)
    assert (done.leftovers, "sees a new error" in done.reasons) == (["b.ts:3"], True)


def test_arguments_beyond_the_targets_parameters_are_kept(refactor):
    files = {"a.js": "export function f(a) { return arguments[1]; }\nf(1, 2, ...[3]);\n"}
    done = refactor(files, 'change_signature("f", add=["n"], order=["n", "a"], values={"n": "0"})')
    assert done.files["a.js"].endswith("f(0, 1, 2, ...[3]);\n")


@pytest.mark.parametrize(("line", "use"), [("{ f as _f }", "_f"), ("* as a", "a.f")])
def test_a_move_is_refused_if_a_local_in_the_target_would_hide_the_symbol(refactor, line, use):
    files = {
        "a.ts": "export function f(x: number) {}\nexport const g = 1;\n",
        "b.ts": f"import {line} from './a';\nexport function h(f: number) {{\n  return {use}(f);\n}}\n",
    }
    done = refactor(files, 'move_symbols("a.ts:f", "b.ts")')
    assert "A local f would hide the moved one at b.ts:3" in done.summary, done.files


def test_a_key_that_a_mapped_type_ties_to_a_member_is_unpacked_under_its_new_name(refactor):
    files = {
        "a.ts": "export interface A { OLD: 1 }\nexport const f = () => ({ OLD: 2 } satisfies { [K in keyof A]: 2 });\n",
        "b.ts": "import { f } from './a';\nconst { OLD } = f();\n",
    }
    before = {path: each.replace("OLD", "old") for path, each in files.items()}
    done = refactor(before | {"tsconfig.json": "{}"}, 'rename_symbol("A.old", "fresh")', "tsc")
    assert "{ fresh: old } = f()" in done.files["b.ts"]


def test_generic_call_signatures_need_no_semicolons(refactor):
    source = "export type Old = 1\nexport interface I {\n  <A>(a: A): A\n  <A, B extends Old>(a: A, b: B): B\n}\n"
    done = refactor({"a.ts": source}, 'rename_symbol("Old", "New")')
    assert (done.files, "syntax error" in done.summary) == ({"a.ts": source.replace("Old", "New")}, False)


@pytest.mark.parametrize(("use", "says"), [("() => f", "now import each other"), ("f", "import cycle")])
def test_with_helpers_two_modules_may_import_each_other_for_use_in_functions(refactor, use, says):
    files = {
        "a.ts": f"export const f = 1;\nexport const g = {use};\n",
        "b.ts": "import { g } from './a';\nexport const h = () => g;\n",
    }
    assert says in refactor(files, 'move_symbols("f", "b.ts", helpers=True)').summary
