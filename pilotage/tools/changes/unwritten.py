"""The working tree as it would be after a Change that is not written yet."""

from collections.abc import Iterable, Iterator

from pilotage.records.changes import Change, Version
from pilotage.tools.text.source import is_binary
from pilotage.tools.tree.workspace import Workspace


class Unwritten(Workspace):
    """It shares the store and the caches of the workspace that it is made from."""

    def __init__(self, workspace: Workspace, change: Change) -> None:
        vars(self).update(vars(workspace))
        self._results = {file.path: file.after for file in change}

    def version(self, path: str) -> Version | None:
        return self._results[path] if path in self._results else super().version(path)

    def present(self, path: str) -> Version | None:
        return self._results[path] if path in self._results else super().present(path)

    def files(self) -> list[str]:
        return sorted(path for path in {*super().files(), *self._results} if self._results.get(path, True))

    def scan(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        for path in paths:
            if path not in self._results:
                yield from super().scan([path])
            elif version := self._results[path]:
                data = self.objects.get(self.shown(path, version.blob))
                yield from [(path, data)] if data and not is_binary(data) else []
