"""Mending the files that use symbols which have moved to another module."""

import posixpath
import re
from dataclasses import dataclass, replace

from tree_sitter import Node

from pilotage.records.errors import ToolError
from pilotage.refactor import mentions
from pilotage.refactor.draft import Draft, Edit, File
from pilotage.refactor.layout import children, is_field, renamed
from pilotage.refactor.python import patches, scopes, style
from pilotage.refactor.python.cargo import Cargo
from pilotage.refactor.python.imports import Import, Spec, import_at, imports, is_guarded, restate
from pilotage.refactor.python.modules import key_of, root_in
from pilotage.refactor.python.names import Names, Ref, attribute_owner
from pilotage.tools.suffixes import PYTHON
from pilotage.tools.syntax import text


@dataclass(frozen=True)
class Move:
    """`names` knows the tree before the move."""

    names: Names
    source: str
    target: str
    moved: list[str]
    reexport: bool


def candidates(move: Move) -> list[File]:
    """The files that name a moved symbol, and those that may pass one on with a star."""
    draft = move.names.draft
    found = [file for name in move.moved for file in draft.holders(name, PYTHON) if file.offsets(name)]
    found += [file for file in draft.holders("import *", PYTHON) if "__init__" in file.path]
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
        style.add_import(draft, names.modules, file.path, spec, guarded)
    for head in heads:
        drop_if_unused(draft, names, file.path, head)
    if changes or needed:
        style.tidy(draft, file.path, file)


def _bare(file: File, at: Node, name: str) -> str:
    """In its new module a symbol goes by its own name, which a local variable must not hide."""
    if scopes.scope_of(file, at, name) not in (file.root, None):
        raise ToolError(f"A local {name} would hide the moved one at {file.place(at.start_byte)}. Rename it first.")
    return name


def is_only_qualifier(move: Move, cargo: Cargo, name: str) -> bool:
    """Whether the moved code has a name for its new module, and uses it only to reach what is defined there."""
    old, home = move.names.draft.file(move.source), move.names.draft.file(move.target)
    uses = [node for node in scopes.variables(old, name, old.root) if cargo.holds(node.start_byte)]
    taken = [children(node.parent)[-1] for node in uses if is_field(node, "attribute", "object")]
    return (
        move.names.variable(old, old.root, name) == {Ref(key_of(move.target))}
        and len(taken) == len(uses)
        and not any(cargo.holds(at) for at, _, _ in move.names.quoted(old, name))
        and all(home.root in scopes.bindings(home, text(node)) for node in taken)
        and all(
            scopes.scope_of(old, use, text(node)) in (old.root, None) for use, node in zip(uses, taken, strict=True)
        )
        and not any(is_field(node.parent or node, ("assignment", "augmented_assignment"), "left") for node in taken)
    )


def unqualified(move: Move, cargo: Cargo) -> list[Edit]:
    """In its new module, `module.name` is `name`."""
    old = move.names.draft.file(move.source)
    return [
        (node.start_byte, children(node.parent)[-1].start_byte, "")
        for need in cargo.needs
        if is_only_qualifier(move, cargo, need)
        for node in scopes.variables(old, need, old.root)
        if cargo.holds(node.start_byte)
    ]


def _comes_by_star(move: Move, file: File, name: str) -> bool:
    arrives = file.root not in scopes.bindings(file, name) and Ref(key_of(move.source), name) in move.names.variable(
        file, file.root, name
    )
    return arrives and ("__init__" in file.path or is_used(move.names, file, name))


def _mend_qualified(
    draft: Draft, move: Move, file: File, edits: list[Edit], needed: list[tuple[Spec, bool]]
) -> set[str]:
    """Rewrite `module.name` and `getattr(module, "name")`. Returns the spellings of the module that were replaced."""
    names, source, heads = move.names, Ref(key_of(move.source)), set()
    for name in move.moved:
        owners = [
            (children(node.parent)[0], node)
            for node in scopes.identifiers(file, name)
            if scopes.role(node) == "attribute"
        ]
        owners += [(owner, string) for _, string, _ in names.quoted(file, name) if (owner := attribute_owner(string))]
        for owner, node in (pair for pair in owners if source in names.of(file, pair[0])):
            if node.type == "string" and _stays_bound(move, name):
                draft.mark(file, node.start_byte)
                draft.note(
                    f"{file.place(node.start_byte)} patches {name} in {move.source}, "
                    "which reaches only that module's own uses."
                )
            elif file.path == move.target and node.type != "string":
                edits.append((owner.start_byte, node.end_byte, _bare(file, owner, name)))
                heads.add(text(owner))
            else:
                edits.append(renamed(owner, _module_spelling(move, file, owner, text(owner), needed)))
                heads.add(text(owner))
        for at, string, refs in names.quoted(file, name):
            head = re.search(r"([\w.]+)\.$", file.between(string.start_byte, at))
            if (
                head
                and Ref(source.module, name) in refs
                and head[1].rpartition(".")[2] == posixpath.basename(source.module)
            ):
                new = "" if file.path == move.target else f"{_module_spelling(move, file, string, head[1], needed)}."
                edits.append((at - len(head[0].encode()), at, new))
                heads.add(head[1])
    return heads


def _module_spelling(move: Move, file: File, at: Node, old: str, needed: list[tuple[Spec, bool]]) -> str:
    """How the file is to name the target module: as it does already, or else in the way it named the source."""
    names, key = move.names, key_of(move.target)
    head = old.partition(".")[0]
    binder = scopes.bindings(file, head).get(scopes.scope_of(file, at, head) or file.root, [at])[0]
    like, dotted = import_at(binder), names.modules.name(key)
    guarded = bool(like and is_guarded(like.statement))
    for each in imports(file):
        if (
            each.statement.parent == file.root
            and (each.spec.name or each.spec.alias)
            and names.imported(file, each.spec) == {Ref(key)}
            and scopes.scope_of(file, at, each.spec.bound) == file.root
        ):
            return each.spec.bound
    _refuse_hidden(move, file, at)
    spec = Spec(dotted)
    if "." in dotted and like and (like.spec.name or like.spec.alias):
        parent = names.modules.spelling(file.path, posixpath.dirname(key), like.spec.module.startswith("."))
        spec = Spec(parent, posixpath.basename(key))
    uses = [
        node for node in scopes.identifiers(file, spec.bound) if scopes.role(node) in ("use", "binding", "parameter")
    ]
    if any(names.of(file, node) != names.imported(file, spec) for node in uses):
        spec = replace(spec, alias=f"{posixpath.basename(key)}_module")
    needed.append((spec, guarded))
    return spec.alias or spec.name or spec.module


def _refuse_hidden(move: Move, file: File, at: Node) -> None:
    """A package's own definition takes the place of a module of that name, however the module is imported."""
    names, key = move.names, key_of(move.target)
    folder, word = posixpath.split(key)
    if not (path := names.modules.file(folder)):
        return
    package = names.draft.file(path)
    if package.root in scopes.bindings(package, word) and names.variable(package, package.root, word) - {Ref(key)}:
        raise ToolError(
            f"{path} defines a {word} that hides {move.target} from {file.place(at.start_byte)}. Choose another target."
        )


def _stays_bound(move: Move, name: str) -> bool:
    """Whether the source will still use a name, having imported it back."""
    old = move.names.draft.file(move.source)
    moved = {node.parent for each in move.moved for node in scopes.bindings(old, each).get(old.root, ())}
    outside = (
        n
        for n in scopes.variables(old, name, old.root)
        if not any(m and m.start_byte <= n.start_byte < m.end_byte for m in moved)
    )
    return any(outside) and not patches.is_assigned_elsewhere(move.names, move.source, name)


def is_used(names: Names, file: File, name: str) -> bool:
    """Whether a file uses a module-level name other than to import it."""
    plain = (node for node in scopes.identifiers(file, name) if scopes.role(node) in ("use", "declared"))
    quoted = (
        at
        for at, string, _ in names.quoted(file, name)
        if not attribute_owner(string) and file.data[at - 1 : at] != b"."
    )
    return any(scopes.scope_of(file, node) in (file.root, None) for node in plain) or any(quoted)


def is_taken_from(names: Names, path: str, name: str) -> bool:
    """Whether any other file gets a name through this module: by import, as an attribute, or in a patch."""
    key = key_of(path)
    word = posixpath.basename(key)
    if (
        path.endswith("__init__.py")
        and not name.startswith("_")
        and names.members(frozenset({Ref(key)}), name)
        and not all(ref.is_foreign for ref in names.members(frozenset({Ref(key)}), name))
    ):
        return True
    for file in (each for each in names.draft.holders(name, PYTHON) if each.path != path):
        if word.encode() not in file.data and not file.path.startswith(f"{key}/"):
            continue
        taking = (
            each
            for each in imports(file)
            if each.spec.name == name
            or (each.spec.name == "*" and is_used(names, file, name) and file.root not in scopes.bindings(file, name))
        )
        if any(names.modules.resolve(file.path, each.spec.module) == key for each in taking):
            return True
        owners = [
            children(node.parent)[0] for node in scopes.identifiers(file, name) if scopes.role(node) == "attribute"
        ]
        owners += [owner for _, string, _ in names.quoted(file, name) if (owner := attribute_owner(string))]
        if any(Ref(key) in names.of(file, owner) for owner in owners):
            return True
    return False


def drop_if_unused(draft: Draft, names: Names, path: str, spelling: str) -> None:
    """Remove the import behind a spelling such as `module` or `pkg.module`, if nothing uses that any more."""
    file, head = draft.file(path), spelling.partition(".")[0]
    mine = [each for each in imports(file) if (each.spec.alias or each.spec.name or each.spec.module) == spelling]
    others = [
        each.spec.module
        for each in imports(file)
        if each not in mine and not each.spec.name and each.spec.bound == head
    ]
    uses = [node for node in scopes.identifiers(file, head) if scopes.role(node) == "use"]
    open_uses = [
        n
        for n in uses
        if not file.between(n.start_byte, n.start_byte + 300).startswith(tuple(f"{each}." for each in others))
    ]
    quoted = any(not attribute_owner(string) and spelling in text(string) for _, string, _ in names.quoted(file, head))
    if not open_uses and not quoted and not path.endswith("__init__.py"):
        draft.edit(path, restate(file, dict.fromkeys(mine)))


def mend_texts(draft: Draft, move: Move, cargo: Cargo) -> None:
    """Rewrite full dotted paths. A patch works where a name is looked up, so some can only be pointed out."""
    names, source = move.names, Ref(key_of(move.source))
    patched = sorted(_patched(draft) & cargo.needs.keys())
    for name in (*move.moved, *patched):

        def in_text(file: File, offset: int, dotted: str, name: str = name) -> str | None:
            end = next(
                (
                    end
                    for end, refs in names.along(file, dotted)
                    if source in refs and re.match(rf"[.:]{name}\b", dotted[end:])
                ),
                None,
            )
            if end is None:
                return None
            is_patch = re.search(rb"(patch|setattr)\(\s*.$", file.data[max(offset - 80, 0) : offset])
            if name in move.moved and not (is_patch and _stays_bound(move, name)):
                return names.modules.name(key_of(move.target)) + dotted[end:]
            if is_patch:
                draft.mark(file, offset)
                draft.note(
                    f"{file.place(offset)} patches {name} in {move.source}, which the moved code no longer sees."
                )
            return None

        mentions.rewrite_dotted(draft, name, in_text)
    for name in patched:
        for file in draft.holders(f'{name}"', PYTHON) + draft.holders(f"{name}'", PYTHON):
            for at, string, _ in names.quoted(file, name):
                if (owner := attribute_owner(string)) and source in names.of(file, owner):
                    draft.mark(file, at)
                    draft.note(
                        f"{file.place(at)} patches {name} in {move.source}, which the moved code no longer sees."
                    )


def _patched(draft: Draft) -> set[str]:
    """Every word in a string near a patch, to spare a search of the repository for each needed name."""
    pattern = re.compile(rb"(?:patch(?:\.object)?|setattr)\([^)]{0,200}")
    calls = (
        call
        for word in ("patch", "setattr")
        for file in draft.holders(word, PYTHON)
        for call in pattern.findall(file.data)
    )
    return {word.decode() for call in calls for word in re.findall(rb"\w+", call)}
