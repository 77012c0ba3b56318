"""What a message from an editor asks for: a task, a note, an answer, or one of the commands that it is told of."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from acp import schema as acp

from pilotage.bridges import acp_updates
from pilotage.bridges.acp_messages import Message
from pilotage.bridges.acp_session import Session
from pilotage.engine.approvals.kinds import offer
from pilotage.engine.commands import custom, processes
from pilotage.records import commands as c
from pilotage.records.errors import PilotageError, UsageError
from pilotage.ui import conversation, questions, text, words


@dataclass(frozen=True)
class _Command:
    """`act` is given the session, the message and the groups of `takes`, the pattern of its arguments."""

    act: Callable[..., None]
    description: str
    hint: str = ""
    takes: str = ""


def advertised(session: Session) -> acp.AvailableCommandsUpdate:
    """Editors refuse a slash command that is not in this list."""
    known = {name: (each.description, each.hint) for name, each in _COMMANDS.items()}
    with suppress(PilotageError, OSError):  # the next message meets the same fault
        for each in custom.listed(session.folder):
            known.setdefault(each.name, (text.one_line(each.description), text.one_line(each.usage) or "arguments"))
    return acp.AvailableCommandsUpdate(
        available_commands=[
            acp.AvailableCommand.model_validate(
                {"name": name, "description": description, "input": {"hint": hint} if hint else None}
            )
            for name, (description, hint) in known.items()
        ]
    )


def carry_out(session: Session, message: Message) -> None:
    line = message.words if message.begins_typed else ""
    called = re.fullmatch(r"/(\w+)(?:\s+(.*))?", line, re.DOTALL)
    if called and (command := _COMMANDS.get(called[1])):
        if not (arguments := re.fullmatch(command.takes, called[2] or "", re.DOTALL)):
            raise UsageError(f"Write: /{called[1]} {command.hint}".rstrip())
        command.act(session, message, *arguments.groups(""))
    elif line.startswith("!"):
        _share(session, message)
    else:
        _send(session, replace(message, words=custom.expand(session.folder, line) or message.words))


def _send(session: Session, message: Message) -> None:
    if not session.run or (state := session.task()).ended:
        session.start(_start(session, message, message.words))
        return
    if message.images:
        raise UsageError("A note or an answer takes no image. Send it with a message, once this run has ended.")
    for pin in message.pins:
        session.engine.submit(c.Curate(state.run, "add", pin))
    if (gate := state.gate) and offer(gate).form == "question" and message.words:
        answer = questions.reply(c.Answer(state.run, True, gate.gate), gate, message.words)
        is_answer = not gate.only_choices or answer.text in gate.choices
        session.engine.submit(answer if is_answer else c.Steer(state.run, message.words))
    elif message.words:
        session.engine.submit(c.Steer(state.run, message.words))
    session.converse(c.Resume(state.run))


def _start(session: Session, message: Message, task: str) -> c.Start:
    return c.Start(session.folder, task, pins=message.pins, images=message.images)


def _share(session: Session, message: Message) -> None:
    if message.words != message.typed or message.images:
        raise UsageError("A command of your own takes no attachment. Write the file's path instead.")
    command = c.Share(session.folder, message.typed[1:].strip(), session.run, dict(session.options), session.id)
    session.say(acp_updates.fenced(session.engine.submit(command).summary or "(no output)"))


def _plan(session: Session, message: Message, task: str) -> None:
    if task == "drop":
        session.explores = False
        session.say("The next message is carried out, and not planned first.")
    else:
        session.start(replace(_start(session, message, task), explores=True))


def _accept(session: Session, message: Message, said: str) -> None:
    """Text with a list of steps is the plan in the person's own wording. Any other is a note."""
    is_plan = re.search(r"^\s*1[.)] ", said, re.MULTILINE)
    session.start(replace(_start(session, message, "" if is_plan else said), accepts=said if is_plan else ""))


def _diff(session: Session, _: Message, number: str) -> None:
    engine, run = session.engine, session.task().run
    diff = engine.diff(conversation.message(engine, run, int(number)).run) if number else engine.conversation_diff(run)
    session.say(acp_updates.fenced(diff, "diff") if diff else "Nothing has changed.")


def _undo(session: Session, _: Message, target: str, flags: str, redo: bool = False) -> None:
    command = conversation.undoing(session.engine, session.task().run, target, flags, redo)
    session.engine.submit(command)
    session.say(conversation.after_undo(session.engine, command))


def _commit(session: Session, _: Message, given: str) -> None:
    run = session.task().run
    message = given or session.engine.commit_message(run)
    if not given:
        call, options = acp_updates.commit_permission(session.task(), message)
        session.line.send(acp.ToolCallStart(tool_call_id=call.tool_call_id, title=call.title or "", status="pending"))
        is_agreed = session.line.choose(call, options, str) == "approve"
        session.line.send(
            acp.ToolCallProgress(tool_call_id=call.tool_call_id, status="completed" if is_agreed else "failed")
        )
        if not is_agreed:
            session.say("Nothing was committed. /commit MESSAGE commits with a message of your own.")
            return
    state = session.engine.submit(c.Commit(run, message))
    session.say(f"Committed as {state.commit[:12]}: {message.strip().splitlines()[0]}")


def _remember(session: Session, _: Message, everywhere: str, rule: str) -> None:
    session.start(c.remembering(c.Start(session.folder, rule), bool(everywhere)))


def _history(session: Session, _: Message) -> None:
    engine = session.engine
    rows = (
        f"#{number} {engine.standing(state.run)}, {text.cost(state.spend)}: {conversation.title(state, 100)}"
        for number, state in enumerate(engine.conversation(session.task().run), 1)
    )
    session.say(acp_updates.fenced("\n".join(rows)))


def _cost(session: Session, _: Message) -> None:
    session.say(f"This conversation: {text.totals(session.engine.conversation_spend(session.task().run))}")


def _new(session: Session, _: Message) -> None:
    session.run, session.explores = "", None
    session.say("The next message begins a new conversation.")


def _words(session: Session, _: Message, number: str, edited: str, new: str, withdrawn: str) -> None:
    engine = session.engine
    state = words.run_of(engine, session.task().run, number)
    if withdrawn:
        state = engine.submit(c.Withdraw(state.run, words.find(state, withdrawn).id))
    elif edited and not new:
        raise UsageError(f"Write the new text too: /words edit {edited} TEXT")
    elif edited:
        state = engine.submit(c.Reword(state.run, words.find(state, edited).id, new))
    session.say(acp_updates.fenced(words.listed(engine, state)))


def _retry(session: Session, _: Message, step: str, skip: str, note: str) -> None:
    session.engine.submit(
        c.Retry(session.task().run, int(step) if step else None, note=note, skip_conflicts=bool(skip))
    )
    session.converse(c.Resume(session.run))


def _resume(session: Session, _: Message) -> None:
    session.converse(c.Resume(session.task().run))


def _budget(session: Session, _: Message, daily: str, usd: str) -> None:
    option = {"daily_budget" if daily else "budget": float(usd)}
    session.options |= option
    session.from_outside(c.Steer(session.run, options=option))
    session.say(f"{'All runs of a day' if daily else 'A run'} may cost {text.limit(float(usd))}.")


def _processes(session: Session, _: Message, stop: str, number: str) -> None:
    if stop:
        processes.stop(int(number))
    rows = [f"{each.id}. {text.one_line(each.command)}: {each.status}" for each in processes.listed(session.folder)]
    shown = processes.output(int(number)) if number and not stop else "\n".join(rows)
    session.say(acp_updates.fenced(shown) if shown else "There is nothing to show.")


_UNDO = conversation.UNDO_USAGE, conversation.UNDO_PATTERN
_COMMANDS = {
    "plan": _Command(_plan, "Get a plan to discuss, and change nothing", "TASK, or drop", "(.+)"),
    "accept": _Command(_accept, "Carry the plan out, step by step", "[a note, or the plan as you want it]", "(.*)"),
    "diff": _Command(_diff, "Show all that the conversation changed", "[#MESSAGE]", r"(?:#?(\d{1,9}))?"),
    "undo": _Command(_undo, "Take back the latest changes", *_UNDO),
    "redo": _Command(partial(_undo, redo=True), "Put back what was last undone", *_UNDO),
    "commit": _Command(_commit, "Commit the conversation's changes", "[MESSAGE]", "(.*)"),
    "remember": _Command(
        _remember, "Add a rule to the repository's instructions, or yours", "[--user] RULE", conversation.RULE_PATTERN
    ),
    "history": _Command(_history, "List the conversation's messages"),
    "cost": _Command(_cost, "Sum up tokens, dollars and time"),
    "new": _Command(_new, "Begin a new conversation"),
    "words": _Command(_words, "List, edit or withdraw your notes, answers, pins and TODOs", words.USAGE, words.PATTERN),
    "retry": _Command(
        _retry,
        "Go back to a step and try again",
        "[STEP] [NOTE]",
        rf"(?:(\d{{1,9}})(?:\s+|\Z))?(?:({conversation.SKIP_CONFLICTS})(?:\s+|\Z))?((?!-).*)",
    ),
    "resume": _Command(_resume, "Go on with the run, with no note"),
    "budget": _Command(
        _budget, "Set the most that a run may cost", "[daily] USD", r"(?:(daily)\s+)?\$?(\d{1,9}(?:\.\d*)?|\.\d+)"
    ),
    "processes": _Command(
        _processes,
        "List background processes, show one's output, or stop it",
        "[N | stop N]",
        r"(?:(?:(stop)\s+)?(\d{1,9}))?",
    ),
}
