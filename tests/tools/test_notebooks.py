import json
import random

import pytest

from pilotage.records.errors import ToolError
from pilotage.tools.symbols.grammars import PYTHON, parse
from pilotage.tools.text.notebooks import as_text, language, with_text

OUTPUT = [{"name": "stdout", "output_type": "stream", "text": ["PRIVATE ROW\n"]}]
LINES = [
    *("x = 1", "", " ", "# %%", "# %% [markdown] id=a", "%% x", "#~ y", "#~", "#", "# note", "é😀", "%time f()", "!ls \\"),
    *("%%bash", '"""', "f(", ")", "a\r", "\\u00e9", '"source": [', "\x0c", "\u2028", "\t}", "x?"),
]  # fmt: skip


def cell(source, kind="code", **fields):
    ran = {"execution_count": 1, "outputs": OUTPUT} if kind == "code" else {}
    stored = {"cell_type": kind, "metadata": {}, "source": source.splitlines(keepends=True), **ran, **fields}
    return dict(sorted(stored.items()))


def notebook(*cells, kernel="python", minor=4):
    metadata = {"kernelspec": {"language": kernel}}
    whole = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": minor}
    return f"{json.dumps(whole, indent=1, ensure_ascii=False)}\n".encode()


def edited(data, old, new):
    assert old.encode() in as_text(data)
    return with_text(data, as_text(data).replace(old.encode(), new.encode()))


def test_cells_are_shown_under_markers_without_their_outputs():
    data = notebook(cell("# Title\n\nWords", "markdown", id="a"), cell("%pwd\nx = 1\n", id="b"), cell("", "raw"))
    assert as_text(data) == b"# %% [markdown] id=a\n# # Title\n#\n# Words\n\n# %% id=b\n#~ %pwd\nx = 1\n\n# %% [raw]\n"


@pytest.mark.parametrize(
    "data",
    [b"", b"[]", b"{", b"\xff", b'{"worksheets": []}', b'{"cells": ["a"]}', b'{"cells": {}}', b'{"cells": [{}]}'],
)
def test_what_is_no_notebook_has_no_text_and_no_language(data):
    assert (as_text(data), language(data)) == (None, None)


def test_the_language_is_python_unless_another_is_named():
    assert (language(notebook(kernel="R")), language(b'{"cells": []}')) == ("r", "python")


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("!echo it's (\nx = 1", "#~ !echo it's (\nx = 1"),
        ("!pip install \\\n  a\nx = 1", "#~ !pip install \\\n#~   a\nx = 1"),
        ("a, b = !ls\nlen?\nc = %time f()", "#~ a, b = !ls\n#~ len?\n#~ c = %time f()"),
        ("if x:\n    !ls", "if x:\n#~     !ls"),
        ("%%bash\nfor a in (; do", "#~ %%bash\n#~ for a in (; do"),
        ("%%time\nx = 1", "#~ %%time\nx = 1"),
        ("x = ('%s' # (\n%name)\ny = '''\n!a'''\n%pwd", "x = ('%s' # (\n%name)\ny = '''\n!a'''\n#~ %pwd"),
    ],
)
def test_lines_for_ipython_become_comments_and_the_rest_parses(source, shown):
    text = as_text(notebook(cell(source), cell("def f(): pass")))
    assert text.decode() == f"# %%\n{shown}\n\n# %%\ndef f(): pass\n"
    assert not parse(PYTHON, text).root_node.has_error


@pytest.mark.parametrize("seed", range(4))
def test_any_notebook_survives_and_an_edit_gives_what_its_own_writer_would(seed):
    draw = random.Random(seed)
    for _ in range(150):
        as_string, has_ids, bom, end = (draw.random() < 0.5 for _ in range(4))
        style = draw.choice([{"indent": 1}, {"indent": 2}, {"indent": "\t"}, {}, {"separators": (",", ":")}])
        style |= {"ensure_ascii": draw.random() < 0.5}
        newline = draw.choice(["\n", "\r\n"])
        cells = []
        for number in range(draw.randint(1, 6)):
            text = "\n".join([*draw.choices(LINES, k=draw.randint(0, 4)), f"name{number}", *draw.choices(LINES, k=2)])
            lines = [f"{line}\n" for line in text.split("\n")]
            each = cell(
                "", draw.choice(["code", "code", "markdown", "raw"]), **({"id": f"c{number}"} if has_ids else {})
            )
            cells.append(each | {"source": text if as_string else [*lines[:-1], *filter(None, [lines[-1][:-1]])]})
        body = json.dumps({"metadata": {"by": "é"}, "cells": cells, "nbformat": 4}, **style) + ("\n" if end else "")
        data = (("\ufeff" if bom else "") + body.replace("\n", newline)).encode()
        name = f"name{draw.randrange(len(cells))}"
        written = json.dumps("né", ensure_ascii=style["ensure_ascii"])[1:-1]

        assert with_text(data, as_text(data)) == data
        assert b"PRIVATE" not in as_text(data)
        assert edited(data, name, "né") == data.replace(name.encode(), written.encode())


def test_cells_can_be_added_removed_and_moved_and_outputs_stay_with_their_own():
    one, two, three = (cell(f"{name} = load({name!r})", execution_count=at) for at, name in enumerate("abc"))
    text = b"# %%\nc = load('c')\n# %%\nimport os\n\n\n# %% [markdown]\n# Hi\n# %%\na = load('a')\n"
    fresh = cell("import os", execution_count=None, outputs=[])
    assert with_text(notebook(one, two, three), text) == notebook(three, fresh, cell("Hi", "markdown"), one)


def test_a_changed_cell_is_told_from_a_new_one_beside_it():
    data = edited(notebook(cell("x = f(1)")), "x = f(1)", "import os\n# %%\nx = f(2)")
    assert data == notebook(cell("import os", execution_count=None, outputs=[]), cell("x = f(2)"))


def test_an_id_keeps_a_cell_whatever_its_text_and_a_copy_gets_its_own():
    data = edited(notebook(cell("a", id="k"), minor=5), "# %% id=k\na", "# %%\na\n# %% id=k\nb\n# %% id=k\nc")
    cells = json.loads(data)["cells"]
    assert ([each["outputs"] for each in cells], cells[1]["id"]) == ([[], OUTPUT, []], "k")
    assert len({each["id"] for each in cells}) == 3


def test_a_new_notebook_is_made_from_text():
    made = json.loads(with_text(b"", b"# %%\n%pwd\nx = 1\n"))
    assert (made["nbformat"], made["cells"][0]["source"], len(made["cells"][0]["id"])) == (4, ["%pwd\n", "x = 1"], 8)


def test_half_a_surrogate_pair_survives_an_edit_beside_it():
    data = b'{"cells": [{"cell_type": "code", "source": "a = \'\\ud83d\'"}], "metadata": "\xc3\xa9"}'
    assert edited(data, "a =", "b =") == data.replace(b"a =", b"b =")


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        (b"import os\n# %%\n", "above the notebook's first cell"),
        (b"# %% Setup\n", "A cell begins with"),
        (b"# %% [markdown]\nx = 1\n", "begin a code cell above it"),
        (b"# %%\n\xff\n", "UTF-8"),
    ],
)
def test_text_that_is_no_cells_is_refused_with_how_to_write_it(text, remedy):
    with pytest.raises(ToolError, match=remedy):
        with_text(notebook(cell("x")), text)
