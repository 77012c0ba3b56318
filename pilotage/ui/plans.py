"""A plan as lines for a terminal: its purpose first, and each long string as text under the line that holds it."""

from rich.text import Text

from pilotage.ui import plan_text, text
from pilotage.ui.text import plain

PREVIEW_LINES = 8


def lines(plan: str, most_lines: int | None = None) -> list[Text]:
    """Of each string it shows `most_lines`."""
    rows, purpose = plan_text.rows(plan), plan_text.purpose(plan)
    code = text.code("\n".join(row.code for row in rows), "python", [row.number for row in rows])
    shown = [plain(f"  {purpose}", "italic")] if purpose else []
    for row, line in zip(rows, code.split(allow_blank=True), strict=False):
        if not (purpose and row.code.strip() == f"# {purpose}"):
            shown.append(line)
        for label, words in row.texts:
            shown += [Text(f"      {label}", "dim")] if len(row.texts) > 1 else []
            shown.append(_quoted(words, most_lines))
    return shown


def has_more_than(plan: str, most_lines: int) -> bool:
    return any(len(_split(words)) > most_lines for row in plan_text.rows(plan) for _, words in row.texts)


def _quoted(words: str, most_lines: int | None) -> Text:
    """The bar keeps a string's lines from passing for the plan's own."""
    every = _split(words)
    rows = [Text.assemble(("      │ ", "dim"), line) for line in every[:most_lines]]
    if len(rows) < len(every):
        rows.append(Text(f"      … {text.count(len(every) - len(rows), 'more line')}", "dim"))
    return Text("\n", no_wrap=True).join(rows)


def _split(words: str) -> list[str]:
    return text.safe(words).removesuffix("\n").split("\n")
