"""What is shown for approval is what would be run or written."""

from hypothesis import given, strategies as st

from pilotage.web import diffs, marking


def text_of(spans):
    return "".join(text for _, text in spans)


@given(st.text("ab(\"'#\\\n\r\t $\ufeff\u202e"), st.sampled_from(["python", "bash"]))
def test_highlighting_loses_and_moves_no_character(source, language):
    assert list(map(text_of, marking.code(source, language))) == source.removesuffix("\n").split("\n")


def test_the_hunks_shown_are_the_gates_even_if_lines_look_like_a_files_head(repo):
    lines = "".join(f"line {number}\n" for number in range(20))
    repo.add({"a": f"-- a/x\n{lines}end\n"})
    plan = 'edit(":e a\\n:1c\\n++ b/x\\n.\\n:22s/end/the end/\\n:e new\\n:0a\\nfresh\\n.")'
    gate = repo.json("exec", repo.plan(plan)).status["gate"]

    changed, made = diffs.files(gate["content"], gate["hunks"])

    assert [(each["path"], each["fate"], len(each["hunks"])) for each in (changed, made)] == [
        ("a", "", 2),
        ("new", "new", 1),
    ]
    assert len(gate["hunks"]) == 3
    first, second = changed["hunks"]
    assert [(sign, number, text_of(spans)) for sign, number, spans in first[1:3]] == [
        ("-", 1, "-- a/x"),
        ("+", 1, "++ b/x"),
    ]
    assert second[-1] == ("+", 22, [("word", "the "), ("", "end")])


def test_a_list_keeps_its_numbers_and_a_plans_purpose_is_shown_once():
    assert marking.markdown("3. a\n4. b") == [["ol", {"start": 3}, ["li", "a"], ["li", "b"]]]
    shown = marking.plan("# Look\nfiles()\n")
    assert (shown["purpose"], shown["numbers"]) == ("Look", [2])
