"""A review in a terminal."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from pilotage.critic import wording as evidence_wording
from pilotage.engine.core.review_state import Review
from pilotage.records.reviews import Excerpt, Finding, Group, Unit, Verification
from pilotage.ui.text import count, plain, safe

_COLOURS = {"high": "bold red", "medium": "yellow", "low": "cyan"}
_LOOKS = {"good": "green", "warn": "yellow", "bad": "red"}
_RESULTS = {"reproduced": "red", "refuted": "green", "unchecked": "yellow"}
_ROW_STYLES = {"+": "green", "-": "red", ".": "dim"}
_FOLDED_ROWS = 12
_OUTPUT_LINES = 8
_GUTTER = "      │ "


def whole(review: Review) -> Iterator[Text]:
    yield from analysis(review)
    yield from overview(review)
    for number, (_, units) in enumerate(review.walkthrough, 1):
        yield from group(review, number)
        for each in units:
            yield from unit(review, each)
    yield from outside(review)
    yield from ending(review)


def analysis(review: Review) -> Iterator[Text]:
    if review.ready and review.ready.analysis:
        yield plain(f"\n{review.ready.analysis}")


def overview(review: Review) -> Iterator[Text]:
    """What the checks show, and the groups in the order in which to read them."""
    if review.ready and review.ready.evidence:
        yield Text("\nChecks", "bold")
        for row in evidence_wording.lines(review.ready.evidence):
            yield Text.assemble((f"  {row.heading}: ", _LOOKS[row.look]), plain(row.text))
        yield from (plain(f"  {gap}", "yellow") for gap in review.ready.evidence.gaps)
    if len(review.walkthrough) > 1:
        yield Text("\nWalkthrough", "bold")
        for number, (each, units) in enumerate(review.walkthrough, 1):
            found = [one for one in review.standing if one.unit in each.units]
            sizes = ", ".join([count(len(units), "unit"), *([count(len(found), "finding")] if found else [])])
            yield Text.assemble(f"  {number}. ", plain(each.title), (f" ({sizes})", "dim"), _mark(review, each))


def group(review: Review, number: int) -> Iterator[Text]:
    """A lone unit that is all there is needs no heading."""
    each, groups = review.walkthrough[number - 1][0], len(review.walkthrough)
    if each.title and len(review.found.units) > 1:
        yield Text.assemble((f"\n== {number} of {groups}: ", "bold"), plain(each.title, "bold"), _mark(review, each))
        yield from (plain(line) for line in (each.what, each.why) if line)
        yield from (plain(risk, "yellow") for risk in review.risks(each))


def unit(review: Review, unit: Unit, in_full: bool = False, with_findings: bool = True) -> Iterator[Text]:
    """Each finding stands below its line; without findings, only its id does."""
    mark = "accepted" if unit.id in review.accepted else unit.mark
    yield Text.assemble((f"\n{unit.id} ", "dim"), plain(unit.title, "bold"), (f" ({mark})", "dim"))
    if unit.returned:
        yield plain(unit.returned, "yellow")
    if places := review.unnoticed(unit):
        yield plain(f"No test notices {', '.join(places)}.", "yellow")
    left = [each for each in review.standing if each.unit == unit.id]
    is_folded = unit.is_mechanical and not in_full
    rows = [row for each in unit.changes for row in _rows(each, with_path=unit.is_mechanical)]
    for place, row in rows[: _FOLDED_ROWS if is_folded else None]:
        yield row
        for each in [each for each in left if (each.path, each.line) == place]:
            left.remove(each)
            yield _beside(each) if with_findings else Text(f"      ^ {each.id}", _COLOURS[each.severity])
    if is_folded and len(rows) > _FOLDED_ROWS:
        yield Text(f"... in {count(len({each.path for each in unit.changes}), 'file')} in all", "dim")
    what = "still named in" if unit.kind == "rename" else "used in"
    for caller in unit.callers:
        call = caller.lines[caller.line].strip()[:100]
        yield plain(f"  {what} {caller.path}:{caller.line} {caller.name}: {call}", "dim")
    if unit.more_callers:
        yield Text(f"  and in {unit.more_callers} more", "dim")
    for each in left if with_findings else ():
        yield from with_code(each)


def outside(review: Review) -> Iterator[Text]:
    if found := [each for each in review.standing if not each.unit]:
        if review.found.units or any(each.known for each in found):
            yield Text("\nFindings outside the open units", "bold")
        for each in found:
            yield from with_code(each)


def with_code(found: Finding) -> Iterator[Text]:
    yield finding(found)
    for (_, line), row in _rows(Excerpt(found.path, "", found.code)):
        row.stylize("bold" if line == found.line else "dim")
        yield row


def finding(finding: Finding) -> Text:
    return Text.assemble("\n", Text("\n   ").join(_finding_lines(finding)))


def probe(finding: Finding) -> Iterator[Text]:
    """All of it, with what it printed on each tree."""
    if (verification := finding.verification) and verification.probe:
        yield plain(f"\nThe probe of {finding.id}: {verification.probe.path}", "bold")
        yield plain(verification.probe.code.rstrip())
        yield plain(f"$ {verification.probe.command}", "bold")
        for name, printed in (("new", verification.new), ("old", verification.old)):
            yield from (Text(f"On the {name} tree:", "bold"), plain(printed, "dim")) if printed else ()


def ending(review: Review) -> Iterator[Text]:
    for each in review.findings:
        if each.status == "fixed":
            yield Text.assemble(
                (f"\n{each.id} fixed ", "green"), plain(f"{each.path}: {each.claim} {each.note}", "dim")
            )
    if review.found.skipped:
        yield Text("\nNot reviewed:", "bold yellow")
        yield from (plain(f"  {each.path}: {each.reason}") for each in review.found.skipped)
    yield plain(f"\n{tally(review)}")


def tally(review: Review) -> str:
    """A review that failed, or had nothing to look at, does not say that it found nothing."""
    found, ready = review.found, review.ready
    is_failed = bool(ready and ready.error)
    has_looked = not (found.notice or is_failed)
    refuted = sum(each.is_refuted for each in review.findings)
    counts = {
        "accepted now": len(review.accepted),
        "fixed": sum(each.status == "fixed" for each in review.findings),
        "refuted": refuted,
        "discarded": len(review.suppressed) - refuted,
    }
    parts = [count(len(review.open_units), "open unit")] if has_looked and not (ready and ready.label) else []
    parts += (
        [count(len(review.standing), "finding") + _results(review.standing)] if has_looked or review.standing else []
    )
    parts += [f"{number} {what}" for what, number in counts.items() if number]
    parts += [f"{count(found.accepted, 'change')} accepted before"] if found.accepted else []
    if ready and ready.elsewhere:
        parts.append(f"{count(ready.elsewhere, 'open finding')} in code that is not under review")
    if ready and ready.dropped:
        parts.append(f"{count(ready.dropped, 'finding')} dropped for pointing at no line")
    base = f"This branch has commits that {found.better_base} lacks: review them with --base {found.better_base}."
    sentences = ["The review failed, so nothing was checked." if is_failed else found.notice]
    sentences += [base if found.better_base else "", f"{', '.join(parts)}." if parts else ""]
    return " ".join(filter(None, sentences))


def _results(findings: Sequence[Finding]) -> str:
    results = [each.verification.result for each in findings if each.verification]
    return f" ({', '.join(f'{results.count(each)} {each}' for each in sorted(set(results)))})" if results else ""


def _mark(review: Review, group: Group) -> Text:
    return Text(" risky", "yellow") if review.risks(group) else Text(" mechanical" if group.mechanical else "", "dim")


def _beside(finding: Finding) -> Text:
    bar = Text(_GUTTER, _COLOURS[finding.severity])
    return Text("\n").join(bar + line for each in _finding_lines(finding) for line in each.split("\n"))


def _finding_lines(finding: Finding) -> list[Text]:
    status = "" if finding.status == "open" else f", {'refuted' if finding.is_refuted else finding.status}"
    head = plain(f"{finding.id} {finding.severity}{status}", _COLOURS[finding.severity])
    details = {"Evidence": finding.evidence, "Fix": finding.fix, "Fixing run": finding.fix_run}
    lines = [head + plain(f" {finding.path}:{finding.line} {finding.claim}")]
    lines += [plain(f"{name}: {text}", "dim") for name, text in details.items() if text]
    lines += _verification_lines(finding.verification) if finding.verification else []
    return [*lines, plain(finding.note, "dim")] if finding.note else lines


def _verification_lines(verification: Verification) -> list[Text]:
    result = verification.result
    lines = [Text.assemble((f"{result.capitalize()}: ", _RESULTS[result]), plain(verification.reason))]
    if result == "reproduced" and verification.probe:
        printed = [line for line in verification.new.split("\n") if line.strip()][-_OUTPUT_LINES:]
        lines += [plain(line, "dim") for line in (f"$ {verification.probe.command}", *printed)]
    return lines


def _rows(excerpt: Excerpt, with_path: bool = False) -> list[tuple[tuple[str, int], Text]]:
    """Each with its place. A row with no number has line 0."""
    rows = [((excerpt.path, 0), plain(excerpt.path, "dim"))] if with_path else []
    for head, bar, text in (line.partition("|") for line in excerpt.text.split("\n") if line):
        shown = safe(f"{head[1:]:>5} {head[0]}{text}" if bar else f"{head:>5}")
        line = int(head[1:]) if head[1:].isdecimal() else 0
        rows.append(((excerpt.path, line), Text(shown, _ROW_STYLES.get(head[0], ""), no_wrap=True)))
    return rows
