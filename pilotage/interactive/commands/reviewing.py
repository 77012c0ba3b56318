"""The commands that review the working tree and mend what was found."""

import re
from contextlib import suppress

from pilotage.engine.core.state import State
from pilotage.interactive.commands import Slash
from pilotage.interactive.helm import Helm
from pilotage.records.commands import Start
from pilotage.records.errors import UsageError
from pilotage.records.reviews import OtherBranchError, Scope
from pilotage.ui import reviews
from pilotage.ui.review_dialog import ReviewDialog


def _review(helm: Helm, flags: str) -> None:
    words = flags.split()
    base = "".join(re.findall(r"--base +(\S+)", flags)[-1:])
    verify, accepted = "--verify" in words, "--accepted" in words
    scope = Scope(base, "--staged" in words, "--no-model" not in words, verify=verify, accepted=accepted)
    helm.review(scope, lambda state: _reviewed(helm, state))


def _reviewed(helm: Helm, state: State) -> None:
    def walk() -> None:
        with suppress(EOFError, KeyboardInterrupt):
            ReviewDialog(helm.terminal, helm.engine, state.run).walk()
        helm.terminal.sum_up(latest := helm.engine.state(state.run))
        if latest.review and latest.review.kept:
            helm.tell("/fix mends the findings that you kept.")

    if state.ended and state.review:
        helm.terminal.say(*reviews.analysis(state.review))
        helm.question = walk
    else:
        helm.tell(f"\nThe review stopped. {state.summary} /review begins it again.", "yellow")


def _fix(helm: Helm, text: str) -> None:
    helm.require_rest()
    run = helm.engine.find_run(helm.place, None, lambda state: state.review)
    words = text.replace(",", " ").split()
    try:
        task = helm.engine.fixing_task(run, tuple(word for word in words if word != "--anyway"), "--anyway" in words)
    except OtherBranchError as error:
        raise UsageError(f"{error.problem} Go back to what was reviewed, or add --anyway to fix it here.") from None
    helm.start(Start(helm.folder, task, explores=False))


COMMANDS = {
    "review": Slash(
        _review,
        "review what is new in the working tree",
        "[--base REV] [--staged] [--no-model] [--verify] [--accepted]",
        r"((?:(?:--base +\S+|--staged|--no-model|--verify|--accepted)(?: +|\Z))*)",
        ("--base", "--staged", "--no-model", "--verify", "--accepted"),
    ),
    "fix": Slash(_fix, "mend the findings that you kept", "[IDS]", "(.*)"),
}
