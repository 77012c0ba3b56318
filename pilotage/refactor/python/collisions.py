"""Names that mean one thing to moved code, and another in its new module."""

import builtins

from pilotage.records.errors import ToolError
from pilotage.refactor.draft import Draft, Edit
from pilotage.refactor.layout import renamed
from pilotage.refactor.python import followers, scopes
from pilotage.refactor.python.cargo import Cargo, plain_imports


def aliases(draft: Draft, move: followers.Move, cargo: Cargo) -> dict[str, str]:
    """What the code needs can be imported under another name. A collision of what moves is refused."""
    names, found = move.names, {}
    source, target = names.draft.file(move.source), names.draft.file(move.target)
    for name in (*cargo.names, *cargo.needs):
        theirs, ours = (names.variable(file, file.root, name) for file in (target, source))
        bound = scopes.bindings(target, name).get(target.root)
        if not bound or theirs == ours or not (name in cargo.names or ours or cargo.needs[name]):
            continue
        if name in cargo.needs and followers.is_only_qualifier(move, cargo, name):
            continue
        place, alias = target.place(bound[0].start_byte), f"{name}_"
        is_dotted = any("." in each.spec.item and not each.spec.alias for each in plain_imports(source, name))
        is_known = source.root in scopes.bindings(source, name) or (not ours and name in dir(builtins))
        if name in cargo.names or is_dotted or not is_known or source.offsets(alias) or target.offsets(alias):
            raise ToolError(
                f"{name} means something else at {place}. Rename one of the two first, or choose another target."
            )
        draft.note(f"{name} means something else at {place}, so the moved code imports its own as {alias}.")
        found[name] = alias
    return found


def respelt(move: followers.Move, cargo: Cargo) -> list[Edit]:
    """The edits that make the moved code use its aliases."""
    source, edits = move.names.draft.file(move.source), list[Edit]()
    for name, alias in cargo.aliases.items():
        scope = source.root if source.root in scopes.bindings(source, name) else None
        edits += [renamed(node, alias) for node in scopes.variables(source, name, scope)]
        edits += [
            (at, at + len(name.encode()), alias)
            for at, string, _ in move.names.quoted(source, name)
            if scopes.is_annotation(string) and source.data[at - 1 : at] != b"."
        ]
    return [edit for edit in edits if cargo.holds(edit[0])]
