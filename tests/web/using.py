"""What a person does on the page."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def go(page, tab):
    """On a wide screen the pinboard is always in sight, and has no tab."""
    if (link := page.locator(f"nav .to-{tab}")).is_visible() or tab != "pinboard":
        link.click()


def sees(page, text):
    expect(page.get_by_text(text).filter(visible=True).first).to_be_visible()


def is_sound(page):
    found = Axe().run(page, options={"resultTypes": ["violations"]}).response["violations"]
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    assert [(each["id"], each["nodes"][0]["html"]) for each in serious] == []
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]


def start(page, task, kind="Task"):
    page.get_by_role("link", name="Pilotage").click()
    page.get_by_role("radio", name=kind).check()
    page.get_by_role("textbox", name="Task").fill(task)
    press(page, "Start")
