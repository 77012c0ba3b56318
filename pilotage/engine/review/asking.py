"""Putting units to the model: what it is told beside them, and which of them it has seen before."""

from collections.abc import Sequence

from pilotage.engine.actions import context as memento_context
from pilotage.engine.review import review_memory
from pilotage.engine.review.context import ReviewContext
from pilotage.engine.review.following import Following
from pilotage.engine.review.lookups import Lookups
from pilotage.engine.session import Log, Tree
from pilotage.llm import catalog
from pilotage.llm.tokens import clip
from pilotage.memento.entries import refresh
from pilotage.memento.guidance import instructions
from pilotage.memento.render import render
from pilotage.planner.briefing import brief
from pilotage.planner.layout import overview
from pilotage.records.codec import digest
from pilotage.records.reviews import Finding, Unit
from pilotage.reviewer import criteria, opinions, replies, scope, showing
from pilotage.reviewer.opinions import Opinion, Question

KNOWN = "Known already; do not report again"
DISMISSED = "Dismissed by the user; do not report again"
_GUIDANCE_ROOM = 16_000
_MOST_TOLD = 20


def about_unseen(context: ReviewContext, following: Following, units: Sequence[Unit], with_groups: bool) -> Opinion:
    """Each batch's findings go to `following` at once, so that an interrupted review has not paid in vain."""
    facts, basis = context.tree.facts, basis_of(context)
    worth = filter(showing.is_worth_asking, units)
    unseen = [unit for unit in worth if not review_memory.was_asked(facts, unit, basis)]
    batches, parts, doubtful = _batches(context, unseen), [], set[str]()
    # Groups come with the findings only if that one prompt shows all that there is to group.
    is_whole = len(batches) == 1 and len(unseen) == sum(map(showing.is_worth_asking, units))
    for at, batch in enumerate(batches, 1):
        parts.append(part := _opinion(context, following, batch, {}, with_groups and is_whole))
        following.take(part.findings)
        # A dropped finding may have been a real one, so its batch is asked about again next time.
        doubtful |= {unit.id for unit in batch if part.dropped}
        over = {unit.id for unit in batch} - {unit.id for later in batches[at : at + 1] for unit in later} - doubtful
        review_memory.note_asked(facts, [unit for unit in unseen if unit.id in over], basis)
    return _joined(parts)


def afresh(
    context: ReviewContext, following: Following, units: Sequence[Unit], changed: dict[str, str], with_groups: bool
) -> Opinion:
    """Whether or not it has seen them. `changed` are sections to add to the prompt, or to empty."""
    context.models.choose()
    batches = _batches(context, units) or [[]]
    return _joined([_opinion(context, following, each, changed, with_groups and len(batches) == 1) for each in batches])


def basis_of(context: ReviewContext) -> str:
    """A hash of what the model's opinion rests on, beside the units."""
    state = context.log.state
    return digest(_criteria(context), state.task, state.models and state.models.models["reviewer"])


def task_of(context: ReviewContext) -> str:
    state = context.log.state
    return state.task or (scope.intent(context.tree.workspace, context.scope) if state.start.review else "")


def repository_sections(log: Log, tree: Tree, room: int) -> dict[str, str]:
    """What a stage with no tools is shown of the repository: the memento, and what its prompt names."""
    named = refresh(tree.workspace, log.texts, brief(tree.workspace, log.state.task))
    entries = memento_context.memento(log, tree) + named
    paths = {fragment.path for each in entries for fragment in each.fragments}
    return {
        "Repository instructions": instructions(tree.workspace, paths, room),
        "Repository": overview(tree.workspace),
        "Code": render(tree.workspace, entries, min(log.settings.memento_tokens // 2, room), terse=True).text,
    }


def _criteria(context: ReviewContext) -> str:
    named = (context.stage or context.scope).criteria
    return "" if context.is_of_design and not named else criteria.listed(named, context.log.settings.criteria)


def _batches(context: ReviewContext, units: Sequence[Unit]) -> list[list[Unit]]:
    log = context.log
    assert log.state.models
    return showing.batches(units, catalog.describe(log.state.models.models["reviewer"], log.settings).prompt_room)


def _joined(parts: list[Opinion]) -> Opinion:
    return Opinion(
        tuple(each for part in parts for each in part.findings),
        sum(part.dropped for part in parts),
        "\n\n".join(part.analysis for part in parts if part.analysis),
        clip(" ".join(part.digest for part in parts if part.digest), opinions.DIGEST_TOKENS),
        tuple(each for part in parts for each in part.groups),
    )


def _opinion(
    context: ReviewContext, following: Following, units: Sequence[Unit], changed: dict[str, str], with_groups: bool
) -> Opinion:
    log, tree, stage = context.log, context.tree, context.stage
    paths = {each.path for unit in units for each in (*unit.changes, *unit.callers)}
    shown = repository_sections(log, tree, _GUIDANCE_ROOM) if stage and stage.context and not units else {}
    sections = {"Repository instructions": instructions(tree.workspace, paths, _GUIDANCE_ROOM)} | shown
    sections |= {"Criteria": _criteria(context), "Notes": log.state.all_notes, "Task": task_of(context)}
    earlier = [following.shown(each) for each in following.entries() if not each.set_aside]
    earlier = [each for each in earlier if each.path in paths]
    sections[DISMISSED] = _claims([each for each in earlier if each.status == "discarded" and not each.is_refuted])
    sections[KNOWN] = _claims([each for each in earlier if each.stands])
    lookups = Lookups(context, context.scope.lookups if not stage or stage.context else 0)
    system = (stage.system or replies.prompt_text("step.md")) if stage else ""
    question = Question(sections | changed, system, context.code.line if stage else lookups.line, lookups, with_groups)
    return opinions.opinion(question, units, context.models.ask("reviewer"))


def _claims(findings: list[Finding]) -> str:
    return "\n".join(f"- {each.path}:{each.line}: {each.claim}" for each in findings[-_MOST_TOLD:])
