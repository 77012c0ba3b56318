"""Mending the files that import a module whose place has changed."""

import posixpath
from collections.abc import Callable
from dataclasses import dataclass, replace

from tree_sitter import Node

from pilotage.refactor.draft import Draft
from pilotage.refactor.files import Edit, File
from pilotage.refactor.layout import children, is_edited, renamed
from pilotage.refactor.python import import_style, scopes
from pilotage.refactor.python.imports import Import, Spec, import_at, imports, restate
from pilotage.refactor.python.modules import Modules, root_in
from pilotage.refactor.python.names import Names, Ref
from pilotage.tools.symbols.syntax import text


@dataclass(frozen=True)
class Relocation:
    """A module's change of place. `names` knows the tree before the move, and `after` its modules since.

    `key` maps old keys to new ones. `words` are the last parts of the names that change.
    """

    names: Names
    after: Modules
    key: Callable[[str], str]
    words: frozenset[str]


def mend(draft: Draft, move: Relocation, file: File, path: str) -> None:
    """Mend one importer. `file` is as `move.names` knows it, and `path` is where it is now."""
    changes: dict[Import, Spec | None] = {}
    edits: list[Edit] = []
    for each in imports(file):
        if (spec := _respelt(move, file, path, each.spec)) != each.spec:
            changes[each] = _rebound(move, file, each, spec, edits)
    needed = _mend_attributes(move, file, changes, edits)
    if changes or edits:
        draft.edit(path, restate(file, changes) + edits)
        for spec in needed:
            import_style.add_import(draft, move.after, path, spec)
        import_style.tidy(draft, path, file)


def _respelt(move: Relocation, file: File, path: str, spec: Spec) -> Spec:
    before, after = move.names.modules, move.after
    if (base := before.resolve(file.path, spec.module)) is None:
        return spec
    root, relative = root_in(base, spec.module), spec.module.startswith(".")
    if not spec.name:
        return spec if move.key(base) == base else replace(spec, module=after.name(move.key(base), root))
    submodule = posixpath.join(base, spec.name)
    if Ref(submodule) in move.names.imported(file, spec):
        base, name = posixpath.split(key := move.key(submodule))
        if "." not in after.name(key, root):
            return Spec(name, alias=spec.alias)
        spec = replace(spec, name=name)
    else:
        base = move.key(base)
    if after.resolve(path, spec.module) == base:
        return spec
    return replace(spec, module=after.spelling(path, base, relative, root))


def _rebound(move: Relocation, file: File, entry: Import, new: Spec, edits: list[Edit]) -> Spec:
    """The import to write. If it binds another name, its uses follow; where they cannot, an alias keeps the old."""
    old = entry.spec
    if old.alias and old.alias != old.name:
        return new
    if not old.name and "." in old.module:  # its uses are attributes
        return new
    spelling = new.name or new.module
    if spelling == old.bound:
        return new
    namesakes = scopes.identifiers(file, old.bound)
    binder = next(node for node in namesakes if import_at(node) == entry and scopes.role(node) == "binding")
    scope = scopes.scope_of(file, binder)
    variables = scopes.variables(file, old.bound, scope)
    clash = scopes.captures(file, variables, spelling.partition(".")[0])
    same_package = clash and (other := import_at(clash)) and not (other.spec.name or other.spec.alias or new.name)
    meanings = move.names.of(file, binder)
    if (clash and not same_package) or len(meanings) > 1:
        return replace(new, alias=old.bound)
    edits += [renamed(node, spelling) for node in variables if not import_at(node)]
    size = len(old.bound.encode())
    quoted = (at for at, _, refs in move.names.quoted(file, old.bound) if refs == meanings)
    edits += [(at, at + size, spelling) for at in quoted if file.data[at - 1 : at] != b"."]
    return replace(new, alias=new.name if old.alias else "")


def _mend_attributes(move: Relocation, file: File, changes: dict[Import, Spec | None], edits: list[Edit]) -> list[Spec]:
    """Rewrite expressions such as `pkg.module`, and return the imports that they now need."""
    needed = []
    for node in (each for word in move.words for each in scopes.attributes(file, word)):
        whole = node.parent or node
        owners = move.names.of(file, children(whole)[0])
        submodules = (posixpath.join(ref.module, text(node)) for ref in owners)
        key = next((each for each in submodules if Ref(each) in move.names.of(file, node)), None)
        if key is None or move.key(key) == key:
            continue
        if posixpath.dirname(move.key(key)) == move.key(posixpath.dirname(key)):
            edits.append(renamed(node, posixpath.basename(move.key(key))))
            continue
        edits.append(renamed(whole, dotted := move.after.name(move.key(key))))
        plain = (spec.module for spec in changes.values() if spec and not spec.name and not spec.alias)
        if not any(f"{module}.".startswith(f"{dotted}.") for module in plain):
            needed.append(Spec(dotted))
    return needed + _lost_packages(file, changes, edits)


def _lost_packages(file: File, changes: dict[Import, Spec | None], edits: list[Edit]) -> list[Spec]:
    """The imports of `a` that are needed now that `import a.b`, which also bound it, has gone."""

    def is_left(node: Node) -> bool:
        return scopes.role(node) == "use" and not import_at(node) and not is_edited(node, edits)

    still_bound = {(changes.get(each) or each.spec).bound for each in imports(file)}
    lost = {each.spec.bound for each in changes if not each.spec.name} - still_bound
    return [Spec(name) for name in sorted(lost) if any(map(is_left, scopes.identifiers(file, name)))]
