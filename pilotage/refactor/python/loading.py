"""What a package loads when it is imported. A module that it leaves out may be slow, or not load everywhere."""

import posixpath
import sys
from pathlib import PurePosixPath

from pilotage.records.errors import ToolError
from pilotage.refactor.draft import Draft
from pilotage.refactor.findings import Rank
from pilotage.refactor.python import scopes
from pilotage.refactor.python.cycles import Player, eager_imports
from pilotage.refactor.python.imports import imports
from pilotage.refactor.python.modules import Modules, key_of
from pilotage.tools.symbols.suffixes import PYTHON_CODE

_MOST_LISTED = 12


def check(draft: Draft, before: Draft, target: str) -> None:
    """Refuse to load a module that was kept for later on purpose, and name whatever else now loads."""
    modules, key = Modules(before), key_of(target)
    _note_libraries(draft, before, target)
    package = next((str(each) for each in PurePosixPath(key).parents[::-1] if modules.is_package(str(each))), None)
    if not package or not (entry := modules.file(package)) or entry not in draft:
        return
    was, now = Player(before).loaded(entry), Player(draft).loaded(entry)
    if key in now - was and (place := _demand(before, package, key)):
        raise ToolError(
            f"{target} is loaded only on demand, as at {place}, and the move would load it with {entry}. "
            "Choose another target, or import it there first."
        )
    libraries = sorted(_libraries(draft, now) - _libraries(before, was))
    files = sorted(filter(None, map(modules.file, now - was)))
    if more := [path for path in files if before.file(path).data.strip()] + libraries:
        listed = ", ".join(more[:_MOST_LISTED]) + (" and more" if more[_MOST_LISTED:] else "")
        draft.leave(draft.file(entry), 0, f"Importing this package now also loads {listed}.", Rank.UNLIKELY)


def _note_libraries(draft: Draft, before: Draft, target: str) -> None:
    """Note the libraries that the target now needs, which those who use it may lack."""
    if target in before and before.file(target).data.strip():
        had, has = (_libraries(tree, Player(tree).loaded(target)) for tree in (before, draft))
        known = {each.partition(".")[0] for each in had} | sys.stdlib_module_names
        if more := sorted({each.partition(".")[0] for each in has} - known - {""}):
            draft.note(f"{target} can no longer be imported without {', '.join(more[:_MOST_LISTED])}.")


def _libraries(tree: Draft, keys: set[str]) -> set[str]:
    modules = Modules(tree)
    return {
        each.spec.module
        for path in filter(None, map(modules.file, keys))
        for each in eager_imports(tree.file(path))
        if modules.resolve(path, each.spec.module) is None and each.spec.module != "__future__"
    }


def _demand(tree: Draft, package: str, key: str) -> str:
    """The place where one of the package's functions imports a module."""
    modules = Modules(tree)
    holders = tree.holders(posixpath.basename(key), PYTHON_CODE)
    for file in (each for each in holders if each.path.startswith(f"{package}/")):
        for each in (each for each in imports(file) if not scopes.runs_at_import(each.statement)):
            module = modules.resolve(file.path, each.spec.module)
            if module is not None and key in (module, posixpath.join(module, each.spec.name)):
                return file.place(each.statement.start_byte)
    return ""
