"""Where a run's `code` leftovers stand in the tree."""

import re
from collections.abc import Sequence

from pilotage.engine.session import Log, Tree
from pilotage.records.fragments import Fragment
from pilotage.records.leftovers import LeftoversListed, Site
from pilotage.records.reports import Leftover
from pilotage.tools.changes.line_tracker import LineTracker, Passage
from pilotage.tools.text.align import merge
from pilotage.tools.text.source import readable
from pilotage.tools.tree.workspace import Workspace


def current(log: Log, tree: Tree) -> list[Site]:
    """Those of the written refactorings whose lines nobody has edited. Some may have been left or taken."""
    state, sites = log.state, []
    tracker, known = LineTracker(tree.workspace), state.leftovers
    standing = [place for place in state.edits if place not in state.undone]
    for place in (place for place in known.written if place in standing):
        refactored, later = known.written[place], [each for each in standing if each > place]
        passages = [Passage(state.changes[each], each in known.mechanical) for each in later]
        mended = {number for each in later for number in known.mechanical.get(each, ())}
        for number, leftover in zip(refactored.numbers, refactored.report.code_leftovers, strict=False):
            if number not in mended and (now := tracker.track(leftover, passages)):
                sites.append(site_of(tree.workspace, number, leftover, now))
    return sites


def site_of(workspace: Workspace, number: int, leftover: Leftover, now: Fragment) -> Site:
    """If the line has been reworded, its suggestion is too, or else it lapses."""
    was, text = (
        workspace.source_of(each.version).text(each.start, each.start).rstrip("\n") for each in (leftover, now)
    )
    suggestion = readable(leftover.suggestion)
    if suggestion and text != was:
        tokens, is_clean = merge(*(re.findall(r"\w+|\s+|.", line) for line in (was, suggestion, text)))
        suggestion = "".join(tokens) if is_clean else ""
    return Site(
        number, now.path, now.start, now.version, text, leftover.reason, "" if suggestion == text else suggestion
    )


def listing(log: Log, tree: Tree, sites: Sequence[Site]) -> tuple[LeftoversListed, ...]:
    """The event that lists them, unless the latest one does."""
    event = tree.secrets.mask_record(LeftoversListed(tuple(sites)))
    return () if event.sites == log.state.leftovers.sites else (event,)
