"""Writing what an undo or a retry asks for, onto the tree as it is now."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from pilotage.engine.core.state import State
from pilotage.engine.session import Log, Tree, journal
from pilotage.records import events as e
from pilotage.records.changes import Change, FileChange, Folders
from pilotage.records.errors import ConflictError
from pilotage.records.remedies import Conflict, Remedy
from pilotage.tools.changes import diffs
from pilotage.tools.changes.arithmetic import carry, inverse
from pilotage.tools.changes.clashes import clashing_lines
from pilotage.tools.git.command import ignored_among
from pilotage.tools.tree import folders, ignored
from pilotage.tools.tree.open_files import OpenFiles

_PROBLEMS = {
    "lines": "Conflict: since the run wrote {}, the same lines were changed again.",
    "in_use": "Another program has {} open, and would lose what it writes from now on.",
    "lost": "The store has lost the earlier contents of {}. Get them from git or a backup.",
}
_SKIP = Remedy("skip_conflicts", "To leave these files as they are and restore the others, add --skip-conflicts.")


@dataclass(frozen=True)
class Writes:
    """Changes to files and to folders, in the order in which to make them."""

    changes: Sequence[Change] = ()
    folders: Sequence[Folders] = ()

    @classmethod
    def of(cls, state: State, pieces: Collection[e.Piece]) -> "Writes":
        wanted, places = set(pieces), sorted({piece.place for piece in pieces})
        changes = [tuple(file for file in state.changes[at] if e.Piece(at, file.path) in wanted) for at in places]
        return cls(changes, [state.folders.get(at, ()) for at in places])

    def inverse(self) -> "Writes":
        return Writes(inverse(self.changes), folders.inverse(self.folders))

    def then(self, later: "Writes") -> "Writes":
        return Writes([*self.changes, *later.changes], [*self.folders, *later.folders])


def restore(
    log: Log,
    tree: Tree,
    writes: Writes,
    pieces: Sequence[e.Piece],
    skip_conflicts: bool,
    redo: bool = False,
    may_reach_nothing: bool = False,
) -> tuple[str, ...]:
    """Take the `pieces` back by these writes, or with `redo` put them back. Returns the files that had to stay."""
    workspace, files = tree.workspace, [file for change in writes.changes for file in change]
    lost = sorted({file.path for file in files if file.after and not workspace.objects.has(file.after.blob)})
    change, clashes = carry(workspace, [tuple(f for f in each if f.path not in lost) for each in writes.changes])
    open_files = OpenFiles(tree.root)
    in_use = [file.path for file in change if file.path in open_files]
    skipped = [*(file.path for file in clashes), *in_use]
    # A log that has grown since is no reason to keep all the rest.
    logs = ignored_among(tree.root, [path for path in skipped if ignored.is_log(path) or path in open_files.logs])
    stayed = tuple(path for path in (*skipped, *lost) if path not in logs)
    reached = tuple(piece for piece in pieces if piece.path not in stayed)
    can_skip = bool(reached) or may_reach_nothing
    if stayed and not (skip_conflicts and can_skip):
        conflicts = [_clash(log, tree, files, file) for file in clashes]
        conflicts += [*(Conflict(path, "in_use") for path in in_use), *(Conflict(path, "lost") for path in lost)]
        raise _refusal([each for each in conflicts if each.path in stayed], can_skip)
    change = tuple(file for file in change if file.path not in in_use)
    as_wanted = {file.path for file in files} - {*skipped, *lost, *(file.path for file in change)}
    untouched = tuple(FileChange(path, now := workspace.present(path), now) for path in sorted(as_wanted))
    edits, diff = tuple(sorted({piece.place for piece in reached})), diffs.unified(workspace, change)
    undone = e.Undone(change, diff, edits, redo, (*skipped, *lost), reached, untouched)
    journal.write(log, tree, e.WriteBegan(change, undone, folders=folders.carry(tree.root, list(writes.folders))))
    return stayed


def _clash(log: Log, tree: Tree, ours: list[FileChange], theirs: FileChange) -> Conflict:
    own = next(file for file in ours if (file.path, file.before) == (theirs.path, theirs.before))
    tree.secrets.learn((theirs,))
    return Conflict(theirs.path, "lines", log.mask(clashing_lines(tree.workspace, own, theirs)))


def _refusal(conflicts: list[Conflict], can_skip: bool) -> ConflictError:
    paths = {why: [each.path for each in conflicts if each.why == why] for why in _PROBLEMS}
    problems = [_PROBLEMS[why].format(", ".join(some[:20])) for why, some in paths.items() if some]
    outcome = "Nothing was written." if can_skip else "Nothing was written, and no other file is left to restore."
    return ConflictError(" ".join([*problems, outcome]), _SKIP if can_skip else None, conflicts)
