"""Asking the person at the terminal to answer a gate."""

from dataclasses import replace
from typing import assert_never

from pilotage.engine.approvals.kinds import offer
from pilotage.engine.core.state import State
from pilotage.engine.engine import Engine
from pilotage.records.commands import Answer
from pilotage.records.errors import UsageError
from pilotage.records.events import GateOpened
from pilotage.tools.text import patches
from pilotage.ui import editor, leftover_dialog, leftovers, text
from pilotage.ui.choosing import choose, drop_typeahead
from pilotage.ui.review_dialog import ReviewDialog
from pilotage.ui.terminal import Terminal
from pilotage.ui.text import plain


def ask(terminal: Terminal, engine: Engine, state: State) -> Answer | None:
    """None leaves the gate open."""
    assert state.gate
    terminal.show_gate(state.gate, state)
    return take_answer(terminal, engine, state.run, state.gate)


def take_answer(terminal: Terminal, engine: Engine, run: str, gate: GateOpened) -> Answer | None:
    """As `ask`, for a gate that is in sight."""
    drop_typeahead()
    yes = Answer(run, approved=True, gate=gate.gate)
    try:
        while True:
            try:
                match form := offer(gate).form:
                    case "review":
                        return ReviewDialog(terminal, engine, run).at_gate(yes)
                    case "question":
                        return _question(yes, gate)
                    case "approval" | "hunks":
                        return _approval(terminal, engine, yes, gate)
                    case _:
                        assert_never(form)
            except UsageError as error:
                terminal.console.print(plain(str(error), "yellow"))
    except EOFError:
        return None


def _question(yes: Answer, gate: GateOpened) -> Answer | None:
    wanted = "A number" if gate.only_choices else "Your answer" + (", or a number" if gate.choices else "")
    reply = input(f"{wanted} (nothing to pause): ").strip()
    return replace(yes, text=reply) if reply else None


def _approval(terminal: Terminal, engine: Engine, yes: Answer, gate: GateOpened) -> Answer | None:
    how = offer(gate)
    offered = {"always": gate.always, "hunk by hunk": len(gate.hunks) > 1, "edit": how.edited_as or how.form == "hunks"}
    while True:
        offered["leftovers"] = leftovers.are_at_gate(engine.state(yes.run))
        choice = choose("yes", "no", *(word for word, is_offered in offered.items() if is_offered), "pause")
        if choice != "leftovers":
            break
        leftover_dialog.walk(terminal, engine, yes.run)
        terminal.say(plain(f"\n{how.title}", "bold"))
    match choice:
        case "yes":
            return yes
        case "always":
            return replace(yes, always=True)
        case "no":
            note = input("A note for the Planner: ").strip() if how.takes_note else ""
            return replace(yes, approved=False, note=note)
        case "hunk by hunk":
            return _by_hunk(terminal, engine, yes, gate)
        case "edit" if how.edited_as:
            return replace(yes, edited=editor.edit_text(how.edited_as, gate.content))
        case "edit":
            return replace(yes, files=editor.edit(engine.proposed_files(yes.run)))
    return None


def _by_hunk(terminal: Terminal, engine: Engine, yes: Answer, gate: GateOpened) -> Answer:
    taken, texts, notes = [], {}, []
    lines, new_texts = gate.content.rstrip("\n").split("\n"), engine.hunk_texts(yes.run)
    files = patches.parse(gate.content)
    for number, (start, new) in enumerate(zip(gate.hunks, new_texts, strict=True), 1):
        file = next(each for each in files if start in each.lines)
        end, name = min([*(at for at in gate.hunks if at > start), file.lines.stop]), file.new or file.old
        terminal.console.print(plain(f"\nHunk {number} of {len(gate.hunks)}, in {name}", "bold"))
        terminal.say(text.diff("\n".join(lines[start:end])))
        while (choice := choose("yes", "no", *(["edit"] if new is not None else []))) == "edit":
            try:
                texts[number] = editor.edit_text(name.rpartition("/")[2], new or "")
                break
            except UsageError as error:
                terminal.console.print(plain(str(error), "yellow"))
        if choice != "no":
            taken.append(number)
        elif note := input("A note for the Planner: ").strip():
            notes.append(f"in {name}, {note}")
    return replace(yes, hunks=tuple(taken), hunk_texts=texts, note="; ".join(notes))
