"""`pilotage split`: draft a series, check each commit, put it to the person, and commit it.

Each stage leaves an event, so that after a gate or a crash this goes on where it was.
"""

from collections.abc import Iterator, Sequence

from pilotage.engine.actions.trials import ChecksChanged
from pilotage.engine.approvals import gates
from pilotage.engine.approvals.kinds import SeriesGate
from pilotage.engine.approvals.policies import Policies
from pilotage.engine.review.series_building import Builder
from pilotage.engine.session import Log, Models, Tree
from pilotage.records.changes import FileChange
from pilotage.records.codec import digest
from pilotage.records.errors import PilotageError, UsageError
from pilotage.records.events import Committed, RunEnded, Warned
from pilotage.records.series import CheckedCommit, SeriesChecked, SeriesDrafted
from pilotage.reviewer import walkthrough
from pilotage.reviewer.split import drafts, text
from pilotage.tools.git import repository, series, trees
from pilotage.tools.git.trees import Trees

_MOST_NAMED = 10


def advance(log: Log, tree: Tree, models: Models, policies: Policies) -> None:
    """Take the split one stage on."""
    drafted, checked, shown = _progress(log)
    with trees.opened(tree.root, keeps_objects=True) as git:
        made = series.made_so_far(tree.root, drafted.head, _trees(checked)) if drafted else None
        if drafted and checked and made == len(checked.commits):  # only the ending was lost
            _commit(log, git, checked, made)
        elif not drafted or made is None or git.of_working_tree() != drafted.target:
            if drafted:
                log.emit(Warned("HEAD or the working tree has changed, so the series is made anew."))
            _draft(log, tree, models, policies, git)
        elif not checked:
            _check(log, tree, policies, git, drafted)
        elif made or _is_approved(log, tree, git, drafted, checked, shown):
            _commit(log, git, checked, made)


def _progress(log: Log) -> tuple[SeriesDrafted | None, SeriesChecked | None, int]:
    """The latest drafts, what checking made of them, and how many series have been shown."""
    events = [stored.event for stored in log.branch() if isinstance(stored.event, SeriesDrafted | SeriesChecked)]
    drafted = [each for each in events if isinstance(each, SeriesDrafted)]
    checked = events[-1] if events and isinstance(events[-1], SeriesChecked) else None
    return drafted[-1] if drafted else None, checked, len(drafted)


def _trees(checked: SeriesChecked | None) -> list[str]:
    return [commit.tree for commit in checked.commits] if checked else []


def _draft(log: Log, tree: Tree, models: Models, policies: Policies, git: Trees) -> None:
    wanted = log.state.start.split
    assert wanted
    series.require_ready(tree.root)
    log.progress("cutting the change into units")
    parent, target = repository.head(tree.root), git.of_working_tree()
    if target == git.of_commit(parent):
        log.emit(RunEnded("failed", "Nothing differs from HEAD, so there is nothing to split."))
        return
    builder = Builder(log, tree, git, git.of_commit(parent), target)
    builder.approved_checks(policies, wanted.fast)  # the person is asked before the wait for the model
    shown = [unit for unit in builder.parts.units.values() if not tree.workspace.excludes(unit.path)]
    is_asked = wanted.with_model and shown
    by_model = walkthrough.by_purpose(shown, log.state.task, models.ask("reviewer")) if is_asked else ()
    log.emit(SeriesDrafted(parent, target, tuple(drafts.first(builder.parts, by_model))))


def _check(log: Log, tree: Tree, policies: Policies, git: Trees, drafted: SeriesDrafted) -> None:
    assert log.state.start.split
    builder = Builder(log, tree, git, git.of_commit(drafted.head), drafted.target)
    try:
        commits = builder.checked(drafted.drafts, builder.approved_checks(policies, log.state.start.split.fast))
    except ChecksChanged:  # this is performed again, with the new ones
        return
    if git.of_working_tree() != drafted.target:
        raise PilotageError("Files changed while the commits were checked, so nothing was committed.")
    shown = text.written(commits, builder.parts.units, builder.first)
    log.emit(SeriesChecked(tuple(commits), shown, "\n".join(_warnings(tree, builder, commits))))


def _warnings(tree: Tree, builder: Builder, commits: Sequence[CheckedCommit]) -> Iterator[str]:
    """Each is a reason to ask the person, whatever the mode."""
    if failing := [str(number) for number, commit in enumerate(commits, 1) if commit.failing]:
        yield f"Checks newly fail at commit {', '.join(failing)}, and on the working tree too."
    if paths := [file.path for file in builder.subject.change if _adds_secret(tree, file)]:
        yield f"It seems to commit a secret, in {', '.join(paths[:_MOST_NAMED])}. If so, say no, and let git ignore it."


def _adds_secret(tree: Tree, file: FileChange) -> bool:
    old, new = (tree.workspace.source_of(each.blob).lines if each else () for each in (file.before, file.after))
    added = "".join(line for line in new if line not in old)
    return tree.secrets.mask(added) != added


def _is_approved(log: Log, tree: Tree, git: Trees, drafted: SeriesDrafted, checked: SeriesChecked, shown: int) -> bool:
    """A no ends the run, and an edit becomes the next drafts. One that cannot be read is put to the person again."""
    is_as_edited = drafted.by_person and drafted.drafts == tuple(commit.draft for commit in checked.commits)
    if not checked.warning and (log.settings.mode == "auto" or is_as_edited):
        return True
    assert log.state.start.split
    for_person = bool(checked.warning) or not log.state.start.split.with_model
    gate = SeriesGate(f"series {shown}", checked.text, checked.warning, for_person=for_person)
    while (answer := gates.require(log, gate)).approved:
        if (edited := answer.text or gate.content) == checked.text:
            return True
        units = Builder(log, tree, git, git.of_commit(drafted.head), drafted.target).parts.units
        try:
            log.emit(SeriesDrafted(drafted.head, drafted.target, tuple(text.read(edited, units)), by_person=True))
            return False
        except UsageError as error:
            gate = SeriesGate(digest(gate.key), edited, str(error), for_person=True)
    log.emit(RunEnded("failed", f"Nothing was committed. {answer.note}".strip()))
    return False


def _commit(log: Log, git: Trees, checked: SeriesChecked, made: int) -> None:
    commits = checked.commits
    log.progress("committing")
    series.commit(git, [(each.tree, text.message(each.draft, log.state.run)) for each in commits], made)
    listed = series.latest(git.root, len(commits))
    summary = f"Made {len(commits)} {'commit' if len(commits) == 1 else 'commits'}."
    if doubtful := [str(number) for number, each in enumerate(commits, 1) if each.failing or each.gaps]:
        summary += f" The checks do not vouch for number {', '.join(doubtful)}."
    ending = RunEnded("unverified" if doubtful else "done", "\n  ".join([summary, *listed]))
    log.emit(Committed(repository.head(git.root)), ending)
