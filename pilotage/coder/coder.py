"""Turning a goal into one Change. A refused script goes back with the reason, a bounded number of times."""

import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.resources import files

from pilotage.coder import view
from pilotage.coder.interpreter import interpret
from pilotage.coder.script import NeedError, parse
from pilotage.llm.tokens import clip, prompt_size
from pilotage.memento.entries import Current, named
from pilotage.memento.guidance import instructions
from pilotage.memento.render import render
from pilotage.records.changes import Change
from pilotage.records.errors import ToolError
from pilotage.records.fragments import Fragment, Shown
from pilotage.records.prompts import Ask, Prompt, Reply
from pilotage.tools.changes import diffs
from pilotage.tools.changes.arithmetic import rebase
from pilotage.tools.changes.syntax_errors import new_syntax_errors
from pilotage.tools.tree.workspace import Workspace

ATTEMPTS = 3
NEEDS = 2
SIDE_BY_SIDE = 4
_EARLIER_TOKENS = 6000
Readable = Callable[[Iterable[Fragment]], list[Fragment]]


@dataclass(frozen=True)
class Assignment:
    """`budget` is the most tokens of code for one Coder. `readable` leaves out the code that a policy holds back."""

    task: str
    notes: str
    goal: str
    entries: list[Current]
    budget: int
    readable: Readable


def code(workspace: Workspace, assignment: Assignment, ask: Ask, unmask: Callable[[str], str] = str) -> Change:
    """Raises ToolError if no script could be used. After the last attempt the Change may hold syntax errors."""
    parts = view.split(workspace, assignment.entries, assignment.budget)
    if len(parts) > view.MAX_PARTS:
        raise ToolError(f"The memento would take over {view.MAX_PARTS} Coders. Forget some of it, or use replace.")
    change: Change = ()
    for part in parts:
        if part.creates or not part.independent:
            change += Coder(workspace, assignment, part, ask, unmask, change).work()
    rest = [part for part in parts if part.independent and not part.creates]
    change += _side_by_side([Coder(workspace, assignment, part, ask, unmask, change) for part in rest])
    if not change:
        raise ToolError("The Coder changed nothing.")
    return change


def _side_by_side(coders: list["Coder"]) -> Change:
    pool = ThreadPoolExecutor(SIDE_BY_SIDE)
    try:
        return tuple(file for change in pool.map(Coder.work, coders) for file in change)
    except Exception:
        pool.shutdown(cancel_futures=True)  # calls under way are billed, so they must be recorded
        raise
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


class Coder:
    """The work on one part, after the `earlier` Coders' edits. `shown` holds the lines of its latest prompt."""

    def __init__(
        self,
        workspace: Workspace,
        assignment: Assignment,
        part: view.Part,
        ask: Ask,
        unmask: Callable[[str], str],
        earlier: Change,
    ) -> None:
        self._workspace, self._assignment, self._part, self._ask = workspace, assignment, part, ask
        self._unmask, self._earlier = unmask, diffs.unified(workspace, earlier, context=1).rstrip("\n")
        self.shown: dict[str, Shown] = {}
        self._refused = ""

    def work(self) -> Change:
        attempts_left, needs_left = ATTEMPTS, NEEDS
        while attempts_left:
            reply = self._ask(self._prompt)
            try:
                change = self._change(reply)
                problem = new_syntax_errors(self._workspace, change)
                if not problem or attempts_left == 1:
                    return change
            except NeedError as need:
                if not (needs_left and self._fetch(str(need))):
                    raise ToolError(f"The Coder wrote nothing. It needs: {need}") from None
                needs_left -= 1
                continue
            except ToolError as error:
                problem = str(error)
            attempts_left -= 1
            script = clip(reply.text.strip(), 2000)
            self._refused = f"{script}\n\nRefused, and nothing was written: {problem}\nSend the whole script again."
        raise ToolError(f"The Coder's script was refused {ATTEMPTS} times, and nothing was written. Last: {problem}")

    def _fetch(self, need: str) -> bool:
        """Add the symbols and ranges that the Coder names. What it asks for in prose is the Planner's to find."""
        try:
            found = [each for name in re.split(r"\s*[,;]\s*", need) for each in named(self._workspace, name.strip("`"))]
        except ToolError:
            return False
        new = [each for each in self._assignment.readable(found) if not self._is_shown(each)]
        self._part = view.extended(self._workspace, self._part, new)
        # What does not fit would push out the code to be edited. The Planner must then divide the goal.
        return bool(new) and render(self._workspace, self._part.entries, self._assignment.budget, terse=True).complete

    def _is_shown(self, fragment: Fragment) -> bool:
        shown = self.shown.get(fragment.path)
        return shown is not None and shown.lines.issuperset(range(fragment.start, fragment.end + 1))

    def _change(self, reply: Reply) -> Change:
        if reply.cut_off:
            raise ToolError("the reply was cut off at the output limit. Make it shorter.")
        versions = {path: shown.version for path, shown in self.shown.items()}
        change = interpret(self._workspace, parse(reply.text, self._unmask), versions, self.shown)
        for file in change:
            if file.path not in self._part.own and (file.before or not self._part.creates):
                raise ToolError(f"{file.path} is another Coder's. Leave it alone.")
        return rebase(self._workspace, change)

    def _prompt(self, room: int) -> Prompt:
        assignment, system = self._assignment, files(__package__).joinpath("system.md").read_text("utf-8")
        sections = {
            "Repository instructions": instructions(self._workspace, self._part.own, room),
            "Task": assignment.task,
            "Notes": assignment.notes,
            "Other Coders' edits": clip(self._earlier, min(_EARLIER_TOKENS, room // 5)),
            "Code": "",
            "Goal": assignment.goal,
            "Your share": self._share(),
            "Your last script": clip(self._refused, room // 4),
        }
        budget = min(assignment.budget, room - prompt_size(Prompt.of(system, sections)) - 10)
        rendered = render(self._workspace, self._part.entries, budget, terse=True)
        self.shown = rendered.shown
        return Prompt.of(system, sections | {"Code": rendered.text}).marked(shared=["Repository instructions"])

    def _share(self) -> str:
        if not (others := self._part.others):
            return ""
        return (
            f"Edit only: {', '.join(sorted(self._part.own))}. "
            + ("You also create any new file. " if self._part.creates else "Create no file. ")
            + f"Other Coders do the rest of the goal, in {len(others)} more files. "
            + "If yours need no edit, reply with a lone :e command."
        )
