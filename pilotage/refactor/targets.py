"""The one definition that a symbol names, or an error that lists the candidates."""

import difflib
import re
from dataclasses import dataclass, replace

from tree_sitter import Node

from pilotage.records.errors import ToolError
from pilotage.records.fragments import Fragment
from pilotage.refactor.draft import Draft
from pilotage.refactor.files import File
from pilotage.refactor.layout import ancestors
from pilotage.tools.symbols import by_name, syntax
from pilotage.tools.symbols.grammars import grammar_for
from pilotage.tools.symbols.suffixes import COMPONENT, PYTHON, C
from pilotage.tools.tree.search import files

_MOST_CANDIDATES = 10
_HEADER = re.compile(r"\.h\w*$")


@dataclass(frozen=True)
class Target:
    """The symbol to refactor, or its `parameter`. `name` is qualified and `offset` is where it is defined."""

    path: str
    name: str
    offset: int
    parameter: str = ""

    @property
    def word(self) -> str:
        """The name that a rename changes."""
        return self.parameter or self.name.rpartition(".")[2]

    @property
    def short_name(self) -> str:
        """The name by which it is called: for a constructor, that of its class."""
        return re.sub(r"\.(__init__|constructor)$", "", self.name).rpartition(".")[2]

    def __str__(self) -> str:
        return f"{self.path}:{self.name}" + (f".{self.parameter}" if self.parameter else "")


def resolve(draft: Draft, symbol: str) -> Target:
    path, name = by_name.split_symbol(symbol)
    if path and not files(draft.workspace, path):
        raise ToolError(f"{draft.workspace.whole(path).path} is ignored by git, so it is not refactored.")
    if found := _definitions(draft, path, name):
        return _only(draft, symbol, found)
    function, _, parameter = name.rpartition(".")
    if function and (found := _definitions(draft, path, function)):
        target = _only(draft, symbol, found)
        if member := _assigned_member(draft.file(target.path), target, parameter):
            return Target(target.path, f"{target.name}.{parameter}", member.start_byte)
        if draft.file(target.path).offsets(parameter):
            return replace(target, parameter=parameter)
    raise ToolError(f"There is no definition of {symbol}.{_similar(draft, path, name)}")


def _assigned_member(file: File, owner: Target, name: str) -> Node | None:
    """A member that no outline lists: one of an enum, or one that is assigned to `self`, `this` or a prototype."""
    definition = file.node_at(owner.offset).parent if file.grammar else None
    if not definition:
        return None
    for node in file.named(name):
        is_inside = definition in ancestors(node) and re.search("class|enum", definition.type)
        is_set = re.match(rb"\s*(:[^=\n]+)?=[^=]", file.data[node.end_byte : node.end_byte + 200])
        before = file.line_before(node.start_byte)
        if is_inside and ("enum" in (node.parent or node).type or (is_set and before.endswith((b"self.", b"this.")))):
            return node
        if is_set and before.endswith(f"{owner.word}.prototype.".encode()):
            return node
    return None


def _definitions(draft: Draft, path: str, name: str) -> list[Fragment]:
    within = set(files(draft.workspace, path))
    holders = [each for each in draft.holders(name.rpartition(".")[2]) if each.path in within]
    found = by_name.definitions_in(draft.workspace, [(each.path, each.data) for each in holders], name)
    for file in (each for each in holders if each.path.endswith(COMPONENT)):
        in_script = by_name.definitions_in(draft.workspace, [(f"{file.path}.ts", file.code)], name)
        found += [replace(each, path=file.path) for each in in_script]
    if not found and path:  # in a language with no grammar, a server may still know it
        served = by_name.find_definition(draft.workspace, f"{path}:{name}")
        found = [Fragment(each.path, each.start, each.end, each.version, name) for each in served]
    return ([each for each in found if each.name == name] if path else []) or found


def _only(draft: Draft, symbol: str, found: list[Fragment]) -> Target:
    """The one symbol among definitions. Overloads, a stub and its module, or a C prototype and its body are one."""

    def identity(each: Fragment) -> tuple[str, str]:
        return re.sub(r"\.(pyi?|[ch]\w*)$", "", each.path) if each.path.endswith(PYTHON + C) else each.path, each.name

    implemented = {each.name for each in found if each.path.endswith(C) and not _HEADER.search(each.path)}
    found = [each for each in found if not (_HEADER.search(each.path) and each.name in implemented)]
    if len(distinct := list({identity(each): each for each in reversed(found)}.values())[::-1]) > 1:
        listed = ", ".join(f"{each.path}:{each.name}" for each in distinct[:_MOST_CANDIDATES])
        raise ToolError(f"{symbol} is ambiguous. Name one of: {listed}{', ...' if distinct[_MOST_CANDIDATES:] else ''}")
    first = distinct[0]
    file = draft.file(first.path)
    if file.grammar:
        definitions = syntax.outline(file.grammar, file.code).definitions
        offset = next(each.name_byte for each in definitions if each.name == first.name)
    else:
        offset = next(at for at in file.offsets(first.name.rpartition(".")[2]) if file.place(at) == first.place)
    return Target(first.path, first.name, offset)


def _similar(draft: Draft, path: str, name: str) -> str:
    word = name.rpartition(".")[2]
    known = {f"{each.path}:{each.name}": 1.0 for each in _definitions(draft, "", word)}
    if path:
        near = files(draft.workspace, path)
    else:
        near = [each.path for each in draft.holders(word[:4]) + draft.holders(word[-4:])]
    for each in list(filter(grammar_for, dict.fromkeys(near)))[:100]:
        for definition in by_name.outline(draft.workspace, each):
            likeness = difflib.SequenceMatcher(None, word, definition.name.rpartition(".")[2]).ratio()
            if likeness > 0.6 or path:
                known[f"{each}:{definition.name}"] = likeness
    best = sorted(known, key=lambda each: -known[each])[:5]
    return f" The nearest are: {', '.join(best)}" if best else " Check its spelling, and give it as path:Name."
