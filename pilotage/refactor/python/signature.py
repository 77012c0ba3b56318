"""Changing the signature of a Python function, method or class, and the calls with it."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from tree_sitter import Node

from pilotage.records.errors import ToolError
from pilotage.refactor.draft import Draft
from pilotage.refactor.files import Edit, File, Site
from pilotage.refactor.findings import Doubt, Rank, Uses
from pilotage.refactor.layout import ancestors, children, is_field, spliced
from pilotage.refactor.python import (
    callbacks,
    calls,
    decorators,
    definitions,
    libraries,
    lookups,
    parameters,
    patches,
    scopes,
)
from pilotage.refactor.python.calls import Call, arguments_of, expression
from pilotage.refactor.python.classes import Classes
from pilotage.refactor.python.imports import import_at
from pilotage.refactor.python.member_uses import uses_of_member
from pilotage.refactor.python.members import Member
from pilotage.refactor.python.names import Names
from pilotage.refactor.python.uses import constructions, uses_of
from pilotage.refactor.signatures import Request
from pilotage.refactor.targets import Target
from pilotage.tools.symbols.syntax import text


def change_signature(draft: Draft, target: Target, request: Request) -> None:
    names = Names(draft.original)
    file = names.draft.file(target.path)
    function = _function(file, target)
    old, receiver = parameters.read(function), parameters.receiver(function)
    known = [each.name for each in old[receiver:] if each.kind != "marker"]
    request.check(known, [each.name for each in parameters.additions(request)], str(target), markers=["*"])
    parameters.changed(old, request, receiver)  # refuses an invalid list before the search
    functions, uses = _family(draft, names, file, function, request)
    _Change(draft, Classes(names), function, functions, request).apply(uses)


@dataclass
class _Change:
    """One change of signature. `function` was named, and `functions` are all that must agree with it."""

    draft: Draft
    tree: Classes
    function: Node
    functions: list[Site]
    request: Request
    edits: dict[str, list[Edit]] = field(default_factory=lambda: defaultdict(list))

    def apply(self, uses: Uses) -> None:
        request, model = self.request, parameters.read(self.function)
        concerns_callers = request.moves_arguments or request.rename or request.values
        for file, function in self.functions:
            self.edits[file.path] += definitions.body_edits(self.draft, file, function, request)
            for each in decorators.opaque(function) if concerns_callers else ():
                reason = "This decorator may call the function with the old arguments, or look at them."
                self.draft.leave(file, each.start_byte, reason, Rank.POSSIBLE)
        for doubt in uses.doubts if concerns_callers else ():
            self._leave(doubt)
        sites = [(file, node) for file, node in uses.proven if not _only_names_it(node)]
        for file, node in (site for site in sites if concerns_callers and not arguments_of(site[1])):
            self.edits[file.path] += callbacks.mend(self.draft, file, node, *self._lists(file, node), request)
        # Inner calls go first, so that an outer one takes their new text with it.
        called = [(file, node, arguments) for file, node in sites if (arguments := arguments_of(node))]
        for file, node, arguments in sorted(called, key=lambda call: len(call[2].text or b"")):
            self._mend_call(file, node, arguments)
        for file, function in self.functions:
            definitions.rewrite(self.draft, file, function, request, model, self.edits[file.path])
        for path, edits in self.edits.items():
            self.draft.edit(path, edits)

    def _mend_call(self, file: File, node: Node, arguments: Node) -> None:
        model = parameters.read(self.function)
        around = [each for _, each in self.functions if each in ancestors(node)]
        is_relay = any(definitions.passes_all_on(each, model) for each in around)
        call = Call(file, arguments, bool(around) and not is_relay and _name(self.function) != "__init__")
        if is_relay and call.spreads:  # its own callers give it the new arguments
            return
        was = parameters.read(self._reached(file, node))
        asked, skipped = parameters.in_own_names(self.request, was, model), self._skipped(file, node)
        now = parameters.changed(was, asked, parameters.receiver(self.function))
        if calls.hides_arguments(call, was[skipped:], now[skipped:], asked):
            self.draft.leave(file, node.start_byte, "This passes *args or **kwargs, which may need the change too.")
        edit, upset = calls.refitted(call, was[skipped:], now[skipped:], asked, self.edits[file.path])
        self.edits[file.path].append(edit)
        if upset:
            self.draft.leave(file, node.start_byte, upset, Rank.UNLIKELY)

    def _leave(self, doubt: Doubt) -> None:
        """Leave a place in doubt, with what would become of it if it does mean the function."""
        file, node = doubt.site
        (old, new), pending = self._lists(file, node), list(self.edits[file.path])
        start, was, now = node.start_byte, "", ""
        if arguments := arguments_of(node):
            call, was = Call(file, arguments, False), spliced(file, start, arguments.end_byte, list(pending))
            with suppress(ToolError):
                edit, _ = calls.refitted(call, old, new, self.request, pending)
                now = spliced(file, start, arguments.end_byte, [edit])
            if now == was and not calls.hides_arguments(call, old, new, self.request):
                return
        elif scopes.role(node) in ("use", "attribute") and _name(self.function) != "__init__":
            start, was = expression(node).start_byte, file.text(expression(node))
            now = callbacks.as_lambda(file, expression(node), old, new, self.request)
        self.draft.leave(file, start, doubt.reason, doubt.rank, was, now)

    def _lists(self, file: File, node: Node) -> tuple[list[parameters.Parameter], list[parameters.Parameter]]:
        """The old and new parameters that a use has to fill."""
        old, skipped = parameters.read(self.function), self._skipped(file, node)
        return old[skipped:], parameters.changed(old, self.request, parameters.receiver(self.function))[skipped:]

    def _skipped(self, file: File, node: Node) -> int:
        """1 if a use fills the first parameter unseen, as `x.method` does and `Class.method` does not."""
        if text(node) != _name(self.function) or decorators.has(self.function, "classmethod"):
            return parameters.receiver(self.function)
        if scopes.role(node) != "attribute":
            return 0
        owner = children(node.parent)[0]
        is_on_class = text(owner) in ("cls", "type(self)", "self.__class__") or self.tree.named(file, owner)
        return 0 if is_on_class else parameters.receiver(self.function)

    def _reached(self, file: File, node: Node) -> Node:
        """The definition that a call is seen to reach, since an override may name its parameters otherwise."""
        if scopes.role(node) != "attribute" or not (receiver := self.tree.receiver(file, node)):
            return self.function
        owners = {self.tree.ref(holder, next(scopes.scopes(each))): each for holder, each in self.functions}
        line = self.tree.line(receiver)[text(expression(node)).startswith("super(") :]
        reached = next((owners[ref] for ref in line if ref in owners), self.function)
        is_unlike = parameters.are_unlike(parameters.read(reached), parameters.read(self.function))
        return reached if is_unlike else self.function


def _function(file: File, target: Target) -> Node:
    """The definition to change: for a class its __init__, and for an overloaded function its implementation."""
    node, name = file.node_at(target.offset), target.name.rpartition(".")[2]
    is_class = is_field(node, "class_definition", "name")
    scope = node.parent if is_class else scopes.scope_of(file, node)
    bound = scopes.bindings(file, "__init__" if is_class else name).get(scope or file.root, ())
    if not (functions := [each.parent for each in bound if each.parent and each.parent.type == "function_definition"]):
        raise ToolError(f"{target} is not a function, or a class with an __init__ of its own.")
    return functions[-1]


def _family(draft: Draft, names: Names, file: File, function: Node, request: Request) -> tuple[list[Site], Uses]:
    """The definitions that must agree, and the identifiers that refer to them."""
    name, scope = _name(function), next(scopes.scopes(function))
    if scope.type != "class_definition":
        refs = names.variable(file, function, name)
        uses = uses_of(names, next(ref for ref in sorted(refs) if not ref.is_foreign and ref.name), aliases=True)
        defining = uses.proven + (patches.fakes(names, name, refs) if request.moves_arguments else [])
    elif name == "__init__":
        uses = constructions(names, file, scope)
        defining = [(file, each) for each in scopes.bindings(file, name)[scope]]
    elif scopes.is_special(name):
        raise ToolError(f"Python itself calls {name}, so its signature cannot change.")
    else:
        member = Member(names, file, scope, name)
        uses, defining = uses_of_member(member), member.definitions()
        if request.moves_arguments or request.rename:
            libraries.check(draft, member)
            lookups.leave_computed(draft, member)
    named = [(holder, node) for holder, node in defining if is_field(node, "function_definition", "name")]
    return [(holder, node.parent) for holder, node in named if node.parent], uses


def _name(function: Node) -> str:
    return text(function.child_by_field_name("name") or function)


def _only_names_it(node: Node) -> bool:
    return bool(import_at(node) or is_field(node, "function_definition", "name"))
