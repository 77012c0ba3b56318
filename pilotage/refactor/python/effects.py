"""What runs while modules are imported, where a move changes its order or whom it reaches. It is only pointed out."""

import re
import sys

from tree_sitter import Node

from pilotage.refactor.draft import Draft, File
from pilotage.refactor.layout import children, top_statement
from pilotage.refactor.python import cycles, scopes
from pilotage.refactor.python.cargo import Cargo, plain_imports
from pilotage.refactor.python.names import Names
from pilotage.tools.syntax import text

_UNPORTABLE = {"curses", "fcntl", "grp", "msvcrt", "pwd", "resource", "termios", "tkinter", "tty", "winreg"}


def note_demands(draft: Draft, names: Names, source: File, target: File) -> None:
    """Whoever uses the symbols now imports the target, which may load only on some systems."""

    def libraries(file: File) -> dict[str, Node]:
        return {
            library: each.node
            for each in cycles.eager_imports(file)
            if each.statement.parent == file.root and names.modules.resolve(file.path, each.spec.module) is None
            if (library := each.spec.module.partition(".")[0]) not in sys.stdlib_module_names - _UNPORTABLE
        }

    stops = [node for word in ("assert", "raise") for node in target.named(word) if scopes.runs_at_import(node)]
    known = libraries(source)
    if demands := stops + [node for library, node in libraries(target).items() if library not in known]:
        first = text(demands[0].parent or demands[0]).partition("\n")[0]
        draft.note(f"Users of the moved code now import {target.path}, and so must get past its `{first}`.")


def note_overtaken(draft: Draft, source: File, cargo: Cargo) -> None:
    """Moved code that needs its old module now runs after all of that, so after any patch that it used to precede."""
    for statement in (each for each in children(source.root) if each not in cargo.statements):
        patched = re.match(r"(\w+)(\.\w+)+ *=[^=]", line := text(statement).partition("\n")[0])
        earlier = [each for each in cargo.statements if each.start_byte < statement.start_byte]
        if not patched or patched[1] in cargo.names or source.root not in scopes.bindings(source, patched[1]):
            continue
        needed = (node for name in cargo.needs for node in scopes.variables(source, name, source.root))
        if any(
            top_statement(node) in earlier and scopes.runs_at_import(node) and not plain_imports(source, text(node))
            for node in needed
        ):
            draft.note(f"`{line}` in {source.path} ran after the moved code, and now runs before it.")
