"""Finding files by glob and lines by pattern."""

from collections.abc import Callable, Iterable, Iterator

import regex

from pilotage.records.errors import ToolError
from pilotage.records.fragments import Fragment
from pilotage.tools.text import globs
from pilotage.tools.tree.unread import unread_where
from pilotage.tools.tree.workspace import Workspace

MAX_RESULTS = 5000
_SECONDS_A_FILE = 3.0


def files(workspace: Workspace, glob: str = "") -> list[str]:
    """The files of a glob. As in .gitignore, one with no slash matches at any depth, and a folder all in it."""
    return list(filter(matcher(workspace, glob), workspace.files()))


def search(workspace: Workspace, pattern: str, glob: str = "", context: int = 0) -> list[Fragment]:
    """The lines that match a regular expression. A pattern that is not one is taken literally."""
    compiled = _compiled(pattern)
    found: list[Fragment] = []
    for path, data in workspace.scan(files(workspace, glob)):
        text = _text(data)
        try:
            starts = [_start(match) for match in compiled.finditer(text, timeout=_SECONDS_A_FILE)]
        except TimeoutError:
            raise ToolError(f"The pattern takes too long on {path}. Use a simpler one.") from None
        found += on_lines(workspace, path, data, line_numbers(text, starts), context)
        if len(found) > MAX_RESULTS:
            raise ToolError(f"Over {MAX_RESULTS} lines match. Narrow the pattern, or give a glob.")
    return found


def not_searched(workspace: Workspace, pattern: str, glob: str = "") -> list[str]:
    """The files that `search` could not read and that may have a match, each as `path: why`."""
    compiled = _compiled(pattern)

    def holds(data: bytes) -> bool:
        try:
            return bool(compiled.search(_text(data), timeout=_SECONDS_A_FILE))
        except TimeoutError:
            return True

    return unread_where(workspace, matcher(workspace, glob), holds)


def line_numbers(text: str, offsets: Iterable[int]) -> Iterator[int]:
    """The line of each of some rising offsets."""
    line, last = 1, 0
    for offset in offsets:
        line, last = line + text.count("\n", last, offset), offset
        yield line


def on_lines(workspace: Workspace, path: str, data: bytes, numbers: Iterable[int], context: int = 0) -> list[Fragment]:
    if not (hits := sorted(set(numbers))):
        return []
    version, count = workspace.keep(path, data), data.count(b"\n") + (not data.endswith(b"\n"))
    reach = max(context, 0)
    return [Fragment(path, max(n - reach, 1), min(n + reach, count), version) for n in hits if n <= count]


def matcher(workspace: Workspace, glob: str) -> Callable[[str], bool]:
    if glob.startswith(("/", "../")):
        glob = workspace.resolve(glob)
    name = glob.removeprefix("./").rstrip("/")

    def is_named(path: str) -> bool:
        return name in ("", ".") or path == name or path.startswith(f"{name}/")

    if name in ("", ".") or any(map(is_named, workspace.files())):
        return is_named
    pattern = globs.compiled(glob)
    return lambda path: is_named(path) or bool(pattern.fullmatch(path))


def _start(match: regex.Match[str]) -> int:
    r"""Where a match shows. One of `^\s*def` may begin on the blank lines above its `def`."""
    return match.end() - len(match[0].lstrip() or match[0])


def _compiled(pattern: str) -> regex.Pattern[str]:
    if not pattern:
        raise ToolError("The pattern is empty. Say what to search for.")
    try:
        return regex.compile(pattern, regex.MULTILINE)
    except regex.error:
        return regex.compile(regex.escape(pattern))


def _text(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
