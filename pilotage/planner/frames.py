"""The code that a pasted traceback or test id points at."""

import re

from pilotage.records.fragments import Entry, Fragment
from pilotage.tools.symbols import by_name, syntax
from pilotage.tools.symbols.grammars import grammar_for
from pilotage.tools.tree.workspace import Workspace

FRAME = "frame "
MOST_FRAMES = 6
_LONGEST_FUNCTION = 50
_NEAR = 8
_MOST_CHARS = 50_000
_PYTHON = re.compile(r'File "(?P<path>[^"\n]+)", line (?P<line>\d{1,9})(?:, in (?P<name>\w+))?')
# Node, Go, Rust, Java and pytest: `at f (src/a.ts:3:9)`, `a.go:12 +0x1d`, `(A.java:7)`, `a.py:5: in f`.
_OTHERS = re.compile(
    r"(?<![^\s(\"'])(?P<path>[^\s(\"']{1,300}?\.\w{1,6}):(?P<line>\d{1,9})(?:: in (?P<name>\w+)|(?=:\d|: |\)| \+0x))"
)
_TEST_ID = re.compile(r"(?<![\w./-])([\w./-]{1,300}\.py)((?:::\w+)+)")


def frames(workspace: Workspace, task: str) -> list[Entry]:
    """The named tests, and the frames that lie in the repository, the innermost first."""
    task, found = task[-_MOST_CHARS:], list[Fragment]()
    for written, names in _TEST_ID.findall(task):
        if path := _in_repository(workspace, written):
            found += by_name.definitions_in(workspace, list(workspace.scan([path])), names[2:].replace("::", "."))
    python = list(_PYTHON.finditer(task))
    others = list(_OTHERS.finditer(task))
    # Python prints the innermost frame last, and the others print it first.
    for match in [*reversed(python), *(reversed(others) if any(each["name"] for each in others) else others)]:
        if len(set(found)) >= MOST_FRAMES:
            break
        if path := _in_repository(workspace, match["path"]):
            found += _around(workspace, path, int(match["line"]), match["name"] or "")
    kept = list(dict.fromkeys(found))[:MOST_FRAMES]
    return [Entry(FRAME + each.place, (each,), priority=MOST_FRAMES - at) for at, each in enumerate(kept)]


def _in_repository(workspace: Workspace, written: str) -> str:
    """The one file that shares most of a path's end. The path may be another machine's, or an installed copy's."""
    parts = written.replace("\\", "/").removeprefix(f"{workspace.root}/").removeprefix("./").split("/")
    paths = [path for path in workspace.files() if f"/{path}".endswith(f"/{parts[-1]}")]
    for start in range(len(parts)):
        end = "/".join(parts[start:])
        matches = [end] if end in paths else [path for path in paths if path.endswith(f"/{end}")]
        # By its name alone, a library's utils.py would pass for the repository's.
        if len(matches) == 1 and ("/" in end or len(parts) == 1 or (end in paths and not _is_library(parts))):
            return matches[0] if grammar_for(matches[0]) and any(workspace.scan(matches)) else ""
    return ""


def _is_library(parts: list[str]) -> bool:
    return any(re.fullmatch(r"site-packages|dist-packages|node_modules|python3[\d.]*", part) for part in parts)


def _around(workspace: Workspace, path: str, line: int, name: str) -> list[Fragment]:
    """The function of a frame. Its name counts for more than its line, which may be that of another version."""
    whole, grammar = workspace.whole(path), grammar_for(path)
    assert grammar
    outline = syntax.outline(grammar, workspace.source_of(whole.version).data)
    named = [each for each in outline.definitions if each.name.rpartition(".")[2] == name]
    function = min(named, key=lambda each: max(each.start - line, line - each.end), default=outline.around(line))
    if function and (function.end - function.start < _LONGEST_FUNCTION or not function.start <= line <= function.end):
        return [Fragment(path, function.start, function.end, whole.version, function.name)]
    if not 0 < line <= whole.end:
        return []
    return [Fragment(path, max(line - _NEAR, 1), min(line + _NEAR, whole.end), whole.version)]
