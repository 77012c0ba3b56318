"""The kinds of gate. `AnyGate` lists them all."""

from typing import get_args

from pilotage.engine.approvals.gate import Gate, Offer
from pilotage.records.events import GateOpened


class PlanGate(Gate):
    kind = "plan"
    offer = Offer("Run this plan?", language="python", edited_as="plan.py", activity="think")
    refusal = "rejected the plan"
    critic_may_answer = True


class ChangeGate(Gate):
    kind = "change"
    offer = Offer("Write this change?", "hunks", activity="edit")
    refusal = "rejected the change, so it was not written"
    critic_may_answer = True


class CommandGate(Gate):
    kind = "command"
    offer = Offer("Run this command?", language="bash", edited_as="command.sh", activity="execute")
    refusal = "rejected the command"
    critic_may_answer = True


class ToolGate(Gate):
    kind = "tool"
    offer = Offer("Make this call?", language="python")
    refusal = "rejected the call"
    critic_may_answer = True


class ChecksGate(Gate):
    kind = "checks"
    offer = Offer(
        "Run these checks? They run the repository's code. A yes is remembered for this repository.",
        language="bash",
        takes_note=False,
        activity="execute",
    )
    refusal = ""


class UnsandboxedGate(Gate):
    kind = "unsandboxed"
    offer = Offer("Run this outside the sandbox?", language="bash", takes_note=False)
    refusal = ""


class InterruptedGate(Gate):
    kind = "interrupted"
    offer = Offer("Run this again?", language="bash")
    refusal = "chose not to repeat the interrupted call"


class QuestionGate(Gate):
    kind = "question"
    offer = Offer("A question:", "question")
    refusal = "declined to answer"


class ReviewGate(Gate):
    kind = "review"
    offer = Offer("Go on after this review?", "review")
    refusal = "stopped the workflow"


class SeriesGate(Gate):
    kind = "series"
    offer = Offer("Make these commits?", edited_as="series.txt", takes_note=False)
    refusal = ""
    critic_may_answer = True


class ContestGate(Gate):
    kind = "contest"
    offer = Offer("Set this failure aside?")
    refusal = "does not agree to set that failure aside"


class RuleGate(Gate):
    kind = "rule"
    offer = Offer("Add this rule to your own instructions, for every repository?", activity="edit")
    refusal = "rejected the rule"


AnyGate = (
    PlanGate | ChangeGate | CommandGate | ToolGate | ChecksGate | UnsandboxedGate | InterruptedGate | QuestionGate
    | ReviewGate | SeriesGate | ContestGate | RuleGate
)  # fmt: skip


def kind_of(gate: GateOpened) -> type[Gate]:
    kinds: tuple[type[Gate], ...] = get_args(AnyGate)
    return next(each for each in kinds if each.kind == gate.kind)


def offer(gate: GateOpened) -> Offer:
    return kind_of(gate).offer
