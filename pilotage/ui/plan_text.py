"""A plan as a person reads it: its purpose, its long strings as text, and an answer that is still arriving.

Nothing here draws or escapes anything, so every front end can use it and must still treat the results as text.
"""

import ast
import re
import warnings
from dataclasses import dataclass

_MOST_PARSED_CHARS = 200_000
_MOST_PURPOSE_CHARS = 200
_LONG_STRING = 100
_LONG_LINES = 30
_PURPOSE = re.compile(r"(?:[ \t]*(?:import [^\n]*)?\r?\n)*[ \t]*#+([^\n]*)")
_ANSWER_BEGINS = re.compile(
    r"""(?:[ \t]*(?:\#[^\n]*|```\w*\r?)?\n)*answer\(\s*(?:text\s*=\s*)?(?=[rR]?["'])""",
)
# Words before the plan's fence. After triple quotes, a fence may be part of a string.
_PROSE = re.compile(r"""(?:(?!```|"{3}|'{3}).)*+(?=```)""", re.DOTALL)
_STRING_BEGINS = re.compile(r"""\s*([rR]?)("{3}|'{3}|"|')""")
_ESCAPE = re.compile(r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[0-7]{1,3}|.)", re.DOTALL)
_HALF_ESCAPE = re.compile(r"\\[xuU][0-9a-fA-F]{0,7}\Z")


@dataclass(frozen=True)
class Row:
    """A line of a plan. Each of its long strings is a label in `code`, such as `[text 1]`, and stands in `texts`."""

    number: int
    code: str
    texts: tuple[tuple[str, str], ...] = ()


def purpose(plan: str) -> str:
    """The comment that a plan begins with, if it has one."""
    found = _PURPOSE.match(plan[:_MOST_PARSED_CHARS])
    words = " ".join(found[1].split()) if found else ""
    return words if len(words) <= _MOST_PURPOSE_CHARS else f"{words[: _MOST_PURPOSE_CHARS - 1]}…"


def rows(plan: str) -> list[Row]:
    """The whole plan. Rows keep the numbers that errors name, so a string of several lines leaves a gap."""
    lines = [line.encode("utf-8", "replace") for line in re.split(r"\r\n|\n", plan.rstrip("\r\n"))]
    texts: dict[int, list[tuple[str, str]]] = {}
    kept = dict(enumerate(lines, 1))
    # From the end, so that the places of earlier strings stay right.
    for count, node in reversed(list(enumerate(_long_strings(plan), 1))):
        first, last, label = node.lineno, node.end_lineno or node.lineno, f"[text {count}]"
        kept[first] = kept[first][: node.col_offset] + label.encode() + kept[last][node.end_col_offset :]
        texts[first] = [(label, str(node.value)), *texts.pop(last, [])]
        for number in range(first + 1, last + 1):
            del kept[number]
    return [Row(number, code.decode("utf-8", "replace"), tuple(texts.get(number, ()))) for number, code in kept.items()]


def only_answer(plan: str) -> str | None:
    """The text of a plan that does nothing but answer."""
    match _parsed(plan).body:
        case [ast.Expr(ast.Call(ast.Name("answer"), [ast.Constant(str(text))], []))]:
            return text
        case [ast.Expr(ast.Call(ast.Name("answer"), [], [ast.keyword("text", ast.Constant(str(text)))]))]:
            return text
    return None


def answer_so_far(reply: str) -> str:
    """What has come of the answer in a Planner's unfinished reply. A longer reply only ever adds to it.

    It is empty unless the plan begins with the answer: one that follows other calls speaks of what is not done yet.
    """
    if reply.lstrip().startswith("<think"):
        reply = re.split(r"</think\w*>|\Z", reply, maxsplit=1)[1]
    prose = _PROSE.match(reply)
    if not (begins := _ANSWER_BEGINS.match(reply) or (prose and _ANSWER_BEGINS.match(reply, prose.end()))):
        return ""
    parts, at = [], begins.end()
    while opening := _STRING_BEGINS.match(reply, at):
        quote = opening[2]
        body = re.compile(rf"(?:\\.|(?!{quote}|{quote[0]}+\Z)[^\\])*+", re.DOTALL).match(reply, opening.end())
        assert body
        parts.append(body[0] if opening[1] else _unescaped(body[0], is_whole=reply.startswith(quote, body.end())))
        if not reply.startswith(quote, body.end()):
            break
        at = body.end() + len(quote)
    return "".join(parts)


def _unescaped(body: str, is_whole: bool) -> str:
    def meaning(escape: re.Match[str]) -> str:
        match _parsed(f'"{escape[0]}"').body:
            case [ast.Expr(ast.Constant(str(character)))]:
                return character
        return escape[0]

    escapes = list(_ESCAPE.finditer(body))
    if not is_whole and escapes and len(escapes[-1][0]) == 2 and _HALF_ESCAPE.match(body, escapes[-1].start()):
        body = body[: escapes[-1].start()]
    return _ESCAPE.sub(lambda escape: "\n" if escape[0] == "\\n" else meaning(escape), body)


def _long_strings(plan: str) -> list[ast.Constant]:
    """In the order of the source. The pieces of an f-string are left where they are."""
    if re.search(r"\r(?!\n)", plan):  # Python counts a lone CR as the end of a line
        return []
    found: list[ast.Constant] = []
    nodes: list[ast.AST] = [_parsed(plan)]
    while nodes:
        node = nodes.pop()
        if isinstance(node, ast.Constant) and isinstance(text := node.value, str):
            if len(text) > (_LONG_LINES if "\n" in text.strip() else _LONG_STRING):
                found.append(node)
        elif not isinstance(node, ast.JoinedStr):
            nodes += ast.iter_child_nodes(node)
    return sorted(found, key=lambda each: (each.lineno, each.col_offset))


def _parsed(plan: str) -> ast.Module:
    """Empty for a plan that is too long or no Python, which is then shown as it is."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(plan if len(plan) <= _MOST_PARSED_CHARS else "")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])
