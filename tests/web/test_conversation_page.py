"""Conversations in a real browser."""

import base64
import sys

from playwright.sync_api import expect

from tests.endpoint import Reply
from tests.web.serving import CART, PLAN
from tests.web.using import answer, confirm, ends, go, is_sound, press, sees, start

PASTE = """async (field) => {
  const canvas = Object.assign(document.createElement("canvas"), { width: 240, height: 120 });
  Object.assign(canvas.getContext("2d"), { fillStyle: "teal" }).fillRect(20, 20, 200, 80);
  const clipboardData = new DataTransfer();
  const blob = await new Promise((resolve) => canvas.toBlob(resolve));
  clipboardData.items.add(new File([blob], "shot.png", { type: "image/png" }));
  field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
  return [...new Uint8Array(await blob.arrayBuffer())];
}"""
OPTIONS = "## Two options\n\n1. **Round** the total\n2. Count `quantity`\n\n<img src=/x> <b>as text</b>\n"


def say(page, text):
    """Send the next message, and wait for its run's page."""
    run = page.locator(".figures code").inner_text()
    page.get_by_label("Your next message").fill(text)
    press(page, "Send")
    expect(page.locator(".figures code")).not_to_have_text(run)


def test_a_follow_up_with_a_pasted_image_is_built_undone_and_committed(committer, visit, repo, model):
    model.script(planner=[Reply(f'answer("""{OPTIONS}""")'), PLAN, 'write("NOTES", "counted\\n")'])
    page = visit("phone")
    is_sound(page, "home")
    start(page, "Never use tabs. What could we improve?")
    expect(page.locator(".outcome strong")).to_have_text("Round")
    sees(page, "<img src=/x> <b>as text</b>")
    is_sound(page, "answer")

    message = page.get_by_label("Your next message")
    message.fill("The second option, as in this picture")
    pasted = bytes(message.evaluate(PASTE))
    expect(page.get_by_role("img", name="shot.png")).to_be_visible()
    page.reload()
    expect(page.get_by_role("img", name="shot.png")).to_be_visible()
    is_sound(page, "pasted")
    say(page, message.input_value())
    sees(page, "Write this change?")
    expect(page.get_by_role("img", name="shot.png")).to_have_js_property("naturalWidth", 240)
    answer(page, "Approve")
    ends(page, "Done")
    request = [each for each in model.requests if each["role"] == "planner"][-1]
    assert "Never use tabs." in request["user"] and base64.b64encode(pasted).decode() in str(request["body"])

    say(page, "Write it down")
    answer(page, "Approve")
    ends(page, "Done")
    say(page, "!echo '**one**' && cat NOTES")
    expect(page.locator(".outcome pre")).to_have_text("**one**\ncounted")
    sees(page, "Message 4 of 4")
    is_sound(page, "shared")
    go(page, "changes")
    sees(page, "2 files")
    press(page, "Undo message 3")
    confirm(page, "Undo")
    sees(page, "1 file, 2 hunks")
    is_sound(page, "conversation-diff")

    model.script(committer="Count quantities")
    press(page, "Commit")
    expect(page.get_by_label("Commit message")).to_have_value("Count quantities")
    page.get_by_label("Commit message").fill("Count each item's quantity")
    is_sound(page, "commit")
    confirm(page, "Commit")
    expect(page.get_by_role("button", name="Commit")).to_have_count(0)
    assert repo.git("show", "--format=%s", "--name-only").split("\n") == [
        "Count each item's quantity",
        "",
        "cart.py",
        "",
    ]
    page.get_by_role("link", name="All runs").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    is_sound(page, "list")


def test_a_plan_is_discussed_edited_and_accepted_and_commands_are_offered(visit, repo, model):
    repo[".claude/commands/audit.md"] = "---\ndescription: Look <b>hard</b>\n---\nAudit $ARGUMENTS for overflow.\n"
    plans = ["answer('1. Add a.py\\n2. Add b.py')", "answer('1. Add a.py\\n2. Add c.py')"]
    model.script(planner=[*plans, 'write("z.py", "Z = 1\\n")\nclose_todo(1)', "answer('No overflow.')"])
    page = visit("phone")
    page.get_by_label("Plan first").check()
    start(page, "Add two modules")
    sees(page, "Add b.py")
    say(page, "Rather c than b")
    sees(page.locator(".outcome"), "Add c.py")
    is_sound(page, "plan")
    press(page, "Edit the plan")
    page.get_by_role("textbox", name="The plan").fill("1. Add z.py")
    confirm(page, "Accept this plan")
    answer(page, "Approve")
    ends(page, "Done")
    assert (repo["z.py"], "Add z.py" in model.prompts("planner")[2], repo["cart.py"]) == ("Z = 1\n", True, CART)

    message = page.get_by_label("Your next message")
    message.fill("/comit")
    press(page, "Send")
    sees(page, "There is no command /comit.")
    message.fill("/")
    sees(page, "Look <b>hard</b>")
    is_sound(page, "commands")
    press(page, "/audit")
    say(page, f"{message.input_value()}cart.py")
    sees(page, "No overflow.")
    assert "Audit cart.py for overflow." in model.prompts("planner")[-1]

    say(page, "/remember Never use tabs.")
    answer(page, "Approve")
    ends(page, "Done")
    assert "Never use tabs." in repo["AGENTS.md"]


def test_an_answer_streams_and_a_server_is_on_the_pinboard(no_sandbox, visit, repo, model):
    serve = f"{sys.executable} -u -m http.server 0 -b 127.0.0.1"
    endless = Reply('answer("""It is **up**.\n\n' + "More.\n" * 6000, delay=0.02)
    model.script(planner=[f"start_process({serve!r})\nkeep_going()", endless])
    page = visit("desktop")
    start(page, "Serve the shop")
    answer(page, "Approve")
    expect(page.locator(".arriving strong")).to_have_text("up")
    press(page, "Pause")
    ends(page, "Paused")
    expect(page.locator(".arriving")).to_have_count(0)

    expect(page.locator(".pinboard a")).to_contain_text("http://")
    press(page, "Output of process 1")
    sees(page, "Serving HTTP")
    is_sound(page, "process")
    press(page, "Stop process 1")
    sees(page.locator(".pinboard"), "Stopped")
