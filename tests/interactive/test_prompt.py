import os
import re
import signal
import threading
from pathlib import Path

from tests.conftest import is_running, wait_for

NASTY = "\x1b]0;title\x07\u202e"


def held(reply):
    """A reply that the model gives only once the event is set."""
    release = threading.Event()
    return release, lambda _: release.wait(60) and reply


def test_a_task_is_carried_out_looked_at_undone_retried_and_followed_up(buggy, model, sit):
    seat = sit("--manual")
    seat.says("/budget 2", "may cost $2.00")
    seat.says("mend it, see @check.py.", "[p]ause")
    seat.says("y", "[p]ause")
    seat.says("y", "Done. It is mended.")
    assert re.search(r"step 1 · 330 tokens · \$0.0008 of \$2.00 · manual", seat.sees("a follow-up"))
    assert "assert double(5) == 10" in model.prompts("planner")[0]

    seat.says("/diff", "+    return n * 2")
    seat.says("/log 2", ":2s/+/*/")
    assert "summarizer" in seat.says("/cost", "Total")
    seat.says("/undo --unsure", "again puts it back")
    assert "n + 2" in buggy["calc.py"]

    seat.says("/mode auto", "The mode is auto")
    seat.says("/retry 1 be brief", "Done.")
    assert ("n * 2" in buggy["calc.py"], "be brief" in model.prompts("planner")[1]) == (True, True)

    model.script(planner='answer("It doubles.")')
    seat.says("/memento drop bug", "Holds")
    seat.says("/model openai/gpt-4.1-mini", "The model is")
    seat.says("what does\\\rit\x1b\rdo?", "It doubles.\n")
    seat.sees("Done.")
    follow_up = model.requests[-1]
    assert ("what does\nit\ndo?" in follow_up["user"], follow_up["body"]["model"]) == (True, "gpt-4.1-mini")
    assert ("assert double(5)" in follow_up["user"], "mend it" in follow_up["user"]) == (True, True)

    seat.says("/new", "empty memento")
    seat.says("and now?", "Done.")
    assert "assert double(5)" not in model.prompts("planner")[-1]
    seat.type("\x04")
    assert seat.ends() == 0


def test_what_is_typed_during_a_run_steers_it_and_answers_no_gate(repo, model, sit):
    release, reply = held('write("a", ask("Colour?"))')
    model.script(planner=[reply, 'close_todo(1)\nanswer("-")'])
    seat = sit("--manual")
    seat.type("paint\rbe quick\r/todo varnish\r")
    seat.sees("your TODO: varnish")
    seat.type("y")
    release.set()
    seat.sees("Send or clear this line")
    seat.says("es", "your note: yes")
    seat.sees("[p]ause")
    assert not repo.json("show").of("gate_answered")

    seat.says("y", "Your answer")
    seat.says("red", "[p]ause")
    seat.says("\x03", "The gate stays open")  # Enter wakes an input() that the signal came just too early for
    seat.says("/todo", "TODO 1: varnish")
    seat.says("/mode auto", "mode: auto")
    seat.says("/budget 3", "may cost $3.00")
    seat.says("/resume", "[p]ause")
    seat.says("y", "Changed but unverified")

    assert repo["a"] == "red"
    assert all(f"The user says: {note}" in model.prompts("planner")[1] for note in ("be quick", "yes"))
    assert seat.text.count("your note: be quick") == 1


def test_ctrl_c_pauses_a_note_goes_on_and_a_signal_leaves_no_command_running(repo, model, sit, no_sandbox):
    release, reply = held('answer("too early")')
    model.script(planner=[reply, 'shell("echo $$ > pid; sleep 100")'])
    seat = sit(PILOTAGE_MODE="auto", PILOTAGE_ALLOW="*")
    seat.type("task\r")
    assert model.arrived.wait(60)
    seat.type("\x03")
    seat.sees("Paused.")
    release.set()

    seat.says("sleep instead", "$ echo")
    seat.says("/undo", "Pause it with Ctrl-C first")
    wait_for(lambda: "pid" in repo and repo["pid"].strip())
    seat.process.send_signal(signal.SIGTERM)

    assert (seat.ends(), is_running(repo["pid"].strip())) == (143, False)
    assert "sleep instead" in model.prompts("planner")[1]
    assert repo.json("show").status["status"] == "stopped"
    assert "/resume goes on with run" in sit().text


def test_a_review_is_walked_and_its_finding_mended_in_a_narrow_window_without_colour(repo, model, sit):
    repo["a.py"] = "def f():\n    return 1\n"
    model.script(
        reviewer='{"path": "a.py", "line": 2, "severity": "high", "claim": "One is wrong."}', planner='answer("Seen.")'
    )
    seat = sit(columns=40, NO_COLOR="1", PILOTAGE_MODE="auto", PILOTAGE_BUDGET="1")
    seat.says("/review", "[l]ater")
    seat.says("k", "Unit 1 of 1")
    seat.says("a", "/fix mends")
    seat.says("/fix", "Done.")
    seat.sees("step 1 · 110 tok · $0.0003/$1.00 · auto")
    listed = seat.says("/cost", "Total") + seat.sees("$0.0006")

    assert "One is wrong." in model.prompts("planner")[0]
    assert "reviewer\n" in listed
    assert not re.search(rb"\x1b\[(\d+;)*(3\d|4[0-8]|9\d)(;\d+)*m", seat.raw)


def test_bad_input_is_explained_and_the_prompt_lives_on(repo, sit):
    repo["calc.py"] = "x = 1\n"
    seat = sit()
    assert "No model to use" in seat.text
    for line, expected in {
        "/dif": "Did you mean /diff?",
        "/mode fast": "Write: /mode [guided | manual | critic | auto]",
        "/budget -1": "Write: /budget [daily] [USD]",
        "/accept": "No plan is under discussion",
        "/remember": "needs more",
        "!": "The command is empty",
        "@gone.png": "There is no file",
        "/diff": "There is no task yet",
        "/todo x": "Type it as a task",
        "\x15/resume": "There is no run here yet",
        "/model anthropic/x": "needs ANTHROPIC_API_KEY",
        "/memento add ../secret": "outside the repository",
        "@calc.py": "pinned calc.py",
        "/memento": "Pinned for the next task: calc.py",
        "mend @./calk.py": "Did you mean calc.py?",
        "": "No model to use",
    }.items():
        seat.says(line, expected)
    seat.sees("mend @./calk.py")  # a message that found no run is offered again
    repo["pilotage.toml"] = "oops"
    seat.says("", "not valid TOML")
    seat.sees("mend @./calk.py")
    seat.type("\x15/quit\r")
    assert seat.ends() == 0


def test_history_is_private_and_no_foreign_text_controls_the_terminal(repo, model, sit):
    repo.add({f"evil{NASTY}.py": "def evil(): ...\n", "good.py": "def evidence(): ...\n"})
    model.script(planner=f"# {NASTY}\nanswer({NASTY!r})")
    first = sit(PILOTAGE_MODEL=f"openai/x{NASTY}", PILOTAGE_MODE="auto")
    first.type("@evi")
    first.sees("good.py")
    first.type("\t")
    first.says("\r\x1b[200~two\rlines\u202e\x1b[201~", "Done.")
    [history] = Path(os.environ["PILOTAGE_HOME"]).glob("trees/*/history")
    assert (history.stat().st_mode & 0o777, "+@good.py:evidence two\n+lines" in history.read_text()) == (0o600, True)

    history.write_text(f"\n# then\n+recalled{NASTY}\n")
    second = sit()
    second.type("\x1b[A")
    second.sees("u202e")

    assert "openai/x\\x1b]0;title\\x07\\u202e" in first.text
    assert not any(each.encode() in first.raw + second.raw for each in ("\x1b]", "\x07", "\u202e"))


def test_a_running_check_shows_its_progress_and_can_be_skipped_or_changed(buggy, model, sit):
    seat = sit()
    seat.says("/mode auto", "The mode is auto")
    seat.says("/checks grep -q '[*]' calc.py || exit; sleep 600", "The checks:")
    seat.says("mend it", "s): grep")
    assert "not run:" in seat.says("/skip", "Changed but unverified")
    seat.says("/skip", "No check is running")

    seat.says("/retry", "s): grep")
    assert "passed: true" in seat.says("/checks true", "Done.")
