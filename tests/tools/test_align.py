"""Alignment and merging, of small files and of those large enough for git to line up."""

from itertools import pairwise

import pytest
from hypothesis import given, settings, strategies as st

from pilotage.tools.changes import diffs, edits, hunks
from pilotage.tools.servers.positions import Document
from pilotage.tools.text import align as module
from pilotage.tools.text.align import align, merge

LINES = st.lists(st.sampled_from("abcd"), max_size=30)
UNIQUE = [f"line {n}\n" for n in range(50_000)]
ALIKE = ["line\n"] * 50_000


def every_tenth(lines, start=0):
    return [f"changed {line}" if n % 10 == start else line for n, line in enumerate(lines)]


@pytest.mark.parametrize("most_pairs", [0, 1000], ids=["git", "difflib"])
@settings(max_examples=80)
@given(old=LINES, new=LINES)
def test_blocks_cover_both_versions_in_order_and_take_turns(most_pairs, old, new):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "_MOST_PAIRS_FOR_DIFFLIB", most_pairs)
        blocks = align(old, new)

    assert [n for block in blocks for n in block.old] == list(range(len(old)))
    assert [n for block in blocks for n in block.new] == list(range(len(new)))
    assert all(old[a.start : a.stop] == new[b.start : b.stop] for same, a, b in blocks if same)
    assert all(a.same != b.same for a, b in pairwise(blocks))


@pytest.mark.parametrize("lines", [UNIQUE, ALIKE], ids=["unique", "alike"])
def test_a_large_file_shows_only_the_lines_that_changed(lines):
    changed = [(a, b) for same, a, b in align(lines, every_tenth(lines)) if not same]
    assert changed == [(range(n, n + 1),) * 2 for n in range(0, len(lines), 10)]


@pytest.mark.parametrize("lines", [UNIQUE, ALIKE, ALIKE[:50]], ids=["unique", "alike", "few alike"])
def test_many_edits_to_neighbouring_lines_merge_in_their_places(lines):
    ours, theirs = every_tenth(lines), every_tenth(lines, 1)
    assert merge(lines, ours, theirs) == (every_tenth(ours, 1), True)


def test_the_users_git_settings_have_no_bearing(repo, monkeypatch):
    expected = align(UNIQUE[:500], every_tenth(UNIQUE[:500]))
    repo.git("config", "diff.interHunkContext", "50")
    monkeypatch.setattr("tempfile.tempdir", str(repo.root))
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u9")
    assert align(UNIQUE[:500], every_tenth(UNIQUE[:500])) == expected


def test_a_file_is_parsed_and_stored_once_however_many_hunks_it_has(repo, monkeypatch):
    lines = [f"x = {n}\n" for n in range(2000)]
    workspace = repo.add({"a.py": "".join(lines)}).workspace
    change = edits.write(workspace, "a.py", "".join(every_tenth(lines)), {})
    parsed, stored, outline, put = [], [], diffs.outline, workspace.objects.put
    monkeypatch.setattr(diffs, "outline", lambda *given: parsed.append(1) or outline(*given))
    monkeypatch.setattr(workspace.objects, "put", lambda data: stored.append(1) or put(data))

    assert hunks.select(workspace, hunks.split(workspace, change), set(range(1, 201)), {}) == change
    assert (len(parsed), len(stored)) == (1, 1)


@given(st.text("aé😀\n", max_size=12))
def test_a_servers_columns_count_utf16_units_in_both_directions(text):
    document = Document(text.encode())
    for at in range(len(text) + 1):
        *above, line = text[:at].split("\n")
        position = {"line": len(above), "character": len(line.encode("utf-16-le")) // 2}
        assert (document.position(len(text[:at].encode())), document.offset(position)) == (
            position,
            len(text[:at].encode()),
        )
