"""Carrying a rename on into the lines that it left over."""

import re
from dataclasses import replace

from pilotage.records.changes import FileChange
from pilotage.refactor.operations import Refactoring
from pilotage.tools.changes import effective
from pilotage.tools.syntax import word_pattern
from pilotage.tools.workspace import Workspace

_HISTORY = re.compile(r"(^|/)(change(s|log)|history|news|releases?)\b|[.-]lock\b", re.IGNORECASE)


def with_mentions(workspace: Workspace, done: Refactoring, old: str, new: str) -> Refactoring:
    """Each whole word in a leftover line changes, except in changelogs, which tell of the past."""
    pattern, files, left = word_pattern(old.rpartition(".")[2]), {file.path: file for file in done.change}, []
    for fragment in done.report.leftovers:
        file = files.get(fragment.path) or FileChange(fragment.path, now := workspace.version(fragment.path), now)
        lines = workspace.objects.get(file.after.blob).split(b"\n") if file.after else []
        lines[fragment.start - 1], count = pattern.subn(new.encode(), lines[fragment.start - 1])
        if count and not _HISTORY.search(fragment.path):
            files[file.path] = workspace.changed_to(file.path, file.before, b"\n".join(lines))
        else:
            left.append(fragment)
    versions = {path: file.after.blob for path, file in files.items() if file.after}
    leftovers = tuple(replace(each, version=versions.get(each.path, each.version)) for each in left)
    changed = len(done.report.leftovers) - len(left)
    summary = done.report.summary + f"\nAlso changed {changed} lines that only mention it." * bool(changed)
    return Refactoring(effective(files.values()), replace(done.report, summary=summary, leftovers=leftovers))
