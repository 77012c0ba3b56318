"""The Planner's prompt. It is rebuilt for every step: there is no chat history to grow."""

from dataclasses import dataclass, replace
from importlib.resources import files

from pilotage.llm.tokens import clip, prompt_size
from pilotage.memento.entries import Current
from pilotage.memento.guidance import instructions
from pilotage.memento.render import render
from pilotage.planner.preview import preview
from pilotage.records.prompts import Prompt
from pilotage.tools.tree.workspace import Workspace

DIFF_TOKENS = 2000
FEEDBACK_TOKENS = 3000


@dataclass(frozen=True)
class Situation:
    task: str
    manner: str
    folder: str
    layout: str
    notes: str
    todos: str
    steps: str
    diff: str
    last_step: str
    briefing: list[Current]
    memento: list[Current]
    budget: int


def build(workspace: Workspace, tools: str, situation: Situation, room: int) -> tuple[Prompt, dict[str, str]]:
    """The prompt, and the version of each file that it shows."""
    system = files(__package__).joinpath("system.md").read_text("utf-8").replace("{tools}", tools)
    paths = {fragment.path for each in situation.briefing + situation.memento for fragment in each.fragments}
    standing = "" if situation.folder == "." else f"\nThe user is in {situation.folder}/."
    briefing = preview(workspace, _not_in_memento(situation), room // 6)
    sections = {
        "Repository instructions": instructions(workspace, paths | {f"{situation.folder}/file"}, room),
        "Repository": situation.layout + standing,
        "Task": situation.task,
        "How to proceed": situation.manner,
        "Preview (not in the memento)": briefing.text,
        "Notes": situation.notes,
        "Open TODOs": situation.todos,
        "Steps so far": clip(situation.steps, room // 10),
        "Changes so far": clip(situation.diff.rstrip("\n"), min(DIFF_TOKENS, room // 10)),
        "Memento": "",
        "The last step": clip(situation.last_step, min(FEEDBACK_TOKENS, room // 6)),
    }
    budget = min(situation.budget, room - prompt_size(Prompt.of(system, sections)) - 10)
    memento = render(workspace, situation.memento, budget)
    seen = {path: shown.version for path, shown in (briefing.shown | memento.shown).items()}
    return Prompt.of(system, sections | {"Memento": memento.text}), seen


def _not_in_memento(situation: Situation) -> list[Current]:
    kept = {(f.path, n) for each in situation.memento for f in each.fragments for n in (f.start, f.end)}
    entries = [
        replace(each, fragments=tuple(f for f in each.fragments if not {(f.path, f.start), (f.path, f.end)} <= kept))
        for each in situation.briefing
    ]
    return [each for each in entries if each.fragments]
