"""The commands that steer a run, and their options."""

import argparse

from pilotage.cli import flags
from pilotage.cli.flags import Command


def add(command: Command) -> None:
    _answering(command("answer", "steering:answer", "record your answer to the gate a run waits at", of_run=True))
    steer = command("steer", "steering:steer", "give a running or paused run a note, a TODO or another mode", True)
    steer.add_argument("words", nargs="?", metavar="NOTE", help="stays in every later prompt")
    steer.add_argument("--note", default="", metavar="N", help="the same as NOTE")
    steer.add_argument("--todo", default="", metavar="T", help="work that must be done before the run can end")
    flags.modes(steer)
    words = command("words", "steering:words", "list, edit or withdraw what you have said to a run", of_run=True)
    words.add_argument(
        "--edit", nargs=2, action="append", default=[], metavar=("ID", "TEXT"), help="give it a new text"
    )
    words.add_argument("--withdraw", type=int, action="append", default=[], metavar="ID", help="take it back")
    command("pause", "steering:pause", "stop a run that is at work elsewhere, as Ctrl-C would there", of_run=True)
    undo = command("undo", "steering:undo", "take back a run's changes; a second time, put them back", of_run=True)
    undo.add_argument("--step", type=int, metavar="N", help="only those of step N")
    undo.add_argument("--unsure", action="store_true", help="also what changed during a command, and may be yours")
    undo.add_argument("--redo", action="store_true", help="put back what was undone, even if that was only a part")
    retry = command("retry", "steering:retry", "go back to an earlier step or model call, and pause there", True)
    places = retry.add_mutually_exclusive_group()
    places.add_argument("--step", type=flags.step, metavar="N", help="a step's number or label (default: the latest)")
    places.add_argument("--call", type=int, metavar="N", help="just before model call N, as `log` counts")
    retry.add_argument("--note", default="", metavar="N", help="a remark that stays in every later prompt")
    retry.add_argument("--task", "--prompt", metavar="T", help="a new wording of the task, or of a workflow's step")
    retry.add_argument("--set", action="append", default=[], metavar="SECTION=TEXT", help="replace a prompt section")
    retry.add_argument("--drop", action="append", default=[], metavar="SECTION", help="leave a prompt section out")
    retry.add_argument(
        "--for",
        dest="span",
        choices=("call", "run"),
        help="how long changed sections hold (default: the run for --set and --drop, the call for --edit)",
    )
    own = retry.add_mutually_exclusive_group()
    own.add_argument("--plan", metavar="FILE", help="your own plan for the step; - reads standard input")
    own.add_argument("--reply", metavar="FILE", help="your own reply for the call; - reads standard input")
    own.add_argument("--edit", action="store_true", help="edit the prompt and its reply in $EDITOR")
    for each in (undo, retry):
        each.add_argument("--skip-conflicts", action="store_true", help="leave files whose lines were changed since")
    _curating(command("memento", "memento:memento", "list or change a run's working memory", of_run=True))


def _answering(parser: argparse.ArgumentParser) -> None:
    answers = parser.add_mutually_exclusive_group()
    answers.add_argument("--approve", action="store_true", help="say yes")
    answers.add_argument("--reject", action="store_true", help="say no")
    answers.add_argument("--text", metavar="T", help="answer a question, in words or by a choice's number")
    answers.add_argument("--choice", type=int, metavar="N", help="answer a question with its choice number N")
    parser.add_argument("--verbatim", action="store_true", help="take --text as typed, even if it is a choice's number")
    parser.add_argument("--note", default="", metavar="N", help="a remark that stays in the Planner's prompt")
    parser.add_argument(
        "--hunks", type=flags.numbers, metavar="1,3", help="approve or reject only these hunks of a change"
    )
    parser.add_argument(
        "--take",
        type=flags.leftovers,
        action="extend",
        default=[],
        metavar="1,3-5",
        help="write these leftovers' suggestions",
    )
    parser.add_argument(
        "--leave",
        type=flags.leftovers_or_rest,
        action="extend",
        default=[],
        metavar="2,6",
        help="leave these leftovers as they are, or the `rest`",
    )
    parser.add_argument("--accept-unread", action="store_true", help="do without the files that could not be read")
    parser.add_argument("--always", action="store_true", help="from now on, allow this very command in this repository")
    parser.add_argument("--gate", default="", metavar="ID", help="refuse the answer unless this gate is the open one")


def _curating(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--add", action="append", default=[], metavar="WHAT", help="add and pin a path, path:10-20 or symbol"
    )
    for action, summary in (
        ("pin", "show it first, and let no plan forget it"),
        ("unpin", "undo --pin"),
        ("drop", "remove it"),
    ):
        parser.add_argument(f"--{action}", action="append", default=[], metavar="TAG", help=summary)
