"""The page in a real browser, used as a person would."""

import pytest
from playwright.sync_api import expect

from tests.engine import leftover_shop
from tests.web.serving import CART, PLAN
from tests.web.using import answer, confirm, ends, go, is_sound, press, sees, start


def go_back_twice(page, model):
    go(page, "log")
    page.get_by_text("3. Planner").click()
    press(page, "Edit and run on")
    page.get_by_role("dialog").get_by_role("textbox", name="Task").fill("Count quantities, and say so")
    page.get_by_role("dialog").get_by_text("Memento", exact=True).click()
    page.get_by_label("Drop “Memento”").check()
    is_sound(page)
    confirm(page, "Run on from here")
    sees(page.locator(".gate"), "Second try.")
    before, after = model.prompts("planner")[1:]
    assert ("# Memento" in before, "# Memento" in after, "and say so" in after) == (True, False, True)

    page.get_by_role("button", name="Retry from here").first.click()
    page.get_by_label("A note for every later prompt").fill("Close the TODO.")
    confirm(page, "Run on from here")
    sees(page.locator(".gate"), "Both are done.")
    sees(page, "3 branches")
    assert "Close the TODO." in model.prompts("planner")[-1]
    answer(page, "Approve")
    expect(page.locator(".outcome h2")).to_have_text("Done")
    go(page, "changes")
    sees(page, "1 file, 1 hunk")


def test_a_whole_run_is_steered_from_the_page(visit, server, repo, model):
    closing = "close_todo(1)\nanswer('Both are done.')"
    model.script(planner=[PLAN, "answer('First try.')", "answer('Second try.')", closing])
    page = visit("desktop")
    page.get_by_role("combobox", name="Mode", exact=True).select_option("manual")
    assert "token" not in page.url
    start(page, "Count quantities in the cart, so that two of a kind cost twice as much as one")

    press(page.locator(".gate"), "Edit")
    plan = page.get_by_role("textbox", name="The plan", exact=True)
    plan.fill(plan.input_value().replace("Count each", "Multiply by each"))
    page.get_by_role("textbox", name="A note or a TODO").fill("Tell the shop")
    press(page, "Add TODO")
    sees(page, "Your TODO")
    is_sound(page)
    answer(page, "Approve")

    expect(page.locator(".gate .added mark").first).to_have_text("* item.quantity")
    assert "Multiply by each" in model.prompts("coder")[0]
    sees(page, "→ cart.py:4-5")
    page.keyboard.type("jjn")
    is_sound(page)

    server.stop(kill=True)
    sees(page, "Reconnecting")
    server.start()
    answer(page, "Approve 1 of 2 hunks")
    sees(page.locator(".gate"), "First try.")
    assert repo["cart.py"] == CART.replace("item.price", "item.price * item.quantity")
    expect(page.get_by_text("Your TODO")).to_have_count(1)

    go_back_twice(page, model)

    page.get_by_role("link", name="All runs").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    is_sound(page)
    page.get_by_role("link", name="Count quantities").click()
    press(page, "Undo")
    confirm(page, "Undo")
    ends(page, "Undone")
    assert repo["cart.py"] == CART


def test_a_terminals_run_is_curated_and_answered_and_a_second_device_is_told(visit, server, repo):
    plan = 'colour = ask("Colour?", ["red", "blue"])\nwrite("a", colour + "\\n")'
    run = repo.json("exec", repo.plan(plan)).status["run"]
    phone, asleep = visit("phone"), visit("desktop")
    for page in (phone, asleep):
        page.get_by_role("link", name="exec").click()
    asleep.get_by_label("red").check()
    asleep.route(f"**/api/runs/{run}", lambda route: route.abort())

    go(phone, "pinboard")
    phone.get_by_role("searchbox").fill("SHIP")
    press(phone, "cart.py:shipping")
    press(phone, "Unpin cart.py:shipping")
    expect(phone.get_by_role("button", name="Pin cart.py:shipping", exact=True)).to_be_visible()
    is_sound(phone)
    go(phone, "timeline")
    phone.get_by_label("blue").check()
    answer(phone, "Answer")
    sees(phone, "Write this change?")

    press(asleep, "Answer")
    sees(asleep, "Gate g1 was already approved elsewhere, so your answer was not recorded.")

    press(phone.locator(".gate"), "Edit")
    phone.get_by_role("dialog").get_by_role("textbox").fill("navy\n")
    confirm(phone, "Use these lines")
    press(phone, "Approve")
    expect(phone.locator(".outcome h2")).to_have_text("Done")
    assert repo["a"] == "navy\n"
    assert [(each["tag"], each["pinned"]) for each in repo.json("memento").of("entry")] == [("cart.py:shipping", False)]


def test_an_address_without_a_token_is_explained_and_foreign_text_stays_text(visit, server, repo):
    page = visit("desktop", f"http://127.0.0.1:{server.port}/")
    sees(page, "Open the address that `pilotage serve` printed.")
    page.goto(server.url)
    sees(page, "No runs yet.")
    run = repo.json("exec", repo.plan(r'write("a", "ok \u202e\x1b[2J\u200b <i>x</i>\n")')).status["run"]
    page.goto(f"http://127.0.0.1:{server.port}/#/runs/{run}")
    expect(page.locator(".gate .added code")).to_have_text("ok U+202EU+001B[2JU+200B <i>x</i>")


@pytest.mark.parametrize("size", ["desktop", "phone"])
def test_a_running_check_is_skipped_or_changed_and_the_evidence_is_shown(server, visit, user_settings, sandbox, size):
    user_settings('mode = "auto"\nchecks = ["sleep 600"]')
    page = visit(size)
    start(page, "Count quantities")
    sees(page, "s): sleep 600")
    is_sound(page)
    if size == "phone":
        press(page, "Skip this check")
        sees(page, "Changed but unverified")
        sees(page, "sleep 600 (it was skipped by the user)")
    else:
        press(page, "Change the checks")
        page.get_by_label("Commands, one a line").fill("test -e cart.py")
        press(page, "Run these")
        expect(page.locator(".outcome.done .evidence")).to_contain_text("test -e cart.py")
    is_sound(page)


def test_the_log_shows_a_models_thinking(visit, model):
    model.script(planner='<think>Is it a question?</think>answer("It is sound.")')
    page = visit("desktop")
    start(page, "Is the cart sound?")
    go(page, "log")
    page.get_by_text("1. Planner").click()
    sees(page, "Is it a question?")


def test_leftovers_are_taken_at_the_gate_and_left_after_the_end(visit, repo, monkeypatch, user_settings):
    leftover_shop.shop(repo, monkeypatch, user_settings)
    repo["wide.py"] = "x.total()\n".encode("utf-16")
    assert repo.json(*leftover_shop.RENAME).code == 3
    page = visit("phone")
    page.get_by_text("rename cart.py").click()
    press(page, "Take leftover 1")
    answer(page, "Approve")
    sees(page, "2 leftovers in code are open.")
    press(page, "Leave leftover 2")
    is_sound(page)
    page.get_by_label("Leave all the rest").check()
    page.get_by_label("Do without these files").check()
    press(page, "Go on")
    expect(page.locator(".outcome h2")).to_have_text("Done")
    assert repo["use.py"] == leftover_shop.USE.replace("x.total", "x.amount")
