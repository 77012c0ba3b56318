"""Moving Python files and folders."""

import posixpath
import re
from collections.abc import Mapping

from pilotage.records.errors import ToolError
from pilotage.refactor import mentions
from pilotage.refactor.draft import Draft, File
from pilotage.refactor.python import deferrals, loading
from pilotage.refactor.python.importers import Relocation, mend
from pilotage.refactor.python.modules import Modules, key_of
from pilotage.refactor.python.names import Names, Ref
from pilotage.tools.suffixes import PYTHON


def mend_after_move(draft: Draft, source: str, target: str, moves: Mapping[str, str]) -> None:
    """The files are moved in the draft already. `source` and `target` name the file or folder as a whole."""
    names, is_folder = Names(draft.original), source not in moves
    old, new = (source, target) if is_folder else (key_of(source), key_of(target))
    if not is_folder and new != old and names.modules.file(new):
        raise ToolError(f"{names.modules.file(new)} has that module name already. Choose another target.")
    add_packages(draft, names.modules, posixpath.dirname(target))
    after = Modules(draft)
    if is_folder and names.modules.root_of(f"{source}/x").startswith(source):
        draft.note(f"{source} is a folder that modules are imported from. Update the paths that say so.")
    elif (
        not all(part.isidentifier() for part in after.name(new).split("."))
        and names.modules.name(old).replace(".", "").isidentifier()
    ):
        raise ToolError(f"{after.name(new)} is not a name that Python can import. Choose another target.")

    def moved(key: str) -> str:
        return new + key[len(old) :] if key == old or (is_folder and key.startswith(f"{old}/")) else key

    relocate(draft, Relocation(names, after, moved, frozenset({posixpath.basename(old)})), old, moves)
    for path in (path for path in moves.values() if path.endswith(PYTHON)):
        for offset in draft.file(path).offsets("__file__") + draft.file(path).offsets("__package__"):
            if posixpath.dirname(source) != posixpath.dirname(target):
                draft.mark(draft.file(path), offset)
                draft.note(f"{path} finds things from its own place, which has changed.")
    deferrals.untie_files(draft, moves)
    loading.check(draft, draft.original, target)


def relocate(draft: Draft, move: Relocation, old: str, moves: Mapping[str, str]) -> None:
    """Mend every import of the module `old`, the moved files' own, and its full name in texts."""
    before, word = move.names.modules, posixpath.basename(old)
    holders = {file.path for file in move.names.draft.holders(word, PYTHON) if file.offsets(word)}
    # A relative import can reach the module through its package without naming it.
    holders |= {path for path in move.names.draft.origins if path.startswith(f"{old}/")}
    for path in sorted(
        path for path in holders | set(moves) if path.endswith(PYTHON) and moves.get(path, path) in draft
    ):
        mend(draft, move, move.names.draft.file(path), moves.get(path, path))
    if move.key(old) == old:
        return

    def in_text(file: File, offset: int, dotted: str) -> str | None:
        for end, refs in move.names.along(file, dotted):
            rest = dotted[end:]
            # A lone word is the module only if one of its members follows.
            clear = "." in dotted[:end] or bool(move.names.members(refs, re.split("[.:]", rest + ".")[1]))
            hidden = rest[:1] in (".", ":") and before.resolve(file.path, dotted[:end]) == old
            if (
                (Ref(old) in refs or hidden)
                and clear
                and dotted[:end].endswith(word)
                and not re.match(r"\.pyi?$", rest)
            ):
                return move.after.name(move.key(old), old[: -len(dotted[:end])].rstrip("/")) + rest
        return None

    mentions.rewrite_dotted(draft, word, in_text)
    if not any(part.startswith("_") for part in before.name(old).split(".")):
        draft.broken.append(before.name(old))


def add_packages(draft: Draft, before: Modules, folder: str) -> None:
    """New folders within a package get an __init__.py, without which packaging tools pass them over."""
    new = []
    while folder and not before.exists(folder):
        new.append(folder)
        folder = posixpath.dirname(folder)
    for each in new if before.is_package(folder) else ():
        if f"{each}/__init__.py" not in draft:
            draft.replace(f"{each}/__init__.py", b"")
