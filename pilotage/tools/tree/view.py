"""Reading a tree that is not checked out, such as the index or a commit, as if it were the working tree."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from pilotage.records.changes import LINK, Version
from pilotage.tools.text.source import is_binary
from pilotage.tools.tree.other_tree import Files
from pilotage.tools.tree.workspace import Workspace


class View(Workspace):
    """The working tree with `other` versions of some files. It is only for reading."""

    def __init__(self, real: Workspace, other: Files) -> None:
        super().__init__(real.root, real.objects, Path(real._store))
        self.exclude, self.opened = real.exclude, real.opened
        self._real, self._other = real, other
        self._listed: list[str] | None = None

    def files(self) -> list[str]:
        if self._listed is None:
            added = (path for path, version in self._other.items() if version and self.may_hold(path))
            self._listed = sorted({*added, *(path for path in self._real.files() if path not in self._other)})
        return self._listed

    def version(self, path: str) -> Version | None:
        if version := self._other.get(path):
            self.opened.add((path, version.blob))
        return version if path in self._other else self._real.version(path)

    def scan(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        for path in paths:
            if path not in self._other:
                yield from self._real.scan([path])
            elif (version := self._other[path]) and version.mode != LINK:
                data = self.objects.get(self.shown(path, version.blob))
                if data and not is_binary(data):
                    yield path, data
