"""The commands that concern the whole conversation."""

from contextlib import suppress
from functools import partial

from rich.text import Text

from pilotage.interactive import outcomes
from pilotage.interactive.commands import Slash
from pilotage.interactive.helm import Helm
from pilotage.interactive.next_message import NextMessage
from pilotage.records.commands import Commit, Start, remembering
from pilotage.records.errors import PilotageError, UsageError
from pilotage.records.spend import Spend
from pilotage.ui import conversation, editor, reports, tables, text
from pilotage.ui.choosing import choose, drop_typeahead
from pilotage.ui.text import plain

_EVERYWHERE = "--user"


def recap(helm: Helm, most: int = 3) -> None:
    """The end of a conversation that is taken up."""
    states = helm.engine.conversation(helm.task().run)
    earlier = " /history lists them all." if len(states) > most else ""
    helm.tell(f"The conversation has {text.count(len(states), 'message')}.{earlier}")
    for state in states[-most:]:
        helm.terminal.say(Text.assemble(("> ", "bold cyan"), (conversation.title(state, 200), "bold")))
        if state.run != helm.task().run:
            helm.tell(f"  {helm.engine.standing(state.run)}: {text.one_line(state.summary)[:200]}")
    if helm.unfinished:
        helm.tell("Its last run is unfinished. /resume or a note goes on with it.", "yellow")
    else:
        outcomes.show(helm.terminal, helm.task(), bool(helm.proposed_plan))


def _history(helm: Helm) -> None:
    rows = [
        [f"#{number}", state.run, helm.engine.standing(state.run), str(len(state.files)), text.cost(state.spend), title]
        for number, state in enumerate(helm.engine.conversation(helm.task().run), 1)
        for title in [conversation.title(state, 100)]
    ]
    tables.show(("Message", "Run", "Status", ">Files", ">Cost", "Task"), rows, "")


def _diff(helm: Helm, number: str) -> None:
    engine, run = helm.engine, helm.task().run
    diff = engine.diff(conversation.message(engine, run, int(number)).run) if number else engine.conversation_diff(run)
    subject = f"Message {number}" if number else "This conversation"
    helm.terminal.say(text.diff(diff) if diff else Text(f"{subject} has changed nothing."))


def _undo(helm: Helm, target: str, flags: str, redo: bool = False) -> None:
    helm.require_rest()
    command = conversation.undoing(helm.engine, helm.task().run, target, flags, redo)
    helm.engine.submit(command)
    helm.catch_up()
    helm.tell(conversation.after_undo(helm.engine, command), "")


def _commit(helm: Helm, message: str) -> None:
    helm.require_rest()
    run = helm.task().run
    if not (message := message or _agreed_message(helm, run)):
        helm.tell("Nothing was committed.", "")
        return
    try:
        state = helm.engine.submit(Commit(run, message))
    except PilotageError:
        helm.draft = f"/commit {message}"
        raise
    helm.catch_up()
    helm.tell(f"Committed as {state.commit[:12]}: {message.strip().splitlines()[0]}", "green")


def _agreed_message(helm: Helm, run: str) -> str:
    """A model's message, as the person accepts or edits it."""
    message = helm.engine.commit_message(run)
    helm.terminal.rest()
    helm.catch_up()
    helm.count_spend()
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            helm.terminal.say(plain(f"\n{message.strip()}"), Text("\nCommit with this message?", "bold"))
            drop_typeahead()
            if (choice := choose("yes", "no", "edit")) != "edit":
                return message if choice == "yes" else ""
            try:
                message = editor.edit_text("COMMIT_EDITMSG", message).strip()
            except UsageError as error:
                helm.warn(error)
    return ""


def _plan(helm: Helm, task: str) -> None:
    helm.require_rest()
    if task == "edit":
        plan = _plan_in_sight(helm)
        helm.next.edited_plan = editor.edit_text("plan.md", plan).strip()
        helm.terminal.say(Text(), *helm.terminal.prose(helm.next.edited_plan))
        helm.tell("\nThis is now the plan. /accept carries it out, and a message discusses it.", "")
    elif task == "drop":
        helm.next.explores, helm.next.edited_plan = False, ""
        helm.tell("The next message is carried out, and not planned first.", "")
    elif task:
        helm.start(Start(helm.folder, task, explores=True))
    elif helm.proposed_plan:
        helm.next.explores = None
        helm.terminal.say(Text(), *helm.terminal.prose(_plan_in_sight(helm)))
        helm.tell(outcomes.ABOUT_A_PLAN, "")
    else:
        helm.next.explores = True
        helm.tell("The next message gets a plan, and changes nothing. /plan drop takes that back.", "")


def _plan_in_sight(helm: Helm) -> str:
    if not helm.proposed_plan:
        raise UsageError("No plan is under discussion. Ask for one with /plan TASK.")
    return helm.next.edited_plan or helm.proposed_plan


def _accept(helm: Helm, words: str) -> None:
    helm.require_rest()
    _plan_in_sight(helm)
    helm.start(Start(helm.folder, words, accepts=""))


def _remember(helm: Helm, everywhere: str, rule: str) -> None:
    helm.require_rest()
    helm.start(remembering(Start(helm.folder, rule), bool(everywhere)))


def _new(helm: Helm) -> None:
    helm.require_rest()
    left = f" /resume {helm.state.run} takes the last one up again." if helm.state else ""
    helm.take_up("")
    helm.next = NextMessage()
    helm.tell(f"The next message begins a new conversation, with an empty memento.{left}")


def _cost(helm: Helm) -> None:
    engine = helm.engine
    runs = [state.run for state in engine.conversation(helm.task().run)] if helm.has_task else []
    runs += [run for run in helm.runs if engine.state(run).start.only_looks]
    if calls := [call for run in runs for call in reports.calls(engine, run)]:
        reports.cost(calls, ("role", "model"))
    else:
        helm.tell("No model has been called in this conversation yet.", "")
    if others := [engine.state(run).spend for run in helm.runs if run not in runs]:
        helm.tell(f"Other conversations at this prompt: {text.totals(sum(others, Spend()))}")


_UNDO_FLAGS = (conversation.SKIP_CONFLICTS, conversation.UNSURE)
COMMANDS = {
    "plan": Slash(
        _plan, "get a plan to discuss, and change nothing", "[TASK | edit | drop]", "(.*)", ("edit", "drop"), True
    ),
    "accept": Slash(_accept, "carry the plan out, step by step", "[NOTE]", "(.*)", takes_prose=True),
    "diff": Slash(_diff, "show all that the conversation changed", "[#MESSAGE]", r"(?:#?(\d{1,9}))?"),
    "undo": Slash(
        _undo, "take back the latest changes", conversation.UNDO_USAGE, conversation.UNDO_PATTERN, _UNDO_FLAGS
    ),
    "redo": Slash(
        partial(_undo, redo=True),
        "put back what was last undone",
        conversation.UNDO_USAGE,
        conversation.UNDO_PATTERN,
        _UNDO_FLAGS[:1],
    ),
    "commit": Slash(_commit, "commit the conversation's changes", "[MESSAGE]", "(.*)", takes_prose=True),
    "remember": Slash(
        _remember,
        "add a rule to the repository's instructions, or yours",
        f"[{_EVERYWHERE}] RULE",
        conversation.RULE_PATTERN,
        (_EVERYWHERE,),
        takes_prose=True,
    ),
    "history": Slash(_history, "list the conversation's messages"),
    "cost": Slash(_cost, "sum up tokens, dollars and time"),
    "new": Slash(_new, "begin a new conversation"),
}
