"""What we ask of a running server, in paths and byte offsets."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

from lsprotocol import types as lsp

from pilotage.records.errors import ToolError
from pilotage.tools.servers.connection import Connection, Refusal
from pilotage.tools.servers.positions import BOM, Document
from pilotage.tools.symbols.grammars import grammar_for
from pilotage.tools.tree.workspace import Workspace

_LANGUAGE_IDS = {"tsx": "typescriptreact", "jsx": "javascriptreact"}
_PROJECT_FILES = ("json", "toml", "mod", "work")
_CREATED, _CHANGED, _DELETED = lsp.FileChangeType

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
        self._workspace, self.connection, self._client = workspace, connection, connection.client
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
            self._client.text_document_did_close(lsp.DidCloseTextDocumentParams(self._about(path)))
            del self._open[path]
        if kinds:
            changes = [lsp.FileEvent(self._uri(path), kind) for path, kind in kinds.items()]
            self._client.workspace_did_change_watched_files(lsp.DidChangeWatchedFilesParams(changes))
        served = ((path, data) for path, data in holders if self.serves(path))
        # Servers differ on a BOM and on bytes that are not UTF-8, unless they get the text from us.
        shown = {path: data for path, data in served if not (self._spec.reads_project and _is_plain(data))}
        unseen = [path for path in kinds if self.serves(path) and not self._spec.reads_project]
        stale = [*self._open, *reopened, *unseen]
        self._show(dict.fromkeys(self._open, b"") | dict(self._workspace.scan(stale)) | shown)

    def references(self, place: Place) -> list[Place]:
        return [each for each in map(self._place, self._references(place)) if each != OUTSIDE]

    def is_shared_with_library(self, place: Place) -> bool:
        """Whether a name also stands in an installed package or outside the repository, as an override's does."""
        paths = (self._path(each.uri) for each in self._references(place))
        return any(not path or ("node_modules/" in path and path not in self._stamps) for path in paths)

    def definitions(self, places: list[Place]) -> list[list[Place]]:
        """For each place, where its name is defined: OUTSIDE for a library, and nowhere if the server cannot tell."""
        asked = [lsp.DefinitionParams(*self._at(place)) for place in places]
        replies = self.connection.requests(self._client.text_document_definition_async, asked)
        locations = ([reply] if isinstance(reply, lsp.Location) else reply or () for reply in replies)
        return [list(map(self._place, each)) for each in locations]

    def rename(self, place: Place, new_name: str) -> Edits:
        asked = lsp.RenameParams(*self._at(place), new_name)
        return self._edits(self.connection.request(self._client.text_document_rename_async, asked))

    def will_move(self, source: str, target: str) -> Edits | None:
        """The edits that go with a move, or None if the server offers none."""
        offered = self.connection.capabilities.workspace
        if not (offered and offered.file_operations and offered.file_operations.will_rename):
            return None
        asked = lsp.RenameFilesParams([lsp.FileRename(self._uri(source), self._uri(target))])
        reply = self.connection.request(self._client.workspace_will_rename_files_async, asked)
        return self._edits(reply) if reply else None

    def errors(self, contents: Mapping[str, bytes]) -> list[Diagnostic]:
        """The errors that these files would have with these contents. The next `catch_up` returns to the disk's."""
        if not self.connection.capabilities.diagnostic_provider:
            # What it publishes may carry no version, so all that it has to say of the old texts is read first.
            with suppress(Refusal):
                self._wait_until_parsed(path for path in contents if path in self._open)
        self._show(contents)
        return [
            Diagnostic(path, start.line + 1, str(each.code or ""), str(each.message), self._offset(path, start))
            for path in contents
            for each in self._diagnostics(path)
            if each.severity in (None, lsp.DiagnosticSeverity.Error) and (start := each.range.start)
        ]

    def _references(self, place: Place) -> Sequence[lsp.Location]:
        asked = lsp.ReferenceParams(lsp.ReferenceContext(include_declaration=True), *self._at(place))
        return self.connection.request(self._client.text_document_references_async, asked) or ()

    def _diagnostics(self, path: str) -> Sequence[lsp.Diagnostic]:
        connection, client = self.connection, self._client
        if connection.capabilities.diagnostic_provider:
            asked = lsp.DocumentDiagnosticParams(self._about(path))
            report = connection.request(client.text_document_diagnostic_async, asked)
            return report.items if isinstance(report, lsp.RelatedFullDocumentDiagnosticReport) else ()
        if self.name == "typescript-language-server":  # it publishes in stages, and never says which is the last
            arguments = ["semanticDiagnosticsSync", {"file": self._uri(path)}]
            command = lsp.ExecuteCommandParams("typescript.tsserverRequest", arguments)
            reply = connection.request(client.workspace_execute_command_async, command) or {}
            return [
                lsp.Diagnostic(lsp.Range(start, start), each["text"], code=each["code"])
                for each in reply.get("body") or ()
                if each["category"] == "error"
                for start in [lsp.Position(each["start"]["line"] - 1, each["start"]["offset"] - 1)]
            ]

        def fresh() -> list[lsp.PublishDiagnosticsParams]:
            found = (each for uri, each in connection.published.items() if self._path(uri) == path)
            return [each for each in found if each.version in (None, self._open[path][0])]

        connection.wait_until(f"check {path}", lambda: bool(fresh()))
        return fresh()[0].diagnostics

    def _show(self, contents: Mapping[str, bytes]) -> None:
        changed = {path: data for path, data in contents.items() if self._open.get(path, (0, None))[1] != data}
        for path, data in changed.items():
            version, self._documents[path] = self._open.get(path, (0, b""))[0] + 1, Document(data)
            self._open[path], text, uri = (version, data), self._documents[path].text, self._uri(path)
            self.connection.published.pop(uri, None)
            if version > 1:
                document = lsp.VersionedTextDocumentIdentifier(version, uri)
                whole = lsp.TextDocumentContentChangeWholeDocument(text)
                self._client.text_document_did_change(lsp.DidChangeTextDocumentParams(document, [whole]))
                continue
            suffix, grammar = path.rpartition(".")[2], grammar_for(path)
            language = _LANGUAGE_IDS.get(suffix) or (grammar.name if grammar else suffix)
            item = lsp.TextDocumentItem(uri, language, version, text)
            self._client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
        if self.name == "clangd":  # it knows a file only once it has parsed it
            self._wait_until_parsed(changed)

    def _wait_until_parsed(self, paths: Iterable[str]) -> None:
        asked = [lsp.DocumentSymbolParams(self._about(path)) for path in paths]
        self.connection.requests(self._client.text_document_document_symbol_async, asked)

    def _edits(self, reply: lsp.WorkspaceEdit | None) -> Edits:
        edits, reply = Edits({}, {}), reply or lsp.WorkspaceEdit()
        by_uri: list[tuple[str, Sequence[Any]]] = [] if reply.document_changes else list((reply.changes or {}).items())
        for change in reply.document_changes or ():
            if isinstance(change, lsp.RenameFile):
                edits.moves[self._inside(change.old_uri)] = self._inside(change.new_uri)
            elif isinstance(change, lsp.TextDocumentEdit):
                by_uri.append((change.text_document.uri, change.edits))
            else:
                raise Refusal(f"{self.name} wants to {change.kind} a file, which this refactoring never needs.")
        for uri, found in by_uri:
            edits.texts.setdefault(path := self._inside(uri), []).extend(
                (self._offset(path, each.range.start), self._offset(path, each.range.end), each.new_text)
                for each in found
            )
        return edits

    def _place(self, location: lsp.Location | lsp.LocationLink) -> Place:
        if isinstance(location, lsp.LocationLink):
            location = lsp.Location(location.target_uri, location.target_selection_range)
        path = self._path(location.uri)
        return (path, self._offset(path, location.range.start)) if path in self._stamps else OUTSIDE

    def _offset(self, path: str, position: lsp.Position) -> int:
        return self._document(path).offset({"line": position.line, "character": position.character})

    def _at(self, place: Place) -> tuple[lsp.TextDocumentIdentifier, lsp.Position]:
        path, offset = place
        if path not in self._open:
            self._show(dict(self._workspace.scan([path])))
        return self._about(path), lsp.Position(**self._document(path).position(offset))

    def _about(self, path: str) -> lsp.TextDocumentIdentifier:
        return lsp.TextDocumentIdentifier(self._uri(path))

    def _document(self, path: str) -> Document:
        if path not in self._documents:
            self._documents[path] = Document(dict(self._workspace.scan([path])).get(path, b""))
        return self._documents[path]

    def _uri(self, path: str) -> str:
        return (self._workspace.root / path).as_uri()

    def _path(self, uri: str) -> str:
        """A URI's path, relative to the root; empty for what lies outside it."""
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
