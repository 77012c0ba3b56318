"""Turning untrusted text and figures into things that a terminal can show."""

import re
from collections.abc import Sequence
from itertools import accumulate

from rich.cells import chop_cells
from rich.console import Console
from rich.syntax import Syntax
from rich.text import Text

from pilotage.records.spend import Spend

# Control characters could redraw the screen, and direction marks reorder code, so as to hide what is being approved.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_GUTTER = 4
_MOST_HIGHLIGHTED_CHARS = 100_000
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan", "\\": "dim"}


def safe(text: str) -> str:
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def plain(text: str, style: str = "") -> Text:
    return Text(safe(text), style)


def one_line(text: str) -> str:
    return " ".join(safe(text).split())


def wrapped(text: Text, console: Console) -> Text:
    """In a terminal, long lines break between words and keep their indent. Those of a `no_wrap` text are folded."""
    if not console.is_terminal:
        return text
    rows: list[Text] = []
    for line in text.split(allow_blank=True):
        if line.cell_len <= console.width:
            rows.append(line)
        else:
            rows += _folded(line, console.width) if text.no_wrap else _broken(line, console)
    return Text("\n").join(rows)


def _folded(line: Text, width: int) -> list[Text]:
    """The mark keeps the rest of a diff's line from passing for a line of its own."""
    line.expand_tabs()
    first = len(chop_cells(line.plain, max(width, 2))[0])
    cuts = accumulate(map(len, chop_cells(line.plain[first:], max(width - 2, 2))[:-1]), initial=first)
    head, *rest = line.divide(cuts)
    return [head, *(Text.assemble(("↪ ", "dim"), part) for part in rest if part)]


def _broken(line: Text, console: Console) -> list[Text]:
    indent = min(len(line) - len(line.plain.lstrip(" ")), console.width // 2)
    hang = indent and max(indent + 2, _GUTTER)
    parts = line[indent:].wrap(console, max(console.width - hang, 2), overflow="fold")
    return [Text(" " * (hang if at else indent)) + part for at, part in enumerate(parts)]


def code(source: str, language: str, numbers: Sequence[int] = ()) -> Text:
    """Highlighted and numbered. It is plain text to rich, so that long lines wrap and are never cropped."""

    def gutter(at: int) -> str:
        return f"{numbers[at] if at < len(numbers) else at + 1} ".rjust(_GUTTER)

    if len(source) > _MOST_HIGHLIGHTED_CHARS:
        return Text("\n".join(gutter(at) + row for at, row in enumerate(safe(source).rstrip("\n").split("\n"))))
    lines = Syntax("", language, theme="ansi_dark", background_color="default").highlight(safe(source).rstrip("\n"))
    return Text("\n").join(Text.assemble((gutter(at), "dim"), line) for at, line in enumerate(lines.split("\n")))


def diff(unified: str, most_lines: int | None = None, hunks: tuple[int, ...] = ()) -> Text:
    """`hunks` are the lines at which hunks begin. If there are several, they are numbered."""
    lines = safe(unified).rstrip("\n").split("\n")
    styled = [
        Text(line, "bold" if re.match(r"(---|\+\+\+) ([ab]/|/dev/null)", line) else _DIFF_STYLES.get(line[:1], ""))
        for line in lines[:most_lines]
    ]
    for number, start in enumerate(hunks if len(hunks) > 1 else (), 1):
        styled[start] = Text.assemble((f"[{number}] ", "bold magenta"), styled[start])
    if len(styled) < len(lines):
        styled.append(Text(f"... {len(lines) - len(styled)} more lines; `pilotage show` prints all", "dim"))
    return Text("\n", no_wrap=True).join(styled)


def dollars(usd: float | None) -> str:
    return "cost unknown" if usd is None else f"${usd:.4f}"


def limit(usd: float) -> str:
    return f"${usd:.2f}" if round(usd, 2) == usd else f"${usd:g}"


def cost(spend: Spend) -> str:
    if spend.unpriced_calls and spend.known_usd:
        return f"{dollars(spend.known_usd)} + {count(spend.unpriced_calls, 'call')} of unknown cost"
    return dollars(spend.usd)


def tokens(spend: Spend) -> str:
    cached = f" ({spend.cached_tokens:,} cached)" if spend.cached_tokens else ""
    return f"{'about ' if spend.estimated else ''}{spend.input_tokens:,} in{cached}, {spend.output_tokens:,} out"


def totals(spend: Spend) -> str:
    return f"{count(spend.calls, 'model call')}, {tokens(spend)}, {spend.seconds:.1f} s, {cost(spend)}"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' if number != 1 else ''}"
