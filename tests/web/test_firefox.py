"""The page's main path in Firefox, which Playwright drives only in a build of its own."""

import shutil

import pytest
from selenium import webdriver
from selenium.common import exceptions
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

from tests.conftest import need
from tests.web.serving import CART, PLAN

# The page may draw an element anew between finding and using it, or hold a control back for a moment.
PASSING = (
    exceptions.NoSuchElementException,
    exceptions.StaleElementReferenceException,
    exceptions.ElementNotInteractableException,
    exceptions.ElementClickInterceptedException,
)


@pytest.fixture
def firefox():
    need("firefox-esr", "geckodriver")
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    options.add_argument("--headless")
    options.set_preference("network.dns.native-is-localhost", True)  # it calls its makers' hosts as it starts
    with webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver"))) as driver:
        yield driver


def test_a_task_is_approved_followed_up_and_undone(firefox, server, repo, model):
    def use(xpath, action=lambda _: None):
        WebDriverWait(firefox, 90, 0.05, PASSING).until(lambda _: [action(firefox.find_element(By.XPATH, xpath))])

    def press(name, within=""):
        ready = "not(@disabled or @aria-busy or ancestor::fieldset[@disabled] or contains(@class, 'settling'))"
        use(f"{within}//button[. = '{name}' and {ready}]", lambda button: button.click())

    def write(label, text):
        use(f"//textarea[@aria-label = '{label}']", lambda field: field.send_keys(text))

    model.script(planner=[PLAN, "answer('It counts **quantities**.')"])
    firefox.get(server.url)
    write("Task", "Count quantities")
    press("Start")
    use("//mark[contains(., 'item.quantity')]")
    write("A note for the Planner (optional)", "Thanks")
    firefox.refresh()
    press("Approve")
    use("//h2[. = 'Done']")
    assert "item.quantity" in repo["cart.py"] and "Thanks" in model.prompts("planner")[1]

    write("Your next message", "What does it do now?")
    press("Send")
    use("//h1[. = 'What does it do now?']")
    use("//div[contains(@class, 'outcome')]//strong[. = 'quantities']")
    press("Undo message 1")
    press("Undo", within="//dialog")
    use("//section[@class = 'earlier']//span[. = 'Undone']")
    assert repo["cart.py"] == CART
