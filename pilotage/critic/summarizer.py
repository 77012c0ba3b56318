"""The Summarizer: one prompt that says what changed, and whether that solves the task."""

import re
from dataclasses import dataclass
from importlib.resources import files

from pilotage.llm.tokens import clip, estimate_up_to, prompt_size, share
from pilotage.records.changes import Change
from pilotage.records.errors import ModelError
from pilotage.records.events import Summarized
from pilotage.records.fragments import Fragment
from pilotage.records.prompts import Ask, Prompt, Reply
from pilotage.tools.changes import diffs
from pilotage.tools.changes.stale_mentions import leftover_mentions, listed
from pilotage.tools.tree.workspace import Workspace

ATTEMPTS = 2
DIFF_TOKENS = 12_000
_LOSS = (
    "Before the summary, add the line `loss asked: yes` if the task itself calls for every test under lost cover to "
    "go, as when it removes or changes what they test. Otherwise add `loss asked: no`."
)


@dataclass(frozen=True)
class Submission:
    task: str
    notes: str
    change: Change
    evidence: str
    commands: str
    has_lost_tests: bool
    answer: str
    reports: str
    leftovers: list[Fragment]


def summarize(workspace: Workspace, work: Submission, ask: Ask) -> Summarized:
    system = files(__package__).joinpath("summarizer.md").read_text("utf-8")
    by_file = diffs.by_file(workspace, work.change, context=2)
    mentions = list(dict.fromkeys([*work.leftovers, *leftover_mentions(workspace, work.change)]))
    sections = {
        "Task": work.task,
        "Notes": work.notes,
        "Done by exact tools, with all proven imports and uses (not in the diff)": work.reports,
        "Diff": "",
        "Commands that ran": work.commands,
        "Checks": work.evidence or "None ran.",
        "Leftover mentions": listed(workspace, mentions),
        "The author's word": work.answer,
        "Lost tests": _LOSS if work.has_lost_tests else "",
    }

    def build(room: int) -> Prompt:
        budget = min(DIFF_TOKENS, room - prompt_size(Prompt.of(system, sections)) - 10)
        shares = share([estimate_up_to(diff, budget) for diff in by_file], budget)
        parts = [_fitted(diff, tokens) for diff, tokens in zip(by_file, shares, strict=True)]
        return Prompt.of(system, sections | {"Diff": clip("".join(parts).rstrip("\n"), budget)})

    for _ in range(ATTEMPTS):
        if opinion := _opinion(ask(build)):
            return opinion
        sections["Reminder"] = "Reply with the three lines solved:, acceptable: and summary:."
    raise ModelError("The summarizer gave no verdict that could be read. Try another summarizer_model.")


def _fitted(diff: str, tokens: int) -> str:
    """A file's diff, cut if it must be, but never in its two lines of names."""
    if estimate_up_to(diff, tokens) <= tokens:
        return diff
    old, new, rest = diff.split("\n", 2)
    return f"{old}\n{new}\n{clip(rest, tokens - estimate_up_to(old + new, tokens)).strip()}\n"


def _opinion(reply: Reply) -> Summarized | None:
    solved, acceptable, asked = (
        re.search(rf"^\W*{name}\W+(yes|no)\b(?! or no|/|.*\bwait\b)", reply.text, re.IGNORECASE | re.MULTILINE)
        for name in ("solved", "acceptable", "loss asked")
    )
    if not (solved and acceptable) or reply.cut_off:
        return None
    summary = re.search(r"^\W*summary[*_]*:[*_ ]*(.*)", reply.text, re.IGNORECASE | re.MULTILINE | re.DOTALL)
    text = (summary[1] if summary else reply.text).strip().removesuffix("```").strip()
    return Summarized(text, *(bool(each and each[1].lower() == "yes") for each in (solved, acceptable, asked)))
