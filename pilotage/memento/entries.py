"""Making entries, and keeping their fragments on their code."""

import re
from contextlib import suppress
from dataclasses import dataclass

from pilotage.records.errors import ToolError
from pilotage.records.fragments import Entry, Fragment
from pilotage.store.texts import Texts
from pilotage.tools.changes.follow import Follower
from pilotage.tools.symbols import by_name
from pilotage.tools.tree.workspace import Workspace

_NEAR = 3


@dataclass(frozen=True)
class Current:
    """An entry as of now. `whole` is the file on disk that holds all of its text."""

    entry: Entry
    fragments: tuple[Fragment, ...]
    stale: tuple[Fragment, ...] = ()
    text: str = ""
    whole: str = ""


def refresh(workspace: Workspace, texts: Texts, entries: list[Entry]) -> list[Current]:
    follower, current = Follower(workspace), []
    for entry in entries:
        followed = [(fragment, follower.follow(fragment)) for fragment in entry.fragments]
        fresh = tuple(now for _, now in followed if now)
        stale = tuple(then for then, now in followed if not now)
        current.append(Current(entry, fresh, stale, texts.get(entry.text), str(texts.path(entry.text))))
    return current


def lines_of(workspace: Workspace, path: str, start: int = 1, end: int = 0) -> Fragment:
    """Part of a file. An `end` of 0, or past the last line, means to the end."""
    whole = workspace.whole(path)
    if start > max(whole.end, 1) or end < 0 or 0 < end < start:
        raise ToolError(f"{path} has {whole.end} lines, so there are no lines {start} to {end or 'the end'}.")
    return Fragment(whole.path, max(start, 1), min(end or whole.end, whole.end), whole.version)


def named(workspace: Workspace, target: str) -> tuple[Fragment, ...]:
    """The fragments that a person means by a path, `path:10-20` or a symbol."""
    if match := re.fullmatch(r"(.+):(\d{1,9})(?:-(\d{1,9}))?", target):
        return (lines_of(workspace, match[1], int(match[2]), int(match[3] or match[2])),)
    if ("/" in target and ":" not in target) or (workspace.root / workspace.resolve(target)).is_file():
        return (workspace.whole(target),)
    if found := by_name.find_definition(workspace, target):
        return tuple(found)
    raise ToolError(f"There is no file or symbol {target}. Name a path, path:10-20, Name or path:Name.")


def places_in(workspace: Workspace, output: str, folder: str, most: int = 8) -> tuple[Fragment, ...]:
    """The lines of the repository that a compiler's or a test runner's output points at, with a few around."""
    fragments: dict[Fragment, None] = {}
    known = set(workspace.files())
    # The root's own path may hold spaces, which would end a match.
    output = output[:50_000].replace(f"{workspace.root / folder}/", "")
    for path, line in re.findall(r"""([^\s"'(:]{1,300}\.\w{1,6})(?::|\(|", line |:\[)(\d{1,9})""", output):
        with suppress(ToolError):
            real = workspace.resolve(str(workspace.root / folder / path))
            if real in known and len(fragments) < most:
                fragments[lines_of(workspace, real, int(line) - _NEAR, int(line) + _NEAR)] = None
    return tuple(fragments)
