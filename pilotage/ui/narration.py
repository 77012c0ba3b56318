"""Events and outcomes in words. What depends on the screen so far is in `terminal`."""

import re

from rich.text import Text

from pilotage.critic import wording
from pilotage.engine.approvals.kinds import offer
from pilotage.engine.core.state import State
from pilotage.records import events as e
from pilotage.records.evidence import Evidence
from pilotage.records.leftovers import BatchBegan, LeftoversDecided
from pilotage.records.spend import Spend
from pilotage.records.standing import MEANINGS, Standing
from pilotage.ui import remedies, standings, text
from pilotage.ui.text import plain

_CHECK_LOOKS = {
    "passed": ("passed", "green"),
    "failed": ("failed", "red"),
    "known": ("has only old failures", "yellow"),
    "inconclusive": ("proves nothing", "yellow"),
}
_EVIDENCE_COLOURS = {"good": "green", "bad": "red", "warn": "yellow"}
_STANDINGS: dict[Standing, tuple[str, str]] = {
    "running": ("Running", "cyan"),
    "waiting": ("Waiting", "yellow"),
    "paused": ("Paused", "yellow"),
    "interrupted": ("Interrupted", "yellow"),
    "stopped": ("Stopped", "red"),
    "done": ("Done", "green"),
    "unverified": ("Changed but unverified", "yellow"),
    "failed": ("Not done", "red"),
    "undone": ("Undone", "yellow"),
    "partly undone": ("Partly undone", "yellow"),
}
_VERDICTS = {"done": "Verified", "unverified": "Unverified", "failed": "Failed"}


def lines(stored: e.Stored) -> list[Text]:
    match event := stored.event:
        case e.RunStarted(task, root):
            head = Text.assemble((f"Run {stored.run}", "bold"), plain(f" in {root}", "dim"))
            return [head, *([plain(task)] if task else [])]
        case e.Warned(warning) | e.WriteReversed(warning):
            taken_back = " The change was taken back." if isinstance(event, e.WriteReversed) else ""
            return [plain(warning + taken_back, "yellow")]
        case e.ModelsChosen(models, source):
            others = "".join(f", {role}: {name}" for role, name in models.items() if name != models["planner"])
            return [plain(f"Model: {models['planner']}{others} ({source})", "dim")]
        case e.StepStarted(number):
            return [Text(f"\nStep {number}", "bold")]
        case e.ToolCalled(call=call, brief=brief, told="everyone"):
            return [plain(f"  {call}{f' -> {brief}' if brief else ''}", "dim")]
        case e.PlanPrinted(printed):
            return [plain(printed.removesuffix("\n"))]
        case e.TodoAdded(number, todo):
            return [plain(f"  TODO {number}: {todo}")]
        case e.TodoClosed(number):
            return [Text(f"  TODO {number} is done", "green")]
        case e.CommandBegan(command, _, sandboxed):
            return [Text.assemble(plain(f"  $ {command}"), ("  (sandboxed)" if sandboxed else "", "dim"))]
        case e.CommandEnded():
            return _command_ended(event)
        case e.CheckRan():
            return _check(event)
        case e.ChecksEnded(Evidence() as evidence):
            rows = wording.lines(evidence)
            return [Text.assemble((f"  {row.heading}: ", _EVIDENCE_COLOURS[row.look]), plain(row.text)) for row in rows]
        case e.ChecksWrote(change) if change:
            return [plain(f"  the checks rewrote {', '.join(file.path for file in change)}", "yellow")]
        case e.EvidenceLapsed():
            return [plain("  the files have changed since the checks ran, so they run again", "yellow")]
        case e.CheckSkipped():
            return [plain("  you skipped the check", "cyan")]
        case e.Contested(names, reason):
            return [plain(f"  the Planner contests {', '.join(names)}: {reason}", "yellow")]
        case BatchBegan(sites, "coder"):
            return [plain(f"  the Coder looks at {text.count(len(sites), 'leftover')}")]
        case LeftoversDecided(taken, left, accepted):
            counts = {"take": (taken, "suggestion"), "leave": (left, "leftover"), "accept": (accepted, "unread file")}
            parts = [f"{verb} {text.count(len(some), noun)}" for verb, (some, noun) in counts.items() if some]
            return [plain(f"  you {', '.join(parts)}", "cyan")]
        case e.WordEdited(word, words):
            return [plain(f"  you changed word {word} to: {words}", "cyan")]
        case e.WordWithdrawn(word):
            return [plain(f"  you withdrew word {word}", "cyan")]
        case e.AnswerReused(word, words):
            return [plain(f"  your earlier answer holds (word {word}): {words}", "cyan")]
        case e.Steered() | e.Undone() | e.Retried() | e.SectionSet():
            return _steering(event)
        case e.StepEnded("failed" | "rejected" | "unfinished" | "continued" as result, reason):
            said = reason.partition("\n")[0] if result == "unfinished" else reason
            return [plain(f"  {result}: {said}", "yellow")]
    return []


def model_call(call: e.ModelCalled, so_far: Spend) -> Text:
    own = Spend().plus(call)
    line = f"  {call.role}: {text.tokens(own)}, {call.seconds:.1f} s, {text.cost(own)} (run: {text.cost(so_far)})"
    if call.amended:
        return plain(f"  {call.role}: your amended reply", "dim")
    if call.error:
        return plain(f"{line if own.input_tokens else f'  {call.role}'}: {call.error}", "yellow")
    if call.cut_off:
        line += ", cut off"
    return plain(line, "dim")


def outcome(state: State, wording: remedies.Wording) -> tuple[Text, str]:
    """How a run that waits at no gate stands: in a word, and its summary."""
    standing = standings.of(state)
    word, colour = _STANDINGS[standing]
    if state.start.check and standing in _VERDICTS:
        word = _VERDICTS[standing]
    elif state.start.explores and standing == "done":
        word = "Planned"
    if state.ended:
        summary = state.summary
    elif state.stopped and standing == "stopped":
        summary = remedies.worded(state.stopped.problem, state.stopped.remedy, wording)
    else:
        summary = "" if state.stopped else MEANINGS[standing]
    return Text(f"\n{word}.", f"bold {colour}"), summary


def around_answer(state: State, summary: str) -> tuple[str, str, str]:
    """A summary in three parts. Only the middle one, the Planner's answer, is Markdown."""
    answer = state.step.intents.get("give_up", state.step.intents.get("answer", "")).strip()
    if answer and (found := re.search(rf"(?<!\S){re.escape(answer)}(?!\S)", summary)):
        return summary[: found.start()].strip(), answer, summary[found.end() :].strip()
    return summary, "", ""


def how_to_answer(run: str, gate: e.GateOpened) -> str:
    how = {
        "question": "--text ANSWER",
        "review": "--approve --note NOTES (or --reject; or see `pilotage findings`)",
    }.get(offer(gate).form, "--approve (or --reject --note WHY)")
    how += ", or --choice N, counted from 1" if gate.choices else ""
    how += ", or take some: --hunks 1,2" if len(gate.hunks) > 1 else ""
    how += "; --always remembers a yes" if gate.always else ""
    return f"\nWaiting. Answer with: pilotage answer {run} {how}\nThen: pilotage resume {run}"


def _command_ended(event: e.CommandEnded) -> list[Text]:
    code = event.exit_code
    lines = [plain("  cut short" if code is None else f"  exit {code}", "yellow" if code != 0 else "dim")]
    if event.keeps_running:
        lines = []
    for words, paths, style in (
        ("dependencies, build output and logs, which undo leaves", event.unsaved, "dim"),
        ("changed meanwhile, by the command or by you", event.unsure, "yellow"),
        ("removed for good, as no snapshot holds them", event.lost, "yellow"),
    ):
        if paths:
            more = f" and {len(paths) - 10} more" if len(paths) > 10 else ""
            lines.append(plain(f"  {words}: {', '.join(paths[:10])}{more}", style))
    return lines


def _check(event: e.CheckRan) -> list[Text]:
    result = event.result
    word, colour = _CHECK_LOOKS[result.status]
    when = " (cached)" if event.cached else f" ({result.seconds:.1f} s)"
    head = plain(f"  {'baseline' if event.baseline else 'check'}: {result.check.label} ")
    lines = [Text.assemble(head, (word, colour), (when, "dim"))]
    return lines + [plain(f"    {line}", "dim") for line in result.detail.split("\n")[:30] if line]


def _steering(event: e.Steered | e.Undone | e.Retried | e.SectionSet) -> list[Text]:
    match event:
        case e.Steered(note, todo, options):
            said = {"your note": note, "your TODO": todo, **options}
            if "checks" in options:
                said["checks"] = "as detected" if options["checks"] is None else "; ".join(options["checks"]) or "none"
            return [plain(f"  {what}: {value}", "cyan") for what, value in said.items() if value]
        case e.Undone(change, _, _, redo, skipped):
            done = f"  {'put back' if redo else 'took back'} the changes to {text.count(len(change), 'file')}"
            return [plain(done, "cyan"), *_left(skipped, "put back" if redo else "undone")]
        case e.Retried(step, stayed=stayed):
            return [plain(f"  went back into step {step}", "cyan"), *_left(stayed, "undone")]
    verb, prompts = "set" if event.text else "dropped", "next prompt" if event.span == "call" else "prompts"
    return [plain(f"  {verb} the section {event.name!r} of the {event.role}'s {prompts}", "cyan")]


def _left(paths: tuple[str, ...], done: str) -> list[Text]:
    return [plain(f"  partly {done}; left as they are, for a conflict: {', '.join(paths)}", "yellow")] if paths else []
