"""Expected failures. Each message names the cause and the remedy, and is shown without a traceback."""

from collections.abc import Sequence

from pilotage.records.remedies import Cause, Conflict, Remedy


class PilotageError(Exception):
    """Something a person has to mend before the work can go on.

    A `remedy` that names a flag or a command stands apart from the `problem`. The message is both together.
    """

    def __init__(self, problem: object = "", remedy: Remedy | None = None) -> None:
        self.problem, self.remedy = str(problem), remedy
        super().__init__(f"{problem} {remedy.in_flags}" if remedy else self.problem)


class UsageError(PilotageError):
    """A wrong command, option or setting."""


class TypedTextError(UsageError):
    """What a person typed cannot be used. Nothing was recorded, so a front end lets them mend that text."""


class ConflictError(PilotageError):
    """Files stand in the way of an undo or a retry, and nothing was written."""

    def __init__(self, problem: str, remedy: Remedy | None = None, conflicts: Sequence[Conflict] = ()) -> None:
        super().__init__(problem, remedy)
        self.conflicts = tuple(conflicts)

    def __str__(self) -> str:
        clashes = (each.diff.rstrip("\n") for each in self.conflicts)
        return "\n".join(filter(None, [self.problem, *clashes, self.remedy.in_flags if self.remedy else ""]))


class ToolError(PilotageError):
    """A tool call that cannot be carried out. It goes back to whoever wrote the call."""


class ModelError(PilotageError):
    """A model gave no usable reply."""


class ContextOverflowError(ModelError):
    """The prompt was longer than the model takes."""


class BudgetError(PilotageError):
    """The next model call could cost more than is left of a `limit`, which is `usd` in all."""

    def __init__(self, problem: str, remedy: Remedy | None = None, limit: Cause = "budget", usd: float = 0.0) -> None:
        super().__init__(problem, remedy)
        self.limit, self.usd = limit, usd
