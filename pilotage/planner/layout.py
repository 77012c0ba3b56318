"""A repository's layout in a few lines, at a size that does not grow with it."""

import re
from collections import Counter
from collections.abc import Iterable

from pilotage.records.changes import Change
from pilotage.tools.symbols import by_name
from pilotage.tools.symbols.grammars import grammar_for
from pilotage.tools.tree.workspace import Workspace

_MANY_FILES = 2000
_SOURCES_CHARS = 900


class Layout:
    """A run's `overview`. A large repository is slow to list, so its own is kept until the run's files come or go."""

    def __init__(self) -> None:
        self._kept: tuple[int, str] | None = None

    def describe(self, workspace: Workspace, changes: Iterable[Change], with_sources: bool = False) -> str:
        came_or_went = sum(not (file.before and file.after) for change in changes for file in change)
        if self._kept and self._kept[0] == came_or_went:
            return self._kept[1]
        text = overview(workspace, with_sources)
        self._kept = (came_or_went, text) if len(workspace.files()) > _MANY_FILES else None
        return text


def overview(workspace: Workspace, with_sources: bool = False) -> str:
    paths = workspace.files()
    if len(paths) <= 30 and sum(map(len, paths)) < 300:
        return " ".join(paths) or "It is empty."
    # Below `src`, the next folder is the one that tells something.
    tops = (re.match(r"(?:src/)?[^./][^/]*(?=/)", path) for path in paths)
    folders = Counter(top[0] for top in tops if top)
    top = [path for path in paths if "/" not in path and not re.match(r"\.|.*[.-]lock|(?!CHANGE)[A-Z_-]+(\.|$)", path)]
    listed = [f"{folder}/ ({count})" for folder, count in folders.most_common(8)] + top[:8]
    line = f"{len(paths)} files: {', '.join(listed)}{', ...' if len(folders) > 8 or len(top) > 8 else ''}"
    return f"{line}\n{_sources(paths)}".rstrip() if with_sources else line


def _sources(paths: Iterable[str]) -> str:
    """The source files by folder; if they are too many, only the folders; and if those are too, nothing."""
    folders: dict[str, list[str]] = {}
    for path in paths:
        folder, _, name = path.rpartition("/")
        is_aside = re.match(r"(docs?|examples?)/|\.", path) or name.startswith("__") or by_name.is_test(path)
        if folder and grammar_for(path) and not is_aside:
            folders.setdefault(folder, []).append(name)
    named = "\n".join(f"{folder}/: {' '.join(names)}" for folder, names in folders.items())
    counted = " ".join(f"{folder}/" for folder in folders)
    return next((text for text in (named, counted) if len(text) <= _SOURCES_CHARS), "")
