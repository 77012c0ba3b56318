"""Putting the open leftovers and unread files to the person at the terminal, one by one."""

from pilotage.engine.engine import Engine
from pilotage.records.commands import Settle
from pilotage.ui import leftovers
from pilotage.ui.choosing import choose
from pilotage.ui.terminal import Terminal
from pilotage.ui.text import plain


def walk(terminal: Terminal, engine: Engine, run: str) -> bool:
    """Record what the person decides, even if they break off. Says whether there was anything."""
    state, accepts = engine.state(run), False
    sites, take, leave = state.open_leftovers, list[int](), list[int]()
    try:
        for at, site in enumerate(sites):
            terminal.say(plain(f"\nLeftover {at + 1} of {len(sites)}", "bold"), *leftovers.site_lines(site))
            offered = ["take"] if site.suggestion else []
            choice = choose(*offered, "leave", "skip", *(["rest: leave all"] if at + 1 < len(sites) else []), "done")
            if choice == "take":
                take.append(site.number)
            elif choice == "leave":
                leave.append(site.number)
            elif choice != "skip":
                leave += [each.number for each in sites[at:] if choice != "done"]
                break
        if state.unread:
            terminal.say(plain("\nThese may hold a use, and could not be read:", "bold"))
            terminal.say(*(plain(f"  {file}") for file in state.unread))
            accepts = choose("accept", "skip") == "accept"
    finally:
        if has_decided := bool(take or leave or accepts):
            engine.submit(Settle(run, tuple(take), tuple(leave), accept_unread=accepts))
    return has_decided
