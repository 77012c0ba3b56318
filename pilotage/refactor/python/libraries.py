"""Members that code outside the repository may use by their name, as it does an override."""

import builtins
import importlib
import io
import re
import sys

from pilotage.records.errors import ToolError
from pilotage.refactor.draft import Draft
from pilotage.refactor.findings import Rank
from pilotage.refactor.python import scopes
from pilotage.refactor.python.members import Member
from pilotage.refactor.python.names import Ref
from pilotage.tools.symbols.syntax import text

_PLAIN_BASES = ("object", "ABC", "Generic", "Protocol", "NamedTuple", "TypedDict")
_ACT_ON_IMPORT = ("antigravity", "this", "idlelib", "turtledemo", "__main__")


def check(draft: Draft, member: Member, new: str = "") -> None:
    """Refuse a member that the standard library calls, and leave one that other outside code may."""
    name, tree, reasons = member.name, member.tree, []
    if hasattr(io.StringIO, name) and member.is_method():
        reasons.append(f"Files have a {name} too, so a library that is given this object may use it.")
    if new and any(tree.has(owner, "__getattr__") for owner in member.owners):
        reasons.append(f"The class has a __getattr__, which now answers whoever still asks for {name}.")
    for base in sorted({base for owner in member.owners for base in tree.line(owner) if not tree.site(base)}):
        written = base.module[1:] if base.is_foreign else base.name
        found = _standard(written) if base.is_foreign else None
        if found and name in dir(found):
            raise ToolError(f"{name} overrides a member of {written}, which cannot change with it.")
        if found and new in dir(found):
            raise ToolError(f"{new} is taken: the base class {written} has one. Choose another name.")
        if found and written.startswith("enum.") and not member.is_method():
            if any("auto(" in text(node.parent or node) for _, node in member.definitions()):
                reasons.append(f"auto() may make the value from the name {name}, and stored values would not fit.")
            continue
        if written.rpartition(".")[2] in _PLAIN_BASES or (found and "." not in written):
            continue
        if place := _call_upwards(member, base):
            raise ToolError(f"{name} overrides a member of {written}, as {place} shows, which cannot change with it.")
        reasons.append(f"The base class {written} is outside the repository, and may itself use {name}.")
    own = [site for site, ref in member.definers.items() if ref == member.owners[0]]
    for file, node in own[:1] if reasons else ():
        draft.leave(file, node.start_byte, reasons[-1], Rank.UNLIKELY)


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
