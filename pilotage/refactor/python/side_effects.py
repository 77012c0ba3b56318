"""Leftovers of a move of symbols: code that depends on its module, or on when and whether that is imported."""

import builtins
import re
import sys

from tree_sitter import Node

from pilotage.refactor.draft import Draft
from pilotage.refactor.files import File
from pilotage.refactor.findings import Rank
from pilotage.refactor.layout import children, enclosing, is_field, top_statement
from pilotage.refactor.python import cycles, decorators, moved_code, scopes
from pilotage.refactor.python.imports import imports
from pilotage.refactor.python.modules import key_of
from pilotage.refactor.python.moved_code import MovedCode, plain_imports
from pilotage.refactor.python.users import Move
from pilotage.tools.symbols.syntax import text

_UNPORTABLE = {"curses", "fcntl", "grp", "msvcrt", "pwd", "resource", "termios", "tkinter", "tty", "winreg"}
_OWN_MODULE = ("__file__", "__name__", "__package__", "globals")


def leave_all(draft: Draft, move: Move, code: MovedCode) -> None:
    """Leave each place that the move may affect. The draft has the code in its new module already."""
    old, source, home = move.names.draft.file(move.source), draft.file(move.source), draft.file(move.target)
    arrived = {top_statement(node) for name in code.names for node in scopes.bindings(home, name).get(home.root, ())}
    for node in _own_module(home):
        if top_statement(node) in arrived:
            draft.leave(home, node.start_byte, f"This {text(node)} was that of {move.source}.", Rank.POSSIBLE)
    for node in (each for each in _own_module(source) if _lists_its_names(each)):
        reason = "This may look for the moved code among the module's names."
        draft.leave(source, node.start_byte, reason, Rank.POSSIBLE)
    for node in _setups(source, code, "".join(map(text, code.statements))):
        reason = f"This may set up the moved code, and takes effect only once {move.source} is imported."
        draft.leave(source, node.start_byte, reason, Rank.POSSIBLE)
    builtin_needs = [it for it in code.needs if it in dir(builtins) and not move.names.variable(old, old.root, it)]
    for star in (it for it in imports(home) if it.spec.name == "*" and builtin_needs):
        if move.names.modules.resolve(home.path, star.spec.module) is None:
            reason = f"This may hide a built-in that the moved code uses: {', '.join(builtin_needs)}."
            draft.leave(home, star.node.start_byte, reason, Rank.UNLIKELY)
    if move.source in draft and key_of(move.target) not in cycles.Player(draft).loaded(move.source):
        for each in (it for statement in arrived for it in decorators.opaque(children(statement)[-1])):
            reason = f"If this registers the moved code, that now happens only once {move.target} is imported."
            draft.leave(home, each.start_byte, reason, Rank.POSSIBLE)
    _leave_demands(draft, move, old)
    _leave_overtaken(draft, old, code)


def _setups(source: File, code: MovedCode, moved_text: str) -> list[Node]:
    """What stays behind and acts on a moved name while it loads: a statement, a decorator, or a counted subclass."""
    found = moved_code.setup_of(source, code.names) if code.names else []
    counts_heirs = re.search("__subclasses__|__init_subclass__|metaclass", moved_text)
    may_keep = re.search(r"(?m)dispatch|\] *=|\.(add|append|setdefault)\(|^\w+ = [\w.]+\(", moved_text)
    for node in (each for name in code.names for each in scopes.identifiers(source, name)):
        statement = top_statement(node)
        if scopes.role(node) != "use" or not scopes.runs_at_import(node):
            continue
        is_call = statement.type == "expression_statement" and statement.children[0].type == "call"
        is_base = counts_heirs and node.parent and is_field(node.parent, "class_definition", "superclasses")
        if is_call or is_base or (may_keep and enclosing(node, "decorator")):
            found.append(node)
    return found


def _own_module(file: File) -> list[Node]:
    found = (node for word in _OWN_MODULE for node in scopes.identifiers(file, word))
    return [node for node in found if scopes.role(node) == "use" and not scopes.scope_of(file, node)]


def _lists_its_names(node: Node) -> bool:
    return text(node) == "globals" or text(node.parent or node).endswith("modules[__name__]")


def _leave_demands(draft: Draft, move: Move, source: File) -> None:
    """Leave the target's lines that may fail on some systems, since the symbols' users now import it."""
    target, modules = move.names.draft.file(move.target), move.names.modules

    def libraries(file: File) -> dict[str, Node]:
        return {
            library: each.node
            for each in cycles.eager_imports(file)
            if each.statement.parent == file.root and modules.resolve(file.path, each.spec.module) is None
            if (library := each.spec.module.partition(".")[0]) not in sys.stdlib_module_names - _UNPORTABLE
        }

    stops = [node for word in ("assert", "raise") for node in target.named(word) if scopes.runs_at_import(node)]
    known = libraries(source)
    for node in stops + [node for library, node in libraries(target).items() if library not in known]:
        reason = "Users of the moved code now import this module, and so must get past this line."
        draft.leave(target, node.start_byte, reason, Rank.UNLIKELY)


def _leave_overtaken(draft: Draft, source: File, code: MovedCode) -> None:
    """Leave each patch that the moved code used to precede. Code that needs its old module now runs after it."""
    needed = [node for name in code.needs for node in scopes.variables(source, name, source.root)]
    early = [node for node in needed if scopes.runs_at_import(node) and not plain_imports(source, text(node))]
    for statement in (each for each in children(source.root) if each not in code.statements):
        patched = re.match(r"(\w+)(\.\w+)+ *=[^=]", text(statement))
        if not patched or patched[1] in code.names or source.root not in scopes.bindings(source, patched[1]):
            continue
        if any(code.holds(node.start_byte) and node.start_byte < statement.start_byte for node in early):
            draft.leave(source, statement.start_byte, "This ran after the moved code, and now runs before it.")
