"""What a person does with a review: judge or recreate findings, keep their probes, and accept units."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from pilotage.engine.approvals.policies import Policies
from pilotage.engine.core.review_state import Review
from pilotage.engine.core.state import State
from pilotage.engine.review import asking, review_memory, reviewing
from pilotage.engine.review.context import ReviewContext
from pilotage.engine.review.following import Following
from pilotage.engine.review.ledger import amended, by_quote, key_of
from pilotage.engine.session import Log, Models, Tree
from pilotage.records.commands import Judge
from pilotage.records.errors import UsageError
from pilotage.records.ledger import Closing, Remembered
from pilotage.records.reviews import SEVERITIES, Finding, FindingsChanged, Status, UnitsAccepted
from pilotage.reviewer.opinions import listed
from pilotage.reviewer.showing import is_worth_asking

MAX_TEXT_CHARS = 5000
_FIELDS = ("severity", "claim", "evidence", "fix")
_BY_TASK = "Set the usual criteria aside. Judge only whether this does what the task asks: all of it, and no more."
_STATUSES: dict[str, Status] = {
    "keep": "kept",
    "edit": "kept",
    "defer": "deferred",
    "discard": "discarded",
    "resolve": "fixed",
    "restore": "open",
}


def judge(log: Log, tree: Tree, models: Models, command: Judge, policies: Policies) -> None:
    review, context = finished(log.state), ReviewContext(log, tree, models, policies)
    if max(map(len, [command.hint, *command.fields.values()])) > MAX_TEXT_CHARS:
        raise UsageError(f"That is over {MAX_TEXT_CHARS:,} characters. Shorten it.")
    match command.action:
        case "accept" | "unaccept":
            _accept(context, review, command)
        case "recreate" | "restart":
            _recreate(context, review, command)
        case "keep_probe":
            _keep_probes(tree, review, command.ids)
        case _:
            _set_status(context, review, command)


def finished(state: State) -> Review:
    if not (state.review and state.review.ready):
        raise UsageError(f"Run {state.run} holds no finished review. Start one with `pilotage review`.")
    return state.review


def named(review: Review, ids: Sequence[str]) -> list[Finding]:
    _require(ids, [each.id for each in review.findings], "finding")
    return [each for each in review.findings if each.id in ids]


def publish(log: Log, changed: Iterable[Finding]) -> None:
    """Put findings into a run's latest review. One that it holds already keeps its id and its place."""
    by_key = {key_of(each): each for each in changed}

    def event(state: State) -> tuple[FindingsChanged]:
        before = finished(state).findings
        updated = [replace(by_key.get(key_of(each), each), id=each.id) for each in before]
        added = [each for key, each in by_key.items() if key not in map(key_of, before)]
        return (FindingsChanged((*updated, *reviewing.numbered(added, before))),)

    log.emit_from(event)


def change_entry(context: ReviewContext, finding: Finding, change: Callable[[Remembered], Remembered]) -> None:
    """Of the findings about a design, the ledger holds only those that were discarded."""
    ledger, key = context.ledger, finding.key
    with context.tree.facts.transaction():
        entry = change(ledger.get(key) or ledger.saying(finding) or by_quote(finding))
        if context.is_of_design and not entry.branches and (entry.finding.status != "discarded" or entry.set_aside):
            ledger.forget(entry.finding.key)
        else:
            ledger.put(entry)


def _accept(context: ReviewContext, review: Review, command: Judge) -> None:
    _require(command.ids, [unit.id for unit in review.found.units], "unit")
    undo = command.action == "unaccept"
    ids = command.ids or [unit.id for unit in review.found.units if not undo or unit.id in review.accepted]
    if undo and not ids:
        raise UsageError("No unit of this review is accepted. For earlier ones, review with the accepted units shown.")
    units = [unit for unit in review.found.units if unit.id in ids]
    review_memory.accept(context.tree.facts, units, undo)
    context.log.emit(UnitsAccepted(tuple(unit.id for unit in units), undo))


def _set_status(context: ReviewContext, review: Review, command: Judge) -> None:
    fields = _fields(command) if command.action == "edit" else {}
    status = _STATUSES[command.action]
    every = review.suppressed if command.action == "restore" else review.standing
    chosen = named(review, command.ids) if command.ids else every
    note = "You marked it as fixed." if status == "fixed" else ""

    def judged(entry: Remembered) -> Remembered:
        old = entry.finding
        claims = tuple(dict.fromkeys([*entry.claims, old.claim])) if "claim" in fields else entry.claims
        closing = Closing(old.status if old.stands else "open") if status == "fixed" else None
        return amended(replace(entry, claims=claims, closing=closing, set_aside=False), **changes(old))

    def changes(old: Finding) -> dict[str, Any]:
        """A refutation is the person's to overrule, and is not what drops a finding that they discard."""
        is_overruled = old.verification and old.verification.result == "refuted" and status == "discarded"
        kept_note = old.note if old.stands and status in ("kept", "deferred") else note
        return {"status": status, "note": kept_note, **fields} | ({"verification": None} if is_overruled else {})

    for finding in chosen:
        change_entry(context, finding, judged)
    publish(context.log, [replace(each, key=key_of(each), **changes(each)) for each in chosen])


def _keep_probes(tree: Tree, review: Review, ids: Sequence[str]) -> None:
    """Each becomes a new file. Nothing is overwritten."""
    chosen = named(review, ids) if ids else [each for each in review.findings if each.proof and not each.is_suppressed]
    if not chosen or not all(each.proof for each in chosen):
        raise UsageError("Only a finding that was reproduced has a probe to keep. Review with verification first.")
    files = {tree.root / tree.workspace.resolve(each.proof.path): each.proof.code for each in chosen if each.proof}
    contents = {file: code.encode("utf-8", "replace") for file, code in files.items()}
    for file, data in contents.items():
        if os.path.lexists(file) and not (file.is_file() and file.read_bytes() == data):
            raise UsageError(f"{file.relative_to(tree.root)} exists already. Move it away, then keep the probe.")
    for file, data in contents.items():
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
        except OSError as error:
            raise UsageError(f"Cannot write {file.relative_to(tree.root)}: {error.strerror}.") from None


def _require(ids: Sequence[str], known: list[str], what: str) -> None:
    if unknown := [each for each in ids if each not in known]:
        raise UsageError(f"There is no {what} {unknown[0]}. This review has: {', '.join(known[:30]) or 'none'}.")


def _fields(command: Judge) -> dict[str, Any]:
    fields = {name: text.strip() for name, text in command.fields.items()}
    if len(command.ids) != 1 or not fields or not fields.keys() <= set(_FIELDS) or fields.get("claim") == "":
        raise UsageError(f"Name one finding, and new texts for some of: {', '.join(_FIELDS)}. It needs a claim.")
    if fields.get("severity", "low") not in SEVERITIES:
        raise UsageError(f"The severity must be one of: {', '.join(SEVERITIES)}.")
    return fields


def _recreate(context: ReviewContext, review: Review, command: Judge) -> None:
    """The model is asked first, so that a failed call loses no finding.

    What the person has kept or deferred stays unless it is named. The others are only set aside, and the next review
    asks about their units again.
    """
    units = list(filter(is_worth_asking, review.open_units))
    chosen = [each for each in review.standing if each.status == "open" and (each.unit or context.is_of_design)]
    chosen = [each for each in chosen if each.unit not in review.accepted]
    sections = {"The user's hint": command.hint}
    if command.ids:
        chosen = named(review, command.ids)
        units = [unit for unit in review.found.units if any(each.unit == unit.id for each in chosen)]
        sections["Look again at only these; rewrite or withdraw them"] = listed(chosen)
    elif command.action == "restart":
        sections |= {"Criteria": _BY_TASK, "Discarded just now; do not report again": listed(chosen)}
    if not units and not context.stage:
        raise UsageError("No open unit holds that, so there is nothing to review again.")
    sections[asking.KNOWN] = listed(each for each in review.standing if each not in chosen)
    opinion = asking.afresh(context, Following(context, review.found.units), units, sections, with_groups=False)
    aside = {"status": "discarded", "note": "It was set aside, to ask anew."}
    for finding in chosen:
        change_entry(context, finding, lambda entry: amended(replace(entry, set_aside=True), **aside))
    following = Following(context, review.found.units)
    changed = [replace(each, key=key_of(each), status="discarded", note=aside["note"]) for each in chosen]
    if context.is_of_design:
        changed += reviewing.unsuppressed(following, opinion.findings)
    else:
        following.take(opinion.findings, with_set_aside=command.action != "restart")
        held = {key_of(each) for each in review.findings if each not in chosen and each.stands}
        changed += [each for each in following.findings() if each.stands and each.key not in held and not each.known]
        if not command.ids:
            review_memory.note_asked(context.tree.facts, units, asking.basis_of(context), undo=True)
    publish(context.log, changed)
