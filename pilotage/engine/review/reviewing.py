"""A review, as a run of its own or as a workflow's stage: its units, its findings, and its walkthrough."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from pilotage.engine.approvals.policies import Policies
from pilotage.engine.review import asking, evidence, rechecking, review_memory, verifying
from pilotage.engine.review.context import ReviewContext
from pilotage.engine.review.following import Following
from pilotage.engine.review.ledger import key_of
from pilotage.engine.session import Log, Models, Tree
from pilotage.records.errors import ModelError
from pilotage.records.reviews import SEVERITIES, Finding, Group, ReviewReady, Unit, UnitsAccepted, UnitsFound
from pilotage.reviewer import branches, showing, walkthrough
from pilotage.reviewer.opinions import Opinion
from pilotage.reviewer.units import open_units

# A change of fewer units is read at a glance, and no model is paid to group it.
GROUPED_FROM = 6


def review(log: Log, tree: Tree, models: Models, policies: Policies) -> None:
    """After an interruption it begins anew, from the tree as it is then. What the model has said is remembered."""
    context = ReviewContext(log, tree, models, policies)
    before = log.state.spend
    log.progress("cutting the change into units")
    log.emit(*_units(context))
    assert log.state.review
    units, open_ones = log.state.review.found.units, log.state.review.open_units
    following, error = Following(context, units), ""
    try:
        opinion = _opinion(context, following, open_ones)
    except ModelError as failure:
        if not context.stage:
            raise
        opinion, error = Opinion(), str(failure)
    if context.scope.verify:
        verifying.verify(context, following, units)
    checked = evidence.gather(context) if context.scope.verify and context.scope.checks else None
    groups = _groups(context, opinion.groups, units, may_ask=log.state.start.needs_model and not error)
    review_memory.note_shown(tree.facts, units)
    spent = log.state.spend
    log.emit(
        ReviewReady(
            context.stage.label if context.stage else "",
            opinion.analysis,
            opinion.digest,
            numbered(unsuppressed(following, opinion.findings) if context.is_of_design else following.findings(), ()),
            opinion.dropped,
            spent.input_tokens - before.input_tokens,
            spent.output_tokens - before.output_tokens,
            None if spent.unpriced_calls > before.unpriced_calls else round(spent.known_usd - before.known_usd, 10),
            error,
            groups,
            0 if context.stage else following.elsewhere,
            checked,
        )
    )


def numbered(findings: Iterable[Finding], earlier: Sequence[Finding]) -> tuple[Finding, ...]:
    """Those that stand first and the worst of them first, with ids that follow those of `earlier`."""
    ordered = sorted(findings, key=lambda each: (not each.stands, SEVERITIES.index(each.severity), each.path))
    last = max((int(finding.id[1:]) for finding in earlier), default=0)
    return tuple(replace(finding, id=f"f{number}") for number, finding in enumerate(ordered, last + 1))


def unsuppressed(following: Following, found: Iterable[Finding]) -> list[Finding]:
    """The findings about a design. They are about code that is yet to be written, so no later review follows them."""
    return [
        replace(each, key=key_of(each), status="discarded" if following.suppresses(each) else "open") for each in found
    ]


def _units(context: ReviewContext) -> tuple[UnitsFound] | tuple[UnitsFound, UnitsAccepted]:
    if context.is_of_design:
        return (UnitsFound(branch=context.branch),)
    workspace, facts, scope = context.tree.workspace, context.tree.facts, context.scope
    found = open_units(workspace, context.subject, (lambda _: None) if context.stage else review_memory.accepted(facts))
    open_parts = {part for unit in found.units for part in unit.parts}
    if scope.accepted:
        found = open_units(workspace, context.subject, lambda _: None)
    found = replace(
        found, units=tuple(review_memory.marked(facts, each) for each in found.units), branch=context.branch
    )
    if not (context.subject.change or context.subject.skipped):
        found = _with_notice(context, found)
    accepted = tuple(unit.id for unit in found.units if open_parts.isdisjoint(unit.parts))
    return (found, UnitsAccepted(accepted)) if accepted else (found,)


def _with_notice(context: ReviewContext, found: UnitsFound) -> UnitsFound:
    scope = context.scope
    if scope.patch or (context.stage and context.stage.changes == "run"):
        return replace(found, notice="There is no change to review.")
    if scope.base:
        return replace(found, notice=f"Nothing differs from where the branch left {scope.base}.")
    notice = "Nothing is staged." if scope.staged else "Nothing differs from HEAD."
    return replace(found, notice=notice, better_base="" if scope.staged else branches.likely_base(context.tree.root))


def _opinion(context: ReviewContext, following: Following, units: Sequence[Unit]) -> Opinion:
    """First about earlier findings, so that the model is told only of those that still stand."""
    rechecking.look_again(context, following, list(following.places))
    with_groups = _wants_groups(context, units)
    if not context.stage:
        is_asked = context.log.state.start.needs_model
        return asking.about_unseen(context, following, units, with_groups) if is_asked else Opinion()
    opinion = asking.afresh(context, following, list(filter(showing.is_worth_asking, units)), {}, with_groups)
    if not context.is_of_design:
        following.take(opinion.findings)
    return opinion


def _wants_groups(context: ReviewContext, units: Sequence[Unit]) -> bool:
    placed = {name for group in review_memory.purposes(context.tree.facts, units) for name in group.units}
    return sum(not (unit.is_mechanical or unit.id in placed) for unit in units) >= GROUPED_FROM


def _groups(context: ReviewContext, said: Sequence[Group], units: Sequence[Unit], may_ask: bool) -> tuple[Group, ...]:
    """By purpose as far as a model has said that, now or earlier. The rest go by dependence."""
    facts, own = context.tree.facts, [unit for unit in units if not unit.is_mechanical]
    if not said and may_ask and not context.stage and _wants_groups(context, units):
        said = walkthrough.by_dependence(own)  # so that a model which cannot group is not paid for it again
        with suppress(ModelError):
            said = walkthrough.by_purpose(own, asking.task_of(context), context.models.ask("reviewer"))
    review_memory.note_purposes(facts, context.tree.secrets.mask_record(tuple(said)), units)
    return walkthrough.completed(review_memory.purposes(facts, own), units)
