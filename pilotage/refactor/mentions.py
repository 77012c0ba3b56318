"""Leftovers that are found by a name's spelling, once a language has made the edits that it can prove."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

from pilotage.refactor import texts
from pilotage.refactor.draft import Draft
from pilotage.refactor.files import File
from pilotage.refactor.findings import Rank
from pilotage.refactor.layout import ancestors, top_statement
from pilotage.refactor.paths import module_word
from pilotage.refactor.targets import Target
from pilotage.refactor.texts import Kind
from pilotage.tools.symbols.suffixes import COMPONENT, PYTHON_CODE, SCRIPT_CODE

_REASONS = {
    Kind.HISTORY: "This tells of {} in the past.",
    Kind.PROSE: "This mentions {}.",
    Kind.EXAMPLE: "This example may be run as a doctest, and may use {}.",
    Kind.SETTING: "This setting or script may name {}.",
    Kind.LOADED: "This may import or patch {} by its name.",
    Kind.NAME: "This string may be used to look up {}.",
    Kind.STRING: "This string may be code that uses {}.",
    Kind.MARKUP: "This markup may use {}.",
    Kind.TEST_DATA: "This string or file of the tests may name {}.",
    Kind.EXPECTED: "This expected value may rest on the name {}. If so, what the program prints or stores has changed.",
}
_SPECIFIER = re.compile(rb"""(from|import|[mM]ock\(|require\(|import\()\s*["'][^"']*$""")


@dataclass(frozen=True)
class Mention:
    """A word outside code, with what stands before it on its line and the bytes after it."""

    file: File
    offset: int
    word: str
    kind: Kind
    before: bytes
    after: bytes

    @property
    def is_distinctive(self) -> bool:
        return bool(re.search(r"_|[a-z][A-Z]|\d", self.word))

    @property
    def is_quoted(self) -> bool:
        return self.after[:1] in (b"'", b'"', b"`") and self.before.removesuffix(b"-").endswith(self.after[:1])

    @property
    def is_qualified(self) -> bool:
        return bool(re.search(rb"[\w)\]}\\\"'][.:]$", self.before))

    @property
    def is_specifier(self) -> bool:
        """Whether it is part of the path that a script imports."""
        return self.file.path.endswith(SCRIPT_CODE) and bool(_SPECIFIER.search(self.before))

    @property
    def is_in_host(self) -> bool:
        return bool(re.search(rb"https?://[\w.-]*$", self.before))

    @property
    def is_like_code(self) -> bool:
        is_imported = re.search(rb"\bimport [\w, {(]*$", self.before)
        is_followed = re.match(rb"[(`]|\\*\.\w", self.after)
        return bool(self.is_quoted or self.is_qualified or is_imported or is_followed or self.before.endswith(b"/"))

    def leave(self, draft: Draft, reason: str = "", new: str = "") -> None:
        """Report this as a leftover. No new text is proposed for an expected value, nor for the past."""
        if self.kind in (Kind.HISTORY, Kind.PROSE):
            rank = Rank.TEXT
        elif self.kind == Kind.MARKUP and self.file.path in draft.touched:
            rank = Rank.LIKELY
        else:
            rank = Rank.POSSIBLE if self.is_distinctive or self.is_qualified else Rank.UNLIKELY
        proposed = "" if self.kind in (Kind.EXPECTED, Kind.HISTORY) else new
        reason = f"{_REASONS[self.kind].format(self.word)} {reason}".strip()
        draft.leave(self.file, self.offset, reason, rank, self.word, proposed)


def after_rename(draft: Draft, target: Target, new: str, suffixes: tuple[str, ...], in_prose: bool) -> None:
    prose: dict[str, list[int]] = {}
    for each in _mentions(draft, target.word, suffixes):
        if not _may_mean(draft, each, suffixes):
            continue
        if in_prose and each.kind == Kind.PROSE:
            prose.setdefault(each.file.path, []).append(each.offset)
        else:
            each.leave(draft, new=_in_markup(each, new) if each.file.path.endswith(COMPONENT) else new)
    for path, offsets in prose.items():
        draft.edit(path, [(at, at + len(target.word.encode()), new) for at in offsets])
    _leave_built_names(draft, target.word, suffixes)
    _leave_dashed(draft, target.word, new)


def after_signature_change(draft: Draft, function: Target, suffixes: tuple[str, ...]) -> None:
    for each in _mentions(draft, function.short_name, suffixes):
        is_called = each.after.startswith(b"(")
        if each.kind in (Kind.PROSE, Kind.HISTORY, Kind.EXAMPLE, Kind.EXPECTED):
            counts = is_called or (each.kind == Kind.EXPECTED and each.is_quoted)
        else:
            is_use = is_called or each.is_quoted or each.is_qualified or each.file.path.endswith(COMPONENT)
            counts = is_use and _may_mean(draft, each, suffixes) and not _only_names(each)
        if counts:
            each.leave(draft, "A call from there still has the old arguments.")
    _leave_built_names(draft, function.short_name, suffixes)


def after_file_move(draft: Draft, source: str, target: str) -> None:
    word, new = module_word(source), module_word(target)
    folder = re.escape(posixpath.basename(posixpath.dirname(target)).encode("utf-8", "surrogateescape"))
    is_python = source.endswith(PYTHON_CODE) or f"{source}/__init__.py" in draft.original
    is_imported_by_name = is_python and _may_be_imported_by_name(draft, source)
    for each in _mentions(draft, word, (".py",) if is_python else SCRIPT_CODE):
        is_mended = word == new and folder and re.search(rb"\b%s([./]| import )$" % folder, each.before)
        if is_mended or each.is_specifier or each.is_in_host or re.match(rb"=[^=]", each.after):
            continue
        is_path = each.before.endswith(b"/") or re.match(rb"/|\.\w{1,6}\b(?![(.])", each.after)
        is_joined = each.is_quoted and re.search(rb"\b(join|resolve|Path)\(|/ .$", each.before)
        is_module = is_imported_by_name if each.is_quoted and each.file.grammar else is_python
        if is_path or is_joined or ((is_module or each.kind == Kind.PROSE) and _may_mean(draft, each, PYTHON_CODE)):
            each.leave(draft, f"That is now {target}.", new if new != word else "")


def _may_be_imported_by_name(draft: Draft, source: str) -> bool:
    """Whether a string with only its last name may lead to a module: it is in no package, or names are imported."""
    is_in_package = posixpath.join(posixpath.dirname(source), "__init__.py") in draft.original
    loaders = ("import_module", "__import__", "find_spec", "run_module", "pkgutil", "sys.modules")
    return not is_in_package or any(draft.holders(word, PYTHON_CODE) for word in loaders)


def after_symbol_move(draft: Draft, names: list[str], source: str, suffixes: tuple[str, ...]) -> None:
    """Texts that still name a symbol together with its old module, as a pattern or generated code may."""
    module = re.escape(module_word(source).encode("utf-8", "surrogateescape"))
    pattern = re.compile(rb"\b%s(\\*\.(\([?:\w|]*|\)\?)?|:| import .*)$" % module)
    for name in names:
        for each in _mentions(draft, name, suffixes):
            if pattern.search(each.before):
                each.leave(draft, f"It has left {source}.")


def _mentions(draft: Draft, word: str, suffixes: tuple[str, ...]) -> Iterator[Mention]:
    """Each mention of a word outside code. On the way, it leaves code that a syntax error kept from being read."""
    for file in draft.holders(word):
        for start in file.offsets(word):
            end = start + len(word.encode("utf-8", "surrogateescape"))
            if (kind := texts.kind_at(draft, file, start, end)) != Kind.CODE:
                yield Mention(file, start, word, kind, file.line_before(start), file.data[end : end + 12])
            elif file.path.endswith(suffixes) and any(each.is_error for each in ancestors(file.node_at(start))):
                draft.leave(file, start, f"A syntax error hides what this {word} means.", Rank.POSSIBLE)


def _may_mean(draft: Draft, mention: Mention, suffixes: tuple[str, ...]) -> bool:
    """Whether a mention may mean the symbol. An everyday word must be written like code, or like a class."""
    file, kind = mention.file, mention.kind
    if mention.is_specifier or mention.is_in_host:
        return False
    if kind == Kind.MARKUP and file.path.endswith(COMPONENT):
        if re.search(rb"\s[:@]?$", mention.before) and re.match(rb"=[^=]", mention.after):  # an attribute's name
            return False
        return mention.is_qualified or bool(draft.original.file(draft.origins[file.path] or "").named(mention.word))
    if mention.is_distinctive or kind == Kind.EXAMPLE:
        return True
    if kind in (Kind.PROSE, Kind.HISTORY):
        return mention.is_like_code
    if not file.path.endswith(suffixes):
        return mention.is_qualified and not file.grammar
    is_listed = re.search(rb"""["'](\w+,? )*$""", mention.before) and re.match(rb"""(,? \w+)*["']""", mention.after)
    return mention.is_like_code or mention.word[0].isupper() or (bool(is_listed) and kind == Kind.STRING)


def _only_names(mention: Mention) -> bool:
    """Whether a string exports a function or asks if it is there, and so leads to no call."""
    if not mention.file.path.endswith(PYTHON_CODE):
        return False
    is_export = mention.file.text(top_statement(mention.file.node_at(mention.offset))).startswith("__all__")
    return is_export or bool(re.search(rb"hasattr\([^,]+, .$", mention.before))


def _leave_built_names(draft: Draft, word: str, suffixes: tuple[str, ...]) -> None:
    """Strings from which a name such as `visit_Name` or `onClick` may be put together, or by which it is picked."""
    filler = r"""(?:\{|%s|\$\{|["'`]\s*\+)"""
    patterns = {}
    for at in (match.end() for match in re.finditer(r"(?<=[^\W_]{2})_(?=\w)", word)):
        patterns[word[:at]] = rf"""["'`^]({re.escape(word[:at])})(?:["'`]|{filler})"""
        patterns[word[at - 1 :]] = rf"""(?:\}}|%s|(?:\+|with\()\s*["'`])({re.escape(word[at - 1 :])})["'`]"""
    for at in (match.end() for match in re.finditer(r"(?<=[a-z]{2})(?=[A-Z])", word)):
        patterns[word[:at]] = rf"""["'`]({re.escape(word[:at])}){filler}"""
    for part, pattern in patterns.items():
        for file in draft.holders(part, suffixes):
            for match in re.finditer(pattern.encode(), file.data):
                if texts.kind_at(draft, file, *match.span(1)) not in (Kind.CODE, Kind.PROSE):
                    reason = f"This builds or picks names with {part}, and so may reach {word}."
                    draft.leave(file, match.start(1), reason, Rank.POSSIBLE)


def _in_markup(mention: Mention, new: str) -> str:
    """The new text for a mention in a tag, where Vue's `:name` and Svelte's `{name}` also name an attribute."""
    if re.search(rb"<[^>]*\s:$", mention.before):
        return f'{mention.word}="{new}"'
    return "" if re.search(rb"<[^>]*\s\{$", mention.before) else new


def _leave_dashed(draft: Draft, word: str, new: str) -> None:
    """Leave the places where Vue's markup spells `MyButton` as `my-button`."""
    old_tag, new_tag = (re.sub(r"(?<=[a-z\d])(?=[A-Z])", "-", each).lower() for each in (word, new))
    for file in draft.holders(old_tag, (".vue",)) if "-" in old_tag else ():
        for at in filter(file.is_markup, file.offsets(old_tag)):
            each = Mention(file, at, old_tag, Kind.MARKUP, file.line_before(at), file.data[at + len(old_tag) :][:2])
            if each.before.endswith((b"<", b"</")):
                each.leave(draft, new=new_tag)
            elif each.before.endswith(b":") and not each.after.startswith(b"="):
                each.leave(draft, new=_in_markup(each, new))
