"""A person's decisions on the leftovers of a refactoring."""

from pilotage.engine.core.state import State
from pilotage.engine.session import Log
from pilotage.records.commands import Settle
from pilotage.records.errors import UsageError
from pilotage.records.events import Event
from pilotage.records.leftovers import LeftoversDecided, RunReopened
from pilotage.records.remedies import Remedy


def settle(log: Log, command: Settle) -> None:
    def events(state: State) -> tuple[Event, ...]:
        decided = _decided(state, command)
        if not state.is_concluded:
            return (decided,)
        if not state.can_reopen:
            raise UsageError(
                f"Run {state.run} has ended where it cannot go on, so nothing was recorded.",
                Remedy("retry", f"Edit those lines yourself, or go back into it with `pilotage retry {state.run}`."),
            )
        return decided, RunReopened()

    log.emit_from(events)


def _decided(state: State, command: Settle) -> LeftoversDecided:
    if command.gate and not (state.gate and state.gate.gate == command.gate):
        raise UsageError(f"Gate {command.gate} of run {state.run} is not open, so this answer was not recorded.")
    sites, see = {site.number: site for site in state.sites}, Remedy("show", f"See `pilotage show {state.run}`.")
    if not (sites or state.unread):
        raise UsageError(f"Run {state.run} has no open leftover and no unread file.", see)
    if unknown := [number for number in (*command.take, *command.leave) if number not in sites]:
        raise UsageError(f"There is no open leftover {unknown[0]}, so nothing was recorded.", see)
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
