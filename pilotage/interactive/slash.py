"""The slash commands."""

import difflib
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from rich.text import Text

from pilotage import config
from pilotage.critic import checks
from pilotage.critic.detect import detect
from pilotage.interactive import mentions
from pilotage.interactive.helm import Helm
from pilotage.memento import entries
from pilotage.records.commands import Curate, Retry, Skip, Steer, Undo
from pilotage.records.errors import UsageError
from pilotage.records.reviews import Scope
from pilotage.ui import leftover_dialog, narration, reports, text

_SKIP = "--skip-conflicts"
_UNSURE = "--unsure"
_MODES = ("manual", "critic", "auto")
_ACTIONS: tuple[Literal["add", "pin", "unpin", "drop"], ...] = ("add", "pin", "unpin", "drop")
_KEYS = {
    "@path @symbol": "pin it into the memento",
    "Alt-Enter": "begin a new line; so does \\ Enter",
    "Up, Ctrl-R": "recall or search earlier lines",
    "Ctrl-C": "pause the run, or clear the line",
    "Ctrl-D": "leave",
}


@dataclass(frozen=True)
class Slash:
    """`takes` is the pattern of its arguments, whose groups `act` is given. `words` are offered for completion."""

    act: Callable[..., None]
    summary: str
    usage: str = ""
    takes: str = ""
    words: tuple[str, ...] = ()


def is_command(line: str) -> bool:
    """A task may begin with an absolute path."""
    return bool(re.match(r"/[\w?]*(\s|\Z)", line))


def carry_out(helm: Helm, line: str) -> None:
    name, *rest = line[1:].split(maxsplit=1) or ["help"]
    if not (command := COMMANDS.get(name := {"?": "help", "exit": "quit", "todos": "todo"}.get(name, name))):
        close = "".join(f" Did you mean /{each}?" for each in difflib.get_close_matches(name, COMMANDS, 1))
        raise UsageError(f"There is no command /{name:.40}.{close} /help lists them.")
    if not (match := re.fullmatch(command.takes, "".join(rest), re.DOTALL)):
        raise UsageError(f"/{name} does not take {''.join(rest)!r:.60}. Write: /{name} {command.usage}".rstrip())
    command.act(helm, *match.groups(""))


def pin(helm: Helm, target: str) -> None:
    """Into the memento of the run under way, or else of the next."""
    if helm.unfinished:
        helm.send(lambda run: Curate(run, "add", target))
    elif target not in helm.pins:
        helm.pins.append(target)
    helm.tell(f"  pinned {target}", "cyan")


def _memento(helm: Helm, word: str, target: str) -> None:
    target = target if not target.startswith("@") else next(iter(mentions.targets(target)), target)
    if word == "add":
        entries.named(helm.workspace(), target)
        pin(helm, target)
        return
    if target in helm.pins:
        helm.pins = [each for each in helm.pins if each != target or word == "pin"]
    elif action := next((each for each in _ACTIONS if each == word), None):
        helm.send(lambda run: Curate(run, action, target))
    if helm.state or not helm.pins:
        reports.memento(helm.engine.memento(helm.state.run) if helm.state else [])
    if helm.pins:
        helm.tell(f"Pinned for the next task: {', '.join(helm.pins)}", "")


def _todo(helm: Helm, todo: str) -> None:
    if todo and not helm.unfinished:
        raise UsageError("No run is under way to take a TODO. Type it as a task.")
    if todo:
        helm.send(lambda run: Steer(run, todo=todo))
    else:
        todos = helm.state.todos if helm.state else {}
        helm.tell("\n".join(f"TODO {number}: {each}" for number, each in todos.items()) or "No TODO is open.", "")


def _diff(helm: Helm) -> None:
    diff = helm.engine.diff(helm.task().run)
    helm.terminal.say(text.diff(diff) if diff else Text("This run has changed nothing."))


def _undo(helm: Helm, step: str, flags: str) -> None:
    helm.require_rest()
    state = helm.engine.submit(Undo(helm.task().run, int(step) if step else None, _SKIP in flags, _UNSURE in flags))
    helm.catch_up()
    helm.tell(f"/undo{f' {step}' if step else ''} again {'takes it back' if state.undos[-1].redo else 'puts it back'}.")


def _retry(helm: Helm, step: str, skip: str, note: str) -> None:
    helm.require_rest()
    helm.engine.submit(Retry(helm.task().run, int(step) if step else None, note=note, skip_conflicts=bool(skip)))
    _go_on(helm)


def _resume(helm: Helm, prefix: str) -> None:
    helm.require_rest()
    if prefix or not helm.state:
        if not helm.engine.runs(helm.folder):
            raise UsageError("There is no run here yet. Type a task.")
        state = helm.engine.state(helm.engine.find_run(helm.folder, prefix, lambda state: not state.start.only_looks))
        if state.start.only_looks or state.start.root != str(helm.root):
            raise UsageError(f"Run {state.run} is no task of this repository. See /runs.")
        helm.take_up(state.run)
        helm.tell(f"Run {state.run}: {state.title}", "bold")
    if (state := helm.task()).ended and not (state.has_loose_ends and state.can_reopen):
        helm.terminal.say(narration.outcome(state))
        helm.tell("Type a follow-up, which keeps its memento, or /retry.")
    else:
        _go_on(helm)


def _leftovers(helm: Helm) -> None:
    helm.require_rest()
    if not (state := helm.task()).has_loose_ends:
        raise UsageError("This task has no open leftover and no unread file.")
    if state.ended and not state.can_reopen:
        raise UsageError("This run has ended where it cannot go on. Edit those lines yourself, or use /retry.")
    with suppress(EOFError):
        if leftover_dialog.walk(helm.terminal, helm.engine, state.run) and not state.gate:
            helm.catch_up()
            _go_on(helm)


def _go_on(helm: Helm) -> None:
    """With what was set at this prompt while the run was not under way."""
    state = helm.task()
    if newer := {key: value for key, value in helm.options.items() if state.options.get(key) != value}:
        helm.engine.submit(Steer(state.run, options=newer))
    helm.resume()


def _new(helm: Helm) -> None:
    helm.require_rest()
    left = f" /resume {helm.state.run} takes the last one up again." if helm.state else ""
    helm.take_up("")
    helm.pins = []
    helm.tell(f"The next task starts with an empty memento.{left}")


def _cost(helm: Helm) -> None:
    if not (calls := [call for run in helm.runs for call in reports.calls(helm.engine, run)]):
        helm.tell("No model has been called yet.", "")
    else:
        reports.cost(calls, ("run", "role"))


def _log(helm: Helm, which: str) -> None:
    run = helm.runs[-1] if helm.runs else helm.task().run
    made = len(reports.calls(helm.engine, run))
    if which.isdecimal() and not 0 < int(which) <= made:
        raise UsageError(f"There is no call {which}: the run made {made}. /log all prints every one.")
    reports.log(helm.engine, run, None if which == "all" else int(which or made))
    if made > 1 and not which:
        helm.tell(f"That was the last of {made} calls. See others with /log N or /log all.")


def _runs(helm: Helm) -> None:
    reports.runs([helm.engine.state(run) for run in helm.engine.runs(helm.folder)[:10]])


def _model(helm: Helm, name: str) -> None:
    if name:
        helm.set(model=name)
    if not (name and helm.unfinished):
        helm.tell(helm.no_model or f"The model is {helm.model}.", "")


def _mode(helm: Helm, mode: str) -> None:
    if mode:
        helm.set(mode=mode)
    if not (mode and helm.unfinished):
        meaning = {
            "manual": "you approve each plan and change",
            "critic": "a model approves plans and changes, or hands them to you",
            "auto": "only policies, questions and limits pause a run",
        }
        helm.tell(f"The mode is {helm.settings.mode}: {meaning[helm.settings.mode]}.", "")


def _budget(helm: Helm, usd: str) -> None:
    if usd:
        helm.set(budget=float(usd))
    budget = helm.settings.budget
    helm.tell(
        "There is no budget. Set one with /budget USD." if budget is None else f"A run may cost {text.limit(budget)}.",
        "",
    )


def _skip(helm: Helm) -> None:
    helm.engine.submit(Skip(helm.task().run))


def _checks(helm: Helm, commands: str) -> None:
    if commands:
        named = {"detect": None, "none": []}.get(commands, commands.splitlines())
        helm.set(checks=named)
    if not (commands and helm.unfinished):
        due = checks.configured(
            config.load(helm.root, helm.state.options if helm.state and helm.unfinished else helm.options)
        )
        listed = "\n".join(check.label for check in (detect(helm.root, ["file"]) if due is None else due))
        helm.tell(f"{'Detected at the root' if due is None else 'The checks'}:\n{listed or 'none'}", "")


def _review(helm: Helm, flags: str) -> None:
    words = flags.split()
    base = "".join(re.findall(r"--base +(\S+)", flags)[-1:])
    helm.review(Scope(base, "--staged" in words, "--no-model" not in words))


def _fix(helm: Helm, ids: str) -> None:
    helm.require_rest()
    run = helm.engine.find_run(helm.folder, None, lambda state: state.review)
    helm.start(helm.engine.fixing_task(run, tuple(ids.replace(",", " ").split())))


def _help(helm: Helm) -> None:
    rows = {f"/{name} {each.usage}".rstrip(): each.summary for name, each in COMMANDS.items()}
    column = 24 if helm.terminal.console.width >= 72 else 0
    for group in (rows, _KEYS):
        helm.tell("")
        for left, right in group.items():
            gap = " " * (column - len(left)) if len(left) < column else "\n" + " " * (column or 2)
            helm.terminal.say(Text.assemble((left, "cyan"), gap, right))


def _quit(_: Helm) -> None:
    raise EOFError


_UNDO = rf"(?:(\d{{1,9}})(?:\s+|\Z))?((?:(?:{_SKIP}|{_UNSURE})(?:\s+|\Z))*)"
_STEP = rf"(?:(\d{{1,9}})(?:\s+|\Z))?(?:({_SKIP})(?:\s+|\Z))?"
COMMANDS = {
    "memento": Slash(
        _memento,
        "list or change the working memory",
        "[add WHAT | pin TAG | unpin TAG | drop TAG]",
        rf"(?:({'|'.join(_ACTIONS)})\s+(.+))?",
        _ACTIONS,
    ),
    "todo": Slash(_todo, "list the open TODOs, or add one", "[TEXT]", "(.*)"),
    "diff": Slash(_diff, "show all that the task changed"),
    "leftovers": Slash(_leftovers, "take or leave what refactorings could not prove"),
    "skip": Slash(_skip, "end the check that is running"),
    "checks": Slash(
        _checks, "show or change the checks, one a line", "[COMMAND | detect | none]", "(.*)", ("detect", "none")
    ),
    "undo": Slash(_undo, "take back the task's changes, or a step's", "[STEP]", _UNDO, (_SKIP, _UNSURE)),
    "retry": Slash(_retry, "go back to a step and try again", "[STEP] [NOTE]", f"{_STEP}((?!-).*)", (_SKIP,)),
    "resume": Slash(_resume, "go on with this run, or an earlier one", "[RUN]", r"(\w*)"),
    "new": Slash(_new, "leave the task and its memento behind"),
    "review": Slash(
        _review,
        "review what is new in the working tree",
        "[--base REV] [--staged] [--no-model]",
        r"((?:(?:--base +\S+|--staged|--no-model)(?: +|\Z))*)",
        ("--base", "--staged", "--no-model"),
    ),
    "fix": Slash(_fix, "mend the findings that you kept", "[IDS]", "(.*)"),
    "cost": Slash(_cost, "sum up tokens, dollars and time"),
    "log": Slash(_log, "show a raw prompt and its reply", "[CALL | all]", r"(\d{1,9}|all|)", ("all",)),
    "runs": Slash(_runs, "list the latest runs here"),
    "model": Slash(_model, "show or set the model", "[NAME]", r"(\S*)"),
    "mode": Slash(_mode, "show or set who approves", f"[{' | '.join(_MODES)}]", f"({'|'.join(_MODES)}|)", _MODES),
    "budget": Slash(_budget, "show or set the most that a run may cost", "[USD]", r"(?:\$?(\d{1,9}(?:\.\d*)?|\.\d+))?"),
    "help": Slash(_help, "list commands and keys"),
    "quit": Slash(_quit, "leave; a run at work is paused"),
}
