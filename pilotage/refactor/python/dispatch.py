"""Methods that are looked up by a class's name, as `visit_Name` is through `"visit_" + type(node).__name__`."""

import re
from dataclasses import dataclass

from pilotage.refactor.draft import Draft, File
from pilotage.refactor.layout import ancestors
from pilotage.refactor.python import lookups
from pilotage.refactor.python.classes import Site
from pilotage.refactor.python.members import Member
from pilotage.tools.suffixes import PYTHON

_BUILT = re.compile(rb"""["'](\w+_)(?:["']\s*\+|%s["']|\{[^}\n]*\}["'])""")


@dataclass(frozen=True)
class Dispatcher:
    file: File
    offset: int
    prefix: str
    lowers: bool

    def method(self, class_name: str) -> str:
        return self.prefix + (class_name.lower() if self.lowers else class_name)


def dispatchers(draft: Draft) -> list[Dispatcher]:
    found = []
    for file in (each for each in draft.holders("getattr", PYTHON) if b".__name__" in each.data):
        for match in _BUILT.finditer(file.data):
            end = file.line_end(match.start())
            line, near = file.data[file.line_start(match.start()) : end], file.data[end : file.line_end(end)]
            if b".__name__" in line and b"getattr" in line + near:
                found.append(Dispatcher(file, match.start(), match[1].decode(), b".lower()" in line + near))
    return found


def classes_named(draft: Draft, name: str, any_case: bool = False) -> int:
    pattern = re.compile(rb"\bclass\s+%s\s*[:(\[]" % re.escape(name.encode()), re.IGNORECASE * any_case)
    return sum(len(pattern.findall(file.data)) for file in draft.holders("class " if any_case else name, PYTHON))


def finders(draft: Draft, member: Member) -> list[Site]:
    """The places where one of the member's classes finds it by the name of a class, or by another computed name."""
    found = member.finders()
    for each in dispatchers(draft) if "_" in member.name.lstrip("_") else ():
        node, rest = each.file.node_at(each.offset), member.name.removeprefix(each.prefix)
        around = (owner for owner in ancestors(node) if owner.type == "class_definition")
        is_own = any(member.tree.ref(each.file, owner) in member.classes for owner in around)
        if is_own and rest != member.name and classes_named(draft, rest, each.lowers):
            keys = [lookup.key for lookup in lookups.computed(each.file)]
            near = [key for key in keys if 0 <= key.start_point[0] - node.start_point[0] <= 1]
            found += [(each.file, key) for key in near or [node]]
    return list(dict.fromkeys(found))


def is_redirected(draft: Draft, old: str, new: str) -> bool:
    """Whether a new name hands the method to another class, so that the lookup is meant to lose it."""
    return any(
        old.startswith(each.prefix)
        and new.startswith(each.prefix)
        and classes_named(draft, new.removeprefix(each.prefix), each.lowers)
        for each in dispatchers(draft)
    )
