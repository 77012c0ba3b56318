"""Moving a workflow on: beginning a stage, doing one that is no task, and ending one."""

from dataclasses import replace

from pilotage.engine.approvals import gates
from pilotage.engine.workflows import placeholders
from pilotage.engine.review import reviewing
from pilotage.engine.actions.shell import run_command
from pilotage.engine.run import Run
from pilotage.llm.tokens import clip, prompt_size
from pilotage.records.errors import ModelError, ToolError
from pilotage.records.events import StepEnded
from pilotage.records.flows import Flow, Stage, StageBegan, StageEnded
from pilotage.records.prompts import Prompt
from pilotage.reviewer.opinions import DIGEST_TOKENS, prompt_text
from pilotage.tools.changes import diffs

VALUE_TOKENS = 20_000


def advance(run: Run) -> None:
    flow, stages = run.state.start.flow, run.state.stages
    assert flow
    if not stages.open:
        _begin(run, flow.stage(stages.last.next) if stages.last else flow.stages[0])
        return
    stage = flow.stage(stages.open.label)
    output, notes = _WORK[stage.kind](run, stage)
    ended = StageEnded(stage.label, _next(flow, stage, output), output, clip(output, DIGEST_TOKENS), notes)
    if stage.kind == "review" and run.state.review and run.state.review.ready:
        ended = replace(ended, digest=run.state.review.ready.digest)
    if step := run.step.ended:
        run.emit(replace(ended, unverified=step.result == "unverified"))
    else:
        run.emit(StepEnded("done"), ended)


def _begin(run: Run, stage: Stage) -> None:
    def value(name: str) -> str:
        if name in ("task", "diff"):
            return run.state.start.task if name == "task" else clip(_diff(run), VALUE_TOKENS)
        label, _, field = name.removeprefix("steps.").rpartition(".")
        return clip(getattr(run.state.stages.ended.get(label), field, ""), VALUE_TOKENS)

    fill = placeholders.filled_command if stage.kind == "shell" else placeholders.filled
    run.emit(StageBegan(stage.label, stage.kind, fill(run.state.stages.reworded or stage.text, value)))


def _diff(run: Run) -> str:
    return diffs.unified(run.workspace, run.change())


def _next(flow: Flow, stage: Stage, answer: str) -> str:
    jumps = {key.casefold(): label for key, label in stage.goto.items()}
    return jumps.get(answer.strip().casefold()) or flow.after(stage.label)


def _prompt(run: Run, stage: Stage) -> tuple[str, str]:
    system = stage.system or prompt_text("analyst.md")

    def build(room: int) -> Prompt:
        sections = {"Notes": run.notes(), "Task": run.state.task}
        left = room - prompt_size(Prompt.of(system, sections))
        return Prompt.of(system, (reviewing.context(run, left // 2) if stage.context else {}) | sections)

    reply = run.ask("analyst")(build)
    if reply.cut_off or not reply.text.strip():
        raise ModelError(f"The reply for {stage.label} was empty or cut off. Resume, or retry with a narrower prompt.")
    return reply.text.strip(), ""


def _task(run: Run, _: Stage) -> tuple[str, str]:
    assert run.step.ended
    return run.step.ended.reason.strip(), ""


def _shell(run: Run, stage: Stage) -> tuple[str, str]:
    code, name = run_command(run, run.state.task, run.settings.check_timeout)
    output = clip(run.texts.get(name).strip(), VALUE_TOKENS, str(run.texts.path(name)))
    if code and not stage.may_fail:
        raise ToolError(f"The command exited with {code}.\n{clip(output, 500)}")
    return output + f"\n[exit code {code}]" * bool(code), ""


def _ask(run: Run, stage: Stage) -> tuple[str, str]:
    only = bool(stage.choices) and not stage.free_text
    answer = gates.require(run, "question", stage.label, run.state.task, choices=stage.choices, only_choices=only)
    return answer.text or "", answer.note


def _review(run: Run, stage: Stage) -> tuple[str, str]:
    if not (run.state.review and run.state.review.ready):
        reviewing.review(run)
    review = run.state.review
    assert review and review.ready
    text = "\n\n".join(filter(None, [review.ready.analysis, reviewing.listed(review.standing)]))
    answer = gates.require(run, "review", stage.label, text, warning=review.ready.error)
    return text, answer.note


_WORK = {"prompt": _prompt, "task": _task, "shell": _shell, "ask": _ask, "review": _review}
