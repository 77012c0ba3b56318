"""Where moved code goes in its new module: after what it runs while the module loads, and before what runs it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from tree_sitter import Node

from pilotage.records.errors import ToolError
from pilotage.refactor import layout
from pilotage.refactor.draft import Draft
from pilotage.refactor.files import File
from pilotage.refactor.findings import Rank


@dataclass(frozen=True)
class Statement:
    """A statement, with the top-level names that it `defines` and `uses`. `early` uses run while the module loads."""

    node: Node
    defines: set[str]
    uses: set[str]
    early: set[str]


def place(draft: Draft, home: File, source: File, code: list[Node], read: Callable[[File, Node], Statement]) -> int:
    """Where moved code goes: at the end, unless the module may run it sooner, if only through its own functions."""
    moved = [read(source, each) for each in code]
    names = {name for each in moved for name in each.defines}
    if not any(map(home.offsets, names)):
        return len(home.data)
    own = [read(home, each) for each in layout.children(home.root)]
    leading = _closure(names, [(each.uses, each.defines) for each in own])
    needed = _closure((n for each in moved for n in each.early), [(each.defines, each.uses) for each in own + moved])
    ready = max((each.node.end_byte for each in own if each.defines & needed - names), default=0)
    users = [each for each in own if each.early & leading]
    first = next((each for each in users if each.node.start_byte >= ready or each.early & names), None)
    if users and users[0] is not first:
        name = min(users[0].early & leading)
        reason = f"This uses {name} above what the moved code needs, and so may run that code too soon."
        draft.leave(home, users[0].node.start_byte, reason, Rank.POSSIBLE)
    return layout.with_comments(home, first.node)[0] if first else len(home.data)


def cut_out(draft: Draft, source: File, code: list[Node]) -> None:
    """Take the statements out of their old module, last first so that offsets hold."""
    for statement in reversed(code):
        if not layout.has_own_lines(source, statement):
            where = source.place(statement.start_byte)
            raise ToolError(f"{where} shares its line with another statement. Part them first.")
        draft.edit(source.path, [layout.cut(draft.file(source.path), *layout.with_comments(source, statement))])


def _closure(start: Iterable[str], links: list[tuple[set[str], set[str]]]) -> set[str]:
    found = set(start)
    while more := {name for keys, values in links if keys & found for name in values} - found:
        found |= more
    return found
