"""The commands that steer the task at hand."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from pilotage.interactive import mentions
from pilotage.interactive.commands import Slash, conversation
from pilotage.interactive.helm import Helm
from pilotage.memento import entries
from pilotage.records.commands import Curate, Retry, Reword, Skip, Steer, Withdraw
from pilotage.records.errors import PilotageError, TypedTextError, UsageError
from pilotage.ui import editor, leftover_dialog, reports, words
from pilotage.ui.choosing import choose, drop_typeahead
from pilotage.ui.conversation import SKIP_CONFLICTS, latest_task

_EDIT = "--edit"
_ACTIONS: tuple[Literal["add", "pin", "unpin", "drop"], ...] = ("add", "pin", "unpin", "drop")


def pin(helm: Helm, target: str) -> None:
    """Into the memento of the run under way, or else of the next."""
    if helm.unfinished:
        helm.send(lambda run: Curate(run, "add", target))
    elif target not in helm.next.pins:
        helm.next.pins.append(target)
    helm.tell(f"  pinned {target}", "cyan")


def _memento(helm: Helm, word: str, target: str) -> None:
    target = target if not target.startswith("@") else next(iter(mentions.targets(target)), target)
    waiting = helm.next
    if word == "add":
        entries.named(helm.workspace(), target)
        pin(helm, target)
        return
    if target in (*waiting.pins, *waiting.images):
        if word != "pin":
            waiting.pins = [each for each in waiting.pins if each != target]
            waiting.images.pop(target, None)
    elif action := next((each for each in _ACTIONS if each == word), None):
        helm.send(lambda run: Curate(run, action, target))
    named = [*waiting.pins, *waiting.images]
    if helm.state or not named:
        reports.memento(helm.engine.memento(helm.state.run) if helm.state else [])
    if named:
        helm.tell(f"Pinned for the next task: {', '.join(named)}", "")


def _todo(helm: Helm, todo: str) -> None:
    if todo and not helm.unfinished:
        raise UsageError("No run is under way to take a TODO. Type it as a task.")
    if todo:
        helm.send(lambda run: Steer(run, todo=todo))
    else:
        todos = helm.state.todos if helm.state else {}
        helm.tell("\n".join(f"TODO {number}: {each}" for number, each in todos.items()) or "No TODO is open.", "")
        if todos:
            helm.tell("/words edits and withdraws them.")


def _words(helm: Helm, message: str, edited: str, text: str, withdrawn: str) -> None:
    engine = helm.engine
    state, which = words.run_of(engine, helm.task().run, message), f" #{message}" if message else ""
    if withdrawn:
        engine.submit(Withdraw(state.run, words.find(state, withdrawn).id))
    elif not edited:
        helm.tell(words.listed(engine, state), "")
        if state.words:
            helm.tell(f"/words{which} edit ID changes one, and /words{which} withdraw ID takes it back.")
    elif text or not (word := words.find(state, edited)).can_be_edited:
        engine.submit(Reword(state.run, words.find(state, edited).id, text))
    elif "\n" in word.text:
        _in_the_editor(helm, "word.md", word.text, lambda new: Reword(state.run, word.id, new))
    else:
        helm.draft = f"/words{which} edit {word.id} {word.text}"


def _retry(helm: Helm, step: str, flags: str, note: str) -> None:
    helm.require_rest()
    state = helm.task()
    command = Retry(state.run, int(step) if step else None, note=note, skip_conflicts=SKIP_CONFLICTS in flags)
    if _EDIT not in flags:
        helm.engine.submit(command)
    elif plan := next((each.plan for each in reversed(state.steps) if command.step in (None, each.number)), None):
        if not _in_the_editor(helm, "plan.py", plan.plan, lambda new: replace(command, plan=new)):
            return
    else:
        raise UsageError(f"That step has no plan to edit. Leave out {_EDIT}.")
    _go_on(helm)


def _in_the_editor(helm: Helm, name: str, before: str, command: Callable[[str], Reword | Retry]) -> bool:
    """Says whether the edit was taken. One that is refused can be mended, and is otherwise kept in a file."""
    edited = editor.edit_text(name, before)
    while True:
        try:
            helm.engine.submit(command(edited))
            return True
        except PilotageError as error:
            helm.warn(error)
            is_mendable = isinstance(error, TypedTextError)
        with suppress(EOFError, KeyboardInterrupt, UsageError):
            drop_typeahead()
            if is_mendable and choose("edit again", "back") != "back":
                edited = editor.edit_text(name, before, edited)
                continue
        helm.tell(editor.keep({name: edited.encode()}), "yellow")
        return False


def _resume(helm: Helm, prefix: str) -> None:
    helm.require_rest()
    engine = helm.engine
    if prefix or not helm.state:
        if not engine.runs(helm.folder):
            raise UsageError("There is no run here yet. Type a task.")
        state = engine.state(engine.find_run(helm.folder, prefix, lambda state: not state.start.only_looks))
        if state.start.only_looks or str(helm.root) not in (state.start.root, state.start.origin):
            raise UsageError(f"Run {state.run} is no task of this repository. See /runs.")
        helm.take_up(latest_task(engine, state.run) if state.start.shared else state.run)
        if helm.unfinished or _can_go_on(helm):
            helm.tell(f"Run {helm.task().run}: {helm.task().title}", "bold")
        else:
            conversation.recap(helm)
    if helm.unfinished or _can_go_on(helm):
        _go_on(helm)
    else:
        helm.tell("That run has ended. Type a follow-up, or /retry.")


def _can_go_on(helm: Helm) -> bool:
    return helm.task().has_loose_ends and helm.task().can_reopen


def _leftovers(helm: Helm) -> None:
    helm.require_rest()
    if not (state := helm.task()).has_loose_ends:
        raise UsageError("This task has no open leftover and no unread file.")
    if state.ended and not state.can_reopen:
        raise UsageError("This run has ended where it cannot go on. Edit those lines yourself, or use /retry.")
    with suppress(EOFError):
        if leftover_dialog.walk(helm.terminal, helm.engine, state.run) and not state.gate:
            helm.catch_up()
            _go_on(helm)


def _go_on(helm: Helm) -> None:
    """With what was set at this prompt while the run was not under way."""
    state = helm.task()
    if newer := {key: value for key, value in helm.options.items() if state.options.get(key) != value}:
        helm.engine.submit(Steer(state.run, options=newer))
    helm.resume()


def _skip(helm: Helm) -> None:
    helm.engine.submit(Skip(helm.task().run))


COMMANDS = {
    "memento": Slash(
        _memento,
        "list or change the working memory",
        "[add WHAT | pin TAG | unpin TAG | drop TAG]",
        rf"(?:({'|'.join(_ACTIONS)})\s+(.+))?",
        _ACTIONS,
    ),
    "words": Slash(
        _words,
        "list, edit or withdraw your notes, answers, pins and TODOs",
        words.USAGE,
        words.PATTERN,
        ("edit", "withdraw"),
        takes_prose=True,
    ),
    "todo": Slash(_todo, "list the open TODOs, or add one", "[TEXT]", "(.*)", takes_prose=True),
    "leftovers": Slash(_leftovers, "take or leave what refactorings could not prove"),
    "skip": Slash(_skip, "end the check that is running"),
    "retry": Slash(
        _retry,
        "go back to a step and try again",
        "[STEP] [NOTE]",
        rf"(?:(\d{{1,9}})(?:\s+|\Z))?((?:(?:{SKIP_CONFLICTS}|{_EDIT})(?:\s+|\Z))*)((?!-).*)",
        (_EDIT, SKIP_CONFLICTS),
        takes_prose=True,
    ),
    "resume": Slash(_resume, "go on with this run, or an earlier one", "[RUN]", r"(\w*)"),
}
