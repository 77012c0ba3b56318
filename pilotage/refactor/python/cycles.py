"""Import cycles. Many are harmless, so imports are played through in order, as Python would run them."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from tree_sitter import Node

from pilotage.refactor.draft import Draft
from pilotage.refactor.files import File
from pilotage.refactor.layout import enclosing, top_statement
from pilotage.refactor.python import scopes
from pilotage.refactor.python.imports import Import, has_lazy_annotations, imports, is_guarded
from pilotage.refactor.python.modules import Modules, key_of
from pilotage.tools.symbols.suffixes import PYTHON
from pilotage.tools.symbols.syntax import text, walk

_MOST_ENTRIES = 12


class Stuck(Exception):
    """An import that would fail. `loop` lists the files that import each other, and ends with the first."""

    def __init__(self, loop: list[str], importer: str, name: str) -> None:
        super().__init__(f"{' -> '.join(loop)}, where {importer} needs {name} before it is defined")
        self.loop = loop


def new_failure(
    draft: Draft, moves: Mapping[str, str], first: tuple[str, ...], skip: Collection[str] = ()
) -> Stuck | None:
    """How importing one of the touched modules first would fail, where it did not before."""
    origins = {target: source for source, target in moves.items()}
    touched = [path for path in draft.touched if path in draft and path.endswith(".py") and path not in skip]
    touched.sort(key=lambda path: (path not in (*first, *origins), path))
    after, before = Player(draft), Player(draft.original)
    for path in touched[:_MOST_ENTRIES]:
        origin = origins.get(path, path)
        if (failure := after.failure(path)) and not (origin in draft.original and before.failure(origin)):
            return failure
    return None


def mutual(draft: Draft, before: Draft, source: str, target: str) -> str:
    """How two modules would come to import names from each other, which works only by the luck of their order."""

    def takes(tree: Draft, path: str, other: str) -> list[str]:
        modules = Modules(tree)
        return [
            each.spec.item
            for each in eager_imports(tree.file(path))
            if each.spec.name
            and modules.resolve(path, each.spec.module) == key_of(other)
            # A package's submodule can be imported while the package itself is unfinished.
            and not modules.exists(posixpath.join(key_of(other), each.spec.name))
        ]

    needed, used = takes(draft, target, source), takes(draft, source, target)
    if not (needed and used) or (takes(before, target, source) and takes(before, source, target)):
        return ""
    return f"{target} would import {', '.join(needed)} from {source}, which would import {', '.join(used)} from it"


def eager_imports(file: File) -> list[Import]:
    """The imports that run when the file is imported."""
    if "eager" not in file.memo:
        file.memo["eager"] = [each for each in imports(file) if _is_eager(each.statement)]
    return list(file.memo["eager"])


def _is_eager(statement: Node) -> bool:
    if statement.parent and not statement.parent.parent:
        return True
    in_main = b"__main__" in (top_statement(statement).text or b"").partition(b"\n")[0]
    return scopes.runs_at_import(statement) and not is_guarded(statement) and not in_main


class Player:
    def __init__(self, draft: Draft) -> None:
        self._draft, self._modules = draft, Modules(draft)
        self._reached: dict[str, int] = {}
        self._done: set[str] = set()
        self._keys: dict[tuple[str, str], str | None] = {}

    def failure(self, path: str) -> Stuck | None:
        self._reached, self._done = {}, set()
        try:
            self._load(key_of(path))
        except Stuck as stuck:
            return stuck
        except RecursionError:
            return None
        return None

    def loaded(self, path: str) -> set[str]:
        """The keys of the modules that importing a file loads."""
        self.failure(path)
        return self._done | self._reached.keys()

    def _load(self, key: str) -> None:
        if key in self._done or key in self._reached:
            return
        if self._modules.is_package(parent := posixpath.dirname(key)) and parent != key:
            self._load(parent)
        path = self._modules.file(key)
        if not path or key in self._done or key in self._reached or not path.endswith(PYTHON):
            return
        file = self._draft.file(path)
        for each in eager_imports(file):
            self._reached[key] = each.statement.start_byte
            self._run(file, each)
        self._reached.pop(key, None)
        self._done.add(key)

    def _run(self, file: File, entry: Import) -> None:
        spec, where = entry.spec, (posixpath.dirname(file.path), entry.spec.module)
        if where not in self._keys:
            self._keys[where] = self._modules.resolve(file.path, spec.module)
        if (key := self._keys[where]) is None:
            return
        self._load(key)
        is_submodule = spec.name and self._modules.exists(submodule := posixpath.join(key, spec.name))
        if is_submodule:
            self._load(key := submodule)
        if key in self._reached and not enclosing(entry.statement, "try_statement"):
            wanted: Iterable[str] = self._attributes(file, entry) if is_submodule or not spec.name else [spec.name]
            for name in self._starred(file) if spec.name == "*" else wanted:
                self._require(file, key, name)

    def _starred(self, file: File) -> list[str]:
        """The names that a file uses and does not bind."""
        used = (node for node in walk(file.root) if node.type == "identifier" and scopes.role(node) == "use")
        return list(dict.fromkeys(text(node) for node in used if not scopes.scope_of(file, node)))

    def _attributes(self, file: File, entry: Import) -> Iterator[str]:
        """What a file takes from a module while it is being imported itself."""
        spelling = entry.spec.alias or entry.spec.name or entry.spec.module
        lazy = has_lazy_annotations(file)
        for node in scopes.identifiers(file, entry.spec.bound):
            match = re.match(rf"{re.escape(spelling)}\.(\w+)", file.between(node.start_byte, node.start_byte + 300))
            if match and scopes.role(node) == "use" and _is_eager(node) and not (lazy and enclosing(node, "type")):
                yield match[1]

    def _require(self, importer: File, key: str, name: str) -> None:
        file = self._draft.file(self._modules.file(key) or "")
        bound = scopes.bindings(file, name).get(file.root, ())
        if bound and all(node.start_byte >= self._reached[key] for node in bound):
            chain = [self._modules.file(each) or each for each in self._reached]
            raise Stuck([*chain[chain.index(file.path) :], file.path], importer.path, name)
