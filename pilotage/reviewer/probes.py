"""Testing a finding with a probe. The model writes it and reads its output, but only runs can decide."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from pilotage.llm.tokens import clip, estimate_up_to
from pilotage.records.errors import ToolError
from pilotage.records.evidence import Reading
from pilotage.records.prompts import Ask, Reply
from pilotage.records.reviews import Probe, Verification
from pilotage.reviewer import replies
from pilotage.reviewer.inquiry import Inquiry, Lookups

MOST_PROBES = 3
_OUTPUT_TOKENS, _MOST_FAILURES = 1200, 2
Outcome = Literal["passes", "fails", "cannot run"]
# Runs a probe on the new tree, or on the old one. It raises ToolError if the probe may not run.
Runner = Callable[[Probe, bool], Reading]


@dataclass(frozen=True)
class _Verdict:
    result: str
    why: str


@dataclass(frozen=True)
class _Trial:
    probe: Probe
    new: Reading
    old: Reading


def verify(sections: Mapping[str, str], ask: Ask, lookups: Lookups, run: Runner) -> Verification:
    inquiry = Inquiry(replies.prompt_text("probe.md"), sections, ask, lookups)
    trial, trouble = None, "The model wrote no probe that could be read."
    for left in reversed(range(MOST_PROBES + 1)):
        answer = inquiry.answer(_read)
        if isinstance(answer, _Verdict):
            return _concluded(answer, trial)
        if not (answer and left):
            break
        try:
            new = run(answer, False)
            trial = _Trial(answer, new, new if new.stopped else run(answer, True))
        except ToolError as error:
            trial, told, trouble = None, str(error), f"The probe was not run. {error}"
        else:
            if new.stopped:
                return _unchecked(f"The probe {new.stopped}.", trial)
            told, trouble = _told(trial), "The model gave no verdict on its probe."
        end = "" if left > 1 else "\n\nThat was your last probe. Give your verdict."
        inquiry.add("Your probe", f"{answer.path}\n```\n{answer.code}```\n$ {answer.command}\n\n{told}{end}")
    return _unchecked(trouble, trial)


def outcome(reading: Reading) -> Outcome:
    """A probe that was skipped, could not be loaded or met the sandbox's walls shows nothing."""
    results = {test.outcome for test in reading.tests.values()}
    if reading.stopped or reading.exit_code in (126, 127) or "unloaded" in results:
        return "cannot run"
    if not reading.exit_code:
        return "passes" if "passed" in results or not reading.reports else "cannot run"
    return "fails" if not reading.blocked and ("failed" in results or not reading.reports) else "cannot run"


def output(reading: Reading) -> str:
    """What it printed. If that is too long, the failures alone, as the runner reported them."""
    failures = [f"{test.id}\n{test.detail}".strip() for test in reading.tests.values() if test.fails and test.detail]
    if not failures or estimate_up_to(reading.output, _OUTPUT_TOKENS) <= _OUTPUT_TOKENS:
        return clip(reading.output.strip(), _OUTPUT_TOKENS)
    shown = failures[:_MOST_FAILURES]
    more = [f"And {len(failures) - len(shown)} more fail."] if len(failures) > len(shown) else []
    return "\n\n".join([*(clip(each, _OUTPUT_TOKENS // len(shown)) for each in shown), *more])


def fails_as_before(reading: Reading, earlier: str) -> bool:
    """A probe may come to fail for another reason, as when what it calls is renamed."""
    now, then = (set(re.findall(r"\b\w+(?:Error|Exception)\b", text)) for text in (output(reading), earlier))
    return outcome(reading) == "fails" and now <= then


def _read(reply: Reply) -> Probe | _Verdict | None:
    header = next((data for _, data in replies.objects(reply.text, "command")), {})
    path, command = replies.field(header, "path"), replies.field(header, "command")
    files = [text for language, text in replies.blocks(reply.text) if language not in ("json", "lookup")]
    if path and command and files:
        return Probe(path.removeprefix("./"), max(files, key=len), command)
    said = next((data for _, data in replies.objects(reply.text, "verdict")), None)
    return _Verdict(replies.field(said, "verdict").lower(), replies.field(said, "why")) if said else None


def _told(trial: _Trial) -> str:
    sides = (("new", trial.new), ("old", trial.old))
    return "\n\n".join(f"On the {name} tree it {outcome(each)}:\n{output(each)}" for name, each in sides)


def _concluded(verdict: _Verdict, trial: _Trial | None) -> Verification:
    """The model's verdict holds only as far as its last probe bears it out."""
    if not trial:
        return _unchecked(verdict.why or "The model wrote no probe.", None)
    new = outcome(trial.new)
    is_old_fault = new == outcome(trial.old) == "fails" and _failure(trial.new) == _failure(trial.old)
    if verdict.result == "reproduced" and new == "fails" and not is_old_fault:
        aside = "" if outcome(trial.old) == "passes" else " On the old tree the probe fails in another way."
        return Verification("reproduced", verdict.why + aside, trial.probe, output(trial.old), output(trial.new))
    if verdict.result == "refuted" and (new == "passes" or is_old_fault):
        return Verification("refuted", verdict.why, trial.probe, output(trial.old), output(trial.new))
    if verdict.result not in ("reproduced", "refuted"):
        return _unchecked(verdict.why, trial)
    how = "fails on the old tree in the same way" if is_old_fault else f"{new} on the new tree"
    return _unchecked(f"The probe {how}, which does not bear out the model's verdict ({verdict.result}).", trial)


def _failure(reading: Reading) -> str:
    """Without line numbers, times and addresses, which differ from run to run."""
    text = "\n".join(test.detail for test in reading.tests.values() if test.fails) or reading.output
    return re.sub(r"0x[0-9a-f]+|(?:(?<=:)|(?<=line )|(?<=pytest-))\d+|[\d.]+ ?m?s\b|/tmp/\S+", "", text)


def _unchecked(reason: str, trial: _Trial | None) -> Verification:
    if not trial:
        return Verification("unchecked", reason)
    old = "" if trial.new.stopped else output(trial.old)
    return Verification("unchecked", reason, trial.probe, old, output(trial.new))
