"""The status line."""

from rich.cells import cell_len
from rich.text import Text

from pilotage.config import Settings
from pilotage.engine.core.state import State
from pilotage.records.spend import Spend
from pilotage.ui import text


def figures(state: State | None, settings: Settings, model: str, width: int) -> str:
    """The longest wording that fits. Step, tokens, cost and budget are the last to go."""
    spend, step = (
        state.spend if state else Spend(),
        f"step {state.step.number}" if state else "ready",
    )
    tokens, about = spend.input_tokens + spend.output_tokens, "~" if spend.estimated else ""
    few = about + (
        f"{tokens / 1e6:.1f}M" if tokens >= 1e6 else f"{tokens / 1e3:.0f}k" if tokens >= 1e4 else f"{tokens}"
    )
    cost = text.dollars(spend.known_usd) + ("+?" if spend.usd is None else "")
    daily = [] if settings.daily_budget is None else [f"{text.limit(settings.daily_budget)} a day"]
    if settings.budget is None:
        money, tight = [cost, *(daily or ["no budget"])], cost + "".join(f"/{each}" for each in daily)
    else:
        money, tight = [f"{cost} of {text.limit(settings.budget)}", *daily], f"{cost}/{text.limit(settings.budget)}"
    whole = [step, f"{about}{tokens:,} tokens", *money, settings.mode]
    brief = [step, f"{few} tok", tight, settings.mode]
    wordings = (" · ".join([*whole, text.one_line(model)]), " · ".join(whole), " · ".join(brief), "  ".join(brief))
    return next((each for each in wordings if cell_len(each) <= width), fitted("  ".join(brief[:3]), width))


def fitted(line: str, width: int) -> str:
    """The line must be safe already."""
    cut = Text(line)
    cut.truncate(max(width, 1), overflow="ellipsis")
    return cut.plain
