"""Moving Python files and folders."""

import posixpath
import re
import sys
from collections.abc import Mapping

from pilotage.records.errors import ToolError
from pilotage.refactor import paths
from pilotage.refactor.draft import Draft
from pilotage.refactor.files import File
from pilotage.refactor.findings import Rank
from pilotage.refactor.language import FileMove
from pilotage.refactor.python import late_imports, loading
from pilotage.refactor.python.importers import Relocation, mend
from pilotage.refactor.python.imports import imports
from pilotage.refactor.python.modules import Modules, key_of
from pilotage.refactor.python.names import Names, Ref
from pilotage.tools.symbols.suffixes import PYTHON, PYTHON_CODE


def mend_after_move(draft: Draft, move: FileMove) -> None:
    source, target, moves = move.source, move.target, move.paths
    if not any(path.endswith(PYTHON) for path in moves):
        return
    names, is_folder = Names(draft.original), source not in moves
    old, new = (source, target) if is_folder else (key_of(source), key_of(target))
    if not is_folder and new != old and names.modules.file(new):
        raise ToolError(f"{names.modules.file(new)} has that module name already. Choose another target.")
    add_packages(draft, names.modules, posixpath.dirname(target))
    after, was_importable = Modules(draft), names.modules.name(old).replace(".", "").isidentifier()
    if is_folder and names.modules.root_of(f"{source}/x").startswith(source):
        reason = f"Modules are imported from {source}, so whatever puts that on Python's path must now name {target}."
        largest = max(map(draft.file, moves.values()), key=lambda file: len(file.data))
        draft.leave(largest, 0, reason, Rank.POSSIBLE)
    elif was_importable and not all(part.isidentifier() for part in after.name(new).split(".")):
        raise ToolError(f"{after.name(new)} is not a name that Python can import. Choose another target.")

    def moved(key: str) -> str:
        return new + key[len(old) :] if key == old or (is_folder and key.startswith(f"{old}/")) else key

    relocate(draft, Relocation(names, after, moved, frozenset({posixpath.basename(old)})), old, moves)
    for file in (draft.file(path) for path in moves.values() if path.endswith(PYTHON)):
        words = ("__file__", "__package__") if posixpath.dirname(source) != posixpath.dirname(target) else ()
        for offset in (at for word in words for at in file.offsets(word)):
            draft.leave(file, offset, "This finds things from the file's own place, which has changed.")
    _leave_unresolved(draft, after, posixpath.basename(old), target)
    late_imports.untie_files(draft, moves)
    loading.check(draft, draft.original, target)


def _leave_unresolved(draft: Draft, modules: Modules, word: str, target: str) -> None:
    """Imports of a module of that name which lead nowhere in the repository, as after `sys.path.insert`."""
    for file in draft.holders(word, PYTHON_CODE):
        for each in imports(file) if file.offsets(word) else ():
            parts = each.spec.module.split(".")
            may_be_it = word in (parts[0], parts[-1]) and parts[0] not in sys.stdlib_module_names
            if may_be_it and modules.resolve(file.path, each.spec.module) is None:
                reason = f"This import could not be followed, and may mean what is now {target}."
                rank = Rank.POSSIBLE if len(parts) == 1 else Rank.UNLIKELY
                draft.leave(file, each.statement.start_byte, reason, rank)


def relocate(draft: Draft, move: Relocation, old: str, moves: Mapping[str, str]) -> None:
    """Mend every import of the module `old`, the moved files' own, and its full name in texts."""
    before, word = move.names.modules, posixpath.basename(old)
    holders = {file.path for file in move.names.draft.holders(word, PYTHON_CODE) if file.offsets(word)}
    # A relative import can reach the module through its package without naming it.
    holders |= {path for path in move.names.draft.origins if path.startswith(f"{old}/")}
    for path in sorted(holders | set(moves)):
        if path.endswith(PYTHON_CODE) and (now := moves.get(path, path)) in draft:
            mend(draft, move, move.names.draft.file(path), now)
    if move.key(old) == old:
        return

    def in_text(file: File, offset: int, dotted: str) -> str | None:
        for end, refs in move.names.along(file, dotted):
            rest = dotted[end:]
            # A lone word is the module only if one of its members follows.
            clear = "." in dotted[:end] or bool(move.names.members(refs, re.split("[.:]", rest + ".")[1]))
            hidden = rest[:1] in (".", ":") and before.resolve(file.path, dotted[:end]) == old
            is_file = re.match(r"\.pyi?$", rest)
            if (Ref(old) in refs or hidden) and clear and dotted[:end].endswith(word) and not is_file:
                return move.after.name(move.key(old), old[: -len(dotted[:end])].rstrip("/")) + rest
        return None

    paths.rewrite_dotted(draft, word, in_text)
    if not any(part.startswith("_") for part in before.name(old).split(".")):
        draft.findings.broken.append(before.name(old))


def add_packages(draft: Draft, before: Modules, folder: str) -> None:
    """New folders within a package get an __init__.py, without which packaging tools pass them over."""
    new = []
    while folder and not before.exists(folder):
        new.append(folder)
        folder = posixpath.dirname(folder)
    for each in new if before.is_package(folder) else ():
        if f"{each}/__init__.py" not in draft:
            draft.replace(f"{each}/__init__.py", b"")
