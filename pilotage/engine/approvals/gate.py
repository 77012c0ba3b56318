"""What every kind of gate has, and what a front end needs in order to offer one."""

from dataclasses import dataclass
from typing import ClassVar, Literal, Protocol


@dataclass(frozen=True)
class Offer:
    """`form` says how the gate is answered, and `language` how its content is highlighted.

    The content can be edited if there is an `edited_as`, the name of the file that an editor gets.
    """

    title: str
    form: Literal["approval", "hunks", "question", "review"] = "approval"
    language: Literal["python", "bash", "text"] = "text"
    edited_as: str = ""
    takes_note: bool = True
    activity: Literal["think", "edit", "execute", "other"] = "other"


class _Declarations(Protocol):
    """`kind` is the name in the log. A no ends the step and tells the Planner the `refusal`, if there is one."""

    kind: ClassVar[str]
    offer: ClassVar[Offer]
    refusal: ClassVar[str]


@dataclass(frozen=True)
class Gate(_Declarations):
    """The fields are those of GateOpened. `for_person` keeps the gate from the auto-critic."""

    key: str
    content: str
    warning: str = ""
    choices: tuple[str, ...] = ()
    only_choices: bool = False
    hunks: tuple[int, ...] = ()
    always: bool = False
    for_person: bool = False

    critic_may_answer: ClassVar[bool] = False
