"""Full paths in strings, docs and settings: dotted ones such as `a.b.C`, and those of files."""

import posixpath
import re
from collections.abc import Callable, Iterable

from pilotage.refactor import texts
from pilotage.refactor.draft import Draft
from pilotage.refactor.files import Edit, File
from pilotage.refactor.findings import Rank
from pilotage.refactor.texts import Kind
from pilotage.tools.symbols.suffixes import SCRIPT_CODE

_DOTTED = re.compile(rb"(?<![\w./\\-])[A-Za-z_]\w*(?:[.:][A-Za-z_]\w*)+")
_PACKAGING = ("pyproject.toml", "setup.cfg", "setup.py")
# Elsewhere a path may be a value that a test expects, or a piece of generated code.
_REFERENCES = (Kind.PROSE, Kind.EXAMPLE, Kind.SETTING, Kind.LOADED, Kind.NAME)


def module_word(path: str) -> str:
    """The word by which an import names a file or a folder."""
    return posixpath.basename(re.sub(r"(/__init__|/index)?\.[^/]*$", "", path))


def folders_above(path: str) -> list[str]:
    """The folders that hold a path, the nearest first. The root is last, and has the empty name."""
    folder = posixpath.dirname(path)
    return [folder, *folders_above(folder)] if folder else [""]


def rewrite_dotted(draft: Draft, word: str, rewrite: Callable[[File, int, str], str | None]) -> None:
    """Rewrite the dotted paths that have a word among their parts. `rewrite` gets each with its file and offset."""
    for file in draft.holders(word):
        edits = []
        for start in sorted({file.line_start(at) for at in file.offsets(word)}):
            for match in _DOTTED.finditer(file.data, start, file.line_end(start)):
                old = match[0].decode()
                is_text = word in re.split("[.:]", old) and texts.kind_at(draft, file, *match.span()) != Kind.CODE
                if is_text and (new := rewrite(file, match.start(), old)) and new != old:
                    edits.append((*match.span(), new))
        if file.path.endswith(_PACKAGING) and any(":" in new for _, _, new in edits):
            draft.note(f"An entry point in {file.path} has changed, so install the package again.")
        _apply(draft, file, edits)


def rewrite_file_path(draft: Draft, source: str, target: str, in_code: bool) -> None:
    """Rewrite a file's path, in code or else in other files. It may start at the root, or at the holder's folder."""
    for file in (each for each in draft.holders(posixpath.basename(source)) if bool(each.grammar) == in_code):
        folder, is_script = posixpath.dirname(file.path), file.path.endswith(SCRIPT_CODE)
        spellings = {source: target}
        if folder and not is_script:  # there it is an import
            spellings[posixpath.relpath(source, folder)] = posixpath.relpath(target, folder)
        found = [
            (*match.span(1), new)
            for old, new in spellings.items()
            for match in re.finditer(_path_pattern(old, is_script), file.data)
        ]
        longest = {edit[1]: edit for edit in sorted(found, reverse=True)}
        _apply(draft, file, longest.values())


def _path_pattern(path: str, from_root_only: bool) -> bytes:
    lead = rb"(?<![\w./@-])" + (b"" if from_root_only else rb"(?:\./)?")
    # A bare name is a word like any other, unless it has a suffix or stands in a path.
    end = rb"(?![\w-]|\.\w)" if "/" in path or "." in path else rb"(?=/)"
    return lead + b"(" + re.escape(path.encode("utf-8", "surrogateescape")) + b")" + end


def _apply(draft: Draft, file: File, edits: Iterable[Edit]) -> None:
    """Rewrite the paths that are references, and leave those that may be data."""
    references = []
    for start, end, new in edits:
        kind, old = texts.kind_at(draft, file, start, end), file.between(start, end)
        if kind in _REFERENCES or (kind == Kind.STRING and file.path.endswith(_PACKAGING)):
            references.append((start, end, new))
        elif kind == Kind.EXPECTED:
            draft.leave(file, start, f"This expects {old}, which is now {new}. What the program prints may differ.")
        elif kind not in (Kind.CODE, Kind.HISTORY):
            draft.leave(file, start, f"This names {old}, which is now {new}.", Rank.LIKELY, old, new)
    draft.edit(file.path, references)
