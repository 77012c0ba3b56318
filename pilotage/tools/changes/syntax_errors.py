"""Syntax errors that a Change would bring in. Errors that a file had before do not count."""

import re
from collections.abc import Callable
from functools import cache

from pilotage.records.changes import LINK, Change, FileChange
from pilotage.tools.changes.arithmetic import sides
from pilotage.tools.changes.diffs import paired
from pilotage.tools.symbols.grammars import grammar_for
from pilotage.tools.text import notebooks
from pilotage.tools.text.formats import Fault, formats_of, python_fault, tree_faults
from pilotage.tools.text.source import Source, split_lines
from pilotage.tools.tree.workspace import Workspace


def new_syntax_errors(workspace: Workspace, change: Change) -> str:
    """A report with the lines around the first new error of each file; empty if there is none."""
    reports = []
    departed = cache(lambda: _departed(workspace, change))
    for origin, file in paired(workspace, change):
        if not file.after or file.after.mode == LINK:
            continue
        if workspace.shown(file.path, file.after.blob) != file.after.blob:
            old, after = sides(workspace, FileChange(file.path, origin.before, file.after))
            is_python = notebooks.language(workspace.objects.get(file.after.blob)) == "python"
            fault = _new_fault_in_cells(old, after) if is_python else None
        else:
            after = workspace.source_of(file.after.blob)
            before = workspace.source_of(origin.before.blob) if origin.before else None
            fault = _new_fault(file.path, before, after, departed)
        if fault:
            line = min(fault[0], len(after.lines))
            near = range(max(line - 3, 1), min(line + 2, len(after.lines)) + 1)
            excerpt = "".join(f"\n  {after.line(number)[:200]}" for number in near)
            reports.append(f"{file.path}:{line}: new syntax error: {fault[1]}. After the change it reads:{excerpt}")
    return "\n".join(reports)


def _departed(workspace: Workspace, change: Change) -> set[str]:
    """Lines with a fault that leave their file. The grammars reject some valid code, and it must be free to move."""
    found = set()
    for file in change:
        if grammar := grammar_for(file.path):
            old, new = (
                {side.text(line, line).strip() for line, _ in tree_faults(grammar, side)}
                for side in sides(workspace, file)
            )
            found |= old - new
    return found


def _new_fault_in_cells(before: Source, after: Source) -> Fault | None:
    """Each cell is run alone, so it must parse alone."""
    old, new = (
        [
            (line, code.rstrip(), fault)
            for line, code in notebooks.code_cells(side.text())
            if (fault := _cell_fault(code))
        ]
        for side in (before, after)
    )
    if len(new) <= len(old):
        return None
    known = {code for _, code, _ in old}
    line, _, (within, message) = next((each for each in new if each[1] not in known), new[0])
    return line + within, message


def _cell_fault(code: str) -> Fault | None:
    """A line for IPython is shown as a comment, and may be all that a block holds."""
    as_statements = re.sub(rf"^{notebooks.ESCAPE}([ \t]*)", r"\1pass  # ", code, flags=re.MULTILINE)
    return python_fault(Source(tuple(split_lines(code)))) and python_fault(Source(tuple(split_lines(as_statements))))


def _new_fault(path: str, before: Source | None, after: Source, departed: Callable[[], set[str]]) -> Fault | None:
    if before and not before.text().strip():
        before = None
    for form in formats_of(path):
        if not (fault := form.fault(after)):
            return None
        if form.fault(before) is None if before else form.binds_new_files:
            return fault
    if not (grammar := grammar_for(path)) or notebooks.is_notebook(path):
        return None
    old, new = list(tree_faults(grammar, before or Source())), list(tree_faults(grammar, after))
    if len(new) > len(old):
        new = [(line, message) for line, message in new if after.text(line, line).strip() not in departed()]
    known = {message for _, message in old}
    return next((fault for fault in new if fault[1] not in known), new[0]) if len(new) > len(old) else None
