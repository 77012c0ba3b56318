"""Strings and templates that depend on a Python name, though no import or type leads to them."""

import re

from tree_sitter import Node

from pilotage.refactor.draft import Draft, File
from pilotage.refactor.layout import ancestors, is_field, top_statement
from pilotage.refactor.python import dispatch, guesses, scopes
from pilotage.refactor.python.classes import Classes, Site
from pilotage.refactor.python.members import Member
from pilotage.refactor.python.names import Names
from pilotage.tools.suffixes import PYTHON
from pilotage.tools.syntax import text

_TEMPLATES = (".html", ".htm", ".xml", ".txt", ".j2", ".jinja", ".jinja2", ".tmpl", ".tpl")
_OWN_NAME = r"(type\(self\)|self\.__class__)\.__(qual)?name__"


def callers(member: Member) -> list[tuple[File, int]]:
    """The places in templates and in generated code that may use a method."""
    if not member.is_method():
        return []
    draft, name = member.names.draft, member.name
    chosen = [(file, node) for file in draft.holders(name, PYTHON) for node in file.named(name) if _called_on(node)]
    return _in_templates(member) + _built_calls(draft, name) + [(file, node.start_byte) for file, node in chosen]


def is_meant(member: Member, file: File, offset: int) -> bool:
    """Whether a caller's object is named after the class. For a placeholder, the code that fills it must name it."""
    before, words = file.between(file.line_start(offset), offset), _words(member)
    if before.endswith("}.") and file.path.endswith(PYTHON):
        return bool(words & {*re.findall(r"[a-z]+", text(_statement_or_function(file.node_at(offset))))})
    owner = "".join(re.findall(r"(\w+)\.$", before))
    return (owner or (_called_on(file.node_at(offset)) if file.path.endswith(PYTHON) else "")).lower() in words


def _called_on(content: Node) -> str:
    """For `kind = "name"`, the `x` of an `f"x.{kind}("` in the same function."""
    string = content.parent if content.type == "string_content" else None
    if not (string and string.parent and is_field(string, "assignment", "right")):
        return ""
    pattern = rf"(\w+)\.\{{{re.escape(text(string.parent.children[0]))}\}}\("
    return next(iter(re.findall(pattern, text(_statement_or_function(string)))), "")


def _words(member: Member) -> set[str]:
    return {word.lower() for ref in member.classes for word in re.findall(r"[A-Z]?[a-z]+", ref.name)}


def _in_templates(member: Member) -> list[tuple[File, int]]:
    """Where `{{ x.name }}` or `{% … x.name %}` may mean a method. For a standard name, `x` must be like its class."""
    words = _words(member)
    pattern = re.compile(rb"\{[{%%](?:(?![}%%]\}).){0,400}?(\w*)\.(%s)\b" % re.escape(member.name.encode()), re.DOTALL)
    return [
        (file, match.start(2))
        for file in member.names.draft.holders(f".{member.name}", PYTHON + _TEMPLATES)
        if not re.search(r"(^|/)docs?/", file.path)
        for match in pattern.finditer(file.data)
        if not file.path.endswith(PYTHON) or _in_data(file, match.start(), match.start(2))
        if not guesses.is_everyday(member.name) or match[1].decode().lower() in words
    ]


def _in_data(file: File, start: int, end: int) -> bool:
    """Whether a stretch lies in one string, which is no docstring."""
    string = scopes.string_at(file, end)
    return bool(string and string.start_byte < start and (string.parent or string).type != "expression_statement")


def _built_calls(draft: Draft, name: str) -> list[tuple[File, int]]:
    """Strings that end inside a call or in `{x}.name`, as the pieces of generated code do."""
    pattern = re.compile(rb"""\.(%s)(?:\([^()\n"']*|(?<=\}\.%s))["']""" % ((re.escape(name.encode()),) * 2))
    return [
        (file, match.start(1))
        for file in draft.holders(f".{name}", PYTHON)
        for match in pattern.finditer(file.data)
        if file.node_at(match.end() - 1).type == "string_end" and _in_data(file, match.start(), match.start(1))
    ]


def printed(names: Names, site: Site, name: str) -> list[tuple[File, int]]:
    """For a class that reads its own name: `"<Name …>"` or `"Name(…)"` beside `repr`, and `"Name"` in its tests."""
    tree = Classes(names)
    ref = tree.ref(*site)
    sources = [text(each[1]) for base in tree.line(ref) if (each := tree.site(base))]
    if not re.search(_OWN_NAME, "".join(sources)):
        return []
    is_sole = dispatch.classes_named(names.draft, name) == 1

    def is_ours(file: File, offset: int) -> bool:
        """Where classes share the name, the code around the string must name this one alone."""
        around = _statement_or_function(file.node_at(offset))
        named = [node for node in scopes.identifiers(file, name) if around in ancestors(node)]
        return is_sole or (bool(named) and all(ref in names.of(file, node) for node in named))

    pattern = re.compile(rb"""(?:<|["'](?=\w+\())(%s)[ (>]""" % re.escape(name.encode()))
    holders = names.draft.holders(name, PYTHON)
    shown = [
        (file, match.start(1))
        for file in (holders if tree.found(ref, "__repr__") else ())
        for match in pattern.finditer(file.data)
        if _in_data(file, match.start(1), match.start(1))
        if re.search(r"\brepr\(", text(_statement_or_function(file.node_at(match.start(1)))))
    ]
    expected = [
        (file, node.start_byte)
        for file in holders
        if re.search(r"(^|/)test[^/]*$", file.path) and scopes.identifiers(file, name)
        for node in file.named(name)
        if node.type == "string_content" and node.parent and _is_expected(node.parent)
    ]
    return [place for place in shown + expected if is_ours(*place)]


def _is_expected(string: Node) -> bool:
    return is_field(string, "pair", "value") or (string.parent or string).type == "comparison_operator"


def _statement_or_function(node: Node) -> Node:
    return next((each for each in scopes.scopes(node) if each.type == "function_definition"), top_statement(node))
