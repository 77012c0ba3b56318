"""What still looks for moved symbols in their old module: dotted paths, patches, and lookups by name."""

import posixpath
import re

from pilotage.refactor import paths
from pilotage.refactor.draft import Draft
from pilotage.refactor.files import File
from pilotage.refactor.findings import Rank
from pilotage.refactor.layout import renamed
from pilotage.refactor.python import import_style, patches, scopes, users, uses
from pilotage.refactor.python.imports import Spec, imports
from pilotage.refactor.python.modules import key_of
from pilotage.refactor.python.moved_code import MovedCode
from pilotage.refactor.python.names import Ref
from pilotage.refactor.python.users import Move
from pilotage.tools.symbols.suffixes import PYTHON_CODE

_PATCH = re.compile(rb"(?:patch(?:\.object)?|setattr)\([^)]{0,200}")


def mend_paths(draft: Draft, move: Move, code: MovedCode) -> None:
    """Rewrite full dotted paths. A patch works where a name is looked up, so some can only be left."""
    names, source = move.names, Ref(key_of(move.source))
    patched = sorted(_patched_words(draft) & code.needs.keys())
    unseen = f"This patches {{}} in {move.source}, where the moved code no longer looks for it."
    for name in (*move.moved, *patched):

        def in_text(file: File, offset: int, dotted: str, name: str = name) -> str | None:
            ends = (end for end, refs in names.along(file, dotted) if source in refs)
            if not (end := next((end for end in ends if re.match(rf"[.:]{name}\b", dotted[end:])), 0)):
                return None
            is_patch = re.search(rb"(patch|setattr)\(\s*.$", file.data[max(offset - 80, 0) : offset])
            if name in move.moved and not (is_patch and dotted.endswith(name) and users.stays_bound(move, name)):
                return names.modules.name(key_of(move.target)) + dotted[end:]
            if is_patch:
                draft.leave(file, offset, unseen.format(name))
            return None

        paths.rewrite_dotted(draft, name, in_text)
    for name in code.needs:
        for file, node in patches.replacements(names, move.source, name):
            draft.leave(file, node.start_byte, unseen.format(name))


def _patched_words(draft: Draft) -> set[str]:
    """Every word near a patch, to spare a search of the repository for each needed name."""
    files = {*draft.holders("patch", PYTHON_CODE), *draft.holders("setattr", PYTHON_CODE)}
    return {word.decode() for file in files for call in _PATCH.findall(file.data) for word in re.findall(rb"\w+", call)}


def leave_lookups(draft: Draft, move: Move) -> None:
    """Names that the old module no longer has, where they may be taken from it by a string or through a variable."""
    names, key, source = move.names, key_of(move.source), draft.file(move.source)
    gone = [name for name in move.moved if source.root not in scopes.bindings(source, name)]
    is_passed = bool(gone) and uses.is_handled_as_value(names, key)
    for name in gone:
        draft.leave_doubts(uses.uses_by_imports(names, Ref(key, name)).doubts)
        for file in draft.holders(name, PYTHON_CODE) if is_passed else [source]:
            for node in (each for each in file.named(name) if each.type == "string_content" and each.parent):
                if not scopes.is_export(node) and not scopes.is_annotation(node.parent or node):
                    draft.leave(file, node.start_byte, f"This may look for {name} in {move.source}.", Rank.POSSIBLE)


def read_through_module(draft: Draft, move: Move, name: str, relative: bool) -> None:
    """Have the old module read `module.name` if others assign to that. An import would keep the old value."""
    file, modules, key = draft.file(move.source), move.names.modules, key_of(move.target)
    reads = [node for node in scopes.variables(file, name, None) if scopes.role(node) == "use"]
    if not reads or not patches.is_assigned_elsewhere(move.names, move.source, name):
        return
    spec = Spec(modules.name(key))
    if "." in spec.module:
        spec = Spec(modules.spelling(move.source, posixpath.dirname(key), relative), posixpath.basename(key))
    if scopes.bindings(file, spec.bound) and not any(each.spec == spec for each in imports(file)):
        for node in reads:
            draft.leave(file, node.start_byte, f"Other files assign to {name} in {move.target}, unseen from here.")
        return
    draft.edit(move.source, [renamed(node, f"{spec.bound}.{name}") for node in reads])
    import_style.add_import(draft, modules, move.source, spec)
