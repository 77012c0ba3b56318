"""Reviews on the page, in a real browser."""

import json

from playwright.sync_api import expect

from tests.web.using import go, is_sound, press, sees, start

FINDING = {"path": "cart.py", "line": 5, "severity": "high", "claim": "Quantity may be missing.", "fix": "Default it."}
REVIEW_FLOW = '[[steps]]\nlabel = "Look"\ntype = "review"\nprompt = "Is the cart sound?"\ncontext = false\n'


def test_a_finding_is_edited_on_a_phone(visit, repo, model):
    repo["cart.py"] = repo["cart.py"].replace("item.price", "item.price * item.quantity")
    model.script(reviewer=json.dumps(FINDING))
    page = visit("phone")
    start(page, "", "Review")
    press(page, "Edit f1")
    page.get_by_label("Claim").fill("Old carts have no quantity.")
    press(page, "Save and keep")
    sees(page, "Fix those kept")
    is_sound(page)
    assert repo.json("findings").of("finding")[0]["claim"] == "Old carts have no quantity."


def test_foreign_text_stays_text_and_a_finished_review_shows_its_prompt_and_notes(visit, server, repo, model):
    markup = f"<img src=/x><b>bold</b> ![pic](http://127.0.0.1:{server.port}/y) [link](javascript:alert(1))"
    model.script(reviewer=f"## Verdict\n**Sound.** {markup}\n\nDigest: fine\n{json.dumps(FINDING | {'claim': markup})}")
    page = visit("desktop")
    page.get_by_role("radio", name="Workflow").check()
    page.get_by_role("combobox", name="Workflow").select_option("")
    page.get_by_role("textbox", name="The workflow, as TOML").fill(REVIEW_FLOW)
    page.get_by_role("textbox", name="Task").fill(markup)
    press(page, "Start")
    expect(page.locator(".gate .prose strong")).to_have_text("Sound.")
    expect(page.locator(".finding strong")).to_have_text(markup)
    assert page.locator("main :is(img, b), .prose a").count() == 0
    press(page, "Discard all")
    sees(page, "1 discarded")
    page.get_by_label("Notes for the later steps").fill("Keep it small.")
    press(page, "Go on")
    expect(page.locator(".outcome")).to_be_visible()
    go(page, "review")
    expect(page.locator(".review")).to_contain_text("Is the cart sound?")
    expect(page.locator(".review")).to_contain_text("Keep it small.")
