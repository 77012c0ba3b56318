"""Turning a goal into one Change. A refused script goes back with the reason, a bounded number of times."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.resources import files

from pilotage.coder import view
from pilotage.coder.interpreter import interpret
from pilotage.coder.script import NeedError, parse
from pilotage.llm.tokens import clip, prompt_size
from pilotage.memento.entries import Current
from pilotage.memento.guidance import instructions
from pilotage.memento.render import render
from pilotage.records.changes import Change
from pilotage.records.errors import ToolError
from pilotage.records.fragments import Shown
from pilotage.records.prompts import Ask, Prompt, Reply
from pilotage.tools.changes.arithmetic import rebase
from pilotage.tools.changes.syntax_errors import new_syntax_errors
from pilotage.tools.tree.workspace import Workspace

ATTEMPTS = 3
SIDE_BY_SIDE = 4


@dataclass(frozen=True)
class Assignment:
    task: str
    notes: str
    goal: str
    entries: list[Current]
    budget: int


def code(workspace: Workspace, assignment: Assignment, ask: Ask, unmask: Callable[[str], str] = str) -> Change:
    """Raises ToolError if no script could be used. After the last attempt the Change may hold syntax errors."""
    parts = view.split(workspace, assignment.entries, assignment.budget)
    if len(parts) > view.MAX_PARTS:
        raise ToolError(f"The memento would take over {view.MAX_PARTS} Coders. Forget some of it, or use replace.")
    coders = [Coder(workspace, assignment, part, ask, unmask) for part in parts]
    if len(coders) == 1:
        changes = [coders[0].work()]
    else:
        pool = ThreadPoolExecutor(SIDE_BY_SIDE)
        try:
            changes = list(pool.map(Coder.work, coders))
        except Exception:
            pool.shutdown(cancel_futures=True)  # calls under way are billed, so they must be recorded
            raise
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
    if not any(changes):
        raise ToolError("The Coder changed nothing.")
    return tuple(file for change in changes for file in change)


class Coder:
    """The work on one part. `shown` holds the lines that its latest prompt showed."""

    def __init__(
        self, workspace: Workspace, assignment: Assignment, part: view.Part, ask: Ask, unmask: Callable[[str], str]
    ) -> None:
        self._workspace, self._assignment, self._part, self._ask = workspace, assignment, part, ask
        self._unmask = unmask
        self.shown: dict[str, Shown] = {}
        self._refused = ""

    def work(self) -> Change:
        for attempts_left in reversed(range(ATTEMPTS)):
            reply = self._ask(self._prompt)
            try:
                change = self._change(reply)
                problem = new_syntax_errors(self._workspace, change)
                if not problem or not attempts_left:
                    return change
            except NeedError as need:
                raise ToolError(f"The Coder wrote nothing. It needs: {need}") from None
            except ToolError as error:
                problem = str(error)
            script = clip(reply.text.strip(), 2000)
            self._refused = f"{script}\n\nRefused, and nothing was written: {problem}\nSend the whole script again."
        raise ToolError(f"The Coder's script was refused {ATTEMPTS} times, and nothing was written. Last: {problem}")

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
            "Code": "",
            "Goal": assignment.goal,
            "Your share": self._share(),
            "Your last script": clip(self._refused, room // 4),
        }
        # One file cannot be split, so it may take more than a part's usual budget.
        budget = min(assignment.budget * 3, room - prompt_size(Prompt.of(system, sections)) - 10)
        rendered = render(self._workspace, self._part.entries, budget, terse=True)
        self.shown = rendered.shown
        return Prompt.of(system, sections | {"Code": rendered.text})

    def _share(self) -> str:
        if not (others := self._part.others):
            return ""
        return (
            f"Edit only: {', '.join(sorted(self._part.own))}. "
            + ("You also create any new file. " if self._part.creates else "Create no file. ")
            + f"Other Coders do the rest of the goal, in {len(others)} more files. "
            + "If yours need no edit, reply with a lone :e command."
        )
