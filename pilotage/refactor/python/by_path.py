"""Functions that a string names by their full path, for a plugin table or a framework to import and call."""

import re

from pilotage.refactor import mentions
from pilotage.refactor.by_server import unsure
from pilotage.refactor.draft import Draft, Edit
from pilotage.refactor.python import adapters, scopes
from pilotage.refactor.python.classes import Site
from pilotage.refactor.python.names import Names
from pilotage.refactor.python.parameters import Parameter
from pilotage.refactor.signatures import Request
from pilotage.tools.suffixes import PYTHON
from pilotage.tools.syntax import text

_CONFIGURATION = (".toml", ".cfg", ".ini", ".yaml", ".yml", ".json")


def mend(
    draft: Draft, names: Names, site: Site, new: list[Parameter], request: Request, edits: dict[str, list[Edit]]
) -> bool:
    """A table's entry is pointed at a wrapper, and the rest are listed. Says whether any got a wrapper."""
    home, function = site
    name = function.child_by_field_name("name") or function
    word, meant, wrapped = text(name), names.of(home, name), False
    for file, offset, dotted in mentions.dotted_paths(names.draft, word):
        if not dotted.endswith(word) or not dict(names.along(file, dotted)).get(len(dotted), frozenset()) & meant:
            continue
        string = scopes.string_at(file, offset) if file.path.endswith(PYTHON) else None
        if file.path.endswith(_CONFIGURATION):
            draft.mark(file, offset)
            draft.note(f"{file.place(offset)} names it by its path, and whatever calls it from there is unchanged.")
        if not string or not string.parent or text(string)[1:-1] != dotted:
            continue
        is_entry = string.parent.type in ("pair", "list", "tuple", "assignment")
        if is_entry and text(function).startswith("def") and (found := adapters.stand_in(home, function, new, request)):
            edits.setdefault(home.path, []).append(found[1])
            edits.setdefault(file.path, []).append((offset + len(dotted) - len(word), offset + len(dotted), found[0]))
            unsure(draft, file, string, "Where a string names it by its path, a wrapper keeps the old parameters")
            wrapped = True
        elif not re.search(r"patch|setattr", text(string.parent.prev_sibling or string)):
            unsure(draft, file, string, "A string names it by its path, and whatever calls it from there is unchanged")
    return wrapped
