"""A review in a terminal."""

from collections.abc import Iterator

from rich.text import Text

from pilotage.engine.core.review_state import Review
from pilotage.records.reviews import Excerpt, Finding, Unit
from pilotage.ui.text import count, plain, safe

_COLOURS = {"high": "bold red", "medium": "yellow", "low": "cyan"}
_ROW_STYLES = {"+": "green", "-": "red", ".": "dim"}
_FOLDED_ROWS = 12


def whole(review: Review) -> Iterator[Text]:
    yield from analysis(review)
    for each in review.found.units:
        yield from unit(each)
        yield from (finding(found) for found in review.standing if found.unit == each.id)
    yield from (finding(found) for found in review.standing if not found.unit)
    yield from ending(review)


def analysis(review: Review) -> Iterator[Text]:
    if review.ready and review.ready.analysis:
        yield plain(f"\n{review.ready.analysis}")


def unit(unit: Unit) -> Iterator[Text]:
    yield Text.assemble((f"\n{unit.id} ", "dim"), plain(unit.title, "bold"))
    if unit.returned:
        yield plain(unit.returned, "yellow")
    is_folded = unit.kind in ("rename", "move", "formatting")
    rows = [line for each in unit.changes for line in (([plain(each.path, "dim")] if is_folded else []) + _rows(each))]
    yield from rows[: _FOLDED_ROWS if is_folded else None]
    if is_folded and len(rows) > _FOLDED_ROWS:
        yield Text(f"... in {count(len({each.path for each in unit.changes}), 'file')} in all", "dim")
    what = "still named in" if unit.kind == "rename" else "used in"
    for each in unit.callers:
        yield plain(f"  {what} {each.path}:{each.line} {each.name}: {each.lines[each.line].strip()[:100]}", "dim")
    if unit.more_callers:
        yield Text(f"  and in {unit.more_callers} more", "dim")


def finding(finding: Finding) -> Text:
    head = plain(
        f"{finding.id} {finding.severity}{', kept' if finding.status == 'kept' else ''}", _COLOURS[finding.severity]
    )
    details = {"Evidence": finding.evidence, "Fix": finding.fix}
    rest = "".join(f"\n   {name}: {text}" for name, text in details.items() if text)
    return Text.assemble("\n", head, plain(f" {finding.path}:{finding.line} {finding.claim}"), plain(rest, "dim"))


def ending(review: Review) -> Iterator[Text]:
    if review.found.skipped:
        yield Text("\nNot reviewed:", "bold yellow")
        yield from (plain(f"  {each.path}: {each.reason}") for each in review.found.skipped)
    yield Text(f"\n{tally(review)}")


def tally(review: Review) -> str:
    found, dropped = review.found, review.ready.dropped if review.ready else 0
    of_stage = review.ready and review.ready.label
    parts = [] if of_stage else [count(len(found.units) - len(review.accepted), "open unit")]
    parts += [count(len(review.standing), "finding")]
    parts += [f"{len(review.accepted)} accepted now"] if review.accepted else []
    parts += [f"{count(found.accepted, 'change')} accepted before"] if found.accepted else []
    parts += [f"{count(dropped, 'finding')} dropped for pointing at no line"] if dropped else []
    return ", ".join(parts) + "."


def _rows(excerpt: Excerpt) -> list[Text]:
    rows = (line.partition("|") for line in excerpt.text.split("\n") if line)
    return [
        Text(
            safe(f"{head[1:]:>5} {head[0]}{text}" if bar else f"{head:>5}"), _ROW_STYLES.get(head[0], ""), no_wrap=True
        )
        for head, bar, text in rows
    ]
