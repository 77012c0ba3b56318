"""The tools that ask the person, and say how the run is to go on."""

# ruff: noqa: B006  (no tool changes its arguments, and these defaults read best in a prompt)
from __future__ import annotations

from pilotage.engine.approvals import gates
from pilotage.engine.approvals.kinds import QuestionGate
from pilotage.engine.plan_tools.tool import ToolContext, tool
from pilotage.records.events import AnswerReused, IntentSet


@tool(acts=False)
def ask(session: ToolContext, question: str, choices: list[str] = [], free_text: bool = True) -> str:
    """only if stuck"""
    only = bool(choices) and not free_text
    for word in session.log.state.words:
        is_answer = word.kind == "answer" and word.is_left_behind and word.about == session.log.mask(question)
        if is_answer and (word.text in choices or not only):
            session.log.emit(AnswerReused(word.id, word.text))
            return word.text
    answer = gates.require(session.log, QuestionGate(question, question, choices=tuple(choices), only_choices=only))
    return answer.text or ""


@tool(acts=False, told="nobody")
def keep_going(session: ToolContext, note: str = "") -> None:
    """plan again before checks"""
    session.log.emit(IntentSet("keep_going", note))


@tool(acts=False, told="nobody")
def answer(session: ToolContext, text: str, done: bool = True) -> None:
    """for a question; done=False gives up"""
    session.log.emit(IntentSet("answer" if done else "give_up", text))
