"""A refactoring on its way to the tree. It is computed once, and again only if files that it rests on have changed."""

import re
from collections import defaultdict
from collections.abc import Callable
from itertools import count

from pilotage.critic.detect import language_of
from pilotage.engine.actions import leftover_sites
from pilotage.engine.actions.write import write_change
from pilotage.engine.approvals.policies import Policies
from pilotage.engine.session import Log, Tree
from pilotage.records import codec
from pilotage.records.changes import Change
from pilotage.records.events import Refactored
from pilotage.records.leftovers import Site
from pilotage.records.policies import ToolCall
from pilotage.records.reports import Report
from pilotage.refactor.report import Refactoring
from pilotage.tools.symbols.grammars import grammar_for
from pilotage.tools.tree.contents import tree_hash

# Besides source code, these can decide what a name or an import means.
_TELLING = re.compile(r"(\.(astro|toml|cfg|ini|mod|work|pth)|config[^/]*\.json|package\.json|workspace\.yaml)$")


def refactor(
    log: Log, tree: Tree, policies: Policies, call: ToolCall, written: str, work: Callable[[], Refactoring]
) -> Report:
    """`written` is the call as the log is to show it."""

    def compute() -> Change:
        basis, stored = _basis(tree, call), log.step.pending.refactored
        if stored and stored.change and stored.basis == basis and _fits(tree, stored.change):
            return stored.change
        log.progress("refactoring")
        done = work()
        sites = _numbered(log, tree, done.report)
        event = Refactored(done.report, done.change, basis, written, tuple(site.number for site in sites))
        log.emit(event, *leftover_sites.listing(log, tree, [*leftover_sites.current(log, tree), *sites]))
        return done.change

    write_change(log, tree, policies, call, compute, recompute=True)
    assert log.step.pending.refactored
    return log.step.pending.refactored.report


def _basis(tree: Tree, call: ToolCall) -> str:
    """A hash of all code and its configuration, and of the other files that hold a word of the call."""
    contents = tree.contents.now()
    words = {word for text in codec.texts(list(call.input.values())) for word in _words(text)}
    needles = [word.encode("utf-8", "replace") for word in words]
    others = {
        path
        for path in contents
        if not (grammar_for(path) or language_of(path) or _TELLING.search(path) or any(word in path for word in words))
    }
    others -= {path for path, data in tree.workspace.scan(others) if any(needle in data for needle in needles)}
    return tree_hash({path: blob for path, blob in contents.items() if path not in others})


def _words(argument: str) -> list[str]:
    """Without the suffix of a source file, which too many other files hold."""
    path, _, name = argument.partition(":")
    return re.findall(
        r"\w+", f"{path.rpartition('.')[0] if (name or '/' in path) and language_of(path) else path} {name}"
    )


def _fits(tree: Tree, change: Change) -> bool:
    """Whether each file that it writes is as it was."""
    found = (tree.workspace.present(file.path) for file in change)
    return all(
        (now and now.blob) == (file.before and file.before.blob) for file, now in zip(change, found, strict=True)
    )


def _numbered(log: Log, tree: Tree, report: Report) -> list[Site]:
    """One that an earlier computation of this refactoring had too keeps its number, and so the person's decision."""
    workspace, earlier = tree.workspace, log.step.pending.refactored
    known: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    if earlier:
        for number, leftover in zip(earlier.numbers, earlier.report.code_leftovers, strict=False):
            known[leftover.path, workspace.text(leftover).strip()].append(number)
    fresh, sites = count(log.state.leftovers.count + 1), []
    for leftover in report.code_leftovers:
        twins = known[leftover.path, workspace.text(leftover).strip()]
        sites.append(leftover_sites.site_of(workspace, twins.pop(0) if twins else next(fresh), leftover, leftover))
    return sites
