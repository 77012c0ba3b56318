"""Markdown tables from the lines that `cost.py run` writes."""

import json
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from cost_tasks import GROUPS, SETS


class Prices(NamedTuple):
    """Dollars for a million tokens."""

    input: float
    cached: float
    written: float
    output: float

    def plain(self, row: dict) -> float:
        return (row["input_tokens"] * self.input + row["output_tokens"] * self.output) / 1e6

    def caching(self, row: dict) -> float:
        """The peer and the Planner use the cache, and pay for writing all that they do not read from it."""
        asking = row["roles"].get("planner", Counter()) if "roles" in row else row
        cached, written = asking["cached_tokens"], asking["input_tokens"] - asking["cached_tokens"]
        return self.plain(row) + (cached * (self.cached - self.input) + written * (self.written - self.input)) / 1e6


def read(files: list[Path]) -> list[dict]:
    """A later line for the same tool and task replaces an earlier one."""
    rows = [json.loads(line) for file in files for line in file.read_text("utf-8").splitlines() if line]
    if len(models := {row["model"] for row in rows}) > 1:
        raise SystemExit(f"Report on one model at a time, not on {', '.join(sorted(models))}.")
    return [row for _, row in sorted({(row["task"], row["tool"]): row for row in rows}.items())]


def _table(rows: list[dict]) -> str:
    cells = [list(rows[0]), *([str(value) for value in row.values()] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in cells)


def _task(row: dict, prices: Prices) -> dict:
    return {
        "Task": row["task"],
        "Kind": row["kind"],
        "Tool": row["tool"],
        "Passed": "yes" if row["passed"] else "NO",
        "Status": row["status"] + " (suite broken)" * row["false_done"],
        "Calls": row["calls"],
        "Input": row["input_tokens"],
        "Cached": row["cached_tokens"],
        "Output": row["output_tokens"],
        "$": f"{prices.plain(row):.4f}",
        "$ caching": f"{prices.caching(row):.4f}",
        "Seconds": round(row["seconds"]),
    }


def _for_each_pass(rows: list[dict], cost) -> float:
    return sum(map(cost, rows)) / max(sum(row["passed"] for row in rows), 1)


def _summary(rows: list[dict], peers: dict[str, dict], prices: Prices) -> dict:
    shared = [row for row in rows if row["task"] in peers and row["tool"] != "mini"]
    theirs = [peers[row["task"]] for row in shared]

    def ratio(cost) -> str:
        return f"{_for_each_pass(shared, cost) / _for_each_pass(theirs, cost):.2f}" if shared else ""

    def total(name: str) -> int:
        return sum(row.get(name, 0) for row in rows)

    replies = total("coder_first_replies")
    return {
        "Passed": f"{total('passed')}/{len(rows)}",
        "Done, suite broken": total("false_done"),
        "At a gate": f"{total('runs_at_a_gate')}/{total('runs')}" if total("runs") else "",
        "Calls": f"{total('calls') / len(rows):.1f}",
        "$ a pass": f"{_for_each_pass(rows, prices.caching):.4f}",
        "Of mini's": ratio(prices.caching),
        "With no cache": ratio(prices.plain),
        "Coder's first try": f"{total('coder_first_applied')}/{replies}" if replies else "",
    }


def report(rows: list[dict], prices: Prices) -> str:
    parts = [
        f"Dollars for a million tokens: {prices.input:g} input, {prices.cached:g} read from the cache, "
        f"{prices.written:g} written to it, {prices.output:g} output.\n"
        "A pass also bears the cost of the failed tasks. Ratios cover the tasks that both tools ran.",
        _table([_task(row, prices) for row in rows]),
    ]
    peers = {row["task"]: row for row in rows if row["tool"] == "mini"}
    for name in (*SETS, "all"):
        summaries = []
        for group, kinds in GROUPS.items():
            chosen = [row for row in rows if name in (row["set"], "all") and row["kind"] in kinds]
            for tool in sorted({row["tool"] for row in chosen}):
                own = [row for row in chosen if row["tool"] == tool]
                summaries.append({"Tasks": group, "Tool": tool} | _summary(own, peers, prices))
        if summaries:
            parts += [f"## {name.capitalize()}", _table(summaries)]
    return "\n\n".join(parts)
