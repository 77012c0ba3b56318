"""What kind of text a place is in. That decides whether a name there may be rewritten, and how it is reported."""

import re
from enum import Enum, auto

from tree_sitter import Node

from pilotage.refactor.draft import Draft
from pilotage.refactor.files import File
from pilotage.refactor.layout import ancestors
from pilotage.tools.symbols.by_name import is_test
from pilotage.tools.text.notebooks import ESCAPE, is_notebook


class Kind(Enum):
    CODE = auto()
    HISTORY = auto()  # a changelog or a generated file, which tells what was true at the time
    PROSE = auto()  # a comment, a doc, or a message for people
    EXAMPLE = auto()  # a line of a doctest that is run
    SETTING = auto()  # configuration or a script
    LOADED = auto()  # a string that is given to a function that imports or patches by name
    NAME = auto()  # a string that is all one name or path
    STRING = auto()  # any other string, which may be generated code
    MARKUP = auto()  # a template, or a component outside its scripts
    TEST_DATA = auto()  # a string or a file of the tests
    EXPECTED = auto()  # a value that something is compared with


_HISTORY = re.compile(
    r"(^|/)(change(s|log)?|history|news|release[-_ ]?notes|whats[-_]?new)(\.(md|rst|txt|adoc))?$"
    r"|(^|/)(changelog(\.d|s)?|\.changeset|releases|release[-_]?notes|whatsnew|newsfragments)/.*(md|rst|txt)$"
    # Package metadata is generated too, but its entry points are read at run time.
    r"|\.egg-info/(?!entry_points)|\.(lock|po|map)$|-lock\.(json|yaml)$|(^|/)PKG-INFO$",
    re.IGNORECASE,
)
_DOC = re.compile(r"\.(md|mdx|rst|adoc|svg|css)$|(^|/)(docs?/.*\.(txt|html)|[A-Z_]{4,}(?<!CODEOWNERS)(\.txt)?)$")
_TEMPLATES = (".html", ".htm", ".xml", ".txt", ".j2", ".jinja", ".jinja2", ".tmpl", ".tpl", ".hbs", ".ejs", ".njk")
_LOADER = re.compile(r"(^|\.)(patch(\.\w+)?|(set|del)attr|import_module|importorskip|import_string|__import__)$")
_SPEAKER = re.compile(r"(^|\.)(warn\w*|debug|info|error|exception|critical|log|print)$")
_ASSERTION = re.compile(r"\b(assert|expect)\w*|\b(raises|warns)$")


def kind_at(draft: Draft, file: File, start: int, end: int) -> Kind:
    if _HISTORY.search(file.path):
        return Kind.HISTORY
    if not file.grammar:
        return _of_plain_file(draft, file, start)
    if file.is_markup(start):
        return Kind.MARKUP
    node = file.node_at(start)
    around = [] if "identifier" in node.type else [node, *ancestors(node)]
    if any("comment" in each.type or each.type == "jsx_text" for each in around):
        is_magic = is_notebook(file.path) and file.data.startswith(ESCAPE.encode(), file.line_start(start))
        return Kind.STRING if is_magic else Kind.PROSE
    if not (strings := [each for each in around if "string" in each.type]):
        return Kind.CODE
    string = strings[-1]
    if string.parent and string.parent.type == "expression_statement":
        return _of_doc(draft, file, start)
    # A path may go on, to a member or a file.
    opens = re.fullmatch(rb"""[a-z]?["'`]([./]*)""", file.data[string.start_byte : start])
    closes = re.fullmatch(rb"""[\w.:/*-]*["'`]""", file.data[end : string.end_byte])
    kind = _of_string(file, string, is_whole=bool(opens and closes))
    is_field = re.search(rb"(\{[\w.\[\]]*|%\()$", file.line_before(start))  # of a format
    return Kind.STRING if is_field and kind == Kind.PROSE else kind


def _of_plain_file(draft: Draft, file: File, offset: int) -> Kind:
    if is_test(file.path):
        return Kind.TEST_DATA
    if _DOC.search(file.path):
        return _of_doc(draft, file, offset)
    is_template = file.path.endswith(_TEMPLATES) and re.search(rb"\{[{%]|<%", file.data)
    return Kind.MARKUP if is_template else Kind.SETTING


def _of_doc(draft: Draft, file: File, offset: int) -> Kind:
    """The kind of a place in a doc. Where doctests run, an example is code and its output an expected value."""
    paragraph = re.split(rb"\n[ \t\r]*\n", file.data[max(offset - 2000, 0) : offset])[-1]
    if b">>> " not in paragraph or not _runs_doctests(draft, file):
        return Kind.PROSE
    return Kind.EXAMPLE if re.match(rb"\s*(>>>|\.\.\.) ", file.line_before(offset)) else Kind.EXPECTED


def _runs_doctests(draft: Draft, file: File) -> bool:
    pattern = rb"doctest[-_]modules|DocTestSuite|testmod" if file.grammar else rb"doctest[-_]glob|DocFile|testfile"
    return any(re.search(pattern + rb"|-[mb] doctest", data) for data in draft.doctest_settings)


def _of_string(file: File, string: Node, is_whole: bool) -> Kind:
    within = [each for each in ancestors(string) if each.start_byte >= _statement(string).start_byte]
    callees = [file.text(each.children[0]) for each in within if each.type in ("call", "call_expression")]
    is_first = not string.prev_named_sibling and "argument" in within[0].type
    if is_whole and (within[0].type == "preproc_include" or (is_first and callees and _LOADER.search(callees[0]))):
        return Kind.LOADED
    if within[0].type == "assert_statement" and string.prev_named_sibling:  # its message
        return Kind.PROSE
    is_compared = within[0].type == "comparison_operator" or any(c.type in ("===", "==") for c in within[0].children)
    if is_compared or _statement(string).type == "assert_statement" or any(map(_ASSERTION.search, callees[:2])):
        return Kind.EXPECTED if is_test(file.path) or not is_compared else Kind.STRING
    if is_test(file.path):
        return Kind.TEST_DATA
    if is_whole:
        return Kind.NAME
    is_told = _statement(string).type in ("raise_statement", "throw_statement") or any(map(_SPEAKER.search, callees))
    return Kind.PROSE if is_told else Kind.STRING


def _statement(node: Node) -> Node:
    ends = ("statement", "declaration", "decorator")
    return next(each for each in ancestors(node) if each.type.endswith(ends) or not each.parent)
