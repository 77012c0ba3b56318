"""A person's words: all that they have said to a run, which holds until they withdraw it."""

from dataclasses import dataclass
from typing import Literal

from pilotage.records.fragments import Entry
from pilotage.records.prompts import Role

Kind = Literal["note", "answer", "todo", "pin", "drop", "edit", "left_out", "task", "override", "reply"]
# How long a word holds. The Planner's own TODOs hold for their branch, and so do the overrides of older stores.
Span = Literal["run", "call", "branch"]


@dataclass(frozen=True)
class Word:
    """`about` says where it was said: the question of an answer, the gate of a note, the section of an override.

    The `text` of a pin or a drop is its `entry`'s tag. An override with no text drops its section. An override or
    a reply is for a `role`, and with a `share` for one of several Coders. A word `is_left_behind` if a retry has gone
    back to before it; it holds all the same. A TODO `is_done` once the Planner has closed it.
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
    is_done: bool = False

    @property
    def can_be_edited(self) -> bool:
        return self.kind != "drop"

    @property
    def label(self) -> str:
        """What it is, in a few words for people."""
        match self.kind:
            case "note":
                return f"Note, {self.about}" if self.about else "Note"
            case "todo":
                return ("TODO" if self.span == "run" else "TODO of the Planner") + (", done" if self.is_done else "")
            case "answer":
                return f"Answer to {self.about!r}"
            case "edit" | "left_out":
                return f"You {self.about}"
            case "task":
                return f"Prompt of {self.about}" if self.about else "Task"
            case "override":
                how_long = "in the next call" if self.span == "call" else "in every call"
                return f"{self.about} {'replaced' if self.text else 'dropped'} {how_long} of the {self.role}"
            case "reply":
                return f"Next reply of the {self.role}"
        return "Pinned" if self.kind == "pin" else "Dropped"

    @property
    def as_note(self) -> str:
        """Its line among the notes of a prompt. The other kinds reach a prompt in their own ways."""
        match self.kind:
            case "note" if self.role:  # typed into a prompt's own section of notes
                return self.text
            case "note":
                return f"The user, {self.about}: {self.text}" if self.about else f"The user says: {self.text}"
            case "answer":
                return f"Asked {self.about!r}, the user said: {self.text}"
            case "edit" | "left_out" if self.is_left_behind:
                return f"In an earlier try, which was taken back, the user {self.about}:\n{self.text}"
            case "edit" if self.about.endswith("by hand"):
                return f"The user {self.about}. Keep their edits.\n{self.text}".rstrip()
            case "edit":
                return f"The user {self.about}:\n{self.text}"
            case "drop" if self.entry and self.entry.fragments:
                places = ", ".join(each.place for each in self.entry.fragments[:5])
                return f"The user dropped {places} from the memento."
        return ""
