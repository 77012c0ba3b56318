"""Direct edits, each computed as a Change. Nothing here writes."""

from collections.abc import Iterable, Mapping

from pilotage.records.changes import Change, FileChange, Version
from pilotage.records.errors import ToolError
from pilotage.records.fragments import Fragment
from pilotage.tools.changes.arithmetic import effective
from pilotage.tools.changes.follow import Follower
from pilotage.tools.text.source import Source, body, split_lines
from pilotage.tools.tree.workspace import Workspace


def write(workspace: Workspace, path: str, text: str, seen: Mapping[str, str]) -> Change:
    """The text is taken as an edit to the version that its author has `seen`, so that newer edits are not undone."""
    if path.endswith("/"):
        raise ToolError(f"{path} names a folder. Name a file in it; its folders are made as needed.")
    real = workspace.resolve(path)
    before = workspace.version(real)
    if before and real in seen:
        before = Version(seen[real], before.mode)
    source = workspace.text_of(real, before.blob) if before else Source()
    return effective([workspace.changed_to(real, before, source.rewritten(text).data)])


def delete(workspace: Workspace, path: str) -> Change:
    """Deleting a link removes the link, not what it leads to."""
    real = workspace.resolve(path, follow_link=False)
    if not (before := workspace.version(real)):
        raise ToolError(f"There is no file {path}.")
    return (FileChange(real, before, None),)


def replace(workspace: Workspace, fragments: Iterable[Fragment], old: str, new: str) -> Change:
    """Replace literal text wherever it stands within the fragments."""
    if not old:
        raise ToolError("The text to replace is empty.")
    by_path: dict[str, list[Fragment]] = {}
    for fragment in Follower(workspace).follow_all(fragments):
        by_path.setdefault(fragment.path, []).append(fragment)
    files = []
    for path, within in by_path.items():
        source = workspace.source_of(within[0].version)
        lines = list(source.lines)
        for span in reversed(spans(line for each in within for line in range(each.start, each.end + 1))):
            lines[span.start - 1 : span.stop - 1] = _replaced(source, span, old, new)
        files.append(workspace.changed_to(path, workspace.version(path), Source(tuple(lines), source.bom).data))
    if not (change := effective(files)):
        raise ToolError(f"{old!r:.80} is in none of the fragments, so nothing would change. It is literal text.")
    return change


def spans(numbers: Iterable[int]) -> list[range]:
    """Line numbers as runs of neighbours."""
    runs: list[range] = []
    for number in sorted(set(numbers)):
        if runs and runs[-1].stop == number:
            runs[-1] = range(runs[-1].start, number + 1)
        else:
            runs.append(range(number, number + 1))
    return runs


def _replaced(source: Source, span: range, old: str, new: str) -> list[str]:
    lines = source.lines[span.start - 1 : span.stop - 1]
    if "\n" not in old + new:
        return [body(line).replace(old, new) + line[len(body(line)) :] for line in lines]
    text = "".join(body(line) + ("\n" if line.endswith("\n") else "") for line in lines).replace(
        old.replace("\r\n", "\n"), new
    )
    retyped = source.retyped(span.start, span[-1], [body(line) for line in split_lines(text)])
    return list(source.with_lines(retyped, last_newline=text.endswith("\n")).lines)
