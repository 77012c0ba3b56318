"""Members that are looked up by a name held in a variable, as in `getattr(self, name)`."""

import re
from dataclasses import dataclass

from tree_sitter import Node

from pilotage.refactor.draft import Draft, File
from pilotage.refactor.layout import ancestors, children, is_field
from pilotage.refactor.python import scopes
from pilotage.refactor.python.calls import arguments_of
from pilotage.refactor.python.names import attribute_owner
from pilotage.tools.suffixes import PYTHON
from pilotage.tools.syntax import text

WRAPPER_SUFFIX = "_as_before"
_SEQUENCES = ("tuple", "list", "set", "expression_list")


@dataclass(frozen=True)
class Lookup:
    """`owner` is the expression for the object, and `key` that for the name."""

    owner: Node
    key: Node


def computed(file: File, words: tuple[str, ...] = ("getattr", "__getattribute__")) -> list[Lookup]:
    found = []
    for node in (node for word in words for node in scopes.identifiers(file, word)):
        given = children(arguments_of(node))
        if len(given) == 1 and scopes.role(node) == "attribute":  # bound, as in `self.__getattribute__(name)`
            given.insert(0, children(node.parent)[0])
        if len(given) > 1 and not re.fullmatch(rf"""["']\w*["']|.* \+ .{WRAPPER_SUFFIX}.""", text(given[1])):
            found.append(Lookup(given[0], given[1]))
    return found


def is_fed_to_one(file: File, string: Node) -> bool:
    """Whether a loop or pytest's `parametrize` hands a string to a lookup."""
    if not (fed := _variable_for(string)):
        return False
    variable, extent = fed
    lookups = computed(file, ("getattr", "hasattr", "setattr", "delattr", "__getattribute__"))
    return any(text(each.key) == variable and extent in ancestors(each.key) for each in lookups)


def is_only_got(file: File, node: Node) -> bool:
    """Whether a string's text is a name that goes to `getattr`, directly or through a variable, and nowhere else."""
    if node.type != "string_content" or not (string := node.parent):
        return False
    keys = [string]
    if fed := _variable_for(string):
        named = (each for each in scopes.identifiers(file, fed[0]) if scopes.role(each) == "use")
        keys = [each for each in named if fed[1] in ancestors(each)]
    calls = (each.parent.prev_sibling if each.parent and attribute_owner(each) else None for each in keys)
    return bool(keys) and all(each and text(each) == "getattr" for each in calls)


def is_fed_with(file: File, lookup: Lookup, name: str) -> bool:
    """Whether a lookup on another object takes the name from a written sequence, where a rename can follow it."""
    strings = (node.parent for node in file.named(name) if node.type == "string_content" and node.parent)
    return text(lookup.owner) != "self" and any(
        text(lookup.key) == variable and extent in ancestors(lookup.key)
        for variable, extent in filter(None, map(_variable_for, strings))
    )


def _variable_for(string: Node) -> tuple[str, Node] | None:
    """The variable that takes an item of a written sequence, or of a row of one, and the code that sees it."""
    for item in (string, string.parent):
        items = item.parent if item else None
        if not (item and items and items.parent and items.type in _SEQUENCES):
            return None
        holder, given = items.parent, children(items.parent)
        if is_field(items, ("for_statement", "for_in_clause"), "right"):
            variables, extent = given[0], holder if holder.type == "for_statement" else holder.parent
        elif given[1:2] == [items] and holder.prev_sibling and text(holder.prev_sibling).endswith("parametrize"):
            variables, extent = given[0], next((n for n in ancestors(holder) if n.type == "decorated_definition"), None)
        else:
            continue
        row, names = [string] if item == string else children(item), re.findall(r"\w+", text(variables))
        return (names[row.index(string)], extent) if extent and len(row) == len(names) else None
    return None


def may_find(draft: Draft, file: File, lookup: Lookup, name: str) -> bool:
    """Whether a key is built with the start of the name, or may be a string that spells it all."""
    function = next(scopes.scopes(lookup.key))
    assigned = (each.parent for each in scopes.bindings(file, text(lookup.key)).get(function, ()))
    keys = [lookup.key, *(side for each in assigned if each for side in each.children_by_field_name("right"))]
    if any("__name__" in text(key) for key in keys) or name.startswith("__"):  # a class's name is followed exactly
        return False
    if prefixes := [match[1] for key in keys if (match := re.match(r"""f?["'](\w+)["'{%]""", text(key)))]:
        return name.startswith(tuple(prefixes))
    strings = (
        node.parent for each in draft.holders(name, PYTHON) for node in each.named(name) if node.type != "identifier"
    )
    return any(
        each and each.type == "string" and not attribute_owner(each) and not scopes.is_export(each) for each in strings
    )
