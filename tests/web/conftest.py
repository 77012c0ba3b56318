import shutil
import signal

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import need
from tests.web.serving import Server, stock

SIZES = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True, "color_scheme": "dark"},
}


@pytest.fixture(autouse=True)
def deadline():
    """Pipes, scripts in the page and closing a browser have no timeout. A test that hangs there fails and says where."""
    before = signal.signal(signal.SIGALRM, lambda *_: pytest.fail("The test has taken over five minutes."))
    signal.setitimer(signal.ITIMER_REAL, 300, 60)  # again and again, as cleaning up may hang too
    yield
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, before)


@pytest.fixture
def server(repo, model):
    stock(repo, model)
    server = Server(repo)
    yield server
    assert server.stop() == ""


@pytest.fixture(scope="module")
def browser():
    need("chromium")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser, server):
    """Opens the page on a device of its own. No script may fail there, and nothing may be asked of another host."""
    contexts, faults = [], []

    def on(size, url=None):
        contexts.append(browser.new_context(**SIZES[size], reduced_motion="reduce"))
        page, home = contexts[-1].new_page(), f"http://127.0.0.1:{server.port}/"
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(home) or faults.append(request.url))
        page.goto(url or server.url)
        return page

    yield on
    for context in contexts:
        context.close()
    assert faults == []
