"""What the Planner keeps of its own steps, and what that costs."""

import pytest

from pilotage.llm.tokens import estimate
from pilotage.planner import history
from pilotage.planner.history import Output, Past

DONE = 'answer("Done.")'


@pytest.fixture
def prompts(repo, model, user_settings, sandbox):
    """The Planner's prompts in a run of these plans."""
    user_settings("checks = []")
    repo.add({"a.py": "def f():\n    return 1\n", "b.py": "def g():\n    return 2\n"})

    def run(*plans, task="Look into it"):
        model.script(planner=[*plans, DONE])
        repo.json("run", task, "--auto")
        return model.prompts("planner")

    return run


def step(number, output_lines, changed=False):
    output = Output("Line 1, shell('x') -> exit 0", "".join(f"line {n} of the log\n" for n in range(output_lines)))
    return Past(number, f"# reason {number}\nshell('x')", (), (output,), "", changed, f"{number}. shell('x')")


def test_plans_reasons_and_each_commands_output_are_kept(prompts):
    command = f"echo {'long ' * 40}one"
    last = prompts(f"# f may be the cause\nshell({command!r})\nshell('echo t$((1+1)); exit 3')", 'read("a.py")')[-1]
    assert "# f may be the cause" in last and command in last
    assert "-> exit 3\nt2" in last and "2|    return 1" in last


def test_a_step_is_appended_to_the_last_prompt_and_no_fragment_is_sent_twice(prompts):
    *_, second, third, fourth = prompts('read("a.py")', 'read("a.py")\nread("b.py")', "shell('echo hello')")
    assert third.startswith(second) and fourth.startswith(third)
    assert fourth.count("1|def f():") == fourth.count("2|    return 1") == 1


def test_code_is_never_shown_as_it_was_before_a_write(prompts):
    last = prompts('read("a.py")', 'replace(read("a.py"), "1", "9")\nkeep_going()')[-1]
    assert "2|    return 9" in last and "2|    return 1" not in last


def test_what_was_found_on_the_way_to_a_checked_change_is_not_paid_for_again(prompts):
    _, looked, after, *_ = prompts('read("b.py")', 'todo("more")\nwrite("c.py", "C = 1\\n")', "close_todo(1)")
    assert "2|    return 2" in looked and "2|    return 2" not in after and "+C = 1" in after


def test_a_result_that_is_thrown_away_is_shown_beside_one_that_is_printed(prompts):
    last = prompts('print(len(read("a.py").text))\nfind_definition("g")')[-1]
    assert "2|    return 2" in last and "2|    return 1" not in last


def test_a_plan_that_fails_halfway_is_told_what_it_wrote_and_found(prompts):
    last = prompts('read("b.py")\nwrite("new.py", "N = 1\\n")\nread("aa.py")')[1]
    assert "Already written, and still in place: new.py" in last
    assert "2|    return 2" in last and "Did you mean a.py" in last


def test_what_was_cut_can_be_opened_again(prompts):
    _, cut, opened, *_ = prompts("shell('seq 20000')", 'print([n for n in reopen(1).split() if n == "10101"][0] + "!")')
    assert "10101" not in cut and "reopen(1)" in cut and "10101!" in opened


@pytest.mark.parametrize(("cached_share", "changed", "first"), [(0.1, False, 0), (1, False, 4), (0.1, True, 4)])
def test_the_prompt_is_rebuilt_only_when_that_is_cheaper(cached_share, changed, first):
    steps = [step(number, 300, changed and number == 5) for number in range(1, 6)]
    assert history.first_recent(steps, [500] * 5, cached_share, 100_000) == first


def test_old_output_shrinks_to_a_line_and_the_history_is_bounded():
    steps = [step(number, 300) for number in range(1, 400)]
    told = history.old(steps[:2], 1000)
    assert "# reason 1\nshell('x')" in told and "[300 lines, in reopen(1); the last:] line 299 of the log" in told
    assert estimate(history.old(steps, 1000)) < 1100 and "# reason 399" in history.old(steps, 1000)
    first = history.first_recent(steps[:40], [0] * 40, 0.01, 40_000)
    assert sum(estimate(history.recent(each, 40_000)) for each in steps[first:40]) <= 10_000


def test_a_match_that_might_be_none_costs_no_new_plan(prompts):
    assert "Printed:\n1" in prompts('print(re.search(r"\\d", read("a.py").text).group(0))')[1]


TRACEBACKS = {
    "an installed copy of another version": 'File "/usr/lib/python3.12/site-packages/shop/cart.py", line 3, in total\n    x',
    "windows": 'File "C:\\work\\src\\shop\\cart.py", line 402, in total',
    "pytest": "src/shop/cart.py:402: in total",
    "a test id": "FAILED src/shop/cart.py::total[a-b]",
    "no name": "    at Object.<anonymous> (/ci/build/src/shop/cart.py:402:7)",
}


@pytest.mark.parametrize("pasted", TRACEBACKS.values(), ids=TRACEBACKS)
def test_a_pasted_traceback_puts_its_frames_in_the_first_prompt(prompts, repo, pasted):
    repo["src/shop/cart.py"] = "x = 0\n" * 400 + "def total():\n    return 1 / x\n"
    repo["src/shop/utils.py"] = "def ours():\n    pass\n" * 200
    first = prompts(task=f'It breaks:\nFile "/v/site-packages/lib/utils.py", line 2, in ours\n{pasted}')[0]
    assert "402|    return 1 / x" in first and "|def ours" not in first
