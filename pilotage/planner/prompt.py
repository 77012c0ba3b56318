"""The Planner's prompt, in order from what never changes to what always does."""

from dataclasses import dataclass, replace
from importlib.resources import files
from itertools import pairwise

from pilotage.llm.tokens import clip, estimate, prompt_size
from pilotage.memento.entries import Current
from pilotage.memento.guidance import instructions
from pilotage.memento.render import Rendered, render
from pilotage.planner import history
from pilotage.planner.preview import preview
from pilotage.records.prompts import Prompt
from pilotage.tools.changes.edits import spans
from pilotage.tools.tree.workspace import Workspace

DIFF_TOKENS = 2000
_LINES_SHOWN_AGAIN = 25
_PLAN = "Your plan in step"


@dataclass(frozen=True)
class Situation:
    """`cached_share` is what the model charges for a repeated token, over what it charges for a new one."""

    task: str
    manner: str
    folder: str
    layout: str
    processes: str
    notes: str
    todos: str
    steps: list[history.Past]
    diff: str
    briefing: list[Current]
    memento: list[Current]
    budget: int
    cached_share: float


def build(workspace: Workspace, tools: str, situation: Situation, room: int) -> tuple[Prompt, dict[str, str]]:
    """The prompt, and the version of each file that it shows."""
    system = files(__package__).joinpath("system.md").read_text("utf-8").replace("{tools}", tools)
    paths = {fragment.path for each in situation.briefing + situation.memento for fragment in each.fragments}
    standing = "" if situation.folder == "." else f"\nThe user is in {situation.folder}/."
    is_cached = situation.cached_share < 1
    briefing = preview(workspace, situation.briefing if is_cached else _not_in_memento(situation), room // 6)
    before = {
        "Repository instructions": instructions(workspace, paths | {f"{situation.folder}/file"}, room),
        "Repository": situation.layout + standing,
        "Task": situation.task,
        "How to proceed": situation.manner,
        "Preview (not in the memento)": briefing.text,
    }
    after = {
        "Changes so far": clip(situation.diff.rstrip("\n"), min(DIFF_TOKENS, room // 10)),
        "Notes": situation.notes,
        "Open TODOs": situation.todos,
        "Background processes": situation.processes,
    }
    steps, memento = _steps(workspace, situation, room, room - prompt_size(Prompt.of(system, before | after)))
    seen = {path: shown.version for path, shown in (briefing.shown | memento.shown).items()}
    built = Prompt.of(system, before | steps | after)
    names = [each.name for each in built.sections if each.name not in after]
    plans = [name for name in names if name.startswith(_PLAN)]
    # Each earlier prompt ended just before a plan, and the next one will begin as this one does.
    ends = [name for name, following in pairwise(names) if following in plans] + names[-1:]
    return built.marked(shared=["Repository instructions"], ends=ends if is_cached else (), replies=plans), seen


def _steps(workspace: Workspace, situation: Situation, room: int, left: int) -> tuple[dict[str, str], Rendered]:
    """The sections of the earlier steps and of the memento, in at most `left` tokens; and the memento as a whole."""
    steps = situation.steps
    added = _added_by_steps(workspace, situation.memento, [step.number for step in steps], situation.budget)
    first = history.first_recent(steps, [estimate(text) for text in added], situation.cached_share, room)
    sections = {"Steps so far": history.old(steps[:first], room // 8)}
    recent = [_step(step, room) for step in steps[first:]]
    merged = sections | {name: text for step in recent for name, text in step.items()}
    budget = min(situation.budget, left - prompt_size(Prompt.of("", merged)) - 10 * (len(recent) + 1))
    memento = render(workspace, situation.memento, budget)
    in_one_piece = merged | {"Memento": memento.text}
    if not (recent and memento.complete and situation.cached_share < 1):
        return in_one_piece, memento
    added = _added_by_steps(workspace, situation.memento, [step.number for step in steps[first:]], budget)
    if estimate("".join(added)) > budget:
        return in_one_piece, memento
    for step, told, code in zip(steps[first:], recent, added, strict=True):
        sections |= told
        if code:
            sections[f"Added to the memento in step {step.number}" if "Memento" in sections else "Memento"] = code
    return sections, memento


def _step(step: history.Past, room: int) -> dict[str, str]:
    # Only a plan that would leave no room for the code is cut.
    plan = clip(history.fenced(step), room // 4, f"reopen({step.number})")
    return {f"{_PLAN} {step.number}": plan, f"Results of step {step.number}": history.recent(step, room)}


def _added_by_steps(workspace: Workspace, entries: list[Current], numbers: list[int], budget: int) -> list[str]:
    """The memento in one part for each step, with few lines twice. The first part holds all that is older too."""
    shown: dict[str, set[int]] = {}
    parts, left = [], entries
    for number in numbers:
        own = [each for each in left if each.entry.step <= number or number == numbers[-1]]
        left = [each for each in left if each not in own]
        rendered = render(workspace, [_without(each, shown) for each in own], budget)
        for path, lines in rendered.shown.items():
            shown.setdefault(path, set()).update(lines.lines)
        parts.append(rendered.text)
    return parts


def _without(entry: Current, shown: dict[str, set[int]]) -> Current:
    fragments = []
    for each in entry.fragments:
        new = set(range(each.start, each.end + 1)) - shown.get(each.path, set())
        # A definition with a hole in it is hard to read, so a few lines are shown again.
        if each.path not in shown or (new and each.end + 1 - each.start - len(new) <= _LINES_SHOWN_AGAIN):
            fragments.append(each)
        elif new:
            fragments += [replace(each, start=span.start, end=span[-1]) for span in spans(new)]
    is_all_above = entry.fragments and not (fragments or entry.text)
    return replace(entry, fragments=tuple(fragments), text="(shown above)" if is_all_above else entry.text)


def _not_in_memento(situation: Situation) -> list[Current]:
    kept = {(f.path, n) for each in situation.memento for f in each.fragments for n in (f.start, f.end)}
    entries = [
        replace(each, fragments=tuple(f for f in each.fragments if not {(f.path, f.start), (f.path, f.end)} <= kept))
        for each in situation.briefing
    ]
    return [each for each in entries if each.fragments]
