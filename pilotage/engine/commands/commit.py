"""A run's own worktree before it starts, and its commit once it has ended."""

import textwrap
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from pilotage import config
from pilotage.config import Settings
from pilotage.critic.decider import LooseEnds
from pilotage.engine.run import Run, Services
from pilotage.engine.core.state import State
from pilotage.records.errors import PilotageError
from pilotage.records.events import Committed, RunStarted, Warned
from pilotage.tools.git import commits
from pilotage.tools.changes import vanished
from pilotage.tools.git import worktrees
from pilotage.tools.git.command import ignored_among
from pilotage.tools.secrets import Secrets
from pilotage.tools.tree import private_copies
from pilotage.tools.tree.workspace import open_workspace

STANDING = ("approved", "always", "unsandboxed")
_SUBJECT_CHARS = 72


def in_worktree(services: Services, start: RunStarted, settings: Settings) -> tuple[RunStarted, tuple[str, ...]]:
    """The same start in a new worktree, which has the repository's trust and approvals; and any warning."""
    origin = Path(start.root)
    # The branch is named after the task.
    task = Secrets(open_workspace(services.home, origin, settings.exclude)).mask(start.task)
    made = worktrees.create(origin, services.home / "worktrees", task)
    try:
        if settings.worktree_setup:
            worktrees.set_up(origin, made, settings.worktree_setup, settings.check_timeout)
    except BaseException:
        worktrees.remove(origin, made)
        raise
    config.share_trust(origin, made.root)
    services.database.copy_facts(origin, made.root, *STANDING)
    warnings = (f"Your uncommitted changes in {origin} are not in this worktree.",) * worktrees.is_dirty(origin)
    return replace(start, root=str(made.root), origin=start.root, branch=made.branch), warnings


def is_due(run: Run) -> bool:
    state = run.state
    is_new = not state.commit or any(place >= state.committed for place in state.edits.keys() - state.unsure)
    return run.settings.commit and state.status in ("done", "unverified") and bool(state.files) and is_new


def commit(run: Run) -> None:
    state = run.state
    doubtful = state.unsure - state.undone
    sure = [change for place, change in enumerate(state.changes) if place >= state.committed and place not in doubtful]
    try:
        if paths := vanished.edits(run.workspace, run.change()):
            raise PilotageError(f"Its work on {', '.join(paths[:10])} is gone, as after a stash or a checkout.")
        run.secrets.scan()
        private = private_copies.among(run.workspace, state.changes, run.mask)
        sure = [tuple(file for file in change if file.path not in private) for change in sure]
        made = commits.commit(run.workspace, sure, _message(state, run.mask))
    except PilotageError as error:
        raise PilotageError(
            f"Run {state.run} has ended, and its changes are in {run.root}, but they were not committed. {error}\n"
            f"Commit them yourself, or mend that and run `pilotage resume {state.run}`."
        ) from None
    left_out = {
        "git ignores them": ignored_among(run.root, state.files),
        "they hold the contents of an ignored file": private,
        "they changed while a command ran, and that may have been you": state.paths_of(doubtful),
    }
    warnings = (Warned(f"Not committed, as {why}: {', '.join(paths)}") for why, paths in left_out.items() if paths)
    run.emit(*warnings, Committed(made))


def _message(state: State, mask: Callable[[str], str]) -> str:
    told = [step.opinion.summary for step in state.steps if step.opinion][-1:]
    reported = [report.summary.partition("\n")[0] for report in state.reports]
    summary = " ".join(mask([*told, *reported, state.title][0]).split())
    subject = textwrap.shorten(summary.removesuffix("."), _SUBJECT_CHARS, placeholder="...")
    body = [summary] if subject.endswith("...") else []
    if state.commit:
        subject, body = "Mend the leftovers of a refactoring", [summary]
    if state.has_loose_ends:
        body.append(f"It is unfinished. {' '.join(LooseEnds(state.open_leftovers, state.unread).gaps)}")
    elif state.status == "unverified":
        body.append("No check verified it.")
    return "\n\n".join([subject, *map(textwrap.fill, body), f"Pilotage-Run: {state.run}\n"])
