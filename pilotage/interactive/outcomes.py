"""How a run stands when it comes to rest at the prompt, and which command leads on from there."""

from pilotage.engine.core.state import State
from pilotage.ui.terminal import Terminal
from pilotage.ui.text import plain

ABOUT_A_PLAN = "\n/accept carries this plan out. A message discusses it, and /plan edit opens it in your editor."


def show(terminal: Terminal, state: State, has_plan: bool) -> None:
    """`has_plan` says whether the conversation has a plan to accept."""
    terminal.show_leftovers(state)
    terminal.show_outcome(state)
    terminal.sum_up(state)
    if state.commit:
        terminal.say(plain(f"Committed as {state.commit[:12]}.", "dim"))
    if state.has_loose_ends and state.can_reopen:
        terminal.say(plain("/leftovers puts them to you.", "dim"))
    if has_plan and state.start.explores:
        terminal.say(plain(ABOUT_A_PLAN))
