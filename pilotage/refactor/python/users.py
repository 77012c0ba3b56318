"""Mending the files that use symbols which have moved to another module."""

import posixpath
import re
from dataclasses import dataclass, replace

from tree_sitter import Node

from pilotage.records.errors import ToolError
from pilotage.refactor.draft import Draft
from pilotage.refactor.files import Edit, File
from pilotage.refactor.findings import Rank
from pilotage.refactor.layout import ancestors, children, is_field, renamed
from pilotage.refactor.python import import_style, moved_code, patches, scopes
from pilotage.refactor.python.classes import is_assigned
from pilotage.refactor.python.imports import Import, Spec, import_at, imports, is_guarded, restate
from pilotage.refactor.python.modules import key_of, root_in
from pilotage.refactor.python.names import Names, Ref, attribute_owner
from pilotage.tools.symbols.suffixes import PYTHON_CODE
from pilotage.tools.symbols.syntax import text


@dataclass(frozen=True)
class Move:
    """A move of symbols that is under way. `names` knows the tree before it."""

    names: Names
    source: str
    target: str
    moved: list[str]
    reexport: bool


def candidates(move: Move) -> list[File]:
    """The files that name a moved symbol, and those that may pass one on with a star."""
    draft = move.names.draft
    found = [file for name in move.moved for file in draft.holders(name, PYTHON_CODE) if file.offsets(name)]
    found += draft.holders("import *", PYTHON_CODE)
    return [file for file in dict.fromkeys(found) if file.path != move.source]


def mend(draft: Draft, move: Move, file: File) -> None:
    names, at_home = move.names, file.path == move.target
    changes: dict[Import, Spec | None] = {}
    edits: list[Edit] = []
    needed: list[tuple[Spec, bool]] = []
    for each in imports(file):
        if not each.spec.name or names.modules.resolve(file.path, each.spec.module) != key_of(move.source):
            continue
        root = root_in(key_of(move.source), each.spec.module)
        module = names.modules.spelling(file.path, key_of(move.target), root is None, root)
        if each.spec.name in move.moved and at_home:
            changes[each] = None
            aliased = scopes.variables(file, each.spec.alias, next(scopes.scopes(each.node))) if each.spec.alias else []
            edits += [renamed(node, _bare(file, node, each.spec.name)) for node in aliased if not import_at(node)]
        elif each.spec.name in move.moved:
            changes[each] = replace(each.spec, module=module)
        elif each.spec.name == "*" and not at_home:
            needed += [(Spec(module, name), False) for name in move.moved if _comes_by_star(move, file, name)]
    heads = _mend_qualified(draft, move, file, edits, needed)
    draft.edit(file.path, restate(file, changes) + edits)
    for spec, guarded in needed:
        import_style.add_import(draft, names.modules, file.path, spec, guarded)
    for head in heads:
        drop_if_unused(draft, names, file.path, head)
    if changes or needed:
        import_style.tidy(draft, file.path, file)


def mend_own_references(draft: Draft, move: Move) -> None:
    """Once the code has moved, its old and new module may still reach it through an import of the old one.

    The moved code may also have come with imports of its new module, which it no longer needs.
    """
    for source, path in ((move.source, move.source), (move.source, move.target), (move.target, move.target)):
        names, file = Names(draft.frozen()), draft.file(path)
        if source == move.source and _imports(names, path, source):
            mend(draft, replace(move, names=names), file)
        elif _imports(names, path, source) and not _imports(move.names, path, source):
            own = [name for each in moved_code.everything(file) for name in moved_code.defined_by(file, each)]
            mend(draft, replace(move, names=names, source=source, moved=own), file)


def _imports(names: Names, path: str, module: str) -> bool:
    specs = (each.spec for each in imports(names.draft.file(path)))
    keys = ((names.modules.resolve(path, spec.module), spec.name) for spec in specs)
    return any(key is not None and key_of(module) in (key, posixpath.join(key, name)) for key, name in keys)


def _bare(file: File, at: Node, name: str) -> str:
    """A symbol's own name, for a use in its new module. It is refused if a local variable would hide it."""
    if scopes.scope_of(file, at, name) not in (file.root, None):
        raise ToolError(f"A local {name} would hide the moved one at {file.place(at.start_byte)}. Rename it first.")
    return name


def _comes_by_star(move: Move, file: File, name: str) -> bool:
    if file.root in scopes.bindings(file, name):
        return False
    arrives = Ref(key_of(move.source), name) in move.names.variable(file, file.root, name)
    return arrives and (is_used(move.names, file, name) or is_taken_from(move.names, file.path, name))


def _mend_qualified(
    draft: Draft, move: Move, file: File, edits: list[Edit], needed: list[tuple[Spec, bool]]
) -> set[str]:
    """Rewrite `module.name` and `getattr(module, "name")`. Returns the spellings of the module that were replaced."""
    names, source, heads = move.names, Ref(key_of(move.source)), set()
    for name in move.moved:
        taken = _taken_from_objects(names, file, name)
        for owner, node in (pair for pair in taken if source in names.of(file, pair[0])):
            if node.type == "string" and stays_bound(move, name):
                reason = f"This names {name} in {move.source}, so a patch reaches only that module's own uses."
                draft.leave(file, node.start_byte, reason, Rank.POSSIBLE)
            elif file.path == move.target and node.type != "string" and not _is_set(node):
                edits.append((owner.start_byte, node.end_byte, _bare(file, owner, name)))
                heads.add(text(owner))
            else:
                edits.append(renamed(owner, _module_spelling(move, file, owner, text(owner), needed)))
                heads.add(text(owner))
        for at, string, refs in names.quoted(file, name):
            head = re.search(r"([\w.]+)\.$", file.between(string.start_byte, at))
            is_moved = Ref(source.module, name) in refs
            if head and is_moved and head[1].rpartition(".")[2] == posixpath.basename(source.module):
                new = "" if file.path == move.target else f"{_module_spelling(move, file, string, head[1], needed)}."
                edits.append((at - len(head[0].encode()), at, new))
                heads.add(head[1])
    return heads


def _taken_from_objects(names: Names, file: File, name: str) -> list[tuple[Node, Node]]:
    """Each `x.name` and `getattr(x, "name")`, as the object and the name."""
    dotted = [(children(node.parent)[0], node) for node in scopes.attributes(file, name)]
    return dotted + [(owner, string) for _, string, _ in names.quoted(file, name) if (owner := attribute_owner(string))]


def _is_set(attribute: Node) -> bool:
    whole = attribute.parent or attribute
    is_deleted = text(whole.parent or whole).startswith("del ")
    return is_assigned(attribute) or is_field(whole, "augmented_assignment", "left") or is_deleted


def _module_spelling(move: Move, file: File, at: Node, old: str, needed: list[tuple[Spec, bool]]) -> str:
    """How the file is to name the target module: as it does already, or else in the way it named the source."""
    names, key = move.names, key_of(move.target)
    head = old.partition(".")[0]
    binder = scopes.bindings(file, head).get(scopes.scope_of(file, at, head) or file.root, [at])[0]
    like, dotted = import_at(binder), names.modules.name(key)
    guarded = bool(like and is_guarded(like.statement))
    for each in imports(file):
        is_usable = each.statement.parent == file.root and scopes.scope_of(file, at, each.spec.bound) == file.root
        if is_usable and (each.spec.name or each.spec.alias) and names.imported(file, each.spec) == {Ref(key)}:
            return each.spec.bound
    _refuse_hidden(move, file, at)
    spec = Spec(dotted)
    if "." in dotted and like and (like.spec.name or like.spec.alias):
        parent = names.modules.spelling(file.path, posixpath.dirname(key), like.spec.module.startswith("."))
        spec = Spec(parent, posixpath.basename(key))
    planned = [each for each, is_guard in needed if each.bound == spec.bound and is_guard <= guarded and each.name]
    for way in (*planned, spec, Spec(dotted)):
        uses = filter(scopes.is_variable, scopes.identifiers(file, way.bound))
        if not (clash := next((it for it in uses if names.of(file, it) != names.imported(file, way)), None)):
            needed.append((way, guarded))
            return way.name or way.module
    assert clash
    raise ToolError(
        f"{text(clash)} means something else at {file.place(clash.start_byte)}, so that file could not name "
        f"{move.target}. Rename it first, or choose another target."
    )


def _refuse_hidden(move: Move, file: File, at: Node) -> None:
    """Refuse a target that its package hides, by a definition with the module's name."""
    names, key = move.names, key_of(move.target)
    folder, word = posixpath.split(key)
    if not (path := names.modules.file(folder)):
        return
    package = names.draft.file(path)
    if package.root in scopes.bindings(package, word) and names.variable(package, package.root, word) - {Ref(key)}:
        raise ToolError(
            f"{path} defines a {word} that hides {move.target} from {file.place(at.start_byte)}. Choose another target."
        )


def stays_bound(move: Move, name: str) -> bool:
    """Whether the source will still use a name, having imported it back."""
    old = move.names.draft.file(move.source)
    moved = {node.parent for each in move.moved for node in scopes.bindings(old, each).get(old.root, ())}
    is_used_outside = any(not moved.intersection(ancestors(node)) for node in scopes.variables(old, name, old.root))
    return is_used_outside and not patches.is_assigned_elsewhere(move.names, move.source, name)


def is_used(names: Names, file: File, name: str) -> bool:
    """Whether a file uses a module-level name other than to import it."""
    plain = (node for node in scopes.identifiers(file, name) if scopes.role(node) in ("use", "declared"))
    strings = (at for at, string, _ in names.quoted(file, name) if not attribute_owner(string))
    quoted = (at for at in strings if file.data[at - 1 : at] != b".")
    return any(scopes.scope_of(file, node) in (file.root, None) for node in plain) or any(quoted)


def is_taken_from(names: Names, path: str, name: str, seen: tuple[str, ...] = ()) -> bool:
    """Whether any other file gets a name through this module: by import, as an attribute, or in a patch."""
    key = key_of(path)
    is_public = path.endswith("__init__.py") and not name.startswith("_")
    if is_public and not all(ref.is_foreign for ref in names.members(frozenset({Ref(key)}), name)):
        return True
    for file in dict.fromkeys(names.draft.holders(name, PYTHON_CODE) + names.draft.holders("import *", PYTHON_CODE)):
        is_near = posixpath.basename(key).encode() in file.data or file.path.startswith(f"{key}/")
        if file.path in (path, *seen) or not is_near:
            continue
        taken = {each.spec.name for each in imports(file) if names.modules.resolve(file.path, each.spec.module) == key}
        by_star = "*" in taken and file.root not in scopes.bindings(file, name)
        by_star = by_star and bool(names.variable(file, file.root, name))
        if by_star and (is_used(names, file, name) or is_taken_from(names, file.path, name, (*seen, path))):
            return True
        owners = [owner for owner, _ in _taken_from_objects(names, file, name)]
        if name in taken or any(Ref(key) in names.of(file, owner) for owner in owners):
            return True
    return False


def drop_if_unused(draft: Draft, names: Names, path: str, spelling: str) -> None:
    """Remove the import behind a spelling such as `module` or `pkg.module`, if nothing uses that any more."""
    file, head = draft.file(path), spelling.partition(".")[0]
    mine = [each for each in imports(file) if (each.spec.alias or each.spec.name or each.spec.module) == spelling]
    others = (each.spec for each in imports(file) if each not in mine)
    prefixes = tuple(f"{spec.module}." for spec in others if not spec.name and spec.bound == head)
    uses = [node for node in scopes.identifiers(file, head) if scopes.role(node) == "use"]
    open_uses = [it for it in uses if not file.between(it.start_byte, it.start_byte + 300).startswith(prefixes)]
    quoted = any(not attribute_owner(string) and spelling in text(string) for _, string, _ in names.quoted(file, head))
    if not open_uses and not quoted and not path.endswith("__init__.py"):
        draft.edit(path, restate(file, dict.fromkeys(mine)))
