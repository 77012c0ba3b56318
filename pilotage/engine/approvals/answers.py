"""A person's answer, as the event for the gate that is open. It is checked and stored in one transaction."""

import difflib
import re
from collections.abc import Callable
from dataclasses import replace

from pilotage.engine.approvals.kinds import PlanGate, offer
from pilotage.engine.core.state import State
from pilotage.engine.session import Log, Tree
from pilotage.records.changes import Change, FileChange
from pilotage.records.commands import Answer
from pilotage.records.errors import ToolError, TypedTextError, UsageError
from pilotage.records.events import GateAnswered, GateOpened
from pilotage.records.remedies import Remedy
from pilotage.tools.changes import diffs, hunks
from pilotage.tools.changes.arithmetic import effective, rebase
from pilotage.tools.changes.syntax_errors import new_syntax_errors

MAX_NOTE_CHARS = 5000


def answer(log: Log, tree: Tree, command: Answer, check_plan: Callable[[str], None]) -> None:
    """`check_plan` raises for a plan that could not run. It takes too long for the transaction."""
    gate = _open_gate(log.state, command)
    if gate.kind == PlanGate.kind and (plan := _edited_text(gate, command)) is not None:
        check_plan(plan)
    log.emit_from(lambda state: (_answered(log, tree, state, _open_gate(state, command), command),))


def _open_gate(state: State, command: Answer) -> GateOpened:
    gate = state.gate
    if command.gate and (not gate or gate.gate != command.gate):
        problem = f"Gate {command.gate} of run {state.run} is not open, so this answer was not recorded."
        if not gate:
            raise UsageError(f"{problem} No gate is open.")
        raise UsageError(
            f"{problem} Gate {gate.gate} is open now.", Remedy("show", f"See `pilotage show {state.run}`.")
        )
    if not gate:
        problem = f"Run {state.run} is not waiting for an answer."
        if state.ended:
            problem += f" It has ended ({state.status})."
        then = "" if state.ended else f"Go on with `pilotage resume {state.run}`."
        if state.has_loose_ends:
            then += " To decide on its leftovers, give --take, --leave or --accept-unread alone."
        raise UsageError(problem, Remedy("settle" if state.ended else "resume", then.strip()) if then else None)
    return gate


def _answered(log: Log, tree: Tree, state: State, gate: GateOpened, command: Answer) -> GateAnswered:
    event, form = GateAnswered(gate.gate, command.approved, note=command.note), offer(gate).form
    if (command.hunks is not None or command.hunk_texts or command.files) and form != "hunks":
        raise UsageError(f"Gate {gate.gate} is about no change, so it has no hunks. Answer it whole.")
    if command.always and not (gate.always and command.approved):
        problem = "Only a command that you approve, and that no policy of yours asks about, can be allowed for good."
        raise UsageError(problem, Remedy("answer", "Leave out --always."))
    if len(command.note) > MAX_NOTE_CHARS:
        raise TypedTextError(f"The note is over {MAX_NOTE_CHARS:,} characters, so nothing was recorded. Shorten it.")
    if (command.text is not None or command.choice is not None) and form != "question":
        remedy = Remedy("answer", "Use --approve or --reject, with --note for a remark.")
        raise TypedTextError(f"Gate {gate.gate} is no question.", remedy)
    match form:
        case "question":
            return replace(event, text=_said(gate, command))
        case "hunks":
            return _of_change(tree, state, event, command)
        case "approval" | "review":
            text = _edited_text(gate, command)
            if command.always:
                tree.facts.remember("always", log.mask(gate.content if text is None else text))
            is_own_plan = text is not None and gate.kind == PlanGate.kind
            return replace(event, text=text, edits=_plan_edits(gate.content, text or "") if is_own_plan else "")


def _edited_text(gate: GateOpened, command: Answer) -> str | None:
    """The plan or command that is to run instead, if the person changed it."""
    if command.edited is None or not command.approved or command.edited.strip() == gate.content.strip():
        return None
    if not offer(gate).edited_as:
        raise TypedTextError(f"Gate {gate.gate} has nothing that can be edited. Approve or reject it as it is.")
    if not command.edited.strip():
        raise TypedTextError(f"The {gate.kind} is empty, so nothing was approved. Write one, or reject it.")
    return command.edited


def _plan_edits(proposed: str, edited: str) -> str:
    return "\n".join(difflib.unified_diff(proposed.splitlines(), edited.splitlines(), "plan", "plan", n=0, lineterm=""))


def _said(gate: GateOpened, command: Answer) -> str | None:
    choices, text = gate.choices, command.text
    if command.choice is not None:
        if not 0 < command.choice <= len(choices):
            raise UsageError(f"There is no choice {command.choice}. The question has {len(choices)}.")
        return choices[command.choice - 1]
    if text is None:
        if command.approved:
            remedy = Remedy("answer", "Answer it with --text, or decline with --reject.")
            raise UsageError(f"Gate {gate.gate} is a question.", remedy)
        return None
    # Among choices such as 3, 5 and 10, or "5 seconds", a typed 2 is an amount.
    has_numbers = not (command.verbatim or any(re.match(r"\W*\d", choice) for choice in choices))
    meanings = {str(number): choice for number, choice in enumerate(choices, 1) if has_numbers}
    meanings |= {choice.strip(): choice for choice in choices}
    if gate.only_choices and text.strip() not in meanings:
        problem = f"Answer with one of: {', '.join(choices)}{'; or with its number' if has_numbers else ''}."
        raise TypedTextError(problem, Remedy("answer", "A remark goes in --note."))
    return meanings.get(text.strip(), text)


def _of_change(tree: Tree, state: State, event: GateAnswered, command: Answer) -> GateAnswered:
    workspace, proposal = tree.workspace, state.step.pending.proposal or ()
    if files := command.files:
        if unknown := files.keys() - {file.path for file in proposal}:
            raise TypedTextError(f"The change does not write {min(unknown)}, so that file cannot be edited here.")
        change = tuple(workspace.amended(file, files[file.path]) if file.path in files else file for file in proposal)
        return _with_edits(tree, event, proposal, tree.secrets.restored(change, proposal), command.as_is)
    if command.hunks is None and not command.hunk_texts:
        return event
    proposed = hunks.split(workspace, proposal)
    every = set(range(1, len(proposed) + 1))
    named = every if command.hunks is None else set(command.hunks)
    if missing := (named | command.hunk_texts.keys()) - every:
        raise UsageError(f"There is no hunk {min(missing)}. This change has hunks 1 to {len(proposed)}.")
    if fixed := [number for number in command.hunk_texts if hunks.new_text(workspace, proposed[number - 1]) is None]:
        raise UsageError(f"Hunk {fixed[0]} leaves no text to edit. Take it or leave it.")
    taken = named if command.approved else every - named
    if not taken:
        return replace(event, approved=False)
    if taken == every and not command.hunk_texts:
        return replace(event, approved=True)
    try:
        change = tree.secrets.restored(hunks.select(workspace, proposed, taken, command.hunk_texts), proposal)
    except ToolError as error:
        raise TypedTextError(str(error)) from None
    rejected = diffs.unified(workspace, hunks.select(workspace, proposed, every - taken, {}), context=1)
    unedited = hunks.select(workspace, proposed, taken, {})
    return _with_edits(tree, replace(event, approved=True, rejected=rejected), unedited, change, command.as_is)


def _with_edits(tree: Tree, event: GateAnswered, proposed: Change, written: Change, as_is: bool) -> GateAnswered:
    """The answer that writes the person's version, once it is known that this can be written."""
    workspace, results = tree.workspace, {file.path: file.after for file in written}
    edits = effective(FileChange(file.path, file.after, results.get(file.path, file.before)) for file in proposed)
    if not (edits and event.approved):
        return replace(event, change=written)
    if not as_is and (errors := new_syntax_errors(workspace, edits)):
        remedy = Remedy("as_is", "Mend it, or have it written as it is.")
        raise TypedTextError(f"Your edit breaks the file, so nothing was written.\n{errors}\n", remedy)
    try:
        rebase(workspace, written)
    except ToolError:
        raise TypedTextError(
            "The same lines were changed on disk after this was proposed, so nothing was written. "
            "Leave that hunk out, or reject the change."
        ) from None
    return replace(event, change=written, edited=True, edits=diffs.unified(workspace, edits, context=1))
