"""Members that must change together though no declaration says so, because types are compared by their shape."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tree_sitter import Node

from pilotage.records.errors import ToolError
from pilotage.refactor.draft import Draft
from pilotage.refactor.files import Edit, File, Site
from pilotage.refactor.layout import children
from pilotage.refactor.targets import Target
from pilotage.refactor.typescript import scopes
from pilotage.refactor.typescript.names import Names
from pilotage.tools.symbols.suffixes import SCRIPT

if TYPE_CHECKING:
    from pilotage.tools.servers.server import Place, Server

Change = tuple[str, int, int, str]
# A path, a line, and which of the errors in that line it is.
Error = tuple[str, int, int]
_MOST_FILES = 100
_MOST_TRIALS = 40


class TiedMembers:
    """What a rename of a member must reach. `errors` are the lines that the compiler would reject even so."""

    def __init__(self, draft: Draft, server: "Server", target: Target, new: str) -> None:
        self._draft, self._server, self._target, self._new = draft, server, target, new
        self._holders = draft.holders(target.word, SCRIPT)
        self._tokens = [(file, node) for file in self._holders for node in file.named(target.word)]
        self.errors: set[Error] = set()
        if (changes := self._renamed((target.path, target.offset))) is None:
            raise ToolError(f"{target} belongs to a type outside the repository as well, which cannot change with it.")
        self.changes = changes
        if changes:
            self._join_statics()
            self._join_unions()
            self._join_shapes()

    def covers(self, path: str, offset: int) -> bool:
        return _covers(self.changes, path, offset)

    def texts(self) -> dict[str, list[Edit]]:
        paths = sorted({path for path, *_ in self.changes})
        return {path: [(start, end, new) for each, start, end, new in self.changes if each == path] for path in paths}

    def leave_errors(self) -> None:
        for path, line, _ in sorted(self.errors):
            file = self._draft.file(path)
            start = sum(len(each) + 1 for each in file.data.split(b"\n")[: line - 1])
            self._draft.leave(file, start, f"{self._server.name} sees an error here that the new name causes.")

    def _join_statics(self) -> None:
        """Take in the static members that override each other, though the server takes them for unrelated."""
        statics = {
            (file.path, node.start_byte): (file, owner)
            for file, node in self._tokens
            if node.parent and node.parent.parent and (owner := node.parent.parent.parent)
            if node == node.parent.child_by_field_name("name") and any(n.type == "static" for n in node.parent.children)
        }
        if not any(self.covers(*place) for place in statics):
            return
        names = Names(self._draft)
        lines = {place: set(_line(names, *site)) & set(statics.values()) for place, site in statics.items()}
        mine = {each for place, line in lines.items() if self.covers(*place) for each in line}
        for place, line in lines.items():
            if line & mine:
                self._join(place)

    def _join_unions(self) -> None:
        """Take in the definitions of `x.name` in each type of a union. The server renames only one."""
        places = [(file.path, node.start_byte) for file, node in self._tokens if scopes.is_member(node)]
        shared = [found for found in self._server.definitions(places) if len(found) > 1 and all(p for p, _ in found)]
        while joined := [found for found in shared if any(self.covers(*place) for place in found)]:
            shared = [found for found in shared if found not in joined]
            for place in (place for found in joined for place in found):
                self._join(place)

    def _join_shapes(self) -> None:
        """Take in each namesake whose renaming removes errors that the rename would cause."""
        owner = self._target.name.rpartition(".")[0].rpartition(".")[2]
        files = list(dict.fromkeys(self._holders + self._draft.holders(owner or self._target.word, SCRIPT)))
        files = files[:_MOST_FILES]
        if after := self._errors(files, self.changes):
            known = self._errors(files, set())
            self.errors = after - known
            waiting, trials = list(self._namesakes()) if self.errors else [], 0
            queue, changes, errors = list(waiting), self.changes, self.errors
            detours: list[tuple[set[Change], set[Error]]] = []
            while errors and (queue or detours) and trials < _MOST_TRIALS:
                if queue:
                    group, trials = queue.pop(0), trials + 1
                    left = self._errors(files, _merged(changes, group)) - known
                    if len(left) >= len(errors):
                        if errors - left:
                            detours.append((group, left))
                        continue
                else:  # it only moves an error elsewhere, and counts once a further namesake removes that
                    group, left = detours[0]
                waiting.remove(group)
                changes, errors, queue, detours = _merged(changes, group), left, list(waiting), []
                if len(errors) < len(self.errors):
                    self.changes, self.errors = changes, errors
        self._server.catch_up()

    def _namesakes(self) -> Iterator[set[Change]]:
        """The edits for each namesake. Those in files with errors come first, as the number of trials is limited."""
        seen, troubled = set(self.changes), {path for path, *_ in self.errors}
        for file, node in sorted(self._tokens, key=lambda token: token[0].path not in troubled):
            if _covers(seen, file.path, node.start_byte):
                continue
            if node.type == "string_fragment":  # a key, as in Pick<T, "name">
                yield {(file.path, *node.byte_range, self._new)}
            elif node.type.startswith("shorthand_property_identifier"):
                yield {(file.path, *node.byte_range, f"{self._new}: {self._target.word}")}
            elif node.type == "property_identifier" and (group := self._renamed((file.path, node.start_byte))):
                seen |= group
                yield group

    def _join(self, place: "Place") -> None:
        if not self.covers(*place):
            self.changes = _merged(self.changes, self._renamed(place) or set())

    def _renamed(self, place: "Place") -> set[Change] | None:
        """The server's edits for the member at a place. None if a library declares it too."""
        if self._server.is_shared_with_library(place):
            return None
        texts = self._server.rename(place, self._new).texts
        return {(path, *edit) for path, edits in texts.items() for edit in edits}

    def _errors(self, files: list[File], changes: set[Change]) -> set[Error]:
        contents = {}
        for file in files:
            data = file.data
            for _, start, end, new in sorted((each for each in changes if each[0] == file.path), reverse=True):
                data = data[:start] + new.encode() + data[end:]
            contents[file.path] = data
        counts = Counter((each.path, each.line) for each in self._server.errors(contents))
        return {(path, line, number) for (path, line), count in counts.items() for number in range(count)}


def _line(names: Names, file: File, owner: Node) -> list[Site]:
    """A class and those that it extends."""
    line = [(file, owner)]
    for holder, each in line:
        heritage = next((children(node) for node in each.children if node.type == "class_heritage"), [])
        base = next((node.child_by_field_name("value") or node for node in heritage), None)
        ref = names.of(holder, base) if base and base.type == "identifier" else None
        if ref and ref.path in names.draft and ref.path.endswith(SCRIPT):
            home = names.draft.file(ref.path)
            declared = (node.parent for node in scopes.bindings(home, ref.name).get(home.root, ()))
            line += [(home, node) for node in declared if node and (home, node) not in line]
    return line


def _covers(changes: set[Change], path: str, offset: int) -> bool:
    return any(each == path and start <= offset < end for each, start, end, _ in changes)


def _merged(changes: set[Change], more: set[Change]) -> set[Change]:
    return changes | {each for each in more if not _covers(changes, each[0], each[1])}
