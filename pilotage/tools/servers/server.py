"""What we ask of a running server, in paths and byte offsets."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

from pilotage.records.errors import ToolError
from pilotage.tools.servers.connection import Connection, Refusal
from pilotage.tools.servers.positions import BOM, Document
from pilotage.tools.symbols.grammars import grammar_for
from pilotage.tools.tree.workspace import Workspace

_LANGUAGE_IDS = {"tsx": "typescriptreact", "jsx": "javascriptreact"}
_PROJECT_FILES = ("json", "toml", "mod", "work")
_CREATED, _CHANGED, _DELETED = 1, 2, 3

Place = tuple[str, int]
TextEdit = tuple[int, int, str]
OUTSIDE: Place = ("", 0)


@dataclass(frozen=True)
class Diagnostic:
    path: str
    line: int
    code: str
    message: str
    offset: int


@dataclass(frozen=True)
class Edits:
    texts: dict[str, list[TextEdit]]
    moves: dict[str, str]


class Server:
    def __init__(self, workspace: Workspace, connection: Connection) -> None:
        self._workspace, self._connection = workspace, connection
        self.name, self._spec = connection.spec.name, connection.spec
        self._open: dict[str, tuple[int, bytes]] = {}
        self._documents: dict[str, Document] = {}
        self._stamps = self._stamp()

    def serves(self, path: str) -> bool:
        return path.rpartition(".")[2] in self._spec.suffixes

    def catch_up(self, holders: Iterable[tuple[str, bytes]] = ()) -> None:
        """Tell the server what has changed on disk, and show it the files that the next question is about."""
        before, self._stamps, self._documents = self._stamps, self._stamp(), {}
        kinds = dict.fromkeys(before.keys() - self._stamps.keys(), _DELETED)
        kinds |= {p: _CHANGED if p in before else _CREATED for p, now in self._stamps.items() if before.get(p) != now}
        # clangd answers from the headers as they were, until the file that includes them is opened anew.
        reopened = list(self._open) if kinds and self.name == "clangd" else []
        for path in self._open.keys() - self._stamps.keys() | {*reopened}:
            self._connection.notify("textDocument/didClose", self._about(path))
            del self._open[path]
        if kinds:
            changes = [{"uri": self._uri(path), "type": kind} for path, kind in kinds.items()]
            self._connection.notify("workspace/didChangeWatchedFiles", {"changes": changes})
        shown = {
            path: data
            for path, data in holders
            # Servers differ on a BOM and on bytes that are not UTF-8, unless they get the text from us.
            if self.serves(path) and not (self._spec.reads_project and _is_plain(data))
        }
        stale = [
            *self._open,
            *reopened,
            *(path for path in kinds if self.serves(path) and not self._spec.reads_project),
        ]
        self._show(dict.fromkeys(self._open, b"") | dict(self._workspace.scan(stale)) | shown)

    def references(self, place: Place) -> list[Place]:
        parameters = self._at(place) | {"context": {"includeDeclaration": True}}
        found = self._places(self._connection.request("textDocument/references", parameters))
        return [each for each in found if each != OUTSIDE]

    def is_shared_with_library(self, place: Place) -> bool:
        """Whether a name also stands in an installed package or outside the repository, as an override's does."""
        parameters = self._at(place) | {"context": {"includeDeclaration": True}}
        paths = (
            self._path(each["uri"]) for each in self._connection.request("textDocument/references", parameters) or ()
        )
        return any(not path or ("node_modules/" in path and path not in self._stamps) for path in paths)

    def definitions(self, places: list[Place]) -> list[list[Place]]:
        """For each place, where its name is defined: OUTSIDE for a library, and nowhere if the server cannot tell."""
        replies = self._connection.requests("textDocument/definition", [self._at(place) for place in places])
        return [self._places(reply) for reply in replies]

    def rename(self, place: Place, new_name: str) -> Edits:
        return self._edits(self._connection.request("textDocument/rename", self._at(place) | {"newName": new_name}))

    def will_move(self, source: str, target: str) -> Edits | None:
        """The edits that go with a move, or None if the server offers none."""
        if "willRename" not in (self._connection.capabilities.get("workspace") or {}).get("fileOperations", {}):
            return None
        files = [{"oldUri": self._uri(source), "newUri": self._uri(target)}]
        reply = self._connection.request("workspace/willRenameFiles", {"files": files})
        return self._edits(reply) if reply else None

    def errors(self, contents: Mapping[str, bytes]) -> list[Diagnostic]:
        """The errors that these files would have with these contents. The next `catch_up` returns to the disk's."""
        if not self._connection.capabilities.get("diagnosticProvider"):
            # What it publishes may carry no version, so all that it has to say of the old texts is read first.
            with suppress(Refusal):
                shown = [self._about(path) for path in contents if path in self._open]
                self._connection.requests("textDocument/documentSymbol", shown)
        self._show(contents)
        return [
            Diagnostic(
                path, at["line"] + 1, str(each.get("code", "")), each["message"], self._document(path).offset(at)
            )
            for path in contents
            for each in self._diagnostics(path)
            if each.get("severity", 1) == 1 and (at := each["range"]["start"])
        ]

    def _diagnostics(self, path: str) -> list[dict[str, Any]]:
        connection = self._connection
        if connection.capabilities.get("diagnosticProvider"):
            return list(connection.request("textDocument/diagnostic", self._about(path)).get("items") or ())
        if self.name == "typescript-language-server":  # it publishes in stages, and never says which is the last
            arguments = ["semanticDiagnosticsSync", {"file": self._uri(path)}]
            command = {"command": "typescript.tsserverRequest", "arguments": arguments}
            return [
                {"range": {"start": start}, "code": each["code"], "message": each["text"]}
                for each in connection.request("workspace/executeCommand", command).get("body") or ()
                if each["category"] == "error"
                for start in [{"line": each["start"]["line"] - 1, "character": each["start"]["offset"] - 1}]
            ]

        def fresh() -> dict[str, Any] | None:
            found = (each for uri, each in connection.published.items() if self._path(uri) == path)
            return next((each for each in found if each.get("version") in (None, self._open[path][0])), None)

        connection.wait_until(f"check {path}", lambda: fresh() is not None)
        return list((fresh() or {})["diagnostics"])

    def _show(self, contents: Mapping[str, bytes]) -> None:
        changed = {path: data for path, data in contents.items() if self._open.get(path, (0, None))[1] != data}
        for path, data in changed.items():
            version, self._documents[path] = self._open.get(path, (0, b""))[0] + 1, Document(data)
            self._open[path], text = (version, data), self._documents[path].text
            self._connection.published.pop(self._uri(path), None)
            document = {"uri": self._uri(path), "version": version}
            if version > 1:
                self._connection.notify(
                    "textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]}
                )
                continue
            suffix, grammar = path.rpartition(".")[2], grammar_for(path)
            language = _LANGUAGE_IDS.get(suffix) or (grammar.name if grammar else suffix)
            self._connection.notify(
                "textDocument/didOpen", {"textDocument": document | {"languageId": language, "text": text}}
            )
        if self.name == "clangd":  # it knows a file only once it has parsed it, and this waits for that
            self._connection.requests("textDocument/documentSymbol", [self._about(path) for path in changed])

    def _edits(self, reply: dict[str, Any] | None) -> Edits:
        edits = Edits({}, {})
        plain = [
            {"textDocument": {"uri": uri}, "edits": each} for uri, each in ((reply or {}).get("changes") or {}).items()
        ]
        for change in (reply or {}).get("documentChanges") or plain:
            if change.get("kind") == "rename":
                edits.moves[self._inside(change["oldUri"])] = self._inside(change["newUri"])
            elif "kind" in change:
                raise Refusal(f"{self.name} wants to {change['kind']} a file, which this refactoring never needs.")
            else:
                document = self._document(path := self._inside(change["textDocument"]["uri"]))
                edits.texts.setdefault(path, []).extend(
                    (document.offset(each["range"]["start"]), document.offset(each["range"]["end"]), each["newText"])
                    for each in change["edits"]
                )
        return edits

    def _places(self, reply: Any) -> list[Place]:
        places = []
        for location in reply if isinstance(reply, list) else filter(None, [reply]):
            path = self._path(location.get("uri") or location["targetUri"])
            start = (location.get("range") or location["targetSelectionRange"])["start"]
            places.append((path, self._document(path).offset(start)) if path in self._stamps else OUTSIDE)
        return places

    def _at(self, place: Place) -> dict[str, Any]:
        path, offset = place
        if path not in self._open:
            self._show(dict(self._workspace.scan([path])))
        return self._about(path) | {"position": self._document(path).position(offset)}

    def _about(self, path: str) -> dict[str, Any]:
        return {"textDocument": {"uri": self._uri(path)}}

    def _document(self, path: str) -> Document:
        if path not in self._documents:
            self._documents[path] = Document(dict(self._workspace.scan([path])).get(path, b""))
        return self._documents[path]

    def _uri(self, path: str) -> str:
        return (self._workspace.root / path).as_uri()

    def _path(self, uri: str) -> str:
        """Relative to the root; empty for what lies outside it."""
        path = Path(unquote(urlparse(uri).path, errors="surrogateescape")).resolve()
        return path.relative_to(self._workspace.root).as_posix() if path.is_relative_to(self._workspace.root) else ""

    def _inside(self, uri: str) -> str:
        if not (path := self._path(uri)):
            raise ToolError(f"{self.name} wants to edit {uri}, which is outside the repository. Nothing was changed.")
        return self._workspace.resolve(path)

    def _stamp(self) -> dict[str, tuple[int, int, int]]:
        watched, root = (*self._spec.suffixes, *_PROJECT_FILES), self._workspace.root
        paths = (path for path in self._workspace.files() if path.rpartition(".")[2] in watched)
        return {path: (s.st_mtime_ns, s.st_size, s.st_ino) for path in paths for s in [os.lstat(f"{root}/{path}")]}


def _is_plain(data: bytes) -> bool:
    return data.isascii() or (not data.startswith(BOM) and "\ufffd" not in data.decode("utf-8", "replace"))
