"""Import cycles. Many are harmless, so modules are loaded in order, as a runtime would load them."""

from tree_sitter import Node

from pilotage.refactor.draft import Draft
from pilotage.refactor.files import File
from pilotage.refactor.language import CycleError
from pilotage.refactor.layout import ancestors
from pilotage.refactor.typescript import scopes
from pilotage.refactor.typescript.links import links
from pilotage.refactor.typescript.names import Names, Ref, link_at
from pilotage.tools.symbols.suffixes import SCRIPT_CODE

_MOST_ENTRIES = 20
_TYPES = ("nested_type_identifier", "type_query", "object_type", "interface_body")


def refuse_new(draft: Draft, source: str, target: str, remedy: str, last_resort: bool) -> None:
    """As a `last_resort`, two modules may import each other if neither needs the other while it loads."""
    after, before = _Loader(draft), _Loader(draft.original)

    def mutual(loader: _Loader) -> bool:
        return target in loader.loads(source) and source in loader.loads(target)

    if mutual(after) and not mutual(before):
        if not last_resort or after.failure(source) or after.failure(target):
            raise CycleError(
                f"That would make an import cycle: {source} and {target} would import each other. "
                f"Nothing was changed. {remedy}"
            )
        draft.note(f"{source} and {target} now import each other, though only for use inside functions.")
    indexes = [
        path
        for path in draft.origins
        if path.endswith(("/index.ts", "/index.js")) and source.startswith(path.rpartition("/")[0])
    ]
    for path in [each for each in dict.fromkeys([source, *indexes, *sorted(draft.touched)]) if each in draft.original][
        :_MOST_ENTRIES
    ]:
        if (failure := after.failure(path)) and not before.failure(path):
            raise CycleError(f"That would make an import cycle: {failure}. Nothing was changed. {remedy}")


class _Loader:
    def __init__(self, draft: Draft) -> None:
        self._names = Names(draft)
        self._loads: dict[str, list[str]] = {}
        self._needs: dict[str, list[tuple[str, str]]] = {}

    def loads(self, path: str) -> list[str]:
        """The modules that a file loads. The compiler drops an import that is used only for types."""
        if path not in self._names.draft or not path.endswith(SCRIPT_CODE):
            return []
        if path not in self._loads:
            file = self._names.draft.file(path)
            live = (
                link
                for link in links(file)
                if link.source and not link.is_type and (link.exports or _values(file, link.local))
            )
            self._loads[path] = list(dict.fromkeys(self._names.module(file, link.source).path for link in live))
        return self._loads[path]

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

    def _needed(self, path: str) -> list[tuple[str, str]]:
        """The imported declarations that a file evaluates while it loads."""
        if path not in self._needs and self.loads(path):
            file = self._names.draft.file(path)
            uses = (
                node
                for link in links(file)
                if not link.exports
                for node in _values(file, link.local)
                if scopes.runs_at_import(node)
            )
            refs = (self._meant(file, node) for node in uses)
            self._needs[path] = [
                (ref.path, ref.name)
                for ref in refs
                if ref and ref.name and ref.path.endswith(SCRIPT_CODE) and ref.path in self._names.draft
            ]
        return self._needs.get(path, [])

    def _meant(self, file: File, node: Node) -> Ref | None:
        """For a whole module, the member that is taken from it."""
        ref = self._names.of(file, node)
        return self._names.of(file, node.parent) if ref and not ref.name and node.parent else ref


def _values(file: File, name: str) -> list[Node]:
    uses = (node for node in scopes.variables(file, name, file.root) if node.type != "type_identifier")
    values = (node for node in uses if not any(each.type in _TYPES for each in ancestors(node)))
    return [node for node in values if not (link := link_at(file, node)) or link.exports]
