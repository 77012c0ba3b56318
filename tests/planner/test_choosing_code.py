"""Which of the code that the Planner has seen goes on to the Coder."""

import pytest


@pytest.mark.parametrize(("chosen", "shown"), [('memento(read("a.py"))\n', False), ("", True)])
def test_what_was_only_found_is_left_out_once_the_plan_chooses(repo, model, user_settings, chosen, shown):
    user_settings("checks = []")
    repo.add({"a.py": "A = 1\n", "b.py": "B = 2\n"})
    model.script(planner=['search("=")', f'{chosen}set_coding_goal("Make it 3.")'], coder=":e a.py\n:1s/1/3/")
    repo.json("run", "Change it", "--auto")
    assert (repo["a.py"], "B = 2" in model.prompts("coder")[0]) == ("A = 3\n", shown)


def test_a_match_that_begins_on_blank_lines_is_found_where_it_shows(repo):
    repo["a.py"] = "x = 1\n\n\ndef f(): ...\n"
    assert (
        repo.printed(r'print([f.start for f in search(r"^\s*def")], [f.start for f in search("^$")])') == "[4] [2, 3]"
    )
