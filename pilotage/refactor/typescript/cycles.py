"""Import cycles. Many are harmless, so modules are loaded in order, as a runtime would load them."""

from functools import cache

from tree_sitter import Node

from pilotage.refactor.draft import Draft
from pilotage.refactor.files import File
from pilotage.refactor.language import CycleError
from pilotage.refactor.layout import enclosing
from pilotage.refactor.typescript import scopes
from pilotage.refactor.typescript.links import links
from pilotage.refactor.typescript.names import Names, Ref, link_at

_MOST_ENTRIES = 20
_TYPES = ("nested_type_identifier", "type_query", "object_type", "interface_body")


def refuse_new(draft: Draft, source: str, target: str, remedy: str, last_resort: bool) -> None:
    """Refuse a new cycle. As a `last_resort`, allow one in which neither module needs the other while it loads."""
    after, before = _Loader(draft), _Loader(draft.original)

    def mutual(loader: _Loader) -> bool:
        return target in loader.loads(source) and source in loader.loads(target)

    if mutual(after) and not mutual(before):
        if not last_resort or after.failure(source) or after.failure(target):
            raise CycleError(f"{source} and {target} would import each other", remedy)
        draft.note(f"{source} and {target} now import each other, though only for use inside functions.")
    indexes = (path for path in draft.origins if path.endswith(("/index.ts", "/index.js")))
    above = [path for path in indexes if source.startswith(path.rpartition("/")[0])]
    entries = [path for path in dict.fromkeys([source, *above, *sorted(draft.touched)]) if path in draft.original]
    for path in entries[:_MOST_ENTRIES]:
        if (failure := after.failure(path)) and not before.failure(path):
            raise CycleError(failure, remedy)


class _Loader:
    def __init__(self, draft: Draft) -> None:
        self._names = Names(draft)
        self.loads, self._needed = cache(self._find_loads), cache(self._find_needed)

    def _find_loads(self, path: str) -> list[str]:
        """The modules that a file loads. The compiler drops an import that is used only for types."""
        if not self._names.is_script(path):
            return []
        file = self._names.draft.file(path)
        sourced = (link for link in links(file) if link.source and not link.is_type)
        live = (link for link in sourced if link.exports or _values(file, link.local))
        return list(dict.fromkeys(self._names.module(file, link.source).path for link in live))

    def failure(self, entry: str) -> str:
        done: set[str] = set()
        stack = {entry: iter(self.loads(entry))}
        while stack:
            path = next(reversed(stack))
            if following := next((each for each in stack[path] if each not in done and each not in stack), None):
                stack[following] = iter(self.loads(following))
                continue
            for origin, name in self._needed(path):
                if origin not in done and origin != path:
                    return f"{' -> '.join(stack)}, which needs {name} from {origin} before it is defined"
            done.add(stack.popitem()[0])
        return ""

    def _find_needed(self, path: str) -> list[Ref]:
        """The imported declarations that a file evaluates while it loads."""
        if not self.loads(path):
            return []
        file = self._names.draft.file(path)
        uses = (node for link in links(file) if not link.exports for node in _values(file, link.local))
        refs = (self._meant(file, node) for node in uses if scopes.runs_at_import(node))
        return [ref for ref in refs if ref and ref.name and self._names.is_script(ref.path)]

    def _meant(self, file: File, node: Node) -> Ref | None:
        """For a whole module, the member that is taken from it."""
        ref = self._names.of(file, node)
        return self._names.of(file, node.parent) if ref and not ref.name and node.parent else ref


def _values(file: File, name: str) -> list[Node]:
    uses = (node for node in scopes.variables(file, name, file.root) if node.type != "type_identifier")
    values = (node for node in uses if not enclosing(node, *_TYPES))
    return [node for node in values if not (link := link_at(file, node)) or link.exports]
