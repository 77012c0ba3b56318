"""Names in strings, comments and docs: full paths are rewritten, and the rest are listed."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from pilotage.refactor import patterns
from pilotage.refactor.draft import Draft, File
from pilotage.refactor.layout import ancestors
from pilotage.tools.grammars import grammar_for
from pilotage.tools.suffixes import SCRIPT

# These tell what was true at the time, or are generated, so they are never rewritten.
_HISTORY = re.compile(
    r"(^|/)(change(s|log)?|history|news|release[-_ ]?notes|whats[-_]?new)(\.(md|rst|txt|adoc))?$"
    r"|(^|/)(changelog(\.d|s)?|\.changeset|releases|release[-_]?notes|whatsnew|newsfragments|[^/]*\.egg-info)/.*(md|rst|txt)$"
    r"|\.(lock|po|map)$|-lock\.(json|yaml)$|(^|/)PKG-INFO$",
    re.IGNORECASE,
)
_DOTTED = re.compile(rb"(?<![\w./-])[A-Za-z_]\w*(?:(?:\\{0,2}\.|:)[A-Za-z_]\w*)+")
_PACKAGING = ("pyproject.toml", "setup.cfg", "setup.py")
_TEXT_NODES = ("string", "comment", "jsx_text")


def is_history(path: str) -> bool:
    """Package metadata is generated too, but its entry points are read at run time."""
    return bool(_HISTORY.search(path)) and not path.endswith("/entry_points.txt")


def is_text(file: File, offset: int) -> bool:
    """Whether a place is not code: in a string, a comment, or a file that we do not parse."""
    if not grammar_for(file.path):
        return True
    node = file.node_at(offset)
    return "identifier" not in node.type and any(
        kind in each.type for each in (node, *ancestors(node)) for kind in _TEXT_NODES
    )


def dotted_paths(draft: Draft, word: str) -> Iterator[tuple[File, int, str]]:
    """Each text such as `a.b.c` or `a.b:c` that has a word among its parts, with its offset."""
    for file in draft.holders(word):
        for start in [] if is_history(file.path) else sorted({file.line_start(at) for at in file.offsets(word)}):
            for match in _DOTTED.finditer(file.data, start, file.line_end(start)):
                if word in re.split(r"[.:\\]", text := match[0].decode()) and is_text(file, match.start()):
                    yield file, match.start(), text


def rewrite_dotted(draft: Draft, word: str, rewrite: Callable[[File, int, str], str | None]) -> None:
    edits: dict[str, list[tuple[int, int, str]]] = {}
    for file, offset, text in dotted_paths(draft, word):
        plain = text.replace("\\", "")  # a regular expression escapes its dots
        if (new := rewrite(file, offset, plain)) and new != plain:
            if plain != text and text.endswith(word) and re.match(rb"[(\[.*+?{]|\\+w", file.data[offset + len(text) :]):
                draft.mark(file, offset)  # the pattern may match longer names too
                continue
            new = new.replace(".", dot[0]) if (dot := re.search(r"\\+\.", text)) else new
            edits.setdefault(file.path, []).append((offset, offset + len(text), new))
            if file.path.endswith(_PACKAGING) and ":" in text:
                draft.note(f"An entry point in {file.path} has changed, so install the package again.")
    for path, each in edits.items():
        draft.edit(path, each)
    for file in (each for each in draft.holders(word) if not is_history(each.path)):
        draft.edit(file.path, patterns.rewritten(file, word, partial(rewrite, file)))


def rewrite_paths(draft: Draft, moves: Mapping[str, str], skip: tuple[str, ...] = ()) -> None:
    """File paths in docs and configuration, whether from the root or from the file's own folder.

    In files that end in `skip`, relative paths are imports, and are left to the code that understands those.
    """
    for source, target in moves.items():
        for file in draft.holders(posixpath.basename(source)):
            folder = posixpath.dirname(file.path)
            spellings = {source: target}
            if folder and not file.path.endswith(skip):
                spellings[posixpath.relpath(source, folder)] = posixpath.relpath(target, folder)
            edits = [
                (match.start(1), match.end(1), new)
                for old, new in spellings.items()
                # A bare name is a word like any other, unless it has a suffix or stands in a path.
                for match in re.finditer(_path_pattern(old, file.path.endswith(skip)), file.data)
                if is_text(file, match.start(1)) and not is_history(file.path)
            ]
            draft.edit(file.path, {edit[1]: edit for edit in sorted(edits, reverse=True)}.values())


def _path_pattern(path: str, from_root_only: bool) -> bytes:
    lead = rb"(?<![\w./@-])" + (b"" if from_root_only else rb"(?:\./)?")
    end = rb"(?![\w-]|\.\w)" if "/" in path or "." in path else rb"(?=/)"
    return lead + b"(" + re.escape(path.encode("utf-8", "surrogateescape")) + b")" + end


def list_leftovers(draft: Draft, word: str, calls_only: bool = False, but: str = "") -> None:
    """Mark where a word still stands outside code. An everyday word counts only where it is written like code.

    A capitalised one also counts in a one-line string, which may hold what is printed from a class's name.
    Where the text before the word shows that the path `but` is meant, it is no leftover.
    """
    everyday, folder = (
        not re.search(r"_|[a-z][A-Z]|\d", word),
        re.escape(posixpath.dirname(but).rpartition("/")[2].encode()),
    )
    for file in draft.holders(word):
        for offset in file.offsets(word):
            before, after = file.data[file.line_start(offset) : offset], file.data[offset + len(word.encode()) :][:2]
            like_code = before.endswith((b"`", b".", b"/", b"'", b'"')) or re.match(rb"[(`]|\.\w", after)
            in_example = re.match(rb"\s*(>>>|from .* import|import )", before)
            is_printed = everyday and word[0].isupper() and _in_short_string(file, offset)
            is_whole = after[:1] in (b"'", b'"') and before.endswith(after[:1]) and not everyday
            is_named = like_code or in_example or is_printed or not everyday
            counts = after.startswith(b"(") or is_whole if calls_only else is_named
            is_mended = but and (
                (folder and re.search(rb"\b%s([./]| import )$" % folder, before)) or _is_specifier(file, before)
            )
            if counts and not is_mended and is_text(file, offset):
                draft.mark(file, offset)


def _in_short_string(file: File, offset: int) -> bool:
    strings = (
        (each for each in ancestors(file.node_at(offset)) if each.type == "string") if grammar_for(file.path) else ()
    )
    return any(not file.between(each.start_byte, each.start_byte + 3).endswith(('"""', "'''")) for each in strings)


def _is_specifier(file: File, before: bytes) -> bool:
    return file.path.endswith(SCRIPT) and bool(
        re.search(rb"""(from|import|[mM]ock\(|require\(|import\()\s*["'][^"']*$""", before)
    )


def list_stale_homes(draft: Draft, names: list[str], module: str) -> None:
    """Mark the lines of text that still name a moved symbol together with its old module."""
    for name in names:
        for file in draft.holders(name):
            for offset in file.offsets(name):
                before = file.data[file.line_start(offset) : offset]
                if re.search(
                    rb"\b%s(\\*\.(\([?:\w|]*|\)\?)?|:| import .*)$" % re.escape(module.encode()), before
                ) and is_text(file, offset):
                    draft.mark(file, offset)


def list_built_names(draft: Draft, word: str, suffixes: tuple[str, ...]) -> None:
    """Mark strings from which a name such as `visit_Name` may be put together at run time."""
    for prefix in {word[: match.end()] for match in re.finditer(r"(?<=\w\w)_(?=\w)", word)}:
        pattern = re.compile(rb"""["'`]%s(?:["'`{%%]|\$\{)""" % re.escape(prefix.encode()))
        for file in draft.holders(prefix, suffixes):
            for match in pattern.finditer(file.data):
                draft.mark(file, match.start())
                draft.note(
                    f"{file.place(match.start())} builds names that start with {prefix}, so it may look this one up."
                )


def note_unparsed(draft: Draft, word: str, suffixes: tuple[str, ...]) -> None:
    """Files with a syntax error are edited where they can be read."""
    for file in draft.holders(word, suffixes):
        if grammar_for(file.path) and file.offsets(word) and file.root.has_error:
            draft.note(f"{file.path} has a syntax error, so it may hold uses that were missed.")
