"""Asking the Summarizer whether the change solves the task."""

from pilotage.critic import wording
from pilotage.critic.summarizer import Submission, summarize
from pilotage.engine.actions import context
from pilotage.engine.core import recap
from pilotage.engine.session import Log, Models, Tree


def summarize_step(log: Log, tree: Tree, models: Models) -> None:
    state, evidence = log.state, log.step.evidence
    assert evidence
    work = Submission(
        state.task,
        log.state.all_notes,
        context.change_by_hand(log, tree),
        "\n".join([wording.as_text(evidence, most=3, most_lost=20), *evidence.gaps[:5]]).strip(),
        recap.commands((*state.task_steps, state.step), log.texts.get),
        bool(evidence.lost),
        log.step.intents.get("answer", ""),
        recap.refactorings(state),
        context.leftovers(log, tree),
    )
    log.emit(summarize(tree.workspace, work, models.ask("summarizer")))
