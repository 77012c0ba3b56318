"""What real tasks cost with Pilotage and with mini-swe-agent, on any litellm model.

    python benchmarks/cost.py verify
    python benchmarks/cost.py run pilotage --model MODEL --out results/pilotage.jsonl
    python benchmarks/cost.py run mini --model MODEL --out results/mini.jsonl
    python benchmarks/cost.py report results/*.jsonl

It needs git, npm, go and cargo. Releases are fetched into PILOTAGE_BENCHMARKS on first use. mini-swe-agent runs the
model's commands with your rights and no sandbox, and so does the judge with the code that a model wrote.
Leave the held-out tasks unrun, and their files unread, while tuning.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from cost_projects import fresh_copy
from cost_report import Prices, read, report
from cost_tasks import SETS, Task, baseline, judge, load, verify
from cost_tools import TOOLS


def attempt(task: Task, tool: str, model: str, out: Path) -> dict:
    """Prompts, replies and the final diff are kept in a new folder beside `out`."""
    (kept := out.resolve().with_name(f"{out.stem}-records")).mkdir(parents=True, exist_ok=True)
    baseline(task.project)  # a suite that cannot run should stop the benchmark before anything is spent
    records = Path(tempfile.mkdtemp(prefix=f"{task.id}-{tool}-", dir=kept))
    with fresh_copy(task.project) as copy:
        result = TOOLS[tool](copy, [task.ask, *task.follow_ups], model, records)
        (records / "change.diff").write_text(copy.diff(), "utf-8")
        (records / "answer.txt").write_text(result.answer, "utf-8")
        verdict = judge(task, copy, result.answer)
    return {
        "task": task.id,
        "kind": task.kind,
        "language": task.project.language,
        "set": task.set,
        "tool": tool,
        "model": model,
        "passed": verdict.passed,
        "status": result.status,
        "false_done": result.said_done and bool(verdict.broken),
        **result.spend,
        "seconds": round(result.seconds, 1),
        **result.details,
        "unmet": verdict.unmet,
        "broken": verdict.broken,
        "records": f"{kept.name}/{records.name}",
    }


def chosen(options: argparse.Namespace) -> list[Task]:
    tasks = [task for task in load() if options.set in ("all", task.set)]
    if unknown := set(options.only) - {task.id for task in tasks}:
        raise SystemExit(f"Not in --set {options.set}: {', '.join(sorted(unknown))}")
    return [task for task in tasks if not options.only or task.id in options.only]


def run_tasks(options: argparse.Namespace) -> int:
    for task in chosen(options):
        row = attempt(task, options.tool, options.model, options.out)
        # One unbuffered write, so that processes can share a file.
        with options.out.open("ab", buffering=0) as file:
            file.write(f"{json.dumps(row)}\n".encode())
        outcome = f"{'passed' if row['passed'] else 'FAILED'}, {row['status']}, {row['calls']} calls"
        print(f"{task.id}: {outcome}, ${options.prices.caching(row):.4f}", flush=True)
    return 0


def verify_tasks(options: argparse.Namespace) -> int:
    faults = 0
    for task in chosen(options):
        fault = verify(task)
        faults += bool(fault)
        print(f"{task.id}: {fault or 'fails before, passes after'}", flush=True)
    return 1 if faults else 0


def report_files(options: argparse.Namespace) -> int:
    print(report(read(options.files), options.prices))
    return 0


def prices(text: str) -> Prices:
    return Prices(*map(float, text.split(",")))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    running = commands.add_parser("run", help="give tasks to a tool, and append a JSON line for each")
    running.add_argument("tool", choices=TOOLS)
    running.add_argument("--model", required=True)
    running.add_argument("--out", type=Path, required=True)
    running.set_defaults(act=run_tasks)
    verifying = commands.add_parser("verify", help="show that each task fails before its solution and passes after")
    verifying.set_defaults(act=verify_tasks)
    reporting = commands.add_parser("report", help="print tables from the lines of runs")
    reporting.add_argument("files", type=Path, nargs="+")
    reporting.set_defaults(act=report_files)
    for command, default in ((running, "tuning"), (verifying, "all")):
        command.add_argument("--set", choices=(*SETS, "all"), default=default)
        command.add_argument("--only", type=lambda text: text.split(","), default=[], metavar="ID,...")
    for command in (running, reporting):
        meaning = (
            "dollars for a million input tokens, cache reads, cache writes and output tokens (default: %(default)s)"
        )
        command.add_argument("--prices", type=prices, default="3,0.3,3.75,15", help=meaning)
    options = parser.parse_args()
    return options.act(options)


if __name__ == "__main__":
    sys.exit(main())
