"""The status line."""

from collections.abc import Iterable

from rich.cells import cell_len
from rich.text import Text

from pilotage.config import Settings
from pilotage.engine.core.state import State
from pilotage.records.processes import Process
from pilotage.records.spend import Spend
from pilotage.ui import text

_MOST_PROCESSES = 3


def figures(state: State | None, settings: Settings, model: str, width: int, earlier: Spend | None = None) -> str:
    """The longest wording that fits. Step, tokens, cost and budget are the last to go.

    `earlier` is what the conversation's other runs have spent.
    """
    spend, step = (
        state.spend if state else Spend(),
        f"step {state.step.number}" if state else "ready",
    )
    tokens, about = spend.input_tokens + spend.output_tokens, "~" if spend.estimated else ""
    few = about + (
        f"{tokens / 1e6:.1f}M" if tokens >= 1e6 else f"{tokens / 1e3:.0f}k" if tokens >= 1e4 else f"{tokens}"
    )
    cost = _cost(spend)
    daily = [] if settings.daily_budget is None else [f"{text.limit(settings.daily_budget)} a day"]
    if settings.budget is None:
        money, tight = [cost, *(daily or ["no budget"])], cost + "".join(f"/{each}" for each in daily)
    else:
        money, tight = [f"{cost} of {text.limit(settings.budget)}", *daily], f"{cost}/{text.limit(settings.budget)}"
    in_all = [f"{_cost(spend + earlier)} in all"] if earlier and earlier.calls else []
    whole = [step, f"{about}{tokens:,} tokens", *money, *in_all, settings.mode]
    brief = [step, f"{few} tok", tight, settings.mode]
    wordings = (" · ".join([*whole, text.one_line(model)]), " · ".join(whole), " · ".join(brief), "  ".join(brief))
    return next((each for each in wordings if cell_len(each) <= width), fitted("  ".join(brief[:3]), width))


def running(processes: Iterable[Process], width: int) -> list[str]:
    """A line for each background process that runs. Its address is the last to go."""
    rows = []
    for each in (each for each in processes if each.running):
        where = f" {text.one_line(each.urls[0])}" if each.urls else ""
        command = fitted(text.one_line(each.command), max(width - cell_len(where) - 12, 8))
        rows.append(fitted(f"process {each.id}: {command}{where}", width))
    if len(rows) > _MOST_PROCESSES:
        return [*rows[-_MOST_PROCESSES:], fitted(f"and {len(rows) - _MOST_PROCESSES} more; see /processes", width)]
    return rows


def _cost(spend: Spend) -> str:
    return text.dollars(spend.known_usd) + ("+?" if spend.usd is None else "")


def fitted(line: str, width: int) -> str:
    """The line must be safe already."""
    cut = Text(line)
    cut.truncate(max(width, 1), overflow="ellipsis")
    return cut.plain
