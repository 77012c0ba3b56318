"""`batch`."""

from argparse import Namespace
from pathlib import Path

from pilotage.batch.job import Outcome
from pilotage.batch.pool import outcomes
from pilotage.cli import flags
from pilotage.cli.inputs import read_text
from pilotage.records import codec
from pilotage.records.commands import Start
from pilotage.records.errors import UsageError
from pilotage.tools.git.command import find_root
from pilotage.ui import jsonl, tables, text
from pilotage.ui.terminal import console

# The exit code is that of the first of these that any repository has.
_WORST_FIRST = (1, 4, 3, 5, 0)


def batch(arguments: Namespace) -> int:
    names = arguments.repositories + (read_text(arguments.list).split("\n") if arguments.list else [])
    given = [arguments.folder / Path(name.strip()).expanduser() for name in names if name.strip()[:1] not in ("", "#")]
    if not (folders := list(dict.fromkeys(find_root(each) if each.is_dir() else each.absolute() for each in given))):
        raise UsageError("Name some repositories, or a file that lists them with --from.")
    options = flags.options(arguments)
    budget, plan = options.pop("budget", None), read_text(arguments.plan) if arguments.plan else None
    start = Start(Path(), arguments.task if plan is None else f"exec {Path(arguments.plan).name}", plan, options)
    ended: dict[str, Outcome] = {}
    for outcome in outcomes(start, folders, budget, max(arguments.jobs, 1), arguments.scheduler):
        ended[outcome.repository] = outcome
        if arguments.json:
            jsonl.write("repository", **codec.dump(outcome))
        else:
            console().print(text.plain(f"[{len(ended)}/{len(folders)}] {outcome.repository}: {_status(outcome)}"))
    costs = [each.usd for each in ended.values()]
    total = None if None in costs else round(sum(filter(None, costs)), 10)
    code = min((each.exit_code for each in ended.values()), key=_WORST_FIRST.index)
    if arguments.json:
        jsonl.write("batch", repositories=len(ended), usd=total, exit_code=code)
        return code
    rows = [
        [Path(each.repository).name, _status(each), text.dollars(each.usd), each.run, each.branch, _why(each)]
        for each in (ended[str(folder)] for folder in folders)
    ]
    console().print()
    columns = ("Repository", "Outcome", ">Cost", "Run", "Branch", "Note")
    tables.show(columns, [*rows, ["Total", "", text.dollars(total), "", "", ""]], "")
    if any(each.status == "waiting" for each in ended.values()):
        console().print("Answer a waiting run with `pilotage resume RUN`.")
    if any(each.leftovers or each.unread for each in ended.values()):
        console().print("`pilotage show RUN` lists what is open. With --finish a model decides on leftovers in code.")
    return code


def _status(outcome: Outcome) -> str:
    return outcome.status + (" before" if outcome.skipped else "")


def _why(outcome: Outcome) -> str:
    is_told = outcome.exit_code not in (0, 5) or outcome.leftovers or outcome.unread
    return " ".join(outcome.summary.split())[:200] if is_told else ""
