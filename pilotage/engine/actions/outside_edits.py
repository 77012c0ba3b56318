"""Evidence belongs to one tree. This notices when the tree is no longer that one, whoever changed it."""

from collections.abc import Sequence
from contextlib import suppress

from pilotage.critic.detect import language_of
from pilotage.engine.actions.trials import Trials
from pilotage.engine.session import Log, Tree
from pilotage.llm.tokens import clip
from pilotage.records.changes import Change, FileChange, Version
from pilotage.records.checks import Check
from pilotage.records.errors import PilotageError, ToolError
from pilotage.records.events import ChecksWrote
from pilotage.records.remedies import Remedy
from pilotage.tools.changes import diffs, vanished
from pilotage.tools.git.command import tracked
from pilotage.tools.tree.contents import tree_hash
from pilotage.tools.tree.objects import LostContent

_MOST_EDITS = 20
_EDIT_TOKENS = 1000


def contents(log: Log, tree: Tree) -> dict[str, str]:
    """The files that count: not those that checks leave behind, such as their reports."""
    own = log.state.files
    found = tree.contents.now(own)
    return {path: blob for path, blob in found.items() if path not in log.state.litter or path in own}


def has_lapsed(log: Log, tree: Tree) -> bool:
    evidence = log.step.evidence
    return bool(evidence and evidence.tree and evidence.tree != tree_hash(contents(log, tree)))


def require_work(log: Log, tree: Tree) -> None:
    """After a stash or a checkout there is nothing of the run's to build on, to check or to commit."""
    if log.state.changes and (paths := vanished.edits(tree.workspace, tree.change())):
        raise PilotageError(
            f"The run's work on {', '.join(paths[:10])} is gone from the working tree, as after a stash or a checkout.",
            Remedy("undo", "Bring it back and resume, or drop it with `pilotage undo` or `pilotage retry --step N`."),
        )


def notes_with_edits(log: Log, tree: Tree) -> str:
    """The run's notes, and what has been done by other hands to files that it had written."""
    workspace, own = tree.workspace, set(log.state.files)
    last: dict[str, Version | None] = {}
    edits = []
    for file in (file for change in log.state.changes for file in change if file.path in own):
        edits.append(FileChange(file.path, last.get(file.path, file.before), file.before))
        last[file.path] = file.after
    edits += [FileChange(path, version, workspace.present(path)) for path, version in last.items()]
    by_hand = tuple(file for file in edits if _blob(file.before) != _blob(file.after))[-_MOST_EDITS:]
    with suppress(LostContent):
        if by_hand:
            tree.secrets.learn(by_hand)
            diff = clip("".join(diffs.unified(workspace, (file,), context=0) for file in by_hand), _EDIT_TOKENS)
            return f"{log.state.all_notes}\nThe user has edited these since they were written:\n{diff}".strip()
    return log.state.all_notes


def _blob(version: Version | None) -> str:
    return version.blob if version else ""


class Watch:
    """Compares the tree before and after checks. `hash` is that of the tree, once they have begun."""

    def __init__(self, log: Log, tree: Tree) -> None:
        self._log, self._tree = log, tree
        self.hash = ""
        self._change: Change = ()
        self._before: dict[str, str] = {}
        self._changed_before: set[str] = set()

    def begin(self, change: Change) -> None:
        self._change, self._before = change, contents(self._log, self._tree)
        self.hash = tree_hash(self._before)

    def is_steady(self, trials: Trials, ran: Sequence[Check]) -> bool:
        """Whether the checks saw one tree. What they did to the run's own files becomes part of the run."""
        now = contents(self._log, self._tree)
        if not (changed := {path for path, _ in now.items() ^ self._before.items()}):
            return True
        own = {
            file.path: file.after
            for file in self._change
            if file.path in changed and file.path in self._log.state.files
        }
        others = {path for path in changed - own.keys() if not language_of(path)}
        # A tracked file may have been edited by a person, unless it changes whenever the checks run.
        litter = others - (tracked(self._tree.root) & self._before.keys() - self._changed_before)
        self._changed_before |= changed
        rewritten = []
        for path in sorted(trials.rewritten_by(ran, own)) if own else ():
            with suppress(ToolError):  # it has grown too large to keep
                rewritten.append(FileChange(path, own[path], self._tree.workspace.version(path)))
        if rewritten or litter:
            change = tuple(rewritten)
            self._log.emit(ChecksWrote(change, diffs.unified(self._tree.workspace, change), tuple(sorted(litter))))
        if changed - litter:
            return False
        self._before = {path: blob for path, blob in now.items() if path not in litter}
        self.hash = tree_hash(self._before)
        return True
