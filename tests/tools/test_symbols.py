import pytest

from pilotage.tools.symbols import by_name

TYPESCRIPT = """import { x } from "y";
export const LIMIT = 3, OTHER = 4;
export type Id = string;
export interface Shape { area(): number; side: number }
enum Colour { Red }
export abstract class Box<T> { size = 1; abstract open(): void; fill() { const local = helper(); } }
export const helper = () => 1;
export default function main() {}
namespace Space { export function inner() {} }
"""
TYPESCRIPT_NAMES = (
    "LIMIT OTHER Id Shape Shape.area Shape.side Colour Box Box.size Box.open Box.fill helper main Space Space.inner"
)
SOURCES = {
    "a.py": (
        "LIMIT: int = 3\na, b = 1, 2\ntry:\n    FAST = 1\nexcept E:\n    pass\nclass Box:\n    size = 1\n"
        "    async def fill(self):\n        local = helper()\n        def inner(): pass\ndef helper(): pass\n",
        "LIMIT a b FAST Box Box.size Box.fill Box.fill.inner helper",
    ),
    "a.ts": (TYPESCRIPT, TYPESCRIPT_NAMES),
    "a.tsx": ("export const App = () => <b>{helper()}</b>;\nfunction helper() {}\n", "App helper"),
    "a.js": (
        "const LIMIT = 3;\nclass Box { size = 1; fill() { helper(); } }\nfunction* helper() {}\nexports.run = function () {};\n",
        "LIMIT Box Box.size Box.fill helper run",
    ),
    "a.go": (
        "package a\nconst Limit = 3\nvar (\n\tcount int\n)\ntype Box[T any] struct{ size int }\ntype Shape interface{ Area() int }\n"
        "func (b *Box[T]) Fill() { var local = helper() }\nfunc helper() int { return 1 }\n",
        "Limit count Box Box.size Shape Shape.Area Box.Fill helper",
    ),
    "a.rs": (
        "const LIMIT: u8 = 3;\nstruct Box<T> { size: T }\nenum Colour { Red }\ntrait Shape { fn area(&self); }\n"
        'impl<T> Box<T> { fn fill(&self) { println!("{}", helper()); } }\nfn helper() {}\nmacro_rules! twice { () => {} }\n',
        "LIMIT Box Box.size Colour Colour.Red Shape Shape.area Box.fill helper twice",
    ),
    "A.java": (
        "record Point(int x) {}\nenum Colour { RED }\nclass Box { int size; Box() {} void fill() { helper(); }\nint helper() { return 1; } }\n",
        "Point Colour Colour.RED Box Box.size Box.Box Box.fill Box.helper",
    ),
    "a.c": (
        "#define LIMIT 3\ntypedef int id;\nstruct box { int size; };\nstatic int count = 0;\n"
        "char *helper(void) { return 0; }\nint main(void) { int local; helper(); }\n",
        "LIMIT id box box.size count helper main",
    ),
    "a.cpp": (
        "namespace ns {\nclass Box { public: void fill(); int size; };\ntemplate <class T> T& helper() {}\n"
        "void Box::fill() { helper<int>(); }\nusing Id = int;\n}\n",
        "ns.Box ns.Box.fill ns.Box.size ns.helper ns.Box.fill ns.Id",
    ),
    "A.cs": (
        "namespace N;\nrecord Point(int X);\nclass Box { const int Limit = 3; int Size { get; } void Fill() { helper(); }\nvoid helper() {} }\n",
        "Point Box Box.Limit Box.Size Box.Fill Box.helper",
    ),
    "a.rb": (
        "LIMIT = 3\nmodule Shop\n  class Box\n    def fill = helper\n    def self.helper; end\n  end\nend\n",
        "LIMIT Shop Shop.Box Shop.Box.fill Shop.Box.helper",
    ),
}


def references(workspace, name):
    return by_name.references_in(workspace, workspace.scan(workspace.files()), name)


@pytest.mark.parametrize("path", SOURCES)
def test_outline_definition_and_references_in_each_language(repo, path):
    source, names = SOURCES[path]
    comment = "#" if path.endswith((".py", ".rb")) else "//"
    workspace = repo.add({path: f"{source}{comment} helper\n", "README.md": "helper"}).workspace

    assert " ".join(each.name for each in by_name.outline(workspace, path)) == names
    for name in names.split():
        assert name in [each.name for each in by_name.find_definition(workspace, f"{path}:{name}")]
    [use], [definition] = references(workspace, "helper"), by_name.find_definition(workspace, "helper")
    assert use.start != definition.start
    assert "helper" in workspace.text(use)


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.py", "x = 1  # not mine\n# mine\n@decorated\ndef f():\n    pass\n\ny = 2\n"),
        ("a.ts", "let x; // not mine\n/** mine */\nexport const f = () => {\n  return 1;\n};\nlet y;\n"),
        ("a.rs", "use x; // not mine\n/// mine\n#[inline]\nfn f() {\n}\nuse y;\n"),
    ],
)
def test_a_definition_takes_its_comments_and_decorators(repo, path, source):
    [found] = by_name.find_definition(repo.add({path: source}).workspace, "f")
    assert (found.start, found.end) == (2, 5)


def test_a_name_can_be_narrowed_by_class_path_or_module(repo):
    both = "class A:\n    def run(self): pass\nclass B:\n    def run(self): pass\n"
    workspace = repo.add({"pkg/one.py": both, "pkg/two.py": both}).workspace
    names = ("run", "B.run", "pkg/two.py:run", "two.py:B.run", "pkg.one.A.run", "C.run")
    assert [len(by_name.find_definition(workspace, name)) for name in names] == [4, 2, 2, 1, 1, 0]


def test_other_languages_are_searched(repo):
    workspace = repo.add({"a.php": "<?php\npublic function greet() {}\ngreet();\ngreeting();\n"}).workspace
    assert [each.start for each in by_name.find_definition(workspace, "greet")] == [2]
    assert [each.start for each in references(workspace, "greet")] == [2, 3]


def test_a_file_as_people_save_it_reads_like_a_clean_one(repo):
    workspace = repo.add(
        {"my file.py": b"\xef\xbb\xbfdef caf\xc3\xa9():\r\n    pass\r\n\x0c\r\n# \xf1\r\ncaf\xc3\xa9()\r\n"}
    ).workspace
    assert [each.place for each in by_name.find_definition(workspace, "café")] == ["my file.py:1-2"]
    assert [each.place for each in references(workspace, "café")] == ["my file.py:5"]
