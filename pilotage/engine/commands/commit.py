"""Committing a run's changes once it has ended."""

import textwrap
from collections.abc import Callable

from pilotage.critic.decider import LooseEnds
from pilotage.engine.core.state import State
from pilotage.engine.session import Log, Tree
from pilotage.records.errors import PilotageError
from pilotage.records.events import Committed, Warned
from pilotage.tools.changes import vanished
from pilotage.tools.git import commits
from pilotage.tools.git.command import ignored_among
from pilotage.tools.tree import private_copies

_SUBJECT_CHARS = 72


def is_due(log: Log) -> bool:
    state = log.state
    is_new = not state.commit or any(place >= state.committed for place in state.edits.keys() - state.unsure)
    return log.settings.commit and state.status in ("done", "unverified") and bool(state.files) and is_new


def commit(log: Log, tree: Tree) -> None:
    state = log.state
    doubtful = state.unsure - state.undone
    sure = [change for place, change in enumerate(state.changes) if place >= state.committed and place not in doubtful]
    try:
        if paths := vanished.edits(tree.workspace, tree.change()):
            raise PilotageError(f"Its work on {', '.join(paths[:10])} is gone, as after a stash or a checkout.")
        tree.secrets.scan()
        private = private_copies.among(tree.workspace, state.changes, log.mask)
        sure = [tuple(file for file in change if file.path not in private) for change in sure]
        made = commits.commit(tree.workspace, sure, _message(state, log.mask))
    except PilotageError as error:
        raise PilotageError(
            f"Run {state.run} has ended, and its changes are in {tree.root}, but they were not committed. {error}\n"
            f"Commit them yourself, or mend that and run `pilotage resume {state.run}`."
        ) from None
    left_out = {
        "git ignores them": ignored_among(tree.root, state.files),
        "they hold the contents of an ignored file": private,
        "they changed while a command ran, and that may have been you": state.paths_of(doubtful),
    }
    warnings = (Warned(f"Not committed, as {why}: {', '.join(paths)}") for why, paths in left_out.items() if paths)
    log.emit(*warnings, Committed(made))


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
