"""Moved names that other files assign to, as in `module.name = value`. An import by name would keep the old value."""

import posixpath

from pilotage.refactor.draft import Draft
from pilotage.refactor.layout import renamed
from pilotage.refactor.python import scopes, style
from pilotage.refactor.python.followers import Move
from pilotage.refactor.python.imports import Spec, imports
from pilotage.refactor.python.modules import key_of
from pilotage.refactor.python.patches import is_assigned_elsewhere


def qualify(draft: Draft, move: Move, name: str, relative: bool) -> None:
    """Have the source read such a name from its new module at each use."""
    file, modules, key = draft.file(move.source), move.names.modules, key_of(move.target)
    uses = [
        node
        for node in scopes.identifiers(file, name)
        if scopes.role(node) == "use" and scopes.scope_of(file, node) in (file.root, None)
    ]
    if not uses or not is_assigned_elsewhere(move.names, move.source, name):
        return
    word, spec = posixpath.basename(key), Spec(modules.name(key))
    if "." in spec.module:
        spec = Spec(modules.spelling(move.source, posixpath.dirname(key), relative), word)
    if scopes.bindings(file, word) and not any(each.spec == spec for each in imports(file)):
        spec = Spec(spec.module, spec.name, f"{word}_module")
    draft.edit(move.source, [renamed(node, f"{spec.bound}.{name}") for node in uses])
    style.add_import(draft, modules, move.source, spec)
