"""A person's words: all that they have said to a run, which holds until they withdraw it."""

from dataclasses import dataclass
from typing import Literal

from pilotage.records.fragments import Entry
from pilotage.records.prompts import Role

Kind = Literal["note", "answer", "todo", "pin", "drop", "edit", "task", "override", "reply"]
# How long a word holds: for the whole run, or for one model call. Overrides in older stores hold for their branch.
Span = Literal["run", "call", "branch"]


@dataclass(frozen=True)
class Word:
    """`about` says where it was said: the question of an answer, the gate of a note, the section of an override.

    The `text` of a pin or a drop is its `entry`'s tag. An override with no text drops its section. An override or
    a reply is for a `role`, and with a `share` for one of several Coders. A word `is_left_behind` if a retry has gone
    back to before it; it holds all the same.
    """

    id: int
    kind: Kind
    text: str
    about: str = ""
    step: int = 0
    span: Span = "run"
    role: Role | None = None
    share: str = ""
    entry: Entry | None = None
    is_left_behind: bool = False

    @property
    def can_be_edited(self) -> bool:
        return self.kind != "drop"

    @property
    def label(self) -> str:
        """What it is, in a few words for people."""
        match self.kind:
            case "note":
                return f"Note on {self.about}" if self.about else "Note"
            case "answer":
                return f"Answer to {self.about!r}"
            case "edit":
                return f"You {self.about}"
            case "task":
                return f"Prompt of {self.about}" if self.about else "Task"
            case "override":
                how_long = "in the next call" if self.span == "call" else "in every call"
                return f"{self.about} {'replaced' if self.text else 'dropped'} {how_long} of the {self.role}"
            case "reply":
                return f"Next reply of the {self.role}"
        return {"todo": "TODO", "pin": "Pinned", "drop": "Dropped"}[self.kind]

    @property
    def as_note(self) -> str:
        """Its line among the notes of a prompt. The other kinds reach a prompt in their own ways."""
        match self.kind:
            case "note":
                return f"The user, {self.about}: {self.text}" if self.about else f"The user says: {self.text}"
            case "answer":
                return f"Asked {self.about!r}, the user said: {self.text}"
            case "edit":
                return f"The user {self.about}:\n{self.text}"
            case "drop":
                return f"The user dropped {self.text!r} from the memento. Do without it."
        return ""
