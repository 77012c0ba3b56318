"""Beginning a run. One that could not get far is refused before it is stored or anything is spent."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pilotage import config
from pilotage.config import Settings
from pilotage.engine.commands import follow_up
from pilotage.engine.commands.recover import recover_tree
from pilotage.engine.core import messages
from pilotage.engine.run import Run
from pilotage.engine.session.budget import require_prices
from pilotage.engine.session.facts import Facts
from pilotage.engine.session.services import Services
from pilotage.engine.workflows import placeholders
from pilotage.llm import catalog, choice, images
from pilotage.memento import entries
from pilotage.planner import plans
from pilotage.records import events as e
from pilotage.records.commands import Start
from pilotage.records.errors import UsageError
from pilotage.records.events import RunStarted
from pilotage.records.fragments import Entry
from pilotage.records.options import DEFAULT_MODE
from pilotage.records.prompts import Image
from pilotage.records.remedies import Remedy
from pilotage.reviewer import criteria, patch, scope
from pilotage.store.tree_lock import tree_lock
from pilotage.tools.git import repository, series, worktrees
from pilotage.tools.git.command import find_root
from pilotage.tools.secrets import Secrets
from pilotage.tools.tree.workspace import open_workspace

MAX_TASK_CHARS = 100_000


@contextmanager
def started(services: Services, command: Start) -> Iterator[Run]:
    """The new run, with the lock on its tree."""
    root, home = find_root(command.folder), services.home
    folder = command.folder.resolve().relative_to(root).as_posix()
    first = RunStarted(command.task, str(root), folder, command.plan, command.options, services.extensions.names())
    first = replace(first, flow=command.flow, review=command.review, group=command.group, check=command.check)
    first = replace(first, split=command.split)
    earlier, todos = follow_up.conversation_of(services, command.after) if command.after else [], list[str]()
    if earlier:
        first = replace(follow_up.continuing(first, earlier), options=messages.options(earlier) | command.options)
        root = Path(first.root)
    if command.accepts is not None:
        task, todos = follow_up.accepted(command, earlier)
        first = replace(first, task=task, stepwise=True)
    elif command.plan is None and not (command.flow or first.only_looks):
        is_discussed = bool(messages.plan_under_discussion(earlier))
        first = replace(first, explores=is_discussed if command.explores is None else command.explores)
    loaded = config.load(root, first.options)
    if first.review and command.patch is not None:
        wanted = patch.scope_of(open_workspace(home, root, loaded.settings.exclude), first.review, command.patch)
        first = replace(first, review=wanted)
    _refuse_hopeless(first, loaded.settings, command.worktree)
    first = replace(first, keyed_masks=True, images=_stored_images(services, command, loaded.settings))
    first = replace(first, default_mode=DEFAULT_MODE)
    warnings = loaded.warnings
    if command.worktree and not first.origin:
        first, more = _in_worktree(services, first, loaded.settings)
        root, warnings = Path(first.root), warnings + more
    with tree_lock(home, root) as claim:
        recover_tree(services, root)
        secrets = Secrets(workspace := open_workspace(home, root, loaded.settings.exclude))
        memento = follow_up.memento(earlier)
        memento += [Entry(pin, entries.named(workspace, pin), pinned=True) for pin in command.pins]
        secrets.note(first, "given")
        stored = services.database.create_run(root, secrets.mask_record(first))
        claim(stored.run)
        services.listener(stored)
        run = Run(services, stored.run)
        run.tree.workspace, run.tree.secrets = workspace, secrets
        run.log.emit(*map(e.Warned, warnings), *map(e.EntryAdded, memento))
        run.log.emit(*(e.TodoAdded(number, text) for number, text in enumerate(todos, 1)))
        if first.needs_model:
            run.models.choose()
        yield run


def needs_model(start: RunStarted, settings: Settings) -> bool:
    return start.needs_model or (settings.finish and start.plan is not None)


def _refuse_hopeless(start: RunStarted, settings: Settings, worktree: bool) -> None:
    if Path.home().resolve().is_relative_to(start.root) and not Path(start.root, ".git").exists():
        raise UsageError(f"{start.root} holds all of your home folder. Go to a project's folder, or name one with -C.")
    if worktree and start.conversation and not start.origin:
        raise UsageError("This conversation began outside a worktree. Leave out --worktree, or start a new one.")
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
    if start.split:
        series.require_ready(Path(start.root))
    if start.check and not scope.differs(Path(start.root), start.check.base):
        since = f"where the branch left {start.check.base}" if start.check.base else "HEAD"
        raise UsageError(f"Nothing differs from {since}, so there is nothing to check. Name a --base, such as main.")
    if needs_model(start, settings):
        try:
            require_prices(settings, choice.choose(settings))
        except UsageError as error:
            command = "review" if start.review else "split" if start.split else ""
            if not command:
                raise
            in_flags = f"{error.remedy.in_flags if error.remedy else ''} `{command} --no-model` needs none either."
            raise UsageError(error.problem, Remedy("name_model", in_flags.strip())) from None


def _in_worktree(services: Services, start: RunStarted, settings: Settings) -> tuple[RunStarted, tuple[str, ...]]:
    """The same start in a new worktree, which has the repository's trust and approvals; and any warning."""
    origin = Path(start.root)
    # The branch is named after the task.
    task = Secrets(open_workspace(services.home, origin, settings.exclude)).mask(start.task)
    made = worktrees.create(origin, services.home / "worktrees", task)
    try:
        if settings.worktree_setup:
            worktrees.set_up(origin, made, settings.worktree_setup, settings.check_timeout)
    except BaseException:
        worktrees.remove(origin, made)
        raise
    config.share_trust(origin, made.root)
    Facts(services.database, origin).share_approvals(made.root)
    warnings = (
        (f"Your uncommitted changes in {origin} are not in this worktree.",) if repository.is_dirty(origin) else ()
    )
    return replace(start, root=str(made.root), origin=start.root, branch=made.branch), warnings + made.warnings


def _stored_images(services: Services, command: Start, settings: Settings) -> tuple[Image, ...]:
    if len(command.images) > images.MOST_IMAGES:
        raise UsageError(f"A message takes {images.MOST_IMAGES} images at most. Send the others with the next one.")
    urls = [images.data_url(image) for image in command.images]
    if urls and not catalog.describe(name := choice.choose(settings).models["planner"], settings).sees:
        raise UsageError(
            f"{name} is not known to read images, so nothing was sent. Leave the image out, or name a model that "
            f'does. If this one does, set `vision = true` under [models."{name}"].'
        )
    return tuple(Image(image.name, services.texts.put(url)) for image, url in zip(command.images, urls, strict=True))
