"""A model's Markdown as lines for a terminal. Nothing in it is hidden: a link shows its address, and HTML is text."""

from collections.abc import Iterator
from typing import ClassVar

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich import markdown
from rich.console import Console, ConsoleOptions
from rich.padding import Padding
from rich.syntax import Syntax
from rich.text import Text
from rich.theme import Theme

from pilotage.ui.text import plain, safe

_MOST_CHARS = 50_000
_THEME = Theme({"markdown.code": "cyan", "markdown.code_block": "none"})


class _Heading(markdown.Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        yield self.text


class _CodeBlock(markdown.CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Padding]:
        code = Syntax("", self.lexer_name, theme="ansi_dark").highlight(str(self.text).rstrip())
        code.rstrip()
        code.no_wrap, code.overflow = False, "fold"
        yield Padding(code, (0, 0, 0, 2))


class _Markdown(markdown.Markdown):
    elements: ClassVar = markdown.Markdown.elements | {
        "heading_open": _Heading,
        "fence": _CodeBlock,
        "code_block": _CodeBlock,
    }


def lines(source: str, width: int) -> list[Text]:
    """A text that is too long to lay out quickly is shown as it is."""
    if len(source) > _MOST_CHARS:
        return [plain(source)]
    document = _Markdown("", hyperlinks=False)
    document.parsed = _tokens(source)
    canvas = Console(width=max(width, 20), theme=_THEME, highlight=False, markup=False, emoji=False)
    rows: list[Text] = []
    for segments in canvas.render_lines(document, canvas.options.update(overflow="fold"), pad=False):
        # An entity such as &#x202e; has become a character only now.
        row = Text.assemble(*((safe(each.text), each.style or "") for each in segments))
        row.rstrip()
        if row or rows:
            rows.append(row)
    while rows and not rows[-1]:
        rows.pop()
    return rows


def finished_part(source: str) -> str:
    """The blocks of an unfinished text that more text cannot change: all but the last, as far as lines are whole."""
    whole = source.split("\n")[:-1]
    starts = [token.map[0] for token in _tokens("\n".join(whole)[:_MOST_CHARS]) if token.level == 0 and token.map]
    return "".join(f"{line}\n" for line in whole[: starts[-1]]) if starts else ""


def _tokens(source: str) -> list[Token]:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("reference")
    tokens = parser.parse(safe(source))
    for token in tokens:
        for child in token.children or ():
            if child.type == "softbreak":
                child.type = "hardbreak"
            elif child.type == "image":
                child.type, child.tag, child.content = "text", "", f"[image: {child.content}] ({child.attrGet('src')})"
                child.children = None
            elif child.type in ("strong_open", "strong_close") and child.markup == "__":  # as in __init__.py
                child.type, child.tag, child.nesting, child.content = "text", "", 0, "__"
    return tokens
