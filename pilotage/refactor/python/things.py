"""What a value can be, and what an annotation says that it is."""

import re
from typing import Literal, NamedTuple

from tree_sitter import Node

from pilotage.refactor.draft import File
from pilotage.refactor.python import scopes
from pilotage.refactor.python.classes import Classes
from pilotage.refactor.python.names import Names, Ref
from pilotage.tools.suffixes import PYTHON
from pilotage.tools.syntax import text

# A name that stands in more files than this is too common to be followed.
MOST_FILES = 40
_CUSTOM = 3
_SEE_THROUGH = ("Optional", "Union", "Final", "ClassVar")
_SAY_NOTHING = ("None", "Any", "object", "Callable")


class Thing(NamedTuple):
    """An instance of one of the repository's classes, or that class itself. `is_self` is set for a method's own."""

    ref: Ref
    kind: Literal["instance", "class"] = "instance"
    is_self: bool = False


Things = frozenset[Thing]
FOREIGN = Thing(Ref("?"))


def annotated(names: Names, tree: Classes, file: File, at: Node, written: str, depth: int) -> Things:
    """The things that an annotation allows, `depth` containers in. It is read as text, since any part may be quoted."""
    found: set[Thing] = set()
    for part in _split(re.sub(r"""["'\s]""", "", written), "|"):
        head, _, rest = part.partition("[")
        word, inner = head.rpartition(".")[2], [each for each in _split(rest[:-1], ",") if each != "..."]
        if word in _SEE_THROUGH:
            found.update(thing for each in inner for thing in annotated(names, tree, file, at, each, depth))
        elif word in ("type", "Type") and inner:
            found.update(it._replace(kind="class") for it in annotated(names, tree, file, at, inner[0], depth))
        elif depth and inner:
            found |= annotated(names, tree, file, at, inner[0 if word == "Generator" else -1], depth - 1)
        elif not depth and word.isidentifier() and word not in _SAY_NOTHING:
            first, *others = head.split(".")
            refs = names.variable(file, at, first)
            for each in others:
                refs = names.members(refs, each)
            found.update(Thing(ref) for ref in refs if tree.site(ref))
    return Things(found)


def customary(names: Names, tree: Classes, parameter: str) -> Things:
    """The classes that parameters of this name are declared to have, if hardly any is declared to be something else."""
    holders = names.draft.holders(f"{parameter}: ", PYTHON)
    votes = [
        annotated(names, tree, file, node, text(written), 0)
        for file in (holders if len(holders) <= MOST_FILES else ())
        for node in scopes.identifiers(file, parameter)
        if node.parent and scopes.role(node) == "parameter"
        for written in node.parent.children_by_field_name("type")
    ]
    is_custom = len(votes) >= _CUSTOM and sum(map(bool, votes)) >= 0.9 * len(votes)
    return Things(each for vote in votes for each in vote if is_custom)


def _split(written: str, separator: str) -> list[str]:
    parts, nesting = [""], 0
    for character in written:
        nesting += (character == "[") - (character == "]")
        if character == separator and not nesting:
            parts.append("")
        else:
            parts[-1] += character
    return list(filter(None, parts))
