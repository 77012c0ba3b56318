"""A folder of the repository, as detection sees it, and what a family of languages must say about itself."""

import os
import re
import shlex
import shutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from pilotage.records.checks import Check


class Tree:
    """The files under `root`, with other contents for those in `instead`. None there stands for an absent file."""

    def __init__(self, root: Path, instead: Mapping[str, bytes | None]) -> None:
        self.root = root
        self._instead = {root / path: content for path, content in instead.items()}
        self._added: dict[Path, set[str]] = {}
        self._thinned: set[Path] = set()
        for path, content in self._instead.items():
            if content is None:
                self._thinned.update(path.parents)
            else:
                for each in (path, *path.parents):
                    self._added.setdefault(each.parent, set()).add(each.name)

    def exists(self, path: Path) -> bool:
        """Whether a file or folder is in this tree. A folder is gone with the last of its files."""
        if path.name in self._added.get(path.parent, ()):
            return True
        if path in self._thinned:
            return any(self.exists(path / name) for name in self._names(path))
        return path not in self._instead and os.path.exists(path)  # noqa: PTH110

    def find(self, folder: Path, pattern: str) -> Iterator[Path]:
        first, _, rest = pattern.partition("/")
        names = [name for name in self._names(folder) if fnmatchcase(name, first)] if "*" in first else [first]
        for path in filter(self.exists, (folder / name for name in names)):
            yield from self.find(path, rest) if rest else [path]

    def read(self, path: Path) -> str:
        if path in self._instead:
            return (self._instead[path] or b"").decode("utf-8-sig", "replace")
        try:
            return path.read_text("utf-8-sig", "replace") if path.is_file() else ""
        except OSError:
            return ""

    def _names(self, folder: Path) -> list[str]:
        try:
            present = {path.name for path in folder.iterdir()}
        except OSError:
            present = set()
        return sorted(present | self._added.get(folder, set()))


@dataclass(frozen=True)
class Package:
    """A folder that may hold a manifest. Its methods take names or globs, relative to it."""

    tree: Tree
    folder: Path

    def outer(self) -> list["Package"]:
        """This folder and those above it, as far as the root."""
        folders = (self.folder, *self.folder.parents)
        return [Package(self.tree, each) for each in folders if each.is_relative_to(self.tree.root)]

    def nearest(self, *patterns: str) -> "Package | None":
        return next((each for each in self.outer() if each.has(*patterns)), None)

    def find(self, *patterns: str) -> Iterator[Path]:
        return (path for pattern in patterns for path in self.tree.find(self.folder, pattern))

    def has(self, *patterns: str) -> bool:
        return any(self.find(*patterns))

    def read(self, *patterns: str) -> str:
        return "\n".join(map(self.tree.read, self.find(*patterns)))

    def ignores(self, name: str) -> bool:
        """Whether a .gitignore here or above has a line for a folder of this name."""
        lines = (line.strip() for each in self.outer() for line in each.read(".gitignore").splitlines())
        return any(fnmatchcase(name, re.sub(r"^(\*+/|/)|/\**$", "", line)) for line in lines)

    def word(self, path: Path) -> str:
        """A path as a command in this folder would name it."""
        return shlex.quote(os.path.relpath(path, self.folder) if path.is_relative_to(self.tree.root) else str(path))

    def fast(self, command: str, missing: str = "") -> Check:
        return Check(command, self._place(), essential=False, missing=missing)

    def slow(self, command: str, missing: str = "") -> Check:
        return Check(command, self._place(), slow=True, missing=missing)

    def _place(self) -> str:
        return self.folder.relative_to(self.tree.root).as_posix()


@dataclass(frozen=True)
class Ecosystem:
    """A kind of package. A folder with one of the `manifests` is such a package, and `checks` gives its commands."""

    language: str
    manifests: tuple[str, ...]
    checks: Callable[[Package], Iterator[Check]]


def absent(*programs: str) -> str:
    """The first of these programs that is not on the PATH; empty if all are."""
    return next((name for name in programs if not shutil.which(name)), "")
