"""Going back to an earlier point of a run, on a new branch of its log."""

import json
from collections.abc import Callable
from dataclasses import replace

from pilotage.coder.script import NeedError, parse
from pilotage.engine.commands.rewinding import rewind
from pilotage.engine.commands.steer import check_task, steered
from pilotage.engine.core.fold import branch_to, fold
from pilotage.engine.core.state import State
from pilotage.engine.session import Log, Tree
from pilotage.planner import plans
from pilotage.records import codec, events as e
from pilotage.records.commands import Retry
from pilotage.records.errors import ToolError, TypedTextError, UsageError
from pilotage.records.flows import StageBegan
from pilotage.records.prompts import SYSTEM, Prompt, Reply, Role
from pilotage.records.remedies import Remedy

_SEE_LOG = Remedy("show", "See `pilotage log`.")


def retry(log: Log, tree: Tree, command: Retry, check_plan: Callable[[str], None]) -> None:
    """The files are restored on the old branch, so a crash leaves either an undo there or the new branch."""
    events = log.events()
    point, call = branching_point(events, command)
    then = fold(events, point)
    role: Role = call.role if call else "planner"
    shown = _prompt(log, call).named() if call else {SYSTEM: ""}
    said = [*_sections(then, role, shown, command), *([steered(command.note)] if command.note.strip() else [])]
    stand_in = _stand_in(then, role, shown, command, check_plan)
    doubtful = log.state.unsure - then.unsure
    doubted = sorted({piece.path for piece in log.state.standing_pieces if piece.place in doubtful})
    retried = replace(rewind(log, tree, then, command.skip_conflicts), note=command.note.strip())
    log.emit_from(lambda latest: (replace(retried, options=dict(latest.options)), *said), below=point)
    if isinstance(stand_in, e.PlanProposed):  # its author has read all that they said
        stand_in = replace(stand_in, steers=len(log.state.steers))
    log.emit(*filter(None, [stand_in]))
    if doubted:
        log.emit(
            e.Warned(f"These changed while a command ran, and stay in case that was you: {', '.join(doubted[:20])}")
        )


def branching_point(events: list[e.Stored], command: Retry) -> tuple[int, e.ModelCalled | None]:
    """The event to branch from, and the model call that came next."""
    calls = [(stored, stored.event) for stored in events if isinstance(stored.event, e.ModelCalled)]
    if command.call is not None:
        if not 0 < command.call <= len(calls):
            raise UsageError(f"There is no call {command.call}; the run made {len(calls)}.", _SEE_LOG)
        stored, call = calls[command.call - 1]
        asking = (e.ModelAsked, e.ModelCalled, e.ReplyAmended)
        return next(s.seq for s in reversed(branch_to(events, stored.seq)) if not isinstance(s.event, asking)), call
    branch = branch_to(events)
    starts = {stored.event.step: stored.seq for stored in branch if isinstance(stored.event, e.StepStarted)}
    if isinstance(number := len(starts) if command.step is None else command.step, str):
        number = _step_of(branch, number)
    if number not in starts:
        raise UsageError(f"There is no step {number}; the run has taken {len(starts)}.", _SEE_LOG)
    # What the person set for this step on an earlier retry stays.
    kept = (e.Retried, e.SectionSet, e.Steered, e.WordEdited, e.WordWithdrawn, e.RunResumed)
    point = starts[number]
    for stored in branch:
        point = stored.seq if stored.parent == point and isinstance(stored.event, kept) else point
    within = (s.event for s in branch if point < s.seq < starts.get(number + 1, s.seq + 1))
    leading = ("planner", "analyst", "reviewer")
    return point, next((each for each in within if isinstance(each, e.ModelCalled) and each.role in leading), None)


def _step_of(branch: list[e.Stored], label: str) -> int:
    """The step in which a workflow's stage last began."""
    steps: dict[str, int] = {}
    number = 0
    for event in (stored.event for stored in branch):
        number = event.step if isinstance(event, e.StepStarted) else number
        steps |= {event.label: number} if isinstance(event, StageBegan) else {}
    if label not in steps:
        raise UsageError(f"No step called {label!r} has run. These have: {', '.join(steps) or 'only numbered ones'}.")
    return steps[label]


def _prompt(log: Log, call: e.ModelCalled) -> Prompt:
    return codec.load(Prompt, json.loads(log.texts.get(call.prompt)))


def _sections(state: State, role: Role, shown: dict[str, str], command: Retry) -> list[e.Event]:
    names = [*shown, "Task", "Notes"]
    events: list[e.Event] = []
    for given, typed in command.sections.items():
        matching = [name for name in names if name.lower() == given.lower()]
        if not (matching := matching or [name for name in names if name.lower().startswith(given.lower())]):
            raise TypedTextError(f"That prompt has no section {given!r}. It has: {', '.join(dict.fromkeys(names))}.")
        name, text = matching[0], typed.strip()
        if name == "Task":
            check_task(state, text, state.stage_label)
            events.append(e.SectionSet(role, name, text, "run"))
        elif name == "Notes":
            events += _new_notes(state, role, shown.get(name, ""), text)
        elif command.once or name in ("Goal", "Your share"):
            events.append(e.SectionSet(role, name, text, "call", shown.get("Your share", "")))
        else:
            events.append(e.SectionSet(role, name, text, "run"))
    return events


def _new_notes(state: State, role: Role, shown: str, text: str) -> list[e.Event]:
    """Words that the prompt showed and the new text lacks are withdrawn. What it has besides is a new note."""
    events: list[e.Event] = []
    shown, rest = f"\n{shown}\n", f"\n{text}\n"
    for note in state.notes:
        if f"\n{note}\n" in rest:
            rest = rest.replace(f"\n{note}\n", "\n", 1)
        elif f"\n{note}\n" in shown:
            events += [e.WordWithdrawn(word.id) for word in state.words if word.as_note == note]
    return [*events, e.SectionSet(role, "Notes", rest.strip(), "run")]


def _stand_in(
    state: State, role: Role, shown: dict[str, str], command: Retry, check_plan: Callable[[str], None]
) -> e.PlanProposed | e.ReplyAmended | None:
    """The person's own plan or reply."""
    if command.plan is not None:
        if state.step.plan:
            raise UsageError("A plan goes with a step, or with a call of the Planner.")
        if (flow := state.start.flow) and flow.stage(state.stage_label).kind != "task":
            raise UsageError(f"{state.stage_label} is no task, so it takes no plan. Give it a new prompt.")
        check_plan(command.plan)
        return e.PlanProposed(command.plan, own=True)
    if command.reply is not None:
        check_reply(role, command.reply, check_plan)
        return e.ReplyAmended(role, command.reply, shown.get("Your share", ""))
    return None


def check_reply(role: Role, text: str, check_plan: Callable[[str], None]) -> None:
    """Refuse what could not be read. A reply that fails only when it is carried out stops the run then."""
    if not text.strip():
        raise TypedTextError("The reply is empty. Write one, or let the model answer.")
    try:
        if role == "planner":
            check_plan(plans.extract(Reply(text)))
        elif role == "coder":
            parse(text, str)
    except NeedError:
        return
    except (plans.PlanError, ToolError) as error:
        raise TypedTextError(f"Your reply cannot be used, and nothing was changed. {error}") from None
