"""Reviews on the page, in a real browser."""

import json

from playwright.sync_api import expect

from tests.endpoint import Reply
from tests.web.using import go, is_sound, press, sees, start

FINDING = {"path": "cart.py", "line": 5, "severity": "high", "claim": "Quantity may be missing.", "fix": "Default it."}
REVIEW_FLOW = '[[steps]]\nlabel = "Look"\ntype = "review"\nprompt = "Is the cart sound?"\ncontext = false\n'


def test_a_finding_is_edited_on_a_phone(visit, server, repo, model):
    repo["cart.py"] = repo["cart.py"].replace("item.price", "item.price * item.quantity")
    model.script(reviewer=json.dumps(FINDING))
    page = visit("phone")
    start(page, "", "Review")
    server.await_idle()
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


def test_a_large_change_is_read_group_by_group_on_a_phone_and_a_second_tap_keeps_what_is_kept(
    visit, server, repo, model
):
    files = {f"m{n}.py": f"def f{n}():\n    x = {n}\n    return x\n" for n in range(1, 7)}
    repo.add(files).commit()
    repo.add({path: text.replace("x = ", "x = 10 + ") for path, text in files.items()})
    groups = [
        {"group": "First half", "units": "u1-u3"},
        {"group": "Second half", "units": "u4-u6", "what": "Ten more."},
    ]
    model.script(reviewer="\n".join(map(json.dumps, [FINDING | {"path": "m5.py", "line": 2}, *groups])))
    page = visit("phone")
    start(page, "", "Review")
    server.await_idle()
    sees(page, "Group 1 of 2")
    expect(page.locator(".finding")).to_have_count(0)

    press(page, "Accept and go on")

    sees(page, "Ten more.")
    expect(page.get_by_role("navigation", name="Groups")).to_contain_text("Accepted")
    expect(page.locator(".code:has(+ .finding) .row").last).to_contain_text("x = 10 + 5")
    keep = page.get_by_role("button", name="Keep f1")
    left = keep.bounding_box()["x"]
    for _ in range(2):
        with page.expect_response("**/api/commands"):
            keep.tap()
        expect(keep).to_have_attribute("aria-pressed", "true")
    assert keep.bounding_box()["x"] == left
    is_sound(page)
    page.reload()
    press(page, "Back")
    page.get_by_text("m1.py").first.click()
    press(page, "Undo accept u1")
    expect(page.get_by_role("button", name="Accept u1", exact=True)).to_be_visible()
    listed = repo.json("findings")
    assert (listed.of("finding")[0]["status"], len(listed.of("unit"))) == ("kept", 4)

    repo.git("checkout", "-qb", "elsewhere")
    press(page, "Fix those kept")
    expect(page.get_by_role("dialog")).to_contain_text("but elsewhere is checked out")


def test_a_review_that_failed_or_had_nothing_to_see_does_not_say_no_findings_and_a_fix_is_linked(
    visit, server, repo, model
):
    repo.git("branch", "-M", "main")
    repo.git("checkout", "-qb", "work")
    repo["cart.py"] = repo["cart.py"].replace("item.price", "item.price * item.quantity")
    repo.commit()
    model.script(reviewer=Reply("no", status=401))
    failed = repo.json("flow", "security", "look").status["run"]
    page = visit("desktop")
    start(page, "", "Review")
    server.await_idle()
    sees(page, "Nothing differs from HEAD.")
    expect(page.get_by_text("No findings")).to_have_count(0)

    model.script(reviewer=json.dumps(FINDING), planner='answer("It cannot be missing.")')
    press(page, "Review all since main")
    sees(page, FINDING["claim"])
    server.await_idle()
    fixing = repo.json("findings", "--fix", "f1", "--auto").status["run"]
    expect(page.get_by_role("link", name="See the fixing run")).to_have_attribute("href", f"#/runs/{fixing}")

    page.goto(f"{page.url.partition('#')[0]}#/runs/{failed}/review")
    sees(page, "The review failed")
    expect(page.get_by_text("No findings")).to_have_count(0)
