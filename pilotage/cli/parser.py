"""The commands and their options. Only argparse is imported, so that `--help` is quick."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from pilotage import __version__
from pilotage.cli import flags, review_flags, series_flags, steering_flags
from pilotage.cli.flags import Command
from pilotage.records.errors import UsageError

_EXIT_CODES = (
    "exit codes: 0 done, 1 not done, 2 bad usage or settings, 3 waiting for an answer, 4 budget reached, "
    "5 changed but unverified, or leftovers are open"
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")


def build() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="pilotage",
        description="A coding assistant that works in small steps you can read and correct, at a known cost. "
        "With no command, it opens a prompt.",
        epilog=_EXIT_CODES,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"pilotage {__version__}")
    flags.common(parser)
    flags.of_a_message(parser)
    flags.running(parser)
    flags.placing(parser)
    parser.set_defaults(folder=Path(), json=False, handler="prompting:prompt")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, handler: str, summary: str, of_run: bool = False) -> argparse.ArgumentParser:
        sub = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.", allow_abbrev=False
        )
        sub.set_defaults(handler=handler)
        if of_run:
            sub.add_argument(
                "run", nargs="?", metavar="RUN", help="a run's id, or its start (default: the latest here)"
            )
        flags.common(sub)
        return sub

    reviewing = review_flags.add, series_flags.add
    for group in (_working, *reviewing, _scaling, steering_flags.add, _reporting, _serving, _upkeep):
        group(command)
    return parser


def refuse_misplaced(argv: Sequence[str], arguments: argparse.Namespace) -> None:
    """The prompt's options mean nothing before a command, where argparse would drop them without a word."""
    if not arguments.command:
        return
    common = _Parser(add_help=False, allow_abbrev=False)
    flags.common(common)
    if (first := common.parse_known_args(argv)[1][0]) != arguments.command:
        raise UsageError(f"{first} goes after the command, as in `pilotage {arguments.command} {first}`.")


def _working(command: Command) -> None:
    run = command("run", "running:run", "carry out a task")
    run.add_argument("task", nargs="?", metavar="TASK", help="what you want done; - reads it from standard input")
    flags.of_a_message(run)
    run.add_argument("--accept", action="store_true", help="carry out the plan that the latest conversation proposes")
    own = command("exec", "running:execute", "run a plan of your own")
    own.add_argument(
        "plan", metavar="PLAN.py", help="a file of Python that calls the plan tools; - reads standard input"
    )
    rename = command("rename", "running:rename", "rename a symbol exactly, with no model")
    rename.add_argument("symbol", metavar="PATH:NAME", help="also PATH:Class.method, or PATH:function.parameter")
    rename.add_argument("new", metavar="NEW", help="the new name")
    _moving(move := command("move", "running:move", "move a file, a folder or symbols exactly, with no model"))
    _rewriting(rewrite := command("rewrite", "running:rewrite", "replace all code of one shape, with no model"))
    flow = command("flow", "running:flow", "run a workflow")
    flow.add_argument("file", metavar="FILE", help="a TOML file, or feature, refactor or security")
    flow.add_argument("task", nargs="?", default="", metavar="TASK", help="what {{task}} stands for")
    flow.add_argument("--show", action="store_true", help="check the workflow and print it, to copy and change")
    resume = command("resume", "running:resume", "go on with a run that was answered or stopped", of_run=True)
    for each in (run, own, rename, move, rewrite, flow, resume):
        flags.running(each)
        flags.placing(each, worktree=each is not resume)
    for each in (own, rename, move, rewrite, resume):
        flags.finishing(each)
    check = command("check", "running:check", "give the verdict on anyone's change, with no model")
    check.add_argument("--base", default="", metavar="REV", help="all since the branch left REV (default: since HEAD)")
    check.add_argument("--prove", action="store_true", help="also list the hunks that no test notices")
    flags.checking(check)
    find = command("find", "looking:find", "list where a name is defined or used")
    find.add_argument("name", metavar="NAME", help="Name, Class.method or path:Name")
    find.add_argument("--references", action="store_true", help="list uses instead of definitions")


def _scaling(command: Command) -> None:
    batch = command("batch", "batching:batch", "apply one task or plan to many repositories, each on a new branch")
    batch.add_argument("repositories", nargs="*", metavar="REPO", help="a repository's folder")
    what = batch.add_mutually_exclusive_group(required=True)
    what.add_argument("--task", metavar="T", help="what you want done in each")
    what.add_argument("--plan", metavar="PLAN.py", help="a plan of your own")
    batch.add_argument("--from", dest="list", metavar="FILE", help="more repositories, one a line")
    batch.add_argument("--jobs", type=int, default=4, metavar="N", help="local processes at once (default: 4)")
    batch.add_argument("--scheduler", default="", metavar="ADDRESS", help="use this Dask cluster instead")
    flags.running(batch)
    flags.finishing(batch)
    flags.running(command("acp", "bridging:acp", "be an editor's agent, by the Agent Client Protocol"))
    command("mcp", "bridging:mcp", "offer the symbol tools and refactorings to other assistants, by MCP")


def _reporting(command: Command) -> None:
    runs = command("runs", "reports:runs", "list runs, newest first")
    runs.add_argument("--limit", type=int, default=30, metavar="N", help="list at most N runs (default: 30)")
    show = command("show", "reports:show", "print a run's steps, diff, cost and open gate", of_run=True)
    show.add_argument("--branches", action="store_true", help="also the steps that a retry left behind")
    command("log", "reports:log", "print a run's raw prompts and replies", of_run=True)
    cost = command("cost", "reports:cost", "sum up tokens, dollars and time")
    cost.add_argument("run", nargs="?", metavar="RUN", help="list this run's calls (default: sum up each run here)")
    cost.add_argument(
        "--by", type=flags.keys, metavar="KEYS", help="sum up by run, role, model or day, or several: day,role"
    )
    cost.add_argument("--csv", action="store_true", help="print CSV")
    for each in (runs, cost):
        each.add_argument("--all", action="store_true", help="in every repository")


def _serving(command: Command) -> None:
    serve = command("serve", "serving:serve", "open a web page on which to start, watch and answer runs")
    serve.add_argument("--port", type=int, default=8765, metavar="N", help="0 takes a free one (default: 8765)")
    serve.add_argument("--host", default="127.0.0.1", metavar="H", help="listen there, to reach it from a phone")
    serve.add_argument("--url", default="", metavar="URL", help="its public address, behind a proxy or tunnel")
    serve.add_argument("--new-token", action="store_true", help="shut out every device that has the old address")
    completion = command("completion", "prompting:completion", "print a script that completes commands in your shell")
    completion.add_argument("shell", choices=("bash", "zsh", "tcsh"))


def _upkeep(command: Command) -> None:
    trust = command("trust", "upkeep:trust", "let this repository's pilotage.toml, as it is now, approve and load code")
    trust.add_argument("--revoke", action="store_true", help="take that back, with every remembered approval here")
    prune = command("prune", "upkeep:prune", "delete old runs of every repository from the store")
    prune.add_argument(
        "--days", type=flags.amount, default=30, metavar="N", help="those untouched for N days (default: 30)"
    )
    prune.add_argument(
        "--size", type=flags.amount, metavar="MB", help="then the oldest that ended, until the store fits"
    )
    command("doctor", "doctor:doctor", "check the set-up, and say what to mend")
    demo = command("demo", "running:demo", "mend a bug in a sample project, in a temporary folder")
    demo.add_argument("--manual", action="store_true", help="approve each plan and change yourself")
    demo.add_argument("--recorded", action="store_true", help="use recorded replies even if you have a model")


def _moving(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", help="PATH, or PATH:NAME,NAME")
    parser.add_argument(
        "target", metavar="TARGET", help="the new path, a folder ending in /, or the module to move into"
    )
    parser.add_argument("--merge", action="store_true", help="move all of a module into an existing one")
    parser.add_argument("--helpers", action="store_true", help="also move what the symbols use in their module")
    parser.add_argument("--reexport", action="store_true", help="keep the symbols importable from their old module")
    parser.add_argument("--into-class", default="", metavar="NAME", help="make the functions static methods of a class")


def _rewriting(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pattern", metavar="PATTERN", help="code with holes, in single quotes: 'old($A, $$$REST)'")
    parser.add_argument("replacement", metavar="REPLACEMENT", help="code that may use those holes; '' deletes")
    parser.add_argument("glob", nargs="?", default="", metavar="GLOB", help="a file, a folder or a glob (default: all)")
