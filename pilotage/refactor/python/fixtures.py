"""Pytest's fixtures, which tests ask for by the names of their parameters."""

import posixpath
import re
from pathlib import PurePosixPath

from tree_sitter import Node

from pilotage.refactor.files import File, Site
from pilotage.refactor.findings import Doubt, Rank, Uses
from pilotage.refactor.layout import ancestors, children, is_field
from pilotage.refactor.python import decorators, scopes
from pilotage.refactor.python.names import Names
from pilotage.tools.symbols.suffixes import PYTHON_CODE
from pilotage.tools.symbols.syntax import text, walk


def is_fixture(name: Node) -> bool:
    """Whether an identifier defines a fixture that goes by that name."""
    function = name.parent if is_field(name, "function_definition", "name") else None
    if not function or not decorators.has(function, "fixture"):
        return False
    return not any(re.search(r"\bname\s*=", text(each)) for each in decorators.of(function))


def add_requests(names: Names, name: str, uses: Uses) -> None:
    """Add the fixtures that override this one or that it overrides, and all that asks for any of them."""
    tokens = [(file, node) for file in names.draft.holders(name, PYTHON_CODE) for node in file.named(name)]
    defined = [site for site in tokens if site[1].type == "identifier" and is_fixture(site[1])]
    mine = [site for site in uses.proven if scopes.role(site[1]) == "binding"]
    for binding in mine:  # the list grows meanwhile
        mine += [each for each in defined if each not in mine and (_sees(each, binding) or _sees(binding, each))]
    proven = [each for file, node in mine for each in _with_variables(file, node)]
    for file, node in filter(lambda site: _is_request(site[1]), tokens):
        if any(_sees((file, node), binding) for binding in mine):
            proven += _with_variables(file, node) if node.type == "identifier" else [(file, node)]
        elif not any(_sees((file, node), other) for other in defined):
            reason = f"This may be given the fixture {name} by a plugin or a base class."
            uses.doubts += [Doubt(site, reason, Rank.LIKELY) for site in _with_variables(file, node)]
    uses.proven = list(dict.fromkeys(uses.proven + proven))


def values(names: Names, file: File, variable: Node) -> list[Site]:
    """If a variable is a test's parameter, what the nearest fixture of that name returns or yields."""
    scope = scopes.scope_of(file, variable) if variable.type == "identifier" else None
    bound = scopes.bindings(file, text(variable))[scope] if scope else []
    if len(bound) != 1 or not _is_request(bound[0]):
        return []
    shared = (str(folder / "conftest.py") for folder in PurePosixPath(file.path).parents)
    for home in [file, *(names.draft.file(path) for path in shared if path in names.draft)]:
        named = (node for node in scopes.identifiers(home, text(variable)) if node.parent != scope and is_fixture(node))
        if seen := [node.parent for node in named if _sees((file, variable), (home, node))]:
            results = (it for each in seen if each for it in walk(each) if it.type in ("return_statement", "yield"))
            return [(home, it) for each in results if next(scopes.scopes(each)) in seen for it in children(each)]
    return []


def _with_variables(file: File, node: Node) -> list[Site]:
    found = scopes.variables(file, text(node), scopes.scope_of(file, node)) if node.type == "identifier" else [node]
    return [(file, each) for each in found]


def _sees(site: Site, binding: Site) -> bool:
    """Whether pytest offers a fixture at a place: in its class, in its module, or below its conftest.py."""
    (file, node), (home, name) = site, binding
    if (scope := next(scopes.scopes(name))) != home.root:
        return file is home and scope in ancestors(node)
    is_shared = posixpath.basename(home.path) == "conftest.py"
    return file is home or (is_shared and file.path.startswith(home.path.removesuffix("conftest.py")))


def _is_request(node: Node) -> bool:
    if node.type == "string_content":
        call = next((each for each in list(ancestors(node))[:3] if each.type == "call"), None)
        return bool(call and text(call.children[0]).endswith(("usefixtures", "getfixturevalue")))
    if node.type != "identifier" or scopes.role(node) != "parameter" or "default" in (node.parent or node).type:
        return False
    function = next(scopes.scopes(node))
    is_test = text(function.child_by_field_name("name") or function).startswith("test")
    return (is_test or decorators.has(function, "fixture")) and not _is_parametrized(function, text(node))


def _is_parametrized(function: Node, name: str) -> bool:
    """Whether `parametrize` fills a parameter, and not as `indirect`. It is no fixture then."""
    marks = [text(each) for holder in (function, *scopes.scopes(function)) for each in decorators.of(holder)]
    pattern = rf"""parametrize\(\s*[(\[]?[\w\s,"']*?\b{name}\b"""
    return any(re.search(pattern, each) and "indirect" not in each for each in marks)
