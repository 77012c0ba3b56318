"""Seeing to the `code` leftovers: writing the suggestions that the person took, and handing the rest to the Coder."""

from pilotage.coder import leftovers as coder
from pilotage.engine.actions import leftover_sites
from pilotage.engine.actions.write import land
from pilotage.engine.run import Run
from pilotage.records.changes import Change, Version
from pilotage.records.errors import PilotageError, ToolError
from pilotage.records.leftovers import BatchAnswered, BatchBegan, LeftoversChecked, Site
from pilotage.records.policies import ToolCall
from pilotage.tools.changes import diffs

MOST_BATCHES = 25


def advance(run: Run, with_coder: bool) -> None:
    """Do the next piece of that work. With none left, list what is still open."""
    if not run.step.is_in_batch and not _begin_batch(run, with_coder):
        return
    batch = run.step.pending.batch
    assert batch
    if not run.step.pending.batch_answer:
        run.emit(_taken(run, batch.sites) if batch.by == "person" else _coded(run, batch.sites))
    answer = run.step.pending.batch_answer
    assert answer
    if answer.change:
        call = ToolCall(
            "coder" if batch.by == "coder" else "edit", {"leftovers": [site.number for site in batch.sites]}
        )
        land(run, call, lambda: answer.change, is_approved=batch.by == "person")


def _begin_batch(run: Run, with_coder: bool) -> bool:
    known, sites = run.state.leftovers, leftover_sites.current(run)
    taken = [site for site in sites if site.number in known.taken]
    if lapsed := [site for site in taken if not _can_take(run, site)]:
        why = f"The suggestion for {lapsed[0].place} no longer fits its line, so it was not written."
        run.emit(BatchBegan((lapsed[0],), "person"), BatchAnswered(trouble=why))
        return False
    if taken:
        # A second one on the same line waits, and is then fitted to what the first made of it.
        run.emit(BatchBegan(tuple({site.place: site for site in reversed(taken)}.values())[::-1], "person"))
        return True
    stuck = {site.number for batch, answer in run.step.batches if answer.trouble for site in batch.sites}
    due = [site for site in sites if site.number not in known.left and site.number not in stuck]
    due = [site for site in due if known.is_for_coder(site)] if with_coder else []
    if links := tuple(site for site in due if (run.root / site.path).is_symlink()):
        why = f"The Coder cannot edit a link: {', '.join(site.path for site in links[:10])}."
        run.emit(BatchBegan(links, "coder"), BatchAnswered(trouble=why))
        return False
    if due and known.batches < MOST_BATCHES:
        run.emit(BatchBegan(coder.next_batch(run.workspace, due, run.settings.memento_tokens), "coder"))
        return True
    listing = leftover_sites.listing(run, sites)
    if due:
        run.emit(*listing)
        raise PilotageError(f"The Coder has been given {MOST_BATCHES} batches of leftovers, and {len(due)} remain.")
    # A decision that came in meanwhile is yet to be carried out.
    run.emit_from(lambda latest: (*listing, LeftoversChecked()) if latest.leftovers == known else ())
    return False


def _can_take(run: Run, site: Site) -> bool:
    try:
        run.workspace.source_of(site.version).retyped(site.line, site.line, site.suggestion.split("\n"))
    except ToolError:  # it would lose a byte that is not UTF-8
        return False
    return bool(site.suggestion)


def _taken(run: Run, sites: tuple[Site, ...]) -> BatchAnswered:
    workspace, files = run.workspace, []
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


def _coded(run: Run, sites: tuple[Site, ...]) -> BatchAnswered:
    state, numbers = run.state, {site.number for site in sites}
    done = [
        coder.Done(f"{each.call}\n{each.report.summary}", _sample(run, state.changes[place], each.report.summary))
        for place, each in state.leftovers.written.items()
        if numbers.intersection(each.numbers)
    ]
    is_retry = any(state.leftovers.tries.get(number, 0) > 1 for number in numbers)
    memento = [each for each in run.memento() if is_retry or each.entry.pinned]
    task = "" if state.own_plan else state.task
    request = coder.Request(task, run.notes(), sites, done, memento, run.settings.memento_tokens)
    return coder.finish(run.workspace, request, run.ask("coder"), run.secrets.unmask)


def _sample(run: Run, change: Change, summary: str) -> str:
    """The diff of a few files, those that the summary names first."""
    files = sorted((file for file in change if file.before and file.after), key=lambda file: file.path not in summary)
    return diffs.unified(run.workspace, tuple(files[:3]), context=0)
