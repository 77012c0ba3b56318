"""A run's open leftovers and unread files, in words and as data."""

from collections.abc import Iterator
from typing import Any

from rich.text import Text

from pilotage.engine.approvals.kinds import ChangeGate
from pilotage.engine.core.state import State
from pilotage.records.leftovers import Site
from pilotage.ui.text import count, plain

MOST_LISTED = 20
_LINE_CHARS = 300


def as_data(state: State) -> dict[str, Any]:
    fields = ("number", "path", "line", "text", "reason", "suggestion")
    sites = [{name: getattr(site, name) for name in fields} for site in state.open_leftovers]
    return {"leftovers": sites, "unread": list(state.unread)}


def are_at_gate(state: State) -> bool:
    """Whether the open gate is that of a refactoring, with something to decide besides."""
    is_change = state.gate and state.gate.kind == ChangeGate.kind
    return bool(is_change and state.step.pending.refactored and state.has_loose_ends)


def as_text(state: State, most: int = MOST_LISTED) -> str:
    return "\n".join(line.plain for line in lines(state, most)).strip()


def lines(state: State, most: int | None = MOST_LISTED) -> Iterator[Text]:
    sites, unread, see = state.open_leftovers, state.unread, f"`pilotage show {state.run}` lists all"
    if sites:
        order = ", the most likely first" if len(sites) > 1 else ""
        yield Text(f"\n{count(len(sites), 'leftover')} in code, not proven and so not changed{order}:", "bold")
    for site in sites[:most]:
        yield from site_lines(site)
    if most and len(sites) > most:
        yield Text(f"  and {len(sites) - most} more; {see}", "dim")
    if unread:
        yield Text(f"\n{count(len(unread), 'file')} that may hold a use could not be read:", "bold")
    yield from (plain(f"  {file}") for file in unread[:most])
    if most and len(unread) > most:
        yield Text(f"  and {len(unread) - most} more; {see}", "dim")


def site_lines(site: Site) -> Iterator[Text]:
    yield Text.assemble((f"  {site.number}. ", "bold magenta"), plain(site.place, "cyan"), plain(f": {site.reason}"))
    yield plain(f"       is:    {site.text.strip()[:_LINE_CHARS]}")
    if site.suggestion:
        yield plain(f"       take:  {site.suggestion.strip()[:_LINE_CHARS]}", "green")


def options(state: State) -> str:
    """The options of `pilotage answer` that apply."""
    sites = state.open_leftovers
    take = ["--take N,N"] if any(site.suggestion for site in sites) else []
    leave = ["--leave N,N"] if sites else []
    return " ".join([*take, *leave, *(["--accept-unread"] if state.unread else [])])


def advice(state: State) -> str:
    """What can be done about them, once the run has ended."""
    if not (state.has_loose_ends and state.can_reopen):
        return ""
    run, ways = state.run, [f"Decide with: pilotage answer {state.run} {options(state)}"]
    if state.open_leftovers:
        ways += [f"Then, or after editing them yourself: pilotage resume {run}"]
        ways += [f"Or let a model decide: pilotage resume {run} --finish"]
    else:
        ways += [f"Then: pilotage resume {run}"]
    return "\n".join(ways)
