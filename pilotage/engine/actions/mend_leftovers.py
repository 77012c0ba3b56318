"""Seeing to the `code` leftovers: writing the suggestions that the person took, and handing the rest to the Coder."""

from pilotage.coder import leftovers as coder
from pilotage.engine.actions import context, leftover_sites
from pilotage.engine.actions.write import write_change
from pilotage.engine.approvals.policies import Policies
from pilotage.engine.session import Log, Models, Tree
from pilotage.records.changes import Change, Version
from pilotage.records.errors import PilotageError, ToolError
from pilotage.records.leftovers import BatchAnswered, BatchBegan, LeftoversChecked, Site
from pilotage.records.policies import ToolCall
from pilotage.tools.changes import diffs

MOST_BATCHES = 25


def advance(log: Log, tree: Tree, models: Models, policies: Policies, with_coder: bool) -> None:
    """Do the next piece of that work. With none left, list what is still open."""
    if not log.step.is_in_batch and not _begin_batch(log, tree, with_coder):
        return
    batch = log.step.pending.batch
    assert batch
    if not log.step.pending.batch_answer:
        log.emit(
            _taken(tree, batch.sites) if batch.by == "person" else _coded(log, tree, models, policies, batch.sites)
        )
    answer = log.step.pending.batch_answer
    assert answer
    if answer.change:
        call = ToolCall(
            "coder" if batch.by == "coder" else "edit", {"leftovers": [site.number for site in batch.sites]}
        )
        write_change(log, tree, policies, call, lambda: answer.change, is_approved=batch.by == "person")


def _begin_batch(log: Log, tree: Tree, with_coder: bool) -> bool:
    known, sites = log.state.leftovers, leftover_sites.current(log, tree)
    taken = [site for site in sites if site.number in known.taken]
    if lapsed := [site for site in taken if not _can_take(tree, site)]:
        why = f"The suggestion for {lapsed[0].place} no longer fits its line, so it was not written."
        log.emit(BatchBegan((lapsed[0],), "person"), BatchAnswered(trouble=why))
        return False
    if taken:
        # A second one on the same line waits, and is then fitted to what the first made of it.
        log.emit(BatchBegan(tuple({site.place: site for site in reversed(taken)}.values())[::-1], "person"))
        return True
    stuck = {site.number for batch, answer in log.step.batches if answer.trouble for site in batch.sites}
    due = [site for site in sites if site.number not in known.left and site.number not in stuck]
    due = [site for site in due if known.is_for_coder(site)] if with_coder else []
    if links := tuple(site for site in due if (tree.root / site.path).is_symlink()):
        why = f"The Coder cannot edit a link: {', '.join(site.path for site in links[:10])}."
        log.emit(BatchBegan(links, "coder"), BatchAnswered(trouble=why))
        return False
    if due and known.batches < MOST_BATCHES:
        log.emit(BatchBegan(coder.next_batch(tree.workspace, due, log.settings.memento_tokens), "coder"))
        return True
    listing = leftover_sites.listing(log, tree, sites)
    if due:
        log.emit(*listing)
        raise PilotageError(f"The Coder has been given {MOST_BATCHES} batches of leftovers, and {len(due)} remain.")
    # A decision that came in meanwhile is yet to be carried out.
    log.emit_from(lambda latest: (*listing, LeftoversChecked()) if latest.leftovers == known else ())
    return False


def _can_take(tree: Tree, site: Site) -> bool:
    try:
        tree.workspace.source_of(site.version).retyped(site.line, site.line, site.suggestion.split("\n"))
    except ToolError:  # it would lose a byte that is not UTF-8
        return False
    return bool(site.suggestion)


def _taken(tree: Tree, sites: tuple[Site, ...]) -> BatchAnswered:
    workspace, files = tree.workspace, []
    by_file: dict[tuple[str, str], list[Site]] = {}
    for site in sites:
        by_file.setdefault((site.path, site.version), []).append(site)
    for (path, version), own in by_file.items():
        source, now = workspace.source_of(version), workspace.version(path)
        lines = list(source.lines)
        for site in sorted(own, key=lambda site: -site.line):
            lines[site.line - 1 : site.line] = source.retyped(site.line, site.line, site.suggestion.split("\n"))
        before = Version(version, now.mode) if now else Version(version)
        files.append(workspace.changed_to(path, before, source.with_lines(lines).data))
    return BatchAnswered(tuple(files))


def _coded(log: Log, tree: Tree, models: Models, policies: Policies, sites: tuple[Site, ...]) -> BatchAnswered:
    state, numbers = log.state, {site.number for site in sites}
    done = [
        coder.Done(f"{each.call}\n{each.report.summary}", _sample(tree, state.changes[place], each.report.summary))
        for place, each in state.leftovers.written.items()
        if numbers.intersection(each.numbers)
    ]
    is_retry = any(state.leftovers.tries.get(number, 0) > 1 for number in numbers)
    memento = [each for each in context.memento(log, tree) if is_retry or each.entry.pinned]
    task = "" if state.own_plan else state.task
    request = coder.Request(task, state.all_notes, sites, done, memento, log.settings.memento_tokens, policies.readable)
    return coder.finish(tree.workspace, request, models.ask("coder"), tree.secrets.unmask)


def _sample(tree: Tree, change: Change, summary: str) -> str:
    """The diff of a few files, those that the summary names first."""
    files = sorted((file for file in change if file.before and file.after), key=lambda file: file.path not in summary)
    return diffs.unified(tree.workspace, tuple(files[:3]), context=0)
