"""What goes with the next message, besides its words."""

from dataclasses import dataclass, field, replace

from pilotage.records.commands import Attachment, Start


@dataclass
class NextMessage:
    """`explores` is as for Start. `edited_plan` is the person's wording of the plan under discussion."""

    pins: list[str] = field(default_factory=list)
    images: dict[str, Attachment] = field(default_factory=dict)
    explores: bool | None = None
    edited_plan: str = ""

    def added_to(self, start: Start) -> Start:
        start = replace(start, pins=tuple(self.pins), images=tuple(self.images.values()))
        if start.accepts is not None:
            return replace(start, accepts=self.edited_plan)
        if self.edited_plan:
            start = replace(start, task=f"{start.task}\n\nI have edited the plan to:\n{self.edited_plan}")
        return replace(start, explores=self.explores if start.explores is None else start.explores)
