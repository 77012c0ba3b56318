"""A person's answer, as the event for the gate that is open. It is checked and stored in one transaction."""

from dataclasses import replace

from pilotage.engine.approvals.kinds import PlanGate, offer
from pilotage.engine.core.state import State
from pilotage.engine.session import Log, Tree
from pilotage.planner import plans
from pilotage.records.commands import Answer
from pilotage.records.errors import UsageError
from pilotage.records.events import GateAnswered, GateOpened
from pilotage.tools.changes import diffs, hunks

MAX_NOTE_CHARS = 5000


def answer(log: Log, tree: Tree, command: Answer) -> None:
    log.emit_from(lambda state: (_answered(log, tree, state, _open_gate(state, command), command),))


def _open_gate(state: State, command: Answer) -> GateOpened:
    gate = state.gate
    if command.gate and (not gate or gate.gate != command.gate):
        now = f"Gate {gate.gate} is open now: see `pilotage show {state.run}`." if gate else "No gate is open."
        raise UsageError(f"Gate {command.gate} of run {state.run} is not open, so this answer was not recorded. {now}")
    if not gate:
        then = f"It has ended ({state.status})." if state.ended else f"Go on with `pilotage resume {state.run}`."
        if state.has_loose_ends:
            then += " To decide on its leftovers, give --take, --leave or --accept-unread alone."
        raise UsageError(f"Run {state.run} is not waiting for an answer. {then}")
    return gate


def _answered(log: Log, tree: Tree, state: State, gate: GateOpened, command: Answer) -> GateAnswered:
    event, form = GateAnswered(gate.gate, command.approved, note=command.note), offer(gate).form
    if (command.hunks is not None or command.hunk_texts or command.files) and form != "hunks":
        raise UsageError(f"Gate {gate.gate} is about no change, so it has no hunks. Answer it whole.")
    if command.always and not (gate.always and command.approved):
        raise UsageError(
            "--always goes with --approve, for a command that no policy of yours asks about. Leave it out."
        )
    if len(command.note) > MAX_NOTE_CHARS:
        raise UsageError(f"The note is over {MAX_NOTE_CHARS:,} characters, so nothing was recorded. Shorten it.")
    if gate.kind == PlanGate.kind and (problem := plans.oversize(command.edited or "")):
        raise UsageError(problem)
    if command.text is not None and form != "question":
        raise UsageError(f"Gate {gate.gate} is no question. Use --approve or --reject, with --note for a remark.")
    match form:
        case "question":
            if command.approved and command.text is None:
                raise UsageError(f"Gate {gate.gate} is a question. Answer it with --text, or decline with --reject.")
            return replace(event, text=_chosen(gate, command.text))
        case "hunks":
            return _of_change(tree, state, event, command)
        case "approval" | "review":
            if command.always:
                tree.facts.remember("always", log.mask(command.edited or gate.content))
            return replace(event, text=command.edited)


def _chosen(gate: GateOpened, text: str | None) -> str | None:
    numbered = {str(number): choice for number, choice in enumerate(gate.choices, 1)}
    if text is None or text in gate.choices:
        return text
    if gate.only_choices and text.strip() not in numbered:
        raise UsageError(f"Answer with one of: {', '.join(gate.choices)}; or with its number. A remark goes in --note.")
    return numbered.get(text.strip(), text)


def _of_change(tree: Tree, state: State, event: GateAnswered, command: Answer) -> GateAnswered:
    workspace, proposal = tree.workspace, state.step.pending.proposal or ()
    if files := command.files:
        change = tuple(workspace.amended(file, files[file.path]) if file.path in files else file for file in proposal)
        return replace(event, change=tree.secrets.restored(change, proposal), edited=True)
    if command.hunks is None and not command.hunk_texts:
        return event
    proposed = hunks.split(workspace, proposal)
    every = set(range(1, len(proposed) + 1))
    named = every if command.hunks is None else set(command.hunks)
    if unknown := (named | command.hunk_texts.keys()) - every:
        raise UsageError(f"There is no hunk {min(unknown)}. This change has hunks 1 to {len(proposed)}.")
    if fixed := [number for number in command.hunk_texts if hunks.new_text(workspace, proposed[number - 1]) is None]:
        raise UsageError(f"Hunk {fixed[0]} leaves no text to edit. Take it or leave it.")
    taken = named if command.approved else every - named
    if not taken:
        return replace(event, approved=False)
    change = tree.secrets.restored(hunks.select(workspace, proposed, taken, command.hunk_texts), proposal)
    rejected = diffs.unified(workspace, hunks.select(workspace, proposed, every - taken, {}), context=1)
    return replace(event, approved=True, change=change, rejected=rejected, edited=bool(command.hunk_texts))
