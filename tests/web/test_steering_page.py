"""Steering in a real browser: the person's words, going back, limits, and being called."""

import threading
from contextlib import closing

from playwright.sync_api import expect

from pilotage import places
from pilotage.store.database import Database
from tests.conftest import wait_for
from tests.endpoint import Reply
from tests.web.serving import CART, PLAN
from tests.web.using import answer, confirm, ends, go, is_sound, press, sees, show, start

LOOK = 'memento(read("cart.py"), "cart")\nkeep_going("look")'


def test_words_are_seen_edited_and_withdrawn_and_a_prompt_edit_lasts_only_if_asked(visit, repo, model):
    model.script(planner=[LOOK, 'ask("First?")', LOOK, 'ask("Second?")', LOOK, 'ask("Third?")', "answer('Over.')"])
    page = visit("phone")
    start(page, "Look at the cart")
    sees(page.locator(".gate"), "First?")
    for kind, text in (("note", "Never delete util.py"), ("note", "Be brief"), ("TODO", "Tell the shop")):
        page.get_by_label("A note or a TODO").fill(text)
        press(page, f"Add {kind}")
        expect(page.get_by_label("A note or a TODO")).to_have_value("")

    def rewrite_memento(call, question, lasts):
        go(page, "log")
        exchange = page.locator(".call", has_text=f"{call}. Planner")
        exchange.locator("summary").first.click()
        press(exchange, "Edit and run on")
        box = page.get_by_role("dialog")
        box.get_by_text("Memento", exact=True).click()
        box.get_by_role("textbox", name="Memento").fill("MY OWN MEMENTO")
        box.get_by_label("Keep these changes").set_checked(lasts)
        is_sound(page, "retry")
        confirm(page, "Run on from here")
        sees(page.locator(".gate"), question)
        return ["MY OWN MEMENTO" in prompt for prompt in model.prompts("planner")[-2:]]

    assert rewrite_memento(2, "Second?", lasts=False) == [True, False]
    assert rewrite_memento(4, "Third?", lasts=True) == [True, True]

    go(page, "pinboard")
    page.get_by_role("searchbox").fill("shipping")
    press(page, "cart.py:shipping")
    sees(page, "Memento replaced in every call of the planner")
    expect(page.get_by_role("button", name="Withdraw: cart.py:shipping")).to_be_visible()
    is_sound(page, "words")
    press(page, "Edit: Never delete util.py")
    page.get_by_role("dialog").get_by_role("textbox").fill("Never delete cart.py")
    confirm(page, "Save")
    for text in ("Be brief", "Tell the shop", "MY OWN MEMENTO", "cart.py:shipping"):
        press(page, f"Withdraw: {text}")
        confirm(page, "Withdraw")
        expect(page.get_by_role("button", name=f"Withdraw: {text}")).to_have_count(0)

    press(page, "Mode: Guided")
    page.get_by_role("radio", name="Unattended").check()
    is_sound(page, "modes")
    confirm(page, "Set the mode")
    sees(page, "Mode: Unattended")
    go(page, "timeline")
    page.get_by_label("Your own answer").fill("Yes")
    answer(page, "Answer")
    ends(page, "Done")
    prompt = model.prompts("planner")[-1]
    assert "Never delete cart.py" in prompt
    assert [
        text for text in ("util.py", "Be brief", "Tell the shop", "MY OWN", "cart.py:shipping") if text in prompt
    ] == []


def test_a_conflict_shows_the_clashing_lines_and_what_stayed_can_be_undone_later(visit, repo, model):
    model.script(planner=f'write("new.py", "NEW = 1\\n")\n{PLAN.strip("`python")}')
    run = repo.json("run", "Count quantities", "--auto").status["run"]
    written = repo["cart.py"]
    repo["cart.py"] = written.replace("item.quantity", "item.count").replace("return 12", "return 15")
    page = visit("phone")
    show(page, run)

    press(page, "Undo")
    press(page.get_by_role("dialog"), "Undo")
    clash = page.get_by_role("dialog", name="Some files are in the way")
    expect(clash.locator(".added code")).to_have_text(["    return sum(item.price * item.count for item in items)"])
    is_sound(page, "conflict")
    confirm(page, "Undo the rest")
    ends(page, "Partly undone")
    assert "new.py" not in repo
    is_sound(page, "partly-undone")

    repo["cart.py"] = written
    press(page, "Undo the rest")
    confirm(page, "Undo")
    ends(page, "Undone")
    sees(page, "Step 1: cart.py")
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)
    assert repo["cart.py"] == CART

    model.script(planner="answer('Nothing to do.')")
    press(page, "Retry from here")
    task = page.get_by_role("dialog").get_by_role("textbox", name="Task")
    task.fill("")
    page.get_by_label("A note for every later prompt").fill("No new files")
    press(page, "Run on from here")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("empty")
    task.fill("Count them")
    confirm(page, "Run on from here")
    ends(page, "Done")
    expect(page.locator(".branch > summary")).to_contain_text("saying “No new files”")
    is_sound(page, "branch")

    go(page, "log")
    page.get_by_text("4. Planner").click()
    press(page, "Edit and run on")
    page.get_by_role("textbox", name="The reply").fill('print(read("crat.py"))')
    confirm(page, "Run on from here")
    press(page, "Mend it")
    expect(page.get_by_role("textbox", name="The reply")).to_have_value('print(read("crat.py"))')
    page.get_by_role("textbox", name="The reply").fill('answer("My own word.")')
    confirm(page, "Run on from here")
    sees(page.locator(".outcome"), "My own word.")
    assert model.roles == ["planner", "coder", "summarizer", "planner"]


def test_resuming_names_the_daily_budget_and_raises_no_other_limit(visit, server, repo, model, user_settings):
    user_settings("daily_budget = 0.0001")
    model.script(planner=[Reply("No such model.", status=404), "answer('It is sound.')"])
    run = repo.json("run", "Is the cart sound?").status["run"]
    page = visit("phone")
    show(page, run)
    ends(page, "Stopped")
    is_sound(page, "stopped")
    press(page, "Resume")
    expect(page.get_by_role("dialog")).to_contain_text("change daily_budget in")
    is_sound(page, "daily-budget")
    page.get_by_label("Daily budget, in $").fill("5")
    confirm(page, "Resume")
    press(page, "Use another model")
    page.get_by_label("The model, as litellm names it").fill("openai/gpt-4.1-mini")
    confirm(page, "Resume")
    ends(page, "Done")
    assert [each["options"] for each in server.events(run).values() if each["type"] == "run_resumed"] == [
        {"daily_budget": 5},
        {"model": "openai/gpt-4.1-mini"},
    ]


def test_an_old_token_is_dead_though_the_port_is_taken_and_does_not_replace_the_new(visit, server, repo):
    page = visit("desktop")
    sees(page, "No runs yet.")

    said = repo.cli("serve", "--new-token", "--port", str(server.port)).err

    sees(page, "The access token is missing or out of date.")
    page.goto(new := said.split()[-1])
    sees(page, "No runs yet.")
    page.wait_for_function("token => localStorage.token === token", arg=new.partition("#token=")[2])
    with page.expect_response(lambda response: response.status == 401):
        page.goto(server.url)
    page.reload()
    sees(page, "No runs yet.")


def test_a_waiting_run_is_listed_first_and_calls_the_person_once(visit, server, repo, model):
    waiting = repo.json("exec", repo.plan('write("a", "1")')).status["run"]
    ended = repo.exec("print(1)").status["run"]
    with closing(Database(places.home())) as database:
        first, *rest = (stored.event for stored in database.events(ended))
        for _ in range(50):
            last = database.create_run(repo.root, first)
            for event in rest:
                last = database.append(last.run, last.seq, event)
    page = visit("desktop")
    expect(page).to_have_title("(1) Pilotage")
    expect(page.locator("tbody tr a").first).to_have_attribute("href", f"#/runs/{waiting}")

    # A headless browser always has the focus, and shows no notification.
    page.evaluate("""() => {
      document.hasFocus = () => false;
      window.calls = [];
      window.Notification = class extends EventTarget {
        static permission = "default";
        static requestPermission = async () => (Notification.permission = "granted");
        constructor(title, { body }) { super(); calls.push(Object.assign(this, { title, body })); }
        close() { this.isClosed = true; }
      };
    }""")
    press(page, "Notify me")
    release = threading.Event()
    model.script(planner=lambda _: (release.wait(90), 'ask("Which colour?")')[1])
    run = server.send("start", task="Paint it")
    sees(page, "is at work on these files")
    expect(page.get_by_role("button", name="Start")).to_be_disabled()
    release.set()

    expect(page).to_have_title("(2) Pilotage")
    assert page.evaluate("calls.map(({ title, body }) => [title, body])") == [["A question:", "Paint it"]]
    page.evaluate("calls[0].dispatchEvent(new Event('click'))")
    sees(page.locator(".gate"), "Which colour?")
    server.send("answer", run=run, gate="g1", approved=True, text="red")
    wait_for(lambda: page.evaluate("calls.map(call => call.isClosed)") == [True])
