"""Gates, answered in a real browser at the size of a phone."""

import json
import os
import re
from typing import get_args

import pytest
from playwright.sync_api import expect

from pilotage.engine.approvals.kinds import AnyGate
from tests.conftest import wait_for
from tests.web.serving import CART
from tests.web.using import answer, confirm, ends, go, is_sound, press, sees, show, start

TOUR = """\
# Ask for the limit, then tidy up
limit = ask("How many retries?", ["3", "5", "10"])
print(read("private/notes").text)
shell("rm -r build")
shell("touch ~/new")
write("limits.py", f"RETRIES = {limit}\\n")
"""
FINDING = {"path": "limits.py", "line": 1, "severity": "high", "claim": "Nothing reads it.", "fix": "Use it."}
REVIEW = '[[steps]]\nlabel = "Look"\ntype = "review"\nprompt = "Is the cart sound?"\ncontext = false\n'


@pytest.fixture
def home(tmp_path, monkeypatch):
    """It comes before the server, which inherits it."""
    (tmp_path / "user").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "user"))


@pytest.mark.usefixtures("home", "committer", "sandbox")
def test_every_kind_of_gate_is_answered_as_the_person_meant_it(visit, server, repo, model, user_settings):
    user_settings('mode = "manual"\n[[policies]]\ntool = "read"\npath = "private/*"\ndecision = "request"\n')
    repo.add({"private/notes": "hello\n", "Makefile": "test:\n\ttest ! -e limits.py\n"}).commit()
    repo["build/a"] = "not committed\n"
    model.script(planner=[TOUR, '# Set it aside\ncontest("make", "The task asks for this file.")'])
    model.script(reviewer=f"The limit is **unused**.\n{json.dumps(FINDING)}")
    page, seen = visit("phone"), []

    def at(kind):
        gate = next(each for each in get_args(AnyGate) if each.kind == kind)
        expect(page.locator(".gate-head h2")).to_have_text(gate.offer.title)
        main = page.locator(".gate .answer button.primary")
        expect(main).to_be_enabled()
        is_sound(page, f"gate-{kind}")
        box = main.bounding_box()
        assert box["height"] >= 44 and box["y"] + box["height"] <= 844
        seen.append(gate)

    start(page, "Set the number of retries")
    at("plan")
    expect(page.locator(".gate .purpose")).to_have_text("Ask for the limit, then tidy up")
    answer(page, "Approve")
    at("question")
    page.get_by_label("Your own answer").fill("2")
    answer(page, "Answer")
    at("tool")
    answer(page, "Approve")

    at("command")
    press(page, "Edit")
    page.get_by_label("The command").fill("")
    press(page, "Always allow")
    expect(page.locator("#notice")).to_contain_text("empty")
    page.get_by_label("The command").fill("ls build")
    expect(page.locator("#notice")).to_be_empty()
    answer(page, "Approve")
    at("unsandboxed")
    answer(page, "Reject")
    at("change")
    answer(page, "Approve")
    at("checks")
    answer(page, "Approve")
    at("plan")
    answer(page, "Approve")
    at("contest")
    answer(page, "Approve")
    ends(page, re.compile("Done|Changed but unverified"))
    assert (repo["limits.py"], "build/a" in repo, "ls build" in model.prompts("planner")[1]) == (
        "RETRIES = 2\n",
        True,
        True,
    )

    show(page, server.send("start", flow=REVIEW))
    at("review")
    press(page, "End the run")
    confirm(page, "Cancel")
    answer(page, "Go on")
    ends(page, "Done")

    server.await_idle()
    show(page, repo.json("split", "--no-model").status["run"])
    at("series")
    press(page, "Reject")
    confirm(page, "Cancel")
    answer(page, "Approve")
    ends(page, re.compile("Done|Changed but unverified"))
    assert repo.git("status", "--short") == ""

    start(page, "/remember-everywhere Never use tabs.")
    at("rule")
    answer(page, "Approve")
    ends(page, "Done")
    assert "Never use tabs." in repo["../home/AGENTS.md"]

    server.await_idle()
    cut_short = repo.plan('shell("echo x >> log; test $(wc -l < log) = 2 || { kill -INT $PPID; sleep 60; }")')
    process = repo.spawn(
        "--json", "exec", cut_short, "--auto", "--allow", "*", env=os.environ | {"PILOTAGE_SANDBOX": "0"}
    )
    show(page, json.loads(process.communicate(timeout=90)[0].splitlines()[-1])["run"])
    ends(page, "Interrupted")
    press(page, "Resume")
    at("interrupted")
    press(page, "Reject")
    sees(page, "End the run?")
    confirm(page, "End the run")
    ends(page, "Not done")
    assert (repo["log"], set(seen)) == ("x\n", set(get_args(AnyGate)))


def test_unsent_choices_edits_and_notes_outlast_a_reload_back_and_escape(visit, repo):
    repo["cart.py"] = before = CART.replace("def subtotal", "# a\rb\ndef subtotal")
    edits = ":e cart.py\n:6s/item.price/item.cost/\n:18s/, 2)/, 1)/"
    run = repo.json("exec", repo.plan(f"edit({edits!r})")).status["run"]
    page = visit("phone")
    show(page, run)
    lines, note = page.get_by_label("The lines that this hunk leaves"), page.get_by_label("A note (optional)")
    first, second = (page.get_by_role("group", name=f"Hunk {number}") for number in (1, 2))

    press(second, "Leave out")
    note.fill("Keep the rounding.")
    press(first, "Edit")
    lines.fill(typo := lines.input_value().replace("item.cost", "item.cost * (2"))
    page.keyboard.press("Escape")
    sees(page, "Edit not used yet")
    page.go_back()
    sees(page, "New run")
    page.go_forward()
    expect(note).to_have_value("Keep the rounding.")
    page.reload()
    expect(note).to_have_value("Keep the rounding.")
    press(first, "Edit")
    expect(lines).to_have_value(typo)
    confirm(page, "Use these lines")

    press(page, "Approve 1 of 2 hunks")
    sees(page, "Your lines have a fault")
    is_sound(page, "typo")
    confirm(page, "Cancel")
    press(first, "Edit")
    lines.fill(lines.input_value().replace("(2", "2"))
    confirm(page, "Use these lines")
    answer(page, "Approve 1 of 2 hunks")
    ends(page, "Not done")  # leaving out a hunk ends a plan of one's own
    assert repo["cart.py"] == before.replace("item.price", "item.cost * 2")
    sees(page, "Keep the rounding.")


def test_a_gate_that_is_answered_elsewhere_closes_its_dialog_and_keeps_what_was_typed(visit, repo):
    run = repo.json("exec", repo.plan('write("a", "1\\n")')).status["run"]
    page = visit("phone")
    show(page, run)
    press(page.get_by_role("group", name="Hunk 1"), "Edit")
    page.get_by_label("The lines that this hunk leaves").fill("my own line\n")

    assert repo.cli("answer", "--approve").code == 0

    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.get_by_role("region", name="Not sent")).to_contain_text("my own line")
    ends(page, "Paused")
    is_sound(page, "closed-elsewhere")


def test_a_press_is_not_lost_to_news_that_comes_before_it_ends(visit, repo):
    run = repo.json("exec", repo.plan('write("a", "1\\n")')).status["run"]
    page = visit("desktop")
    show(page, run)
    expect(page.get_by_role("button", name="Approve")).to_be_enabled()
    log = page.locator("nav .to-log")
    log.hover()
    # The page's timers are slowed, so that the press is a short one however busy the machine is.
    page.evaluate("() => { const real = setTimeout; window.setTimeout = (work, ms = 0) => real(work, 15 * ms); }")

    page.mouse.down()
    with page.expect_response(lambda response: response.url.endswith(run)):
        assert repo.cli("answer", "--approve").code == 0
    page.evaluate("async () => { for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame); }")
    page.mouse.up()

    expect(log).to_have_attribute("aria-current", "page")
    expect(page.get_by_role("img", name="needs you")).to_have_count(0)


def test_a_second_tap_does_nothing_and_a_long_diff_keeps_its_place(visit, repo):
    repo.add({f"m{number}.py": "".join(f"v{line} = {line}\n" for line in range(300)) for number in range(4)})
    edits = "".join(f":e m{number}.py\n:%s/v/w/\n" for number in range(4))
    run = repo.json("exec", repo.plan(f"edit({edits!r})")).status["run"]
    page = visit("phone")
    show(page, run)

    # Both taps are made in the page, as a busy machine could put a second between two that are made from here.
    label_after_two_taps = """async (button) => {
      const { x, y, width, height } = button.getBoundingClientRect();
      const at = { clientX: x + width / 2, clientY: y + height / 2, bubbles: true, detail: 1 };
      for (const _ of [1, 2]) {
        document.elementFromPoint(at.clientX, at.clientY).dispatchEvent(new MouseEvent("click", at));
        await new Promise((resolve) => setTimeout(resolve, 400));
      }
      return button.textContent;
    }"""
    toggle = page.get_by_role("group", name="Hunk 1").get_by_role("button", name="Leave out")
    toggle.click(trial=True)  # it is in sight, and stands still
    assert toggle.evaluate(label_after_two_taps) == "Take"

    page.locator(".file").nth(2).evaluate("file => file.scrollIntoView()")
    line = page.locator(".file").nth(2).locator(".removed", has_text="v50 = 50")
    # Rows are laid out as they come into sight, which moves those below them.
    stays_in_the_middle = """async (row) => {
      row.scrollIntoView({ block: "center" });
      const { top } = row.getBoundingClientRect();
      for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame);
      return Math.abs(row.getBoundingClientRect().top - top) < 2;
    }"""
    wait_for(lambda: line.evaluate(stays_in_the_middle))
    expect(line).to_be_in_viewport()
    go(page, "log")
    go(page, "timeline")
    expect(line).to_be_in_viewport()
