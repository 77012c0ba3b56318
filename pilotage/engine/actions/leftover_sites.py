"""Where a run's `code` leftovers stand in the tree, and a person's decisions on them."""

import re
from collections.abc import Iterator, Sequence

from pilotage.engine.run import Run
from pilotage.engine.core.state import State
from pilotage.records.commands import Settle
from pilotage.records.errors import UsageError
from pilotage.records.events import Event
from pilotage.records.fragments import Fragment
from pilotage.records.leftovers import LeftoversDecided, LeftoversListed, RunReopened, Site
from pilotage.records.reports import Leftover
from pilotage.tools.text.align import merge
from pilotage.tools.changes.line_tracker import LineTracker, Passage
from pilotage.tools.text.source import readable
from pilotage.tools.tree.workspace import Workspace


def current(run: Run) -> list[Site]:
    """Those of the written refactorings whose lines nobody has edited. Some may have been left or taken."""
    return list(_current(run.state, run.workspace))


def _current(state: State, workspace: Workspace) -> Iterator[Site]:
    tracker, known = LineTracker(workspace), state.leftovers
    standing = [place for place in state.edits if place not in state.undone]
    for place in (place for place in known.written if place in standing):
        refactored, later = known.written[place], [each for each in standing if each > place]
        passages = [Passage(state.changes[each], each in known.mechanical) for each in later]
        mended = {number for each in later for number in known.mechanical.get(each, ())}
        for number, leftover in zip(refactored.numbers, refactored.report.code_leftovers, strict=False):
            if number not in mended and (now := tracker.track(leftover, passages)):
                yield site_of(workspace, number, leftover, now)


def site_of(workspace: Workspace, number: int, leftover: Leftover, now: Fragment) -> Site:
    """If the line has been reworded, its suggestion is too, or else it lapses."""
    was, text = (
        workspace.source_of(each.version).text(each.start, each.start).rstrip("\n") for each in (leftover, now)
    )
    suggestion = readable(leftover.suggestion)
    if suggestion and text != was:
        tokens, is_clean = merge(*(re.findall(r"\w+|\s+|.", line) for line in (was, suggestion, text)))
        suggestion = "".join(tokens) if is_clean else ""
    return Site(
        number, now.path, now.start, now.version, text, leftover.reason, "" if suggestion == text else suggestion
    )


def listing(run: Run, sites: Sequence[Site]) -> tuple[LeftoversListed, ...]:
    """The event that lists them, unless the latest one does."""
    event = run.secrets.mask_record(LeftoversListed(tuple(sites)))
    return () if event.sites == run.state.leftovers.sites else (event,)


def settle(run: Run, command: Settle) -> None:
    def events(state: State) -> tuple[Event, ...]:
        decided = _decided(state, command)
        if not state.is_concluded:
            return (decided,)
        if not state.can_reopen:
            raise UsageError(
                f"Run {state.run} has ended where it cannot go on, so nothing was recorded. "
                f"Edit those lines yourself, or go back into it with `pilotage retry {state.run}`."
            )
        return decided, RunReopened()

    run.emit_from(events)


def _decided(state: State, command: Settle) -> LeftoversDecided:
    if command.gate and not (state.gate and state.gate.gate == command.gate):
        raise UsageError(f"Gate {command.gate} of run {state.run} is not open, so this answer was not recorded.")
    sites, see = {site.number: site for site in state.sites}, f"See `pilotage show {state.run}`."
    if not (sites or state.unread):
        raise UsageError(f"Run {state.run} has no open leftover and no unread file. {see}")
    if unknown := [number for number in (*command.take, *command.leave) if number not in sites]:
        raise UsageError(f"There is no open leftover {unknown[0]}, so nothing was recorded. {see}")
    if both := set(command.take) & set(command.leave):
        raise UsageError(f"Leftover {min(both)} cannot be both taken and left. Choose one.")
    if bare := [number for number in command.take if not sites[number].suggestion]:
        raise UsageError(
            f"Leftover {bare[0]} has no suggestion to take, so nothing was recorded. "
            f"Edit {sites[bare[0]].place} yourself, or leave it."
        )
    if command.accept_unread and not state.unread:
        raise UsageError(f"Run {state.run} has no unread file to accept. Leave that out.")
    rest = [site.number for site in state.open_leftovers if command.leave_rest and site.number not in command.take]
    left = tuple(dict.fromkeys([*command.leave, *rest]))
    decided = LeftoversDecided(command.take, left, state.unread if command.accept_unread else ())
    if decided == LeftoversDecided():
        raise UsageError("That decides nothing. Name leftovers to take or to leave, or accept the unread files.")
    return decided
