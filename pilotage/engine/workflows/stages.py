"""Moving a workflow on: beginning a stage, doing one that is no task, and ending one."""

from dataclasses import replace

from pilotage.engine.actions.shell import run_command
from pilotage.engine.approvals import gates
from pilotage.engine.approvals.kinds import QuestionGate, ReviewGate
from pilotage.engine.approvals.policies import Policies
from pilotage.engine.core.review_state import Review
from pilotage.engine.review import asking, reviewing
from pilotage.engine.session import Log, Models, Tree
from pilotage.engine.workflows import placeholders
from pilotage.llm.tokens import clip, prompt_size
from pilotage.records.errors import ModelError, ToolError
from pilotage.records.events import StepEnded
from pilotage.records.flows import Flow, Stage, StageBegan, StageEnded
from pilotage.records.prompts import Prompt
from pilotage.reviewer.opinions import DIGEST_TOKENS, listed
from pilotage.reviewer.replies import prompt_text
from pilotage.tools.changes import diffs

VALUE_TOKENS = 20_000


def advance(log: Log, tree: Tree, models: Models, policies: Policies) -> None:
    flow, stages = log.state.start.flow, log.state.stages
    assert flow
    if not stages.open:
        _begin(log, tree, flow.stage(stages.last.next) if stages.last else flow.stages[0])
        return
    stage = flow.stage(stages.open.label)
    output, notes = _perform(log, tree, models, policies, stage)
    ended = StageEnded(stage.label, _next(flow, stage, output), output, clip(output, DIGEST_TOKENS), notes)
    if stage.kind == "review" and log.state.review and log.state.review.ready:
        ended = replace(ended, digest=_digest(log.state.review))
    if step := log.step.ended:
        log.emit(replace(ended, unverified=step.result == "unverified"))
    else:
        log.emit(StepEnded("done"), ended)


def _digest(review: Review) -> str:
    """Later steps are often given only this, so it holds all that the person has marked as right."""
    assert review.ready
    summary = f"The review failed: {review.ready.error}" if review.ready.error else review.ready.digest
    return f"{summary}\nFindings that the user kept:\n{listed(review.kept)}".strip() if review.kept else summary


def _begin(log: Log, tree: Tree, stage: Stage) -> None:
    def value(name: str) -> str:
        if name in ("task", "diff"):
            return log.state.start.task if name == "task" else clip(_diff(tree), VALUE_TOKENS)
        label, _, field = name.removeprefix("steps.").rpartition(".")
        return clip(getattr(log.state.stages.ended.get(label), field, ""), VALUE_TOKENS)

    fill = placeholders.filled_command if stage.kind == "shell" else placeholders.filled
    log.emit(StageBegan(stage.label, stage.kind, fill(log.state.stages.reworded or stage.text, value)))


def _diff(tree: Tree) -> str:
    return diffs.unified(tree.workspace, tree.change())


def _next(flow: Flow, stage: Stage, answer: str) -> str:
    jumps = {key.casefold(): label for key, label in stage.goto.items()}
    return jumps.get(answer.strip().casefold()) or flow.after(stage.label)


def _perform(log: Log, tree: Tree, models: Models, policies: Policies, stage: Stage) -> tuple[str, str]:
    """The stage's output, and the person's notes. The main loop has done a task's work already."""
    match stage.kind:
        case "prompt":
            return _prompt(log, tree, models, stage)
        case "task":
            assert log.step.ended
            return log.step.ended.reason.strip(), ""
        case "shell":
            return _shell(log, tree, policies, stage)
        case "ask":
            return _ask(log, stage)
        case "review":
            return _review(log, tree, models, policies, stage)


def _prompt(log: Log, tree: Tree, models: Models, stage: Stage) -> tuple[str, str]:
    system = stage.system or prompt_text("analyst.md")

    def build(room: int) -> Prompt:
        sections = {"Notes": log.state.all_notes, "Task": log.state.task}
        left = room - prompt_size(Prompt.of(system, sections))
        return Prompt.of(system, (asking.repository_sections(log, tree, left // 2) if stage.context else {}) | sections)

    reply = models.ask("analyst")(build)
    if reply.cut_off or not reply.text.strip():
        raise ModelError(f"The reply for {stage.label} was empty or cut off. Resume, or retry with a narrower prompt.")
    return reply.text.strip(), ""


def _shell(log: Log, tree: Tree, policies: Policies, stage: Stage) -> tuple[str, str]:
    code, name = run_command(log, tree, policies, log.state.task, log.settings.check_timeout)
    output = clip(log.texts.get(name).strip(), VALUE_TOKENS, str(log.texts.path(name)))
    if code and not stage.may_fail:
        raise ToolError(f"The command exited with {code}.\n{clip(output, 500)}")
    return output + (f"\n[exit code {code}]" if code else ""), ""


def _ask(log: Log, stage: Stage) -> tuple[str, str]:
    only = bool(stage.choices) and not stage.free_text
    answer = gates.require(log, QuestionGate(stage.label, log.state.task, choices=stage.choices, only_choices=only))
    return answer.text or "", answer.note


def _review(log: Log, tree: Tree, models: Models, policies: Policies, stage: Stage) -> tuple[str, str]:
    if not (log.state.review and log.state.review.ready):
        reviewing.review(log, tree, models, policies)
    review = log.state.review
    assert review and review.ready
    text = "\n\n".join(filter(None, [review.ready.analysis, listed(review.standing)]))
    answer = gates.require(log, ReviewGate(stage.label, text, review.ready.error))
    return text, answer.note
