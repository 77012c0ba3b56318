"""Putting masks in the place of secrets, and turning them back."""

import re
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar

from pilotage.records import codec
from pilotage.records.changes import Change, FileChange, Version
from pilotage.records.errors import ToolError
from pilotage.tools.changes.arithmetic import effective
from pilotage.tools.secrets import credentials, damage, json_texts, named_masks, nearby, phrases, places, shapes
from pilotage.tools.secrets.finder import Finder
from pilotage.tools.secrets.known import Known, Span
from pilotage.tools.secrets.values import Found
from pilotage.tools.secrets.vault import MASK, Note, Origin, Vault
from pilotage.tools.text.notebooks import is_notebook
from pilotage.tools.text.source import is_binary
from pilotage.tools.tree.workspace import Workspace

T = TypeVar("T")
_BETWEEN_TEXTS = "\n\0\n\0\n"
_SHORTEST = 4
_WORD = re.compile(r"""[^\s"'`;|&<>()=]+""")
_QUOTED = re.compile(r"""(["'])(.+?)\1""")
_MOST_WORDS = 200


class Secrets:
    """The secrets of one working tree. One that is known stays known. Threads may share this.

    Before any text is masked, each file that the workspace has opened since is searched whole. So a value is masked
    even where the lines that are shown leave out what gives it away.

    A run that was stored with names in its masks goes on with those: it has no `keyed_masks`.
    """

    def __init__(self, workspace: Workspace, keyed_masks: bool = True) -> None:
        self._workspace, self._vault = workspace, Vault(workspace.objects.folder.parent)
        self._lock = threading.RLock()
        self._known = Known()
        self._finder = Finder(workspace)
        self.mask_pattern = MASK if keyed_masks else named_masks.MASK
        self._named_masks = {} if keyed_masks else named_masks.by_value(workspace)
        self._values = {mask: value for value, mask in self._named_masks.items()}
        self._given: set[str] = set()
        self._invented: set[str] = set()
        self._searched: set[tuple[str, str]] = set()
        self._credential_files = dict.fromkeys(credentials.files_near_the_root(workspace), b"")
        self._know(credentials.in_environment())
        self.refresh()

    def scan(self) -> None:
        """Look through the whole tree for credential files, of which a command may print what it likes."""
        if self._workspace.root.is_dir():
            self._credential_files = dict.fromkeys(self._finder.find(), b"") | self._credential_files
        self.refresh()

    def refresh(self) -> None:
        """Read the credential files again, and take in what other processes have found."""
        with self._lock:
            for path, was in self._credential_files.items():
                with suppress(OSError):
                    file = self._workspace.root / path
                    if credentials.is_small_file(file) and (data := file.read_bytes()) != was:
                        self._credential_files[path] = data
                        self._know(credentials.in_file(path, data.decode("utf-8-sig", "replace")))
            for note in self._vault.news():
                self._take(note)

    def learn(self, change: Change) -> None:
        """Search both sides of each file of a change."""
        with self._lock:
            for file in change:
                for side in filter(None, (file.before, file.after)):
                    self._search_file(file.path, side.blob)

    def search_named(self, command: str) -> None:
        """Search the files that a command names, from which it may print a value without what gives it away."""
        words = [*_WORD.findall(command), *(quoted for _, quoted in _QUOTED.findall(command))]
        for word in list(dict.fromkeys(words))[:_MOST_WORDS]:
            with suppress(OSError, ValueError, ToolError):
                path = self._workspace.resolve(word)
                file = self._workspace.root / path
                if credentials.is_small_file(file):
                    self._workspace.keep(path, file.read_bytes())

    def note(self, record: object, origin: Origin) -> None:
        """Say who wrote the texts of a record. That holds for the secrets in them which are not yet known."""
        with self._lock:
            self._search_opened_files()
            self._remember(_find(_BETWEEN_TEXTS.join(_texts_in(record))), origin)

    def mask(self, text: str) -> str:
        """The text with its secrets masked. One that was JSON stays JSON."""
        masked = self.mask_lines(text)
        return text if masked == text else json_texts.kept_valid(text, masked, self.mask_lines)

    def mask_lines(self, text: str) -> str:
        """Mask the secrets and change nothing else, as a text needs that may be edited and written back."""
        if len(text) < _SHORTEST:
            return text
        with self._lock:
            self._search_opened_files()
            found = [each for each in _find(text) if each.value not in self._invented]
            self._remember(found, "found")
            spans = {(each.start, each.start + len(each.value)) for each in found} | set(self._known.spans(text))
            if not spans:
                return text
            parts, done = [], 0
            for start, end in _outside_masks(text, spans, self.mask_pattern):
                if end > done:
                    parts += [text[done:start], self._mask_of(text[max(start, done) : end])]
                    done = end
            return "".join([*parts, text[done:]])

    def mask_bytes(self, data: bytes) -> bytes:
        return self.mask_lines(data.decode("utf-8", "surrogateescape")).encode("utf-8", "surrogateescape")

    def mask_record(self, record: T) -> T:
        """A record with all of its free text masked. It may have many thousands of texts, so all are read as one."""
        texts = _texts_in(record)
        whole = _BETWEEN_TEXTS.join(texts)
        if (masked := self.mask_lines(whole)) == whole:
            return record
        parts = masked.split(_BETWEEN_TEXTS)
        if len(parts) != len(texts):
            return codec.with_texts(record, self.mask)
        changed = {text: self.mask(text) for text, part in zip(texts, parts, strict=True) if text != part}
        return codec.with_texts(record, lambda text: changed.get(text, text))

    def unmask(self, text: str, quote: Callable[[str], str] = str) -> str:
        """Turn every known mask back. This is for a text that is only looked for, or that the person wrote."""
        known = self._values
        return self.mask_pattern.sub(lambda mask: quote(known[mask[0]]) if mask[0] in known else mask[0], text)

    def unmask_keyed(self, text: str) -> str:
        """A text as it read before its secrets were found. A mask with a name in it was there from the start."""
        return MASK.sub(lambda mask: self.unmask(mask[0]), text)

    def withheld(self, text: str) -> list[str]:
        """The masks in a text, but for those of values that the person gave."""
        return [mask for mask in self.mask_pattern.findall(text) if self._values.get(mask) not in self._given]

    def restored(self, change: Change, shown: Change = ()) -> Change:
        """A Change with no new mask in it. One turns back in a file that held its secret, or if the person gave it.

        `shown` is the proposal that a person edited into this Change. What its files would hold counts as held.
        """
        proposed = {file.path: file.after for file in shown}
        return effective(self._restored(file, proposed.get(file.path)) for file in change)

    def _restored(self, file: FileChange, proposed: Version | None) -> FileChange:
        text = self._content(file.after)
        if "[secret:" not in text and not any(damage.remains(text, self._values)):
            return file
        self.learn((FileChange(file.path, file.before, proposed),))
        versions = file.before, proposed, file.after
        # A notebook's JSON escapes what its cells hold, so the cells come first.
        cells = [each and Version(self._workspace.shown(file.path, each.blob)) for each in versions]
        file = self._unmasked(file, *cells)
        return self._unmasked(file, file.before, proposed, file.after) if is_notebook(file.path) else file

    def _unmasked(
        self, file: FileChange, before: Version | None, proposed: Version | None, after: Version | None
    ) -> FileChange:
        text, held = self._content(after), f"{self._content(before)}\n{self._content(proposed)}"
        self.mask_lines(held)  # the mask may have been made by another process
        for mask in dict.fromkeys(self.mask_pattern.findall(text)):
            if mask in held:
                continue
            value = self._values.get(mask)
            if value is None or not (value in held or value in self._given):
                raise ToolError(
                    f"{mask} stands for a secret that {file.path} does not hold, so nothing was written. "
                    "Leave that line as it is, or have the code read the value from the environment."
                )
            text = text.replace(mask, value)
        for remnant, mask in damage.remains(text, self._values):
            if remnant not in held:
                raise ToolError(
                    f"`{remnant}` in {file.path} is what is left of {mask}, the mask of a secret, so nothing was "
                    "written. Copy a mask exactly, or leave its line as it is."
                )
        return self._workspace.amended(file, text.encode("utf-8", "surrogateescape"))

    def _content(self, version: Version | None) -> str:
        return self._workspace.objects.get(version.blob).decode("utf-8", "surrogateescape") if version else ""

    def _mask_of(self, value: str) -> str:
        self._values[mask := self._vault.mask_of(value)] = value
        return self._named_masks.get(value, mask)

    def _search_opened_files(self) -> None:
        while self._workspace.opened:
            self._search_file(*self._workspace.opened.pop())

    def _search_file(self, path: str, blob: str) -> None:
        is_credentials, is_settings = credentials.is_credential_file(path), credentials.is_settings_file(path)
        key = path if is_credentials or is_settings else "", blob  # other names have no bearing
        if key in self._searched:
            return
        self._searched.add(key)
        if not is_binary(data := self._workspace.objects.get(blob)):
            text = data.decode("utf-8-sig", "replace")
            self._remember(credentials.in_file(path, text) if is_credentials else _find(text), "found")
            if is_settings:
                self._remember(credentials.in_settings_file(text), "found")

    def _know(self, found: Iterable[Found]) -> None:
        """Take in values that every process reads for itself, and that are therefore stored nowhere."""
        for each in found:
            self._take(Note(each.value, each.name, "found"))

    def _remember(self, found: Iterable[Found], origin: Origin) -> None:
        notes = (Note(each.value, each.name, origin) for each in found if each.value not in self._invented)
        if news := [note for note in notes if self._take(note)]:
            self._vault.add(news)

    def _take(self, note: Note) -> bool:
        """Take in a note, and say whether it was news. Only the first to bring a value can give or invent it."""
        is_first = note.value not in self._known
        if note.origin == "invented":
            if is_first:
                self._invented.add(note.value)
            return is_first
        if note.origin == "given" and is_first:
            self._given.add(note.value)
        if is_news := self._known.add(note.value, note.name):
            self._mask_of(note.value)
        return is_news


def _find(text: str) -> list[Found]:
    return [*shapes.find(text), *places.find(text), *phrases.find(text), *nearby.find(text)]


def _texts_in(record: object) -> list[str]:
    return list(dict.fromkeys(codec.texts(record)))


def _outside_masks(text: str, spans: set[Span], masks: re.Pattern[str]) -> list[Span]:
    """The spans that start in no mask: in order, and the longest first of those that start together."""
    taken = {at for mask in masks.finditer(text) for at in range(*mask.span())}
    return sorted((span for span in spans if span[0] not in taken), key=lambda span: (span[0], -span[1]))
