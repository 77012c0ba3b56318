"""Looking for evidence that earlier findings are fixed: by a finding's probe if it has one, and else by the model."""

from collections.abc import Sequence
from dataclasses import replace

from pilotage.engine.review import probe_runs
from pilotage.engine.review.context import ReviewContext
from pilotage.engine.review.following import Following
from pilotage.engine.review.lookups import Lookups
from pilotage.records.errors import ToolError
from pilotage.records.ledger import Remembered
from pilotage.reviewer import probes, rechecks
from pilotage.reviewer.anchors import Likeness, Place

_AT_ONCE = 8


def look_again(context: ReviewContext, following: Following, keys: Sequence[str], diff: str = "") -> None:
    """`diff` is that of a run which set out to fix them."""
    standing = [entry for key in keys if (entry := context.ledger[key]).finding.stands]
    undecided = [entry for entry in standing if not _is_decided_by_probe(context, following, entry)]
    due = [each for each in undecided if each.due or following.places[each.finding.key].likeness < Likeness.SAME_CODE]
    if not context.log.state.start.needs_model:
        return
    for start in range(0, len(due), _AT_ONCE):
        context.log.progress("looking again at earlier findings")
        batch = due[start : start + _AT_ONCE]
        cases = [rechecks.Case(each.finding, _now(context, each, following.places[each.finding.key])) for each in batch]
        lookups = Lookups(context, context.scope.lookups)
        for entry, said in zip(
            batch, rechecks.recheck(cases, diff, context.models.ask("reviewer"), lookups), strict=True
        ):
            if said and said.is_fixed:
                following.close(entry.finding.key, f"The reviewer finds it fixed. {said.why}".strip())
            elif said:
                following.confirm(entry.finding.key, f"It still stands. {said.why}".strip(), said.path, said.line)


def _is_decided_by_probe(context: ReviewContext, following: Following, entry: Remembered) -> bool:
    """Unless `--verify` asks for it, only code of a branch on which the finding was seen is run."""
    finding, key = entry.finding, entry.finding.key
    is_wanted = context.scope.verify or (context.branch in entry.branches and not context.scope.patch)
    if not (finding.proof and finding.verification and is_wanted) or probe_runs.why_impossible(context):
        return False
    if entry.probed == context.hash and not entry.due:
        return following.places[key].likeness >= Likeness.SAME_CODE
    try:
        reading = probe_runs.run(context, finding.proof, on_old=False)
    except ToolError:
        return False
    context.ledger.update(key, lambda latest: replace(latest, probed=context.hash))
    if probes.outcome(reading) == "passes":
        following.close(key, "Its probe passes now.")
        return True
    if is_same := probes.fails_as_before(reading, finding.verification.new):
        following.confirm(key, "Its probe still fails.")
    return is_same


def _now(context: ReviewContext, entry: Remembered, place: Place) -> str:
    if place.likeness == Likeness.GONE:
        return "Now: no such code was found. It may have been removed, or moved and rewritten."
    parts = [f"Now, in {place.path}:\n{context.code.rows(place.path, place.line, whole=True)}"]
    if entry.anchor.cause:
        path, name = entry.anchor.cause
        if name and (lines := context.code.side(path).owned.get(name)):
            parts.append(f"And in {path}:\n{context.code.rows(path, lines[len(lines) // 2], whole=True)}")
    return "\n".join(parts)
