"""The lines in which someone's edit to a file clashes with one of ours."""

from pilotage.records.changes import FileChange, Version
from pilotage.tools.changes import diffs
from pilotage.tools.changes.arithmetic import sides
from pilotage.tools.text.align import align
from pilotage.tools.tree.workspace import Workspace


def clashing_lines(workspace: Workspace, ours: FileChange, theirs: FileChange) -> str:
    """Their edit as a diff, without its parts that ours does not touch. Both begin from the same version."""
    (base, wanted), now = sides(workspace, ours), sides(workspace, theirs)[1]
    is_plain = theirs.before and workspace.shown(theirs.path, theirs.before.blob) == theirs.before.blob
    if not (is_plain and theirs.before and ours.after and theirs.after) or base.is_binary or now.is_binary:
        return diffs.unified(workspace, (theirs,), context=1)
    touched = [block.old for block in align(base.lines, wanted.lines) if not block.same]
    lines: list[str] = []
    for same, old, new in align(base.lines, now.lines):
        clashes = not same and any(old.start <= each.stop and each.start <= old.stop for each in touched)
        lines += base.lines[old.start : old.stop] if clashes else now.lines[new.start : new.stop]
    before = Version(workspace.objects.put(now.with_lines(lines).data), theirs.after.mode)
    return diffs.unified(workspace, (FileChange(theirs.path, before, theirs.after),), context=1)
