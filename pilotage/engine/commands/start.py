"""Refusing a run that could not get far, before it is stored or anything is spent."""

from pathlib import Path

from pilotage.config import Settings
from pilotage.engine.workflows import placeholders
from pilotage.engine.session.budget import require_prices
from pilotage.llm import choice
from pilotage.planner import plans
from pilotage.records.errors import UsageError
from pilotage.records.events import RunStarted
from pilotage.reviewer import criteria, scope

MAX_TASK_CHARS = 100_000


def needs_model(start: RunStarted, settings: Settings) -> bool:
    return start.needs_model or (settings.finish and start.plan is not None)


def vet(start: RunStarted, settings: Settings, worktree: bool) -> None:
    if Path.home().resolve().is_relative_to(start.root) and not Path(start.root, ".git").exists():
        raise UsageError(f"{start.root} holds all of your home folder. Go to a project's folder, or name one with -C.")
    if (worktree or settings.commit) and not Path(start.root, ".git").exists():
        raise UsageError(f"{start.root} is not a git repository, so it can have no worktree or commit. Run `git init`.")
    stages = start.flow.stages if start.flow else ()
    uses_task = (
        any("task" in placeholders.names(stage.text) for stage in stages) if start.flow else not start.only_looks
    )
    if uses_task and not start.task.strip():
        raise UsageError("The task is empty. Say what you want done.")
    if len(start.task) > MAX_TASK_CHARS:
        raise UsageError(f"The task is over {MAX_TASK_CHARS:,} characters. Put it in a file and name the file.")
    if problem := plans.oversize(start.plan or ""):
        raise UsageError(problem)
    reviews = [stage for stage in stages if stage.kind == "review"]
    for named in (*(stage.criteria for stage in reviews), start.review.criteria if start.review else ()):
        criteria.listed(named, settings.criteria)
    bases = [start.review.base] if start.review else [stage.base for stage in reviews if stage.changes == "tree"]
    for base in [start.check.base] if start.check else bases:
        scope.base_of(Path(start.root), base)
    if start.check and not scope.differs(Path(start.root), start.check.base):
        since = f"where the branch left {start.check.base}" if start.check.base else "HEAD"
        raise UsageError(f"Nothing differs from {since}, so there is nothing to check. Name a --base, such as main.")
    if needs_model(start, settings):
        try:
            require_prices(settings, choice.choose(settings))
        except UsageError as error:
            raise UsageError(f"{error}{' `review --no-model` needs none either.' * bool(start.review)}") from None
