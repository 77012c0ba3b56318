"""The briefing as the Planner sees it. It needs to know where things are; the Coder is the one to read them."""

from collections.abc import Iterator
from dataclasses import replace

from pilotage.memento.entries import Current
from pilotage.memento.render import Rendered, render
from pilotage.planner.briefing import MOST_USES, OUTLINE, USES
from pilotage.planner.frames import FRAME
from pilotage.records.fragments import Fragment
from pilotage.tools.changes.edits import spans
from pilotage.tools.symbols import by_name, syntax
from pilotage.tools.symbols.grammars import grammar_for, parse
from pilotage.tools.tree.workspace import Workspace

TOKENS = 900
TOKENS_WITH_FRAMES = 2500
_LONGEST_COMMENT = 4
_FEW_USES = 12


def preview(workspace: Workspace, entries: list[Current], room: int) -> Rendered:
    shown = []
    for each in entries:
        if each.entry.tag.startswith(USES) and len(each.fragments) >= MOST_USES:
            continue
        if each.entry.tag.startswith(OUTLINE) and (
            names := [fragment.name for fragment in each.fragments if fragment.name]
        ):
            shown.append(replace(each, fragments=(), text=" ".join(dict.fromkeys(names)), whole=""))
            continue
        if each.entry.tag.startswith(USES) and len(each.fragments) > _FEW_USES:
            fragments = [fragment for fragment in each.fragments if not by_name.is_test(fragment.path)]
        else:
            fragments = [part for fragment in each.fragments for part in _without_long_comments(workspace, fragment)]
        shown += [replace(each, fragments=tuple(fragments))] if fragments else []
    has_frames = any(each.entry.tag.startswith(FRAME) for each in entries)
    return render(workspace, shown, min(TOKENS_WITH_FRAMES if has_frames else TOKENS, room), terse=True)


def _without_long_comments(workspace: Workspace, fragment: Fragment) -> Iterator[Fragment]:
    numbers = set(range(fragment.start, fragment.end + 1))
    if len(numbers) > _LONGEST_COMMENT and (grammar := grammar_for(fragment.path)):
        for node in syntax.walk(parse(grammar, workspace.source_of(fragment.version).data).root_node):
            is_docstring = node.type == "string" and node.parent and node.parent.type == "expression_statement"
            if ("comment" in node.type or is_docstring) and len(syntax.lines(node)) > _LONGEST_COMMENT:
                numbers -= set(syntax.lines(node)[2:-1])
    for span in spans(numbers) if numbers else [range(fragment.start, fragment.start)]:
        yield replace(fragment, start=span.start, end=span.stop - 1)
