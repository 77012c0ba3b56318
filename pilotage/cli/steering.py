"""The commands that answer or correct a run. None of them moves it on."""

import re
import tempfile
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

from pilotage.cli.inputs import read_text
from pilotage.engine.core.state import State
from pilotage.engine.engine import Engine
from pilotage.records import codec
from pilotage.records.commands import Answer, Command, Pause, Retry, Reword, Settle, Steer, Undo, Withdraw
from pilotage.records.errors import PilotageError, UsageError
from pilotage.ui import editor, jsonl, tables
from pilotage.ui.terminal import Terminal, console

_MARK = "=== pilotage section: "
_REPLY = "Reply"


def answer(arguments: Namespace) -> int:
    says = arguments.text is not None or arguments.choice is not None
    answers = arguments.approve or arguments.reject or arguments.always or arguments.hunks or says
    settles = arguments.take or arguments.leave or arguments.accept_unread
    if not (answers or settles):
        raise UsageError(
            "Give one of --approve, --reject, --hunks, --text, --take or --leave. See `pilotage answer --help`."
        )
    if arguments.note and not answers:
        raise UsageError("--note goes with the answer to a gate. Add --approve or --reject, or use `pilotage steer`.")
    given = {
        name: getattr(arguments, name) for name in ("gate", "note", "text", "hunks", "always", "choice", "verbatim")
    }

    def command(engine: Engine, run: str) -> Command:
        leave = tuple(each for each in arguments.leave if each != "rest")
        settle = Settle(
            run, tuple(arguments.take), leave, "rest" in arguments.leave, arguments.accept_unread, arguments.gate
        )
        if not answers:
            return settle
        if settles and engine.state(run).gate:  # with no gate, the answer is refused whole
            engine.submit(settle)
        return Answer(run, not arguments.reject, **given)

    return _submit(arguments, command, _go_on, status=False)


def steer(arguments: Namespace) -> int:
    # A lone word is the note, unless it is all that could name the run.
    other = arguments.note or arguments.todo or arguments.mode
    if arguments.run and not arguments.words and not (other and re.fullmatch(r"[0-9a-f]+", arguments.run)):
        if re.fullmatch(r"[0-9a-f]{8}", arguments.run):
            raise UsageError("Nothing to say. Give a note, a --todo, or a mode such as --auto.")
        arguments.run, arguments.words = None, arguments.run
    note = "\n".join(filter(None, [arguments.words, arguments.note]))
    options = {"mode": arguments.mode} if arguments.mode else {}
    return _submit(arguments, lambda _, run: Steer(run, note, arguments.todo, options), _go_on)


def words(arguments: Namespace) -> int:
    if wrong := [number for number, _ in arguments.edit if not number.isdecimal()]:
        raise UsageError(f"--edit takes an ID and a text, and {wrong[0]!r} is no ID. `pilotage words` lists them.")
    with closing(Engine()) as engine:
        run = engine.find_run(arguments.folder, arguments.run, lambda state: not state.start.only_looks)
        for number, text in arguments.edit:
            engine.submit(Reword(run, int(number), text))
        for number in arguments.withdraw:
            engine.submit(Withdraw(run, number))
        said = engine.state(run).words
    if arguments.json:
        for word in said:
            jsonl.write("word", **codec.dump(word), label=word.label)
    else:
        rows = [[str(word.id), str(word.step or ""), word.label, word.text] for word in said]
        tables.show((">ID", ">Step", "What", "Holds"), rows, "You have said nothing to this run beyond its task.")
    return 0


def pause(arguments: Namespace) -> int:
    return _submit(
        arguments, lambda _, run: Pause(run), lambda _, state: f"Pausing. Later: pilotage resume {state.run}"
    )


def undo(arguments: Namespace) -> int:
    def advice(_: Engine, state: State) -> str:
        again = f"pilotage undo {state.run}" + (f" --step {arguments.step}" if arguments.step is not None else "")
        last = state.undos[-1]
        scope = [piece for piece in state.standing_pieces if arguments.step in (None, state.edits[piece.place])]
        if last.redo:
            but = f", except in {', '.join(last.skipped)}" if last.skipped else ""
            return f"The undo is undone{but}. To undo again: {again}"
        if scope:
            standing = ", ".join(sorted({piece.path for piece in scope}))
            return f"Partly undone: the changes to {standing} still stand. To put the rest back: {again} --redo"
        return f"Undone. To put it back: {again}"

    def command(_: Engine, run: str) -> Undo:
        return Undo(run, arguments.step, arguments.skip_conflicts, arguments.unsure, arguments.redo)

    return _submit(arguments, command, advice)


def retry(arguments: Namespace) -> int:
    if wrong := [each for each in arguments.set if "=" not in each]:
        raise UsageError(f"--set takes SECTION=TEXT, and {wrong[0]!r} has no `=`.")
    sections = dict(each.split("=", 1) for each in arguments.set) | dict.fromkeys(arguments.drop, "")
    sections |= {"Task": arguments.task} if arguments.task is not None else {}
    plan, reply = (name and read_text(name) for name in (arguments.plan, arguments.reply))

    def command(engine: Engine, run: str) -> Retry:
        made = Retry(
            run, arguments.step, arguments.call, arguments.note, sections, plan, reply, arguments.skip_conflicts
        )
        made = replace(made, once=arguments.span == "call" if arguments.span else arguments.edit)
        return _edited(engine, made, typed) if arguments.edit else made

    def advice(_: Engine, state: State) -> str:
        lasting = [word for word in state.words if word.kind == "override" and word.span != "call"]
        lines = [f"{word.label}. To lift that: pilotage words {state.run} --withdraw {word.id}" for word in lasting]
        where = "Partly undone, and paused there" if state.rest == "partly undone" else "Paused there"
        return "\n".join([*lines, f"{where}. Go on with: pilotage resume {state.run}"])

    typed: list[str] = []
    try:
        return _submit(arguments, command, advice)
    except PilotageError as error:
        if not typed:
            raise
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="exchange-", suffix=".md", delete=False) as kept:
            kept.write(typed[0])
        raise UsageError(f"{error}\nWhat you wrote is kept in {kept.name}") from None


def _edited(engine: Engine, command: Retry, typed: list[str]) -> Retry:
    """The person's text is added to `typed`."""
    if not (call := engine.call_at(command)):
        raise UsageError("That step called no model, so it has no prompt to edit. Give a plan with --plan.")
    before = {name: text.strip() for name, text in (engine.prompt(call).named() | {_REPLY: call.reply}).items()}
    page = "".join(f"{_MARK}{name}\n{text}\n\n" for name, text in before.items())
    typed.append(editor.edit_text("exchange.md", page))
    fields = re.split(rf"^{_MARK}(.*)\n", typed[0], flags=re.MULTILINE)[1:]
    after = dict.fromkeys(before, "") | {
        name.strip(): text.strip() for name, text in zip(fields[::2], fields[1::2], strict=True)
    }
    changed = {name: text for name, text in after.items() if text != before.get(name)}
    reply = changed.pop(_REPLY, None) or None
    return replace(command, sections=command.sections | changed, reply=reply)


def _go_on(engine: Engine, state: State) -> str:
    if engine.is_at_work(state.run):
        return "Recorded. The run reads it at its next step."
    if state.status == "waiting":
        return f"Recorded. The run still waits for an answer: see `pilotage show {state.run}`."
    return f"Recorded. Go on with: pilotage resume {state.run}"


def _submit(
    arguments: Namespace,
    command: Callable[[Engine, str], Command],
    advice: Callable[[Engine, State], str],
    status: bool = True,
) -> int:
    with closing(Engine(jsonl.event if arguments.json else Terminal())) as engine:
        state = engine.submit(
            command(engine, engine.find_run(arguments.folder, arguments.run, lambda state: not state.start.only_looks))
        )
        if not arguments.json:
            console().print(advice(engine, state))
        elif status:
            jsonl.status(state, exit_code=0)
    return 0
