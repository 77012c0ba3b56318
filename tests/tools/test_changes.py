import subprocess

import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from pilotage.records.changes import FileChange
from pilotage.tools.changes import diffs, edits
from pilotage.tools.changes.syntax_errors import new_syntax_errors
from pilotage.tools.text.align import merge
from pilotage.tools.text.source import Source
from pilotage.tools.tree import snapshots
from tests.conftest import Repo

PIECES = [b"a", b"b", b"\n", b"\n", b"\r\n", b"\r", b"\x0c", b"\xf1", b"\xef\xbb\xbf", "é".encode()]
FILES = st.lists(st.sampled_from(PIECES), max_size=30).map(b"".join)
TEXTS = st.lists(st.sampled_from(["a\n", "b\n", "c\n", "d"]), min_size=1, max_size=25).map("".join)


@given(FILES)
def test_any_bytes_survive_being_read_as_lines_and_typed_again(data):
    source = Source.of(data)
    again = source.retyped(1, len(source.lines), [source.line(n + 1) for n in range(len(source.lines))])
    assert source.with_lines(again).data == data


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(TEXTS, TEXTS, st.sampled_from([1, 3]))
def test_git_can_apply_our_diffs(repo, before, after, context):
    workspace = repo.add({"f": before}).workspace
    if before != after:
        diff = diffs.unified(workspace, edits.write(workspace, "f", after, {}), context)
        subprocess.run(["git", "apply"], input=diff.encode(), cwd=repo.root, check=True)
    assert repo["f"] == after


@pytest.mark.parametrize(
    ("ours", "theirs", "merged", "clean"),
    [
        ("Abc", "aBc", "ABc", True),
        ("abC", "abcd", "abCd", True),
        ("aXc", "aXc", "aXc", True),
        ("aXc", "aYc", "aXc", False),
        ("abcX", "abcY", "abcX", False),
    ],
)
def test_merge(ours, theirs, merged, clean):
    assert merge("abc", ours, theirs) == (list(merged), clean)


def test_snapshots_are_byte_exact_whatever_git_is_told_to_convert(repo):
    repo.add({".gitattributes": "* text eol=lf ident\n", "a": b"$Id: 1 $\r\n"})
    repo.git("config", "core.autocrlf", "true")
    workspace = repo.workspace
    before = snapshots.take(workspace)
    repo["a"] = b"$Id: 2 $\r\n"

    [file] = snapshots.changes_since(workspace, before)

    assert [workspace.objects.get(side.blob) for side in (file.before, file.after)] == [
        b"$Id: 1 $\r\n",
        b"$Id: 2 $\r\n",
    ]


def test_snapshots_see_into_nested_repositories_and_leave_every_git_folder_alone(repo):
    nested = Repo(repo.root / "vendor").add({"lib.py": "1\n", ".gitignore": "out\n"})
    nested.commit()
    repo.commit()
    Repo(repo.root / "untracked").add({"x": "1\n"})
    workspace, gits_own = repo.workspace, repo.tree(git=True)
    before = snapshots.take(workspace)
    repo.add({"vendor/lib.py": "2\n", "vendor/out": "ignored", "untracked/x": "2\n"})

    assert [file.path for file in snapshots.changes_since(workspace, before)] == ["untracked/x", "vendor/lib.py"]
    assert repo.tree(git=True) == gits_own


def test_changing_the_ignore_rules_makes_no_file_new_or_gone(repo):
    workspace = repo.add({".gitignore": ".env\nbuilt/\n", ".env": "secret", "built/x": "1", "kept": "1"}).workspace
    before = snapshots.take(workspace)
    repo[".gitignore"] = "kept\n"
    assert [file.path for file in snapshots.changes_since(workspace, before)] == [".gitignore"]


def test_a_file_that_becomes_a_folder_and_a_new_mode_are_seen(repo):
    workspace = repo.add({"a": "1", "run": "x\n"}).workspace
    before = snapshots.take(workspace)
    (repo.root / "a").unlink()
    repo["a/b"] = "2"
    (repo.root / "run").chmod(0o755)

    change = snapshots.changes_since(workspace, before)

    assert [(file.path, bool(file.after)) for file in change] == [("a", False), ("a/b", True), ("run", True)]
    assert "Mode 100644 becomes 100755" in diffs.unified(workspace, change)


@pytest.mark.parametrize(
    ("path", "before", "after", "is_new"),
    [
        ("a.py", "if a:\n    b\n", "if a:\nb\n", True),
        ("a.py", "x = 1\n", 'print "x"\n', True),
        ("a.py", "x = 1\n", "type X = int\ndef f[T](a: T): ...\n", False),
        ("a.py", "x = (\n", "y = 1\nx = (\n", False),
        ("a.ts", "let a = 1;\n", "let a = (1;\n", True),
        ("a.ts", "let a = );\n", "let b;\nlet a = );\n", False),
        ("a.json", "{}", "{,}", True),
        ("a.json", "{} // note", "{,} // note", False),
        ("a.toml", "a = 1", "a = ", True),
        ("a.txt", "", "((", False),
        ("a.ipynb", '{"cells": ["a"]}', '{"cells": ["a""]}', True),
        ("a.ipynb", "", '{"cells": [', True),
        ("a.ipynb", '{"cells": [', '{"cells": [[', False),
        ("A.JSON", "{}", "{", True),
        ("web/composer.lock", "{}", "{", True),
        ("tsconfig.json", '// note\n{"a": 1,}', '// note\n{"a": 1 "b": 2}', True),
        ("tsconfig.json", '// note\n{"a": 1,}', '// note\n{"a": 1, "b": 2,} // more', False),
        ("a.jsonl", "{}\n\n{}\n", "{}\n\n{\n}\n", True),
        ("Cargo.lock", "a = 1", "a = ", True),
        ("a.yml", "a: ${{ b }}\n", "a: ${{ b }}\n c: d\n", True),
        ("a.yml", "a: 1\n", "a: !Ref b\n---\nc: &d [*d]\n", False),
        ("a.yaml", "a: 1\n", "{{- if .on }}\na: 1\n{{- end }}\n", False),
        ("pom.xml", "<a><b/></a>", "<a><b></a>", True),
        ("a.svg", "<a/>", '<?xml version="1.0" encoding="Shift_JIS"?><a>é</a>', False),
    ],
)
def test_only_new_syntax_errors_count(repo, path, before, after, is_new):
    workspace = repo.add({path: before}).workspace
    old = workspace.version(path)
    change = (FileChange(path, old, workspace.changed_to(path, old, after.encode()).after),)
    assert bool(new_syntax_errors(workspace, change)) == is_new


def test_a_moved_file_may_keep_the_syntax_errors_that_it_had(repo):
    repo["a.ts"] = "export const a = 1\nconst = = (\n"
    assert repo.exec('move_file("a.ts", "b.ts")', "--auto", "--check", "true").code == 0


def test_code_that_the_grammar_rejects_may_move_to_another_file(repo):
    odd = "export interface Box<in out T> { a: = T }\n"
    workspace = repo.add({"a.ts": f"let a = 1\n{odd}", "b.ts": "let b = 1\n"}).workspace

    def errors(**texts):
        files = {f"{name}.ts": text.encode() for name, text in texts.items()}
        change = tuple(workspace.changed_to(path, workspace.version(path), data) for path, data in files.items())
        return new_syntax_errors(workspace, change)

    assert not errors(a="let a = 1\n", b=f"let b = 1\n{odd}")
    assert "b.ts:3" in errors(a="let a = 1\n", b=f"let b = 1\n{odd}let c = (1;\n")
    assert "b.ts:2" in errors(b=f"let b = 1\n{odd}")
