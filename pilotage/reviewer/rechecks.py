"""Asking whether earlier findings are fixed, now that their code has changed."""

from collections.abc import Sequence
from dataclasses import dataclass

from pilotage.records.prompts import Ask, Reply
from pilotage.records.reviews import Finding
from pilotage.reviewer import replies
from pilotage.reviewer.inquiry import Inquiry, Lookups
from pilotage.reviewer.opinions import listed


@dataclass(frozen=True)
class Case:
    """`finding` has the code as it was. `now` shows what has become of that."""

    finding: Finding
    now: str


@dataclass(frozen=True)
class Recheck:
    """A `line` says where the fault stands now."""

    is_fixed: bool
    why: str
    path: str = ""
    line: int = 0


def recheck(cases: Sequence[Case], diff: str, ask: Ask, lookups: Lookups) -> list[Recheck | None]:
    """None for each case that the model did not decide. `diff` is that of a run which set out to fix them."""
    texts = (
        f"## Fault {number}\n{listed([case.finding])}\nThen:\n{case.finding.code or case.finding.quote}\n{case.now}"
        for number, case in enumerate(cases, 1)
    )
    sections = {"Earlier faults": "\n\n".join(texts), "The change that was meant to fix them": diff}
    found = Inquiry(replies.prompt_text("recheck.md"), sections, ask, lookups).answer(_read) or {}
    return [found.get(str(number)) for number in range(1, len(cases) + 1)]


def _read(reply: Reply) -> dict[str, Recheck]:
    return {
        replies.field(data, "fault"): Recheck(
            data["fixed"],
            replies.field(data, "why"),
            replies.field(data, "path"),
            data["line"] if isinstance(data.get("line"), int) else 0,
        )
        for _, data in replies.objects(reply.text, "fixed")
        if isinstance(data["fixed"], bool)
    }
