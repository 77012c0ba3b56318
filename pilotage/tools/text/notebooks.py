"""A Jupyter notebook as the text of its cells, and an edit to that text as an edit to the notebook's own bytes.

    # %% [markdown] id=5f2a
    # # A heading

    # %% id=9c1e
    #~ %matplotlib inline
    total = 1

A marker names the cell's id if it has one. Lines of Markdown and raw cells stand behind `# `. Blank lines at the end
of a cell only set it off from the next.

`#~ ` stands before each line that would derail a parser, and is taken off again on the way back. In a Python notebook
those are `%magic`, `!shell`, `name = !shell` and `name?` lines, and all of a `%%cell` unless its body is Python, as
that of `%%time` is. In any notebook they are the lines that look like a marker or begin with `#~ ` themselves.

Tools edit a notebook as they do any file, through the Workspace:

    text = workspace.source(path).data          # the cells; `scan` and a fragment's version give the same
    file = workspace.changed_to(path, workspace.version(path), new_text)

- The code is Python only if `workspace.kernel(path) == "python"`. A broken notebook has no kernel, and reads as JSON.
- Each Version in a Change names the JSON. `workspace.shown(path, blob)` leads from that to the text, as a fragment
  needs it. `workspace.stored(path, version)` leads back, for a `before` that was made from text that was read.
- To move a notebook, give `changed_to` the new path and the JSON's Version from the old one, and keep its `after`.
- New text must stand below a marker, and in a Markdown cell behind `# `. Otherwise `changed_to` raises ToolError.
"""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Any

from pilotage.records.errors import ToolError
from pilotage.tools.text.align import align
from pilotage.tools.text.json_layout import Layout, members
from pilotage.tools.text.source import split_lines

ESCAPE = "#~ "
LEGEND = "a notebook: `# %%` or `# %% [markdown]` begins a cell, and `#~ ` stands before IPython's own lines"
MARKER = re.compile(r"# %%(?!\S)")
_FULL_MARKER = re.compile(r"# %%(?: \[(code|markdown|raw)\])?(?: id=([\w-]{1,64}))?\s*", re.ASCII)
_HOW = "A cell begins with a line `# %%`, `# %% [markdown]` or `# %% [raw]`."
_FOREIGN_CELL = re.compile(r"\s*%%(?!(?:time|timeit|capture|prun|debug)\b)\w")
_MAGIC = re.compile(r"[ \t]*(?:[%!?]|[\w.,()\[\] \t]+=[ \t]*[%!]|[\w.*]+\?\??[ \t\r]*$)(?:\\\r?\n|.)*", re.MULTILINE)
_TOKEN = re.compile(r"""(?s:('''|\""")(?:\\.|.)*?\1)|(['"])(?:\\\r?\n|\\.|.)*?\2|#.*|\\\r?\n|[][(){}\n]""")
_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
_EMPTY = {"cells": [], "metadata": {"kernelspec": _KERNEL}, "nbformat": 4, "nbformat_minor": 5}


@dataclass(frozen=True)
class _Cell:
    """A notebook's cell. `text` is the source without the line ends after its last line."""

    kind: str
    text: str
    id: str


def is_notebook(path: str) -> bool:
    return path.endswith(".ipynb")


def is_json(data: bytes) -> bool:
    """Whether the content meant for a notebook is its JSON, whole or broken, and not the text of its cells."""
    return bool(re.match(rb"(?:\xef\xbb\xbf)?\s*\{", data))


def language(data: bytes) -> str | None:
    """The language of the code cells, in lower case: Python unless the notebook names another."""
    return _language(notebook) if (notebook := _load(data)) else None


def as_text(data: bytes) -> bytes | None:
    """The cells without their outputs. None for anything but a notebook of format 4."""
    if not (notebook := _load(data)):
        return None
    is_python = _language(notebook) == "python"
    return "\n".join(_shown(_cell(each), is_python) for each in notebook["cells"]).encode("utf-8", "surrogatepass")


def with_text(data: bytes, text: bytes) -> bytes:
    """The notebook with the cells of an edited text. Empty `data` stands for a new Python notebook.

    Of a cell that stays, only a changed source is written anew. A cell that changes its kind is a new cell.
    """
    data = data or f"{json.dumps(_EMPTY, indent=1)}\n".encode()
    if not (notebook := _load(data)):
        raise ToolError("The file is no notebook of format 4, so it has no cells to edit. Write it as JSON.")
    old, new = [_cell(each) for each in notebook["cells"]], list(_parsed(text))
    if old == new:
        return data
    whole = data.decode()
    array = dict(members(whole, whole.index("{")))["cells"]
    spans = [span for _, span in members(whole, array.start)]
    layout, origins = Layout.of(whole), _origins(old, new)
    sources = [each["source"] for each in notebook["cells"] if each["source"]]
    as_string = bool(sources) and isinstance(sources[0], str)
    has_ids = any(cell.id for cell in old) or notebook.get("nbformat_minor") not in (None, 0, 1, 2, 3, 4)
    ids = {old[origin].id for origin in origins.values()}
    written = []
    for at, cell in enumerate(new):
        if at not in origins:
            cell_id = _unused_id(cell, ids) if has_ids else ""
            ids.add(cell_id)
            written.append(layout.dumps(_created(replace(cell, id=cell_id), as_string), depth=2))
        elif cell.text == old[origins[at]].text:
            written.append(whole[spans[origins[at]]])
        else:
            written.append(_rewritten(whole[spans[origins[at]]], cell.text, layout, as_string))
    edited = whole[: array.start] + layout.array(whole[array], written, depth=1) + whole[array.stop :]
    return edited.encode("utf-8", "backslashreplace")  # half a surrogate pair becomes its escape in JSON


def differs_beyond_text(before: bytes, after: bytes) -> bool:
    """Whether two notebooks differ in more than an edit to their text brings about, as they do after a run."""
    text = as_text(after)
    return text is None or (bool(before) and as_text(before) is None) or with_text(before, text) != after


def code_cells(text: str) -> Iterator[tuple[int, str]]:
    """Each code cell of a notebook's text as it is shown, with the number of its marker's line."""
    line = 1
    for part in re.split(f"^(?={MARKER.pattern})", text, flags=re.MULTILINE):
        marker, _, code = part.partition("\n")
        if marker and "[" not in marker:
            yield line, code
        line += part.count("\n")


def ends_in_code(text: str) -> bool:
    """Whether the last cell of a notebook's text is a code cell."""
    markers = [line for line in text.split("\n") if MARKER.match(line)]
    return bool(markers) and "[" not in markers[-1]


def _load(data: bytes) -> dict[str, Any] | None:
    try:
        notebook: dict[str, Any] = json.loads(data.decode("utf-8-sig"))
        cells = [_cell(each) for each in notebook["cells"]]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    is_known = isinstance(notebook["cells"], list) and all(cell.kind in ("code", "markdown", "raw") for cell in cells)
    return notebook if is_known else None


def _cell(stored: dict[str, Any]) -> _Cell:
    kind, cell_id = stored["cell_type"], str(stored.get("id") or "")
    is_usable = re.fullmatch(r"[\w-]{1,64}", cell_id, re.ASCII)
    return _Cell(kind, "".join(stored["source"]).rstrip("\r\n"), cell_id if is_usable else "")


def _language(notebook: dict[str, Any]) -> str:
    for section, key in (("kernelspec", "language"), ("language_info", "name")):
        try:
            name: str = notebook["metadata"][section][key].lower()
        except (LookupError, TypeError, AttributeError):
            continue
        return "python" if "python" in name or not name else name
    return "python"


def _shown(cell: _Cell, is_python: bool) -> str:
    marker = "# %%" + ("" if cell.kind == "code" else f" [{cell.kind}]") + (f" id={cell.id}" if cell.id else "")
    magic = set(_magic_lines(cell.text)) if is_python and cell.kind == "code" else set()
    lines = [marker]
    for index, line in enumerate(cell.text.split("\n") if cell.text else []):
        plain = line if cell.kind == "code" else f"# {line}" if line else "#"
        lines.append(ESCAPE + line if index in magic or MARKER.match(plain) or plain.startswith(ESCAPE) else plain)
    return "\n".join(lines) + "\n"


def _magic_lines(code: str) -> Iterator[int]:
    """The indexes of the lines that are IPython's own. One inside a string or brackets is not."""
    if _FOREIGN_CELL.match(code):
        yield from range(code.count("\n") + 1)
        return
    at, depth, begins_statement = 0, 0, True
    while True:
        if begins_statement and (magic := _MAGIC.match(code, at)):
            first, at = code.count("\n", 0, at), magic.end()
            yield from range(first, first + magic[0].count("\n") + 1)
        if not (token := _TOKEN.search(code, at)):
            return
        if token[0] in "([{":
            depth += 1
        elif token[0] in ")]}":
            depth -= 1
        at, begins_statement = token.end(), token[0] == "\n" and depth <= 0


def _parsed(text: bytes) -> Iterator[_Cell]:
    try:
        lines = text.decode("utf-8", "surrogatepass").removeprefix("\ufeff").split("\n")
    except UnicodeDecodeError:
        raise ToolError("A notebook holds only UTF-8, and this text is not. Write it as UTF-8.") from None
    starts = [index for index, line in enumerate(lines) if MARKER.match(line)]
    if stray := next(filter(str.strip, lines[: min(starts, default=len(lines))]), None):
        raise ToolError(f"{stray!r:.80} stands above the notebook's first cell. Put it into one. {_HOW}")
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        if not (marker := _FULL_MARKER.fullmatch(lines[start])):
            raise ToolError(f"{lines[start]!r:.80} is no marker of a cell. {_HOW} Only its `id=` may follow.")
        kind = marker[1] or "code"
        source = "\n".join(_stored_line(line, kind) for line in lines[start + 1 : end])
        yield _Cell(kind, source.rstrip("\r\n"), marker[2] or "")


def _stored_line(line: str, kind: str) -> str:
    if kind == "code" or line.startswith(ESCAPE):
        return line.removeprefix(ESCAPE)
    if not line.startswith("# ") and line.strip() not in ("", "#"):
        raise ToolError(
            f"{line!r:.80} stands in a {kind} cell, whose lines begin with `# `. "
            "Put that before it, or begin a code cell above it with a line `# %%`."
        )
    return line.removeprefix("#").removeprefix(" ")


def _origins(old: list[_Cell], new: list[_Cell]) -> dict[int, int]:
    """For each new cell that was there before, its old index. The surest signs come first."""
    origins: dict[int, int] = {}
    taken: set[int] = set()

    def pair(was: int, now: int) -> None:
        is_other = old[was].kind != new[now].kind or new[now].id not in ("", old[was].id)
        if not (is_other or was in taken or now in origins):
            origins[now] = was
            taken.add(was)

    blocks = align(old, new)
    for same, before, after in blocks:
        for was, now in zip(before, after, strict=True) if same else ():
            pair(was, now)
    gone = [was for was in range(len(old)) if was not in taken]
    come = [now for now in range(len(new)) if now not in origins]
    for was, now in ((was, now) for now in come for was in gone if new[now].id):
        pair(was, now)
    for was, now in ((was, now) for now in come for was in gone if old[was].text == new[now].text):
        pair(was, now)
    for _, before, after in blocks:
        rest = [(was, now) for was in before if was not in taken for now in after if now not in origins]
        for was, now in sorted(rest, key=lambda each: -_likeness(old[each[0]], new[each[1]])):
            # With no id to go by, a cell that was rewritten from scratch is known only by being alone in its place.
            if len(rest) == 1 or _likeness(old[was], new[now]) > 0:
                pair(was, now)
    return origins


def _likeness(one: _Cell, other: _Cell) -> float:
    first, second = (re.findall(r"\w+|\S", cell.text) for cell in (one, other))
    return SequenceMatcher(None, first, second).quick_ratio()


def _unused_id(cell: _Cell, used: set[str]) -> str:
    """An id for a new cell. It is not random, so that the same edit always gives the same bytes."""
    found = cell.id
    while not found or found in used:
        found = hashlib.sha256(ascii((cell.text, found)).encode()).hexdigest()[:8]
    return found


def _created(cell: _Cell, as_string: bool) -> dict[str, object]:
    fields: dict[str, object] = {"cell_type": cell.kind, "metadata": {}, "source": _source(cell.text, as_string)}
    if cell.kind == "code":
        fields |= {"execution_count": None, "outputs": []}
    if cell.id:
        fields["id"] = cell.id
    return dict(sorted(fields.items()))


def _rewritten(stored: str, text: str, layout: Layout, as_string: bool) -> str:
    """A cell's JSON with another source."""
    span = dict(members(stored, 0))["source"]
    if old := json.loads(stored[span]):
        as_string = isinstance(old, str)
        layout = layout if "\n" in stored[span] else replace(layout, indent=None)
    ending = "".join(old)[len("".join(old).rstrip("\r\n")) :]
    return stored[: span.start] + layout.dumps(_source(text + ending, as_string), depth=3) + stored[span.stop :]


def _source(text: str, as_string: bool) -> str | list[str]:
    return text if as_string else split_lines(text)
