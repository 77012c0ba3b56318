"""What a person does on the page."""

import os
import re
import time
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect


def press(page, name):
    page.get_by_role("button", name=name, exact=True).and_(page.locator(":not([aria-busy])")).last.click()


def confirm(page, name):
    """Press a button of the topmost dialog, and wait until all dialogs are gone."""
    press(page.get_by_role("dialog").last, name)
    expect(page.locator("dialog")).to_have_count(0)  # one that is closed keeps its fields for a moment


def answer(page, name):
    """Press a button of the open gate, and wait until that gate is gone."""
    gate = page.locator(".gate-head .quiet").inner_text()
    press(page.locator(".gate"), name)
    expect(page.locator(".gate-head").get_by_text(gate, exact=True)).to_have_count(0)


def go(page, tab):
    """On a wide screen the pinboard is always in sight, and has no tab."""
    if tab != "pinboard" or page.viewport_size["width"] <= 1000:
        page.locator(f"nav .to-{tab}").click()
        expect(page.locator(f"nav .to-{tab}")).to_have_attribute("aria-current", "page")


def sees(page, text):
    expect(page.get_by_text(text).filter(visible=True).first).to_be_visible()


def ends(page, outcome):
    expect(page.locator(".outcome h2")).to_have_text(outcome)


def is_sound(page, picture=""):
    """It can be used with a screen reader, fits the screen and names no flag. $PAGE_PICTURES gets a screenshot."""
    if picture and (folder := os.environ.get("PAGE_PICTURES")):
        page.screenshot(path=Path(folder, f"{picture}.png"))
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    # Looking takes a while, and a page that is drawn anew meanwhile can show a fault that it never had.
    deadline = time.monotonic() + 60
    while faults := _faults(page):
        assert time.monotonic() < deadline, faults


def _faults(page):
    # A button is dimmed for as long as its request takes.
    found = page.evaluate("""async () =>
      (await axe.run({ exclude: ["[aria-busy]"] }, { resultTypes: ["violations"] })).violations""")
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    faults = [f"{each['id']}: {each['nodes'][0]['html']}" for each in serious]
    if (width := page.evaluate("document.documentElement.scrollWidth")) != page.viewport_size["width"]:
        faults.append(f"it is {width} pixels wide")
    return faults + re.findall(r".* --[a-z].*|.*\bpilotage [a-z].*", page.locator("body").inner_text())


def start(page, task, kind="Task"):
    page.get_by_role("link", name="Pilotage").click()
    page.get_by_role("radio", name=kind).check()
    page.get_by_role("textbox", name="Task").fill(task)
    press(page, "Start")
    expect(page.locator(".run")).to_be_visible()


def show(page, run):
    page.evaluate("run => location.hash = `#/runs/${run}`", run)
    expect(page.locator(".figures code")).to_have_text(run)
