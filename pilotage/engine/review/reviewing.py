"""A review, as a run of its own or as a workflow's stage: its units, and the model's findings in them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from pilotage.engine.review import review_memory
from pilotage.engine.run import Run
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


def review(run: Run) -> None:
    if not run.state.review:
        run.progress("cutting the change into units")
        run.emit(_units(run))
    assert run.state.review
    stage, before, error = _stage(run), run.state.spend, ""
    try:
        found = _asked(run, run.state.review.found.units, stage)
    except ModelError as failure:
        if not stage:
            raise
        found, error = Opinion((), 0), str(failure)
    spent = run.state.spend
    run.emit(
        ReviewReady(
            stage.label if stage else "",
            found.analysis,
            found.digest,
            numbered(review_memory.undiscarded(run, found.findings), ()),
            found.dropped,
            spent.input_tokens - before.input_tokens,
            spent.output_tokens - before.output_tokens,
            None if spent.unpriced_calls > before.unpriced_calls else round(spent.known_usd - before.known_usd, 10),
            error,
        )
    )


def ask_again(run: Run, units: Sequence[Unit], changed: dict[str, str]) -> tuple[Finding, ...]:
    """`changed` are sections to add to the prompt, or to empty."""
    run.choose_models()
    return _joined([_opinion(run, batch, changed) for batch in _batches(run, units) or [[]]]).findings


def numbered(findings: Iterable[Finding], earlier: Sequence[Finding]) -> tuple[Finding, ...]:
    """The worst first, with ids that follow those of `earlier`."""
    ordered = sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))
    last = max((int(finding.id[1:]) for finding in earlier), default=0)
    return tuple(replace(finding, id=f"f{number}") for number, finding in enumerate(ordered, last + 1))


def listed(findings: Iterable[Finding]) -> str:
    return "\n".join(
        f"- {each.path}:{each.line} ({each.severity}): {each.claim}"
        + f" Evidence: {each.evidence}" * bool(each.evidence)
        + f" Suggested fix: {each.fix}" * bool(each.fix)
        for each in findings
    )


def context(run: Run, room: int) -> dict[str, str]:
    """What a stage with no tools is shown of the repository: the memento, and what its prompt names."""
    entries = run.memento() + refresh(run.workspace, run.texts, brief(run.workspace, run.state.task))
    paths = {fragment.path for each in entries for fragment in each.fragments}
    return {
        "Repository instructions": instructions(run.workspace, paths, room),
        "Repository": overview(run.workspace),
        "Code": render(run.workspace, entries, min(run.settings.memento_tokens // 2, room), terse=True).text,
    }


def criteria_of(run: Run) -> str:
    stage = _stage(run)
    if stage and not stage.criteria and stage.changes == "none":
        return ""
    return criteria.listed((stage or run.state.start.review or Scope()).criteria, run.settings.criteria)


def _stage(run: Run) -> Stage | None:
    """That of the latest review."""
    flow, stages = run.state.start.flow, run.state.stages
    if flow and stages.open and stages.open.kind == "review":
        return flow.stage(stages.open.label)
    ready = run.state.review and run.state.review.ready
    return flow.stage(ready.label) if flow and ready else None


def _units(run: Run) -> UnitsFound:
    stage, wanted = _stage(run), run.state.start.review
    if stage and stage.changes == "none":
        return UnitsFound()
    if stage and stage.changes == "run":
        subject = scope.reviewable(run.workspace, run.change())
    else:
        subject = scope.read(run.workspace, wanted or Scope(stage.base if stage else ""))
    run.secrets.learn(subject.change)
    return open_units(run.workspace, subject, review_memory.accepted(run) if wanted else lambda _: None)


def _asked(run: Run, units: Sequence[Unit], stage: Stage | None) -> Opinion:
    if stage:
        worth = [unit for unit in units if opinions.is_worth_asking(unit)]
        parts = [_opinion(run, batch, {}) for batch in _batches(run, worth) or [[]]]
        digest = clip(" ".join(part.digest for part in parts), opinions.DIGEST_TOKENS)
        return replace(_joined(parts), analysis="\n\n".join(part.analysis for part in parts), digest=digest)
    if not run.state.start.needs_model:
        return Opinion((), 0)
    basis, parts, unseen = criteria_of(run), [], []
    for unit in filter(opinions.is_worth_asking, units):
        if (kept := review_memory.findings(run, unit, basis)) is None:
            unseen.append(unit)
        else:
            parts.append(Opinion(kept, 0))
    batches, doubtful = _batches(run, unseen), set[str]()
    for at, batch in enumerate(batches, 1):
        parts.append(_opinion(run, batch, {}))
        # A dropped finding may have been a real one, so its batch is asked about again next time.
        doubtful |= {unit.id for unit in batch if parts[-1].dropped}
        over = {unit.id for unit in batch} - {unit.id for later in batches[at : at + 1] for unit in later} - doubtful
        review_memory.keep_findings(run, [unit for unit in unseen if unit.id in over], basis, _joined(parts).findings)
    return _joined(parts)


def _joined(parts: list[Opinion]) -> Opinion:
    return Opinion(tuple(each for part in parts for each in part.findings), sum(part.dropped for part in parts))


def _batches(run: Run, units: Sequence[Unit]) -> list[list[Unit]]:
    assert run.state.models
    return opinions.batches(units, catalog.describe(run.state.models.models["reviewer"], run.settings).prompt_room)


def _opinion(run: Run, units: Sequence[Unit], changed: dict[str, str]) -> Opinion:
    stage, paths = _stage(run), {each.path for unit in units for each in (*unit.changes, *unit.callers)}
    shown = context(run, _GUIDANCE_ROOM) if stage and stage.context and not units else {}
    wanted = run.state.start.review
    task = run.state.task or (scope.intent(run.workspace, wanted) if wanted else "")
    sections = {"Repository instructions": instructions(run.workspace, paths, _GUIDANCE_ROOM)} | shown
    sections |= {"Criteria": criteria_of(run), "Notes": run.notes(), "Task": task}
    sections["Dismissed by the user; do not report again"] = review_memory.dismissed(run, paths)

    def line_at(path: str, number: int) -> str | None:
        try:
            whole = run.workspace.whole(path)
        except ToolError:
            return None
        return run.workspace.source_of(whole.version).line(number) if 0 < number <= whole.end else None

    question = Question(sections | changed)
    if stage:
        question = Question(question.sections, stage.system or opinions.prompt_text("step.md"), line_at)
    return opinions.opinion(question, units, run.ask("reviewer"))
