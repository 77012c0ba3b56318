"""What the roles are shown of the repository, as it is now."""

from pilotage.engine.session import Log, Tree
from pilotage.memento.entries import Current, refresh
from pilotage.records.changes import Change
from pilotage.records.fragments import Fragment
from pilotage.tools.changes.arithmetic import total
from pilotage.tools.changes.follow import Follower

_MOST_LEFTOVERS = 500


def memento(log: Log, tree: Tree) -> list[Current]:
    return refresh(tree.workspace, log.texts, list(log.state.memento.values()))


def briefing(log: Log, tree: Tree) -> list[Current]:
    return refresh(tree.workspace, log.texts, list(log.state.briefing or ()))


def change_by_hand(log: Log, tree: Tree) -> Change:
    """What the task at hand changed, but for exact refactorings, which a line describes as well as a diff."""
    changes, edited = [], set[str]()
    for at in log.state.task_changes:
        # Taken out from between two edits, a refactoring would leave a "before" that never was.
        changes.append(tuple(f for f in log.state.changes[at] if at not in log.state.exact or f.path in edited))
        edited |= {file.path for file in changes[-1]}
    return total(tree.workspace, changes)


def leftovers(log: Log, tree: Tree) -> list[Fragment]:
    """The first lines that refactorings left over, and that nothing has changed and nobody has left since."""
    code = [Fragment(site.path, site.line, site.line, site.version) for site in log.state.open_leftovers]
    texts = [each for report in log.state.reports for each in report.leftovers if each.kind == "text"]
    follower = Follower(tree.workspace)
    followed = ((each, follower.follow(each)) for each in [*code, *texts][:_MOST_LEFTOVERS])
    return [now for then, now in followed if now and tree.workspace.text(now) == tree.workspace.text(then)]
