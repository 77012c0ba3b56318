"""The commands that review the working tree and mend what was found."""

import re
from contextlib import suppress

from pilotage.engine.core.state import State
from pilotage.interactive.commands import Slash
from pilotage.interactive.helm import Helm
from pilotage.records.commands import Start
from pilotage.records.reviews import Scope
from pilotage.ui import reviews
from pilotage.ui.review_dialog import ReviewDialog


def _review(helm: Helm, flags: str) -> None:
    words = flags.split()
    base = "".join(re.findall(r"--base +(\S+)", flags)[-1:])
    helm.review(Scope(base, "--staged" in words, "--no-model" not in words), lambda state: _reviewed(helm, state))


def _reviewed(helm: Helm, state: State) -> None:
    def walk() -> None:
        with suppress(EOFError, KeyboardInterrupt):
            ReviewDialog(helm.terminal, helm.engine, state.run).walk()
        helm.terminal.sum_up(latest := helm.engine.state(state.run))
        if latest.review and any(each.status == "kept" for each in latest.review.standing):
            helm.tell("/fix mends the findings that you kept.")

    if state.ended and state.review:
        helm.terminal.say(*reviews.analysis(state.review))
        helm.question = walk
    else:
        helm.tell(f"\nThe review stopped. {state.summary} /review begins it again.", "yellow")


def _fix(helm: Helm, ids: str) -> None:
    helm.require_rest()
    run = helm.engine.find_run(helm.place, None, lambda state: state.review)
    helm.start(Start(helm.folder, helm.engine.fixing_task(run, tuple(ids.replace(",", " ").split())), explores=False))


COMMANDS = {
    "review": Slash(
        _review,
        "review what is new in the working tree",
        "[--base REV] [--staged] [--no-model]",
        r"((?:(?:--base +\S+|--staged|--no-model)(?: +|\Z))*)",
        ("--base", "--staged", "--no-model"),
    ),
    "fix": Slash(_fix, "mend the findings that you kept", "[IDS]", "(.*)"),
}
