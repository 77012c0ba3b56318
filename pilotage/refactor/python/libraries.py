"""Members that code outside the repository may use by their name, and that therefore cannot change."""

import builtins
import importlib
import re
import sys

from pilotage.records.errors import ToolError
from pilotage.refactor.draft import Draft
from pilotage.refactor.python import guesses, scopes
from pilotage.refactor.python.members import Member
from pilotage.refactor.python.names import Names, Ref
from pilotage.tools.syntax import text

_PLAIN_BASES = ("object", "ABC", "Generic", "Protocol", "NamedTuple", "TypedDict")
_ACT_ON_IMPORT = ("antigravity", "this", "idlelib", "turtledemo", "__main__")


def check(draft: Draft, member: Member, keeps_alias: bool = False) -> None:
    """Refuse a member that the standard library calls, and warn of one that another library may."""
    name, tree = member.name, member.tree
    if member.is_of_stand_in() and not keeps_alias:
        raise ToolError(
            f"The class of {name} has a __getattr__, so it stands in for another object, and standard types "
            f"have a {name} too. Its callers cannot be known, so set a coding goal."
        )
    if guesses.is_file_like(name) and member.is_method():
        draft.note(f"Files have a {name} too, so a library that is given this object may use it.")
    for base in sorted({base for owner in member.owners for base in tree.line(owner) if not tree.site(base)}):
        written = base.module[1:] if base.is_foreign else _loaded_by_hand(member.names, base)
        found = _standard(written) if base.is_foreign or written != base.name else None
        if found and name in dir(found):
            raise ToolError(f"{name} overrides a member of {written}, which cannot change with it.")
        if found or (base.is_foreign and written.rpartition(".")[2] in _PLAIN_BASES):
            continue
        if place := _call_upwards(member, base):
            raise ToolError(f"{name} overrides a member of {written}, as {place} shows, which cannot change with it.")
        draft.note(f"The base class {written} is outside the repository, and may itself use {name}.")


def _loaded_by_hand(names: Names, base: Ref) -> str:
    """The full name of `variable.Class`, where the variable's file loads one module through importlib."""
    path = names.modules.file(base.module)
    modules = re.findall(
        rb"""(?:find_spec|import_module)\(["']([\w.]+)["']""", names.draft.file(path).data if path else b""
    )
    is_clear = len(modules) == 1 and base.name.count(".") == 1
    return f"{modules[0].decode()}.{base.name.partition('.')[2]}" if is_clear else base.name


def _standard(written: str) -> object:
    """The built-in or standard class of that name, if there is one."""
    module, _, name = re.sub(r"(?s)^(collections\.)?namedtuple\(.*", "tuple", written).rpartition(".")
    parts = module.split(".")
    if module and (parts[0] not in sys.stdlib_module_names or set(parts) & set(_ACT_ON_IMPORT)):
        return None
    try:
        return getattr(importlib.import_module(module) if module else builtins, name)
    except (ImportError, AttributeError):
        return None


def _call_upwards(member: Member, base: Ref) -> str:
    """The place of a `super().name` that nothing in the repository answers."""
    tree = member.tree
    for file, node in member.sites:
        is_super = scopes.role(node) == "attribute" and text(node.parent or node).startswith("super(")
        line = tree.line(own) if is_super and (own := tree.receiver(file, node)) else []
        if base in line and line[0] in member.owners:
            beside = {each for heir in tree.heirs(line[0]) for each in tree.line(heir)}
            if not (beside - set(tree.heirs(line[0]))) & set(member.owners):
                return file.place(node.start_byte)
    return ""
