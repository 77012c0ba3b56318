"""Runs, their model calls and their memento, laid out for a person."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from functools import reduce
from typing import TYPE_CHECKING

from pilotage.engine.core.fold import branch_to
from pilotage.engine.core.state import State
from pilotage.engine.reader import Reader
from pilotage.records.events import ModelCalled, Stored
from pilotage.records.spend import Spend
from pilotage.ui import standings, tables, text
from pilotage.ui.terminal import console
from pilotage.ui.text import plain

if TYPE_CHECKING:
    from pilotage.memento.entries import Current

Call = tuple[Stored, ModelCalled]
_SPEND_COLUMNS = (">Calls", ">Input", ">Cached", ">Output", ">Seconds", ">Cost")


def calls(reader: Reader, run: str) -> list[Call]:
    return [(stored, stored.event) for stored in reader.events(run) if isinstance(stored.event, ModelCalled)]


def runs(states: list[State], with_roots: bool = False) -> None:
    rows = [
        [
            state.run,
            f"{datetime.fromtimestamp(state.started_at):%m-%d %H:%M}",
            standings.of(state),
            str(state.step.number),
            str(state.iterations),
            f"{state.spend.input_tokens + state.spend.output_tokens:,}",
            _cost(state.spend),
            (f"{state.start.root}: " if with_roots else "") + " ".join(state.title.split())[:100],
        ]
        for state in states
    ]
    tables.show(("Run", "Started", "Status", ">Steps", ">Iterations", ">Tokens", ">Cost", "Task"), rows, "No runs yet.")


def log(reader: Reader, run: str, only: int | None = None) -> None:
    out, made = console(), calls(reader, run)
    current = {stored.seq for stored in branch_to(reader.events(run))}
    for number, (stored, call) in enumerate(made, 1):
        if only not in (None, number):
            continue
        prompt = reader.prompt(call)
        spend = Spend().plus(call)
        figures = f"{text.tokens(spend)}, {call.seconds:.1f} s, {text.cost(spend)}"
        figures = "amended by you" if call.amended else figures
        figures += " (left behind by a retry)" if stored.seq not in current else ""
        out.print(plain(f"=== Call {number}: {call.role}, {call.model}, {figures}", "bold"))
        reply = "reply, cut off" if call.cut_off else "reply"
        for title, body in (
            ("system", prompt.system),
            ("user", prompt.user),
            ("thinking", call.thinking),
            (reply, call.reply),
            ("error", call.error),
        ):
            if body or title == reply:
                out.print(plain(f"--- {title}", "cyan"), plain(body.rstrip("\n")), sep="\n")
        out.print()
    if not made:
        out.print("This run called no model.")


def sums(made: list[Call], keys: Sequence[str]) -> tuple[dict[tuple[str | int, ...], Spend], Spend]:
    """The spend for each value of the keys, and in all."""
    groups: dict[tuple[str | int, ...], Spend] = {}
    for number, (stored, call) in enumerate(made, 1):
        day = f"{datetime.fromtimestamp(stored.time):%Y-%m-%d}"
        known: dict[str, str | int] = {
            "call": number,
            "run": stored.run,
            "role": call.role,
            "model": call.model,
            "day": day,
        }
        group = tuple(known[key] for key in keys)
        groups[group] = groups.get(group, Spend()).plus(call)
    return groups, reduce(Spend.plus, (call for _, call in made), Spend())


def cost(made: list[Call], keys: Sequence[str]) -> None:
    groups, total = sums(made, keys)
    rows = [[*map(str, group), *_figures(spend)] for group, spend in groups.items()]
    rows.append(["Total", *[""] * (len(keys) - 1), *_figures(total)])
    tables.show((*map(str.title, keys), *_SPEND_COLUMNS), rows, "")
    if total.unpriced_calls:
        console().print('Some prices are unknown. Give them under [models."NAME"] in your settings for later calls.')
    if total.estimated:
        console().print("~ marks estimates, for replies that came without token counts.")


def memento(entries: list[tuple[Current, int]]) -> None:
    rows = []
    for each, tokens in entries:
        places = [f.place for f in each.fragments] + [f"{f.place} (stale)" for f in each.stale]
        holds = ", ".join(places[:3]) + (f" and {len(places) - 3} more" if len(places) > 3 else "")
        rows.append(
            [
                each.entry.tag,
                "pinned" if each.entry.pinned else "",
                f"{tokens:,}",
                holds or " ".join(each.text[:60].split()),
            ]
        )
    tables.show(("Tag", "", ">Tokens", "Holds"), rows, "The memento is empty.")


def _cost(spend: Spend) -> str:
    return (
        "unknown"
        if spend.usd is None and not spend.known_usd
        else text.dollars(spend.known_usd) + (" + unknown" if spend.usd is None else "")
    )


def _figures(spend: Spend) -> list[str]:
    counts = [
        f"{'~' if spend.estimated else ''}{count:,}"
        for count in (spend.input_tokens, spend.cached_tokens, spend.output_tokens)
    ]
    return [str(spend.calls), *counts, f"{spend.seconds:.1f}", _cost(spend)]
