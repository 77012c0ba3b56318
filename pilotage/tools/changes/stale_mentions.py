"""Mentions of what a Change removed: the usual sign of a job left half done."""

import re
from collections.abc import Sequence

from pilotage.records.changes import Change
from pilotage.records.fragments import Fragment
from pilotage.records.reports import Report
from pilotage.tools.changes.arithmetic import sides
from pilotage.tools.symbols import by_name, syntax
from pilotage.tools.symbols.grammars import grammar_for
from pilotage.tools.tree.workspace import Workspace

_MOST_NAMES = 20
_MOST_LISTED = 15


def describe(workspace: Workspace, report: Report) -> str:
    """Without the `code` leftovers and the unread files, which front ends list for as long as they are open."""
    texts = [each for each in report.leftovers if each.kind == "text"]
    broken = [f"Public names that broke: {', '.join(report.broken)}"] if report.broken else []
    leftovers = [f"Leftover mentions in text:\n{listed(workspace, texts)}"] if texts else []
    return "\n".join([report.summary, *broken, *leftovers])


def listed(workspace: Workspace, fragments: Sequence[Fragment]) -> str:
    lines = [f"  {each.place}: {workspace.text(each).strip()[:120]}" for each in fragments[:_MOST_LISTED]]
    return "\n".join(lines + ([f"  and {len(fragments) - len(lines)} more"] if len(fragments) > len(lines) else []))


def leftover_mentions(workspace: Workspace, change: Change) -> list[Fragment]:
    """Lines that name a deleted file, or a removed definition whose name nothing else defines."""
    before: set[str] = set()
    after: set[str] = set()
    for file in change:
        if grammar := grammar_for(file.path):
            for names, source in zip((before, after), sides(workspace, file), strict=True):
                names |= {each.name.rpartition(".")[2] for each in syntax.outline(grammar, source.data).definitions}
    removed = sorted(name for name in before - after if len(name) > 3)[:_MOST_NAMES]
    deleted = [file.path for file in change if not file.after][:_MOST_NAMES]
    if not removed and not deleted:
        return []
    contents = list(workspace.scan(workspace.files()))
    patterns = [syntax.word_pattern(name) for name in removed if not by_name.definitions_in(workspace, contents, name)]
    for path in deleted:
        # The last folder and the stem, as both paths and dotted module names spell them.
        parts = re.sub(r"\.\w+$", "", path).encode("utf-8", "replace").split(b"/")[-2:]
        patterns += [re.compile(rb"[./]".join(map(re.escape, parts)) + rb"(?![\w/-])")] if len(parts) == 2 else []
    return list(dict.fromkeys(hit for pattern in patterns for hit in by_name.mentions(workspace, contents, pattern)))
