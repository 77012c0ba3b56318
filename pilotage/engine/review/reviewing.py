"""A review, as a run of its own or as a workflow's stage: its units, and the model's findings in them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from pilotage.engine.actions import context
from pilotage.engine.review import review_memory
from pilotage.engine.session import Log, Models, Tree
from pilotage.llm import catalog
from pilotage.llm.tokens import clip
from pilotage.memento.entries import refresh
from pilotage.memento.guidance import instructions
from pilotage.memento.render import render
from pilotage.planner.briefing import brief, overview
from pilotage.records.errors import ModelError, ToolError
from pilotage.records.flows import Stage
from pilotage.records.reviews import SEVERITIES, Finding, ReviewReady, Scope, Unit, UnitsFound
from pilotage.reviewer import criteria, opinions, scope
from pilotage.reviewer.opinions import Opinion, Question
from pilotage.reviewer.units import open_units

_GUIDANCE_ROOM = 16_000


def review(log: Log, tree: Tree, models: Models) -> None:
    if not log.state.review:
        log.progress("cutting the change into units")
        log.emit(_units(log, tree))
    assert log.state.review
    stage, before, error = _stage(log), log.state.spend, ""
    try:
        found = _asked(log, tree, models, log.state.review.found.units, stage)
    except ModelError as failure:
        if not stage:
            raise
        found, error = Opinion((), 0), str(failure)
    spent = log.state.spend
    log.emit(
        ReviewReady(
            stage.label if stage else "",
            found.analysis,
            found.digest,
            numbered(review_memory.undiscarded(tree, found.findings), ()),
            found.dropped,
            spent.input_tokens - before.input_tokens,
            spent.output_tokens - before.output_tokens,
            None if spent.unpriced_calls > before.unpriced_calls else round(spent.known_usd - before.known_usd, 10),
            error,
        )
    )


def ask_again(
    log: Log, tree: Tree, models: Models, units: Sequence[Unit], changed: dict[str, str]
) -> tuple[Finding, ...]:
    """`changed` are sections to add to the prompt, or to empty."""
    models.choose()
    return _joined([_opinion(log, tree, models, batch, changed) for batch in _batches(log, units) or [[]]]).findings


def numbered(findings: Iterable[Finding], earlier: Sequence[Finding]) -> tuple[Finding, ...]:
    """The worst first, with ids that follow those of `earlier`."""
    ordered = sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))
    last = max((int(finding.id[1:]) for finding in earlier), default=0)
    return tuple(replace(finding, id=f"f{number}") for number, finding in enumerate(ordered, last + 1))


def listed(findings: Iterable[Finding]) -> str:
    return "\n".join(
        f"- {each.path}:{each.line} ({each.severity}): {each.claim}"
        + (f" Evidence: {each.evidence}" if each.evidence else "")
        + (f" Suggested fix: {each.fix}" if each.fix else "")
        for each in findings
    )


def repository_sections(log: Log, tree: Tree, room: int) -> dict[str, str]:
    """What a stage with no tools is shown of the repository: the memento, and what its prompt names."""
    entries = context.memento(log, tree) + refresh(tree.workspace, log.texts, brief(tree.workspace, log.state.task))
    paths = {fragment.path for each in entries for fragment in each.fragments}
    return {
        "Repository instructions": instructions(tree.workspace, paths, room),
        "Repository": overview(tree.workspace),
        "Code": render(tree.workspace, entries, min(log.settings.memento_tokens // 2, room), terse=True).text,
    }


def criteria_of(log: Log) -> str:
    stage = _stage(log)
    if stage and not stage.criteria and stage.changes == "none":
        return ""
    return criteria.listed((stage or log.state.start.review or Scope()).criteria, log.settings.criteria)


def _stage(log: Log) -> Stage | None:
    """That of the latest review."""
    flow, stages = log.state.start.flow, log.state.stages
    if flow and stages.open and stages.open.kind == "review":
        return flow.stage(stages.open.label)
    ready = log.state.review and log.state.review.ready
    return flow.stage(ready.label) if flow and ready else None


def _units(log: Log, tree: Tree) -> UnitsFound:
    stage, wanted = _stage(log), log.state.start.review
    if stage and stage.changes == "none":
        return UnitsFound()
    if stage and stage.changes == "run":
        subject = scope.reviewable(tree.workspace, tree.change())
    else:
        subject = scope.read(tree.workspace, wanted or Scope(stage.base if stage else ""))
    tree.secrets.learn(subject.change)
    return open_units(tree.workspace, subject, review_memory.accepted(tree) if wanted else lambda _: None)


def _asked(log: Log, tree: Tree, models: Models, units: Sequence[Unit], stage: Stage | None) -> Opinion:
    if stage:
        worth = [unit for unit in units if opinions.is_worth_asking(unit)]
        parts = [_opinion(log, tree, models, batch, {}) for batch in _batches(log, worth) or [[]]]
        digest = clip(" ".join(part.digest for part in parts), opinions.DIGEST_TOKENS)
        return replace(_joined(parts), analysis="\n\n".join(part.analysis for part in parts), digest=digest)
    if not log.state.start.needs_model:
        return Opinion((), 0)
    basis, parts, unseen = criteria_of(log), [], []
    for unit in filter(opinions.is_worth_asking, units):
        if (kept := review_memory.findings(log, tree, unit, basis)) is None:
            unseen.append(unit)
        else:
            parts.append(Opinion(kept, 0))
    batches, doubtful = _batches(log, unseen), set[str]()
    for at, batch in enumerate(batches, 1):
        parts.append(_opinion(log, tree, models, batch, {}))
        # A dropped finding may have been a real one, so its batch is asked about again next time.
        doubtful |= {unit.id for unit in batch if parts[-1].dropped}
        over = {unit.id for unit in batch} - {unit.id for later in batches[at : at + 1] for unit in later} - doubtful
        review_memory.keep_findings(
            log, tree, [unit for unit in unseen if unit.id in over], basis, _joined(parts).findings
        )
    return _joined(parts)


def _joined(parts: list[Opinion]) -> Opinion:
    return Opinion(tuple(each for part in parts for each in part.findings), sum(part.dropped for part in parts))


def _batches(log: Log, units: Sequence[Unit]) -> list[list[Unit]]:
    assert log.state.models
    return opinions.batches(units, catalog.describe(log.state.models.models["reviewer"], log.settings).prompt_room)


def _opinion(log: Log, tree: Tree, models: Models, units: Sequence[Unit], changed: dict[str, str]) -> Opinion:
    stage, paths = _stage(log), {each.path for unit in units for each in (*unit.changes, *unit.callers)}
    shown = repository_sections(log, tree, _GUIDANCE_ROOM) if stage and stage.context and not units else {}
    wanted = log.state.start.review
    task = log.state.task or (scope.intent(tree.workspace, wanted) if wanted else "")
    sections = {"Repository instructions": instructions(tree.workspace, paths, _GUIDANCE_ROOM)} | shown
    sections |= {"Criteria": criteria_of(log), "Notes": log.state.all_notes, "Task": task}
    sections["Dismissed by the user; do not report again"] = review_memory.dismissed(tree, paths)

    def line_at(path: str, number: int) -> str | None:
        try:
            whole = tree.workspace.whole(path)
        except ToolError:
            return None
        return tree.workspace.source_of(whole.version).line(number) if 0 < number <= whole.end else None

    question = Question(sections | changed)
    if stage:
        question = Question(question.sections, stage.system or opinions.prompt_text("step.md"), line_at)
    return opinions.opinion(question, units, models.ask("reviewer"))
