"""Committing the changes of a run that has ended, or of a whole conversation."""

import textwrap
from collections.abc import Callable

from pilotage.critic import commit_message
from pilotage.critic.decider import LooseEnds
from pilotage.engine.core import messages
from pilotage.engine.core.state import State
from pilotage.engine.core.writes import writes_in_order
from pilotage.engine.session import Log, Models, Tree
from pilotage.memento.guidance import instructions
from pilotage.records.changes import Change
from pilotage.records.errors import PilotageError, UsageError
from pilotage.records.events import Committed, Warned
from pilotage.records.remedies import Remedy
from pilotage.tools.changes import diffs, vanished
from pilotage.tools.changes.arithmetic import total
from pilotage.tools.git import commits, repository
from pilotage.tools.git.command import git, ignored_among
from pilotage.tools.tree import private_copies

_SUBJECT_CHARS = 72
_INSTRUCTIONS_ROOM = 16_000


def is_due(log: Log) -> bool:
    state = log.state
    is_new = not state.commit or any(place >= state.committed for place in state.edits.keys() - state.unsure)
    return log.settings.commit and state.status in ("done", "unverified") and bool(state.files) and is_new


def commit(log: Log, tree: Tree) -> None:
    state = log.state
    try:
        _commit(tree, [log], _message(state, log.mask))
    except PilotageError as error:
        raise PilotageError(
            f"Run {state.run} has ended, and its changes are in {tree.root}, but they were not committed. {error}",
            Remedy("commit", f"Commit them yourself, or mend that and run `pilotage resume {state.run}`."),
        ) from None


def commit_conversation(tree: Tree, logs: list[Log], message: str) -> None:
    """`logs` are those of all its runs, oldest first."""
    if not message.strip():
        raise UsageError("The commit message is empty, so nothing was committed.")
    _uncommitted_change(tree, logs)
    try:
        _commit(tree, logs, f"{logs[-1].mask(message).strip()}\n\nPilotage-Run: {logs[-1].state.run}\n")
    except PilotageError as error:
        raise PilotageError(f"Nothing was committed. {error}") from None


def proposed_message(tree: Tree, logs: list[Log], models: Models) -> str:
    """A message from the diff and from what was decided. The call counts for the latest run."""
    change, last = _uncommitted_change(tree, logs), logs[-1].state
    private = private_copies.among(tree.workspace, [change], logs[-1].mask)
    ignored = ignored_among(tree.root, [file.path for file in change])
    change = tuple(file for file in change if file.path not in private and file.path not in ignored)
    subjects = git(tree.root, "log", "-5", "--format=%s") if repository.head(tree.root) else b""
    sections = {
        "Repository instructions": instructions(tree.workspace, [file.path for file in change], _INSTRUCTIONS_ROOM),
        "Task": f"{messages.said(last)}\n{messages.reply(last, brief=True)}",
        "Latest subjects": subjects.decode("utf-8", "replace").strip(),
    }
    return commit_message.write(sections, diffs.unified(tree.workspace, change, context=1), models.ask("summarizer"))


def _uncommitted_change(tree: Tree, logs: list[Log]) -> Change:
    if not (tree.root / ".git").exists():
        raise UsageError(f"{tree.root} is not a git repository, so it can have no commit. Run `git init`.")
    if not (change := total(tree.workspace, _uncommitted(logs))):
        raise UsageError("This conversation has changed nothing since its last commit, so there is nothing to commit.")
    return change


def _uncommitted(logs: list[Log]) -> list[Change]:
    """In the order in which they were written, without those that may be someone else's work."""
    states = {log.state.run: log.state for log in logs}
    return [
        states[run].changes[place]
        for run, place in writes_in_order(log.events() for log in logs)
        if place >= states[run].committed and place not in states[run].unsure - states[run].undone
    ]


def _commit(tree: Tree, logs: list[Log], message: str) -> None:
    last, changes = logs[-1], _uncommitted(logs)
    states = [log.state for log in logs if len(log.state.changes) > log.state.committed]
    if paths := vanished.edits(tree.workspace, total(tree.workspace, changes)):
        raise PilotageError(f"Its work on {', '.join(paths[:10])} is gone, as after a stash or a checkout.")
    tree.secrets.scan()
    private = private_copies.among(tree.workspace, [each for state in states for each in state.changes], last.mask)
    public = [tuple(file for file in change if file.path not in private) for change in changes]
    made = commits.commit(tree.workspace, public, message)
    doubtful = {path for state in states for path in state.paths_of(state.unsure - state.undone)}
    left_out = {
        "git ignores them": ignored_among(tree.root, sorted({path for state in states for path in state.files})),
        "they hold the contents of an ignored file": private,
        "they changed while a command ran, and that may have been you": sorted(doubtful),
    }
    last.emit(*(Warned(f"Not committed, as {why}: {', '.join(paths)}") for why, paths in left_out.items() if paths))
    for log in logs:
        if log is last or len(log.state.changes) > log.state.committed:
            log.emit(Committed(made))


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
