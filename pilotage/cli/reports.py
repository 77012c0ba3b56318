"""The commands that tell about runs."""

import csv
import re
import sys
from argparse import Namespace
from contextlib import closing

from pilotage.engine.core.fold import branch_to, fold
from pilotage.engine.reader import Reader
from pilotage.ui import jsonl, reports, text
from pilotage.ui.terminal import Terminal, console
from pilotage.ui.text import plain


def runs(arguments: Namespace) -> int:
    with closing(Reader()) as reader:
        found = reader.runs(None if arguments.all else arguments.folder)
        states = [reader.state(run) for run in found[: max(arguments.limit, 0)]]
    if arguments.json:
        for state in states:
            jsonl.status(state)
        return 0
    reports.runs(states, with_roots=arguments.all)
    if len(found) > len(states):
        console().print(f"And {len(found) - len(states)} more: raise --limit.")
    return 0


def show(arguments: Namespace) -> int:
    with closing(Reader()) as reader:
        run = reader.find_run(arguments.folder, arguments.run)
        state = fold(events := reader.events(run))
        diff = reader.kept_diff(state)
    if diff is None:
        from pilotage.engine.engine import Engine  # slow to import, and seldom needed here

        with closing(Engine()) as engine:
            diff = engine.diff(run)
    if arguments.json:
        for stored in events:
            jsonl.event(stored)
        jsonl.status(state, diff=diff)
        return 0
    terminal = Terminal(brief=True)
    for stored in events if arguments.branches else branch_to(events):
        terminal(stored)
    if diff:
        terminal.console.print(plain("\nChanges", "bold"), text.diff(diff), sep="\n")
    terminal.finish(state)
    return 0


def log(arguments: Namespace) -> int:
    with closing(Reader()) as reader:
        run = reader.find_run(arguments.folder, arguments.run)
        if not arguments.json:
            reports.log(reader, run)
            return 0
        for number, (stored, call) in enumerate(reports.calls(reader, run), 1):
            prompt = reader.prompt(call)
            messages = [{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}]
            jsonl.event(stored, call=number, sections=prompt.named(), messages=messages)
    return 0


def cost(arguments: Namespace) -> int:
    with closing(Reader()) as reader:
        one = arguments.run and [reader.find_run(arguments.folder, arguments.run)]
        found = one or reader.runs(None if arguments.all else arguments.folder)
        calls = [call for run in found for call in reports.calls(reader, run)]
    keys = arguments.by or (["call", "role", "model"] if arguments.run else ["run"])
    if not (arguments.json or arguments.csv):
        reports.cost(calls, keys)
        return 0
    groups, total = reports.sums(calls, keys)
    records = [dict(zip(keys, group, strict=True)) | jsonl.spend(spend) for group, spend in groups.items()]
    if arguments.json:
        for record in records:
            jsonl.write("cost", **record)
        jsonl.write("total", **jsonl.spend(total))
    else:
        table = csv.DictWriter(sys.stdout, [*keys, *jsonl.spend(total)], lineterminator="\n")
        table.writeheader()
        table.writerows({key: _cell(value) for key, value in record.items()} for record in records)
    return 0


def _cell(value: object) -> object:
    """A spreadsheet would run a text that starts like a formula."""
    return text.safe(re.sub(r"^(?=[=+@-])", "'", value)) if isinstance(value, str) else value
