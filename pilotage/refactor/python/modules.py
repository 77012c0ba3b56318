"""Which file a module name means, and which name a file has. A module's key is its path with no suffix."""

import posixpath
import sys

from pilotage.refactor.draft import Draft
from pilotage.refactor.paths import folders_above
from pilotage.tools.symbols.suffixes import PYTHON

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")


def key_of(path: str) -> str:
    stem = path.rpartition(".")[0]
    return posixpath.dirname(stem) if posixpath.basename(stem) == "__init__" else stem


class Modules:
    """The modules of a Draft at one moment."""

    def __init__(self, draft: Draft) -> None:
        paths = [path for path in draft.origins if path.endswith(PYTHON)]
        self._files = {key_of(path): path for path in sorted(paths, key=lambda path: path.endswith(".py"))}
        self._packages = {key for key, path in self._files.items() if posixpath.basename(path).startswith("__init__.")}
        nearest = {posixpath.dirname(path) for path in paths}
        self._folders = nearest | {each for folder in nearest for each in folders_above(folder)}
        projects = {"", *(posixpath.dirname(path) for path in draft.origins if posixpath.basename(path) in _MANIFESTS)}
        sources = {posixpath.join(project, name) for project in projects for name in ("src", "lib")} - self._packages
        self._roots = sorted(projects | sources, key=lambda root: (root.count("/"), root))
        tops = {posixpath.dirname(package) for package in self._packages} - self._packages
        self._other_roots = sorted(top for top in tops if not self._packages & {top, *folders_above(top)})

    def file(self, key: str) -> str | None:
        return self._files.get(key)

    def exists(self, key: str) -> bool:
        return key in self._files or key in self._folders

    def is_package(self, folder: str) -> bool:
        return folder in self._packages

    def resolve(self, importer: str, module: str) -> str | None:
        """The key of a module as a file imports it; None if it is not in the repository."""
        rest, folders = module.lstrip("."), folders_above(importer)
        dots, tail = len(module) - len(rest), rest.replace(".", "/")
        if dots:
            key = posixpath.join(folders[dots - 1], tail).rstrip("/") if dots <= len(folders) else None
            return key if key is not None and self.exists(key) else None
        if rest.partition(".")[0] in sys.stdlib_module_names:
            return None
        nearby = [folder for folder in folders if folder not in self._packages or not folder]
        keys = [posixpath.join(root, tail) for root in nearby + self._roots + self._other_roots]
        # A folder with no __init__.py yields to a real module, as it does in Python.
        return next((key for known in (self._files, self._folders) for key in keys if key in known), None)

    def root_of(self, key: str) -> str:
        """The folder from which a module is imported."""
        folders = folders_above(key)
        project = next(folder for folder in folders if folder in self._roots)
        packages = [folder for folder in [key, *folders[: folders.index(project)]] if folder in self._packages]
        if packages and (posixpath.dirname(packages[-1]) == project or not project.endswith("src")):
            return posixpath.dirname(packages[-1])
        return project

    def name(self, key: str, root: str | None = None) -> str:
        """A module's full name, from `root` if it lies below that."""
        prefix = f"{root}/".lstrip("/")
        if root is None or not key.startswith(prefix) or self.root_of(key).startswith(f"{prefix}src"):
            root = self.root_of(key)
        return key.removeprefix(f"{root}/").replace("/", ".")

    def spelling(self, importer: str, key: str, relative: bool, root: str | None = None) -> str:
        """How a file names a module after `from`: relatively if that is wanted and they share a package."""
        folder = posixpath.dirname(importer)
        top = self.root_of(key_of(importer))
        shared = posixpath.commonpath([folder, key]) if folder and key else ""
        if not relative or len(shared) <= len(top):
            return self.name(key, root)
        return "." * (folders_above(importer).index(shared) + 1) + key[len(shared) + 1 :].replace("/", ".")


def root_in(key: str, module: str) -> str | None:
    """The root from which an absolute import found its module."""
    return None if module.startswith(".") else key[: -len(module)].rstrip("/")
