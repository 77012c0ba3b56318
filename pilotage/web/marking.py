"""Code and Markdown as plain data. The page makes elements of it, so no foreign text is ever parsed as HTML."""

from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from pygments.lexers import get_lexer_by_name  # type: ignore[import-untyped]
from pygments.token import Comment, Keyword, Name, Number, Operator, String  # type: ignore[import-untyped]

from pilotage.ui import plan_text

# A piece of a line: how it looks, and its text.
Span = tuple[str, str]

MAX_MARKED_CHARS = 100_000
_LOOKS = ((Comment, "remark"), (String, "string"), (Number, "number"), (Keyword, "keyword"), (Operator.Word, "keyword"))
_TAGS = frozenset({"p", "ul", "ol", "li", "blockquote", "em", "strong", "s", "hr"})
_TABLE_TAGS = frozenset({"table", "thead", "tbody", "tr", "th", "td"})


def code(source: str, language: str) -> list[list[Span]]:
    """Lines of spans, which add up to the source exactly."""
    source = source.removesuffix("\n")
    spans: list[Span] = []
    if len(source) <= MAX_MARKED_CHARS:
        # `get_tokens` would turn a carriage return into a line end, and drop blank lines.
        for at, kind, text in get_lexer_by_name(language).get_tokens_unprocessed(source):
            is_call = kind in Name and source.startswith("(", at + len(text))
            spans.append(("call" if is_call else next((look for base, look in _LOOKS if kind in base), ""), text))
    if "".join(text for _, text in spans) != source:
        spans = [("", source)]
    lines: list[list[Span]] = [[]]
    for look, text in spans:
        first, *others = text.split("\n")
        lines[-1].append((look, first))
        lines += [[(look, other)] for other in others]
    return lines


def plan(source: str) -> dict[str, Any]:
    """A plan's `lines`, with their numbers and long strings; and its `answer`, if that is all it does."""
    purpose, answer = plan_text.purpose(source), plan_text.only_answer(source)
    rows = plan_text.rows(source)
    if purpose and len(rows) > 1 and rows[0].code == f"# {purpose}":
        del rows[0]
    return {
        "purpose": purpose,
        "lines": code("".join(f"{row.code}\n" for row in rows), "python"),
        "numbers": [row.number for row in rows],
        "texts": [row.texts for row in rows],
        "answer": answer and markdown(answer),
    }


def markdown(text: str) -> list[Any]:
    """Nodes, each a text or `[tag, *nodes]`. A link or an image becomes its words and its address.

    The only attribute is the number at which a list starts, so that "the third option" means what was shown.
    """
    if len(text) > MAX_MARKED_CHARS:
        return [["pre", text]]
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    return _nodes(SyntaxTreeNode(parser.parse(text)))


def _nodes(parent: SyntaxTreeNode) -> list[Any]:
    return [made for child in parent.children for made in _node(child)]


def _node(node: SyntaxTreeNode) -> list[Any]:
    match node.type:
        case "fence" | "code_block":
            return [["pre", node.content]]
        case "code_inline":
            return [["code", node.content]]
        case "softbreak" | "hardbreak":
            return [["br"]]
        case "ordered_list" if "start" in node.attrs:
            return [["ol", {"start": int(node.attrs["start"])}, *_nodes(node)]]
        case "heading":
            return [["h3", *_nodes(node)]]
        case "link" | "image":
            return [*_nodes(node), f" ({node.attrs.get('href') or node.attrs.get('src')})"]
    if node.tag in _TAGS | _TABLE_TAGS and not node.hidden:
        return [[node.tag, *_nodes(node)]]
    return _nodes(node) if node.children else [node.content]
