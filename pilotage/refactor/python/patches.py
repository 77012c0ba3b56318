"""Code that replaces a module's name from outside, as tests do with their fakes."""

import re

from tree_sitter import Node

from pilotage.refactor.files import File, Site
from pilotage.refactor.layout import children, is_field
from pilotage.refactor.python import scopes
from pilotage.refactor.python.classes import is_assigned
from pilotage.refactor.python.modules import key_of
from pilotage.refactor.python.names import Names, Ref, Refs, attribute_owner
from pilotage.tools.symbols.suffixes import PYTHON_CODE
from pilotage.tools.symbols.syntax import text


def replacements(names: Names, path: str, name: str) -> list[Site]:
    """Each `module.name = …`, and each string in `setattr(module, "name", …)` and its kin."""
    key, found = key_of(path), []
    for file in (each for each in names.draft.holders(name, PYTHON_CODE) if _may_set(each, name)):
        for node in file.named(name):
            if node.type == "string_content":
                owner = attribute_owner(node.parent or node)
            else:
                is_set = is_assigned(node) or is_field(node.parent or node, "augmented_assignment", "left")
                owner = children(node.parent)[0] if is_set and scopes.role(node) == "attribute" else None
            if owner and Ref(key) in names.of(file, owner):
                found.append((file, node))
    return found


def _may_set(file: File, name: str) -> bool:
    """Whether a file may set an attribute, by a quick look at its text. That spares parsing most files."""
    word = re.escape(name.encode())
    return bool(re.search(rb"""["']%s["']|\.%s[\w, .]*[-+|]?=[^=]""" % (word, word), file.data))


def is_assigned_elsewhere(names: Names, path: str, name: str) -> bool:
    return any(node.type == "identifier" for _, node in replacements(names, path, name))


def fakes(names: Names, name: str, meant: Refs) -> list[Site]:
    """The functions that exist only to take another's place, by `module.name = fake` or `setattr` and its kin."""
    found: list[Site] = []
    for file in names.draft.holders(name, PYTHON_CODE):
        given = [each for at in file.offsets(name) if (each := _replacement(names, file, at, name, meant))]
        for node in given:
            variables = scopes.variables(file, text(node), scopes.scope_of(file, node))
            others = [each for each in variables if each not in given]
            if len(others) == 1 and is_field(others[0], "function_definition", "name"):
                found.append((file, others[0]))
    return list(dict.fromkeys(found))


def _replacement(names: Names, file: File, offset: int, name: str, meant: Refs) -> Node | None:
    node, string = file.node_at(offset), scopes.string_at(file, offset)
    if string and string.parent and string.parent.type == "argument_list":
        written, owner = text(string)[1:-1], attribute_owner(string)
        is_patch = text(string.parent.prev_sibling or string).endswith(("patch", "setattr", "patch.object"))
        by_path = dict(names.along(file, written)).get(len(written), Refs())
        refs = names.members(names.of(file, owner), written) if owner else by_path
        value = string.next_named_sibling if is_patch and refs & meant and written.endswith(name) else None
    else:
        whole = node.parent if node.type == "identifier" and scopes.role(node) == "attribute" else None
        is_set = whole and is_field(whole, "assignment", "left") and names.of(file, node) & meant
        value = whole.parent.child_by_field_name("right") if is_set and whole and whole.parent else None
    return value if value and value.type == "identifier" else None
