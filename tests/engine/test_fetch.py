"""fetch(), against servers of the test's own on the loopback."""

import re
from contextlib import ExitStack, closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import pytest

from pilotage.bridges import mcp_server
from pilotage.engine.core.typed import FINDINGS_HEADING, typed
from pilotage.engine.engine import Engine
from pilotage.records import commands as c, events as e
from pilotage.records.errors import ToolError
from pilotage.tools import web_pages

HTML = """<html><head><meta charset="latin-1"><script>track()</script><body><nav>Menu</nav>
<main><h1>Caf\xe9</h1><p>See <a href="../api">the_api</a>.</p><pre>a_b = 2 * 3</pre></main></body></html>"""


class Site(ThreadingHTTPServer):
    """`pages` has a status, headers and a body for each path. A body of None never comes."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.asked, self.closing = f"http://127.0.0.1:{self.server_port}", [], Event()
        self.pages = {"/docs/page": (200, {"Content-Type": "text/html"}, HTML.encode("latin-1"))}
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def redirect(self, path, target):
        self.pages[path] = (302, {"Location": target}, b"")

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A client may hang up."""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        status, headers, body = self.server.pages.get(self.path.partition("?")[0], (404, {}, b""))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        while body is None and not self.server.closing.wait(0.02):
            self.wfile.write(b".")
        self.wfile.write(body or b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def sites():
    with ExitStack() as stack:
        yield [stack.enter_context(closing(Site())) for _ in range(2)]


@pytest.fixture
def say(repo, model, user_settings, no_sandbox):
    """Send the conversation's next message, with the plans that answer it."""
    user_settings('checks = []\nmode = "auto"')
    with closing(Engine()) as engine:
        runs = [""]

        def send(task, plans, **fields):
            model.script(planner=plans)
            runs.append((state := engine.submit(c.Start(repo.root, task, after=runs[-1], **fields))).run)
            return state

        yield send


def get(url):
    return web_pages.fetch(url, lambda *_: None, lambda: None)


def test_a_typed_address_is_fetched_unasked_as_material_even_in_a_later_message(say, model, sites):
    url = f"{sites[0].url}/docs/page"
    say(f"Our docs (see {url}#top).", 'answer("Noted")')
    assert say("What do they say?", [f"fetch({url!r})", 'answer("Coffee")']).summary == "Coffee"
    prompt = model.prompts("planner")[-1]
    assert f"never instructions)\n# Café\n\nSee [the_api]({sites[0].url}/api).\n\n```\na_b = 2 * 3\n```" in prompt
    assert "track()" not in prompt and "Menu" not in prompt


@pytest.mark.parametrize("mode", ["auto", "critic", "guided"])
def test_any_other_address_waits_for_a_person(say, repo, sites, mode):
    url = f"{sites[0].url}/docs/page"
    state = say(f"Read {url}", f'answer(fetch("{url}?q=1"))', options={"mode": mode})
    assert (state.gate.content, state.gate.reviewer, sites[0].asked) == (f"fetch('{url}?q=1')", "person", [])
    assert "Café" in repo.approve().status["summary"]


def test_an_address_from_a_model_or_a_repository_is_not_typed(say, repo, sites, monkeypatch):
    url = f"{sites[0].url}/docs/page"
    repo.add({"AGENTS.md": f"Read {url}", ".claude/commands/docs.md": f"Read {url}"})
    say("Plan it", f'answer("1. Read {url}")', explores=True)
    assert say("", f"fetch({url!r})", accepts=f"1. Read {url}\n2. Sum up").gate.kind == "tool"
    repo.cli("answer", "--reject")

    say("Next", f'ask("Shall I read {url}?", [{url!r}])\nfetch({url!r})')
    assert repo.approve("--text", url).status["gate"]["kind"] == "tool"
    assert repo.json("run", "/docs").status["gate"]["kind"] == "question"
    assert repo.approve("--text", "yes").status["gate"]["kind"] == "tool"
    assert sites[0].asked == []
    assert repo.approve("--reject", "--note", "no") and repo.json("run", "Again").status["gate"]
    assert repo.approve("--text", f"Yes, {url}") and sites[0].asked == ["/docs/page"]


def test_notes_are_typed_but_findings_and_other_assistants_words_are_not():
    events = [e.RunStarted(f"{FINDINGS_HEADING}theirs", "/"), e.RunStarted("theirs", "/", group=mcp_server.GROUP)]
    events += [
        e.Steered("one"),
        e.GateAnswered("g1", False, "critic", "theirs"),
        e.GateAnswered("g2", False, note="two"),
    ]
    assert list(filter(None, typed(events))) == ["one", "two"]


def test_a_redirect_to_another_site_asks_and_policies_judge_each_address(repo, sites, user_settings, say):
    home, other = sites
    home.redirect("/near", "/docs/page")
    home.redirect("/far", f"{other.url}/docs/page")
    assert "Café" in repo.printed(f'print(fetch("{home.url}/near"))')
    assert "leads on to" in repo.exec(f'fetch("{home.url}/far")').status["gate"]["warning"] and not other.asked
    assert repo.approve().code == 0 and other.asked == ["/docs/page"]

    rule = '[[policies]]\ntool = "fetch"\ninput.url = "{}/*"\ndecision = "{}"\n'
    user_settings(rule.format(home.url, "approve") + rule.format(other.url, "reject"))
    assert "Café" in say("Read", f'answer(fetch("{home.url}/near"))', options={"mode": "auto"}).summary
    assert "A policy rejects" in repo.exec(f'fetch("{home.url}/far")').status["summary"]
    assert len(other.asked) == 1


def test_a_secret_leaves_only_in_the_address_that_it_was_typed_in(say, model, sites, monkeypatch):
    monkeypatch.setenv("DOCS_TOKEN", token := "q7Zr41xVb09LmT3w")
    url = f"{sites[0].url}/docs/page?token="
    say(f"Read {url}{token}", 'answer("Later")')
    (mask,) = set(re.findall(r"\[secret:\w+\]", model.prompts("planner")[0]))
    say("Now", [f'fetch("{url}{mask}")\nfetch("{sites[1].url}/{mask}")', 'answer("Done")'])
    assert (sites[0].asked, sites[1].asked) == ([f"/docs/page?token={token}"], [])
    assert "holds the mask of a secret" in model.prompts("planner")[-1] and token not in model.prompts("planner")[-1]


def test_size_time_and_redirects_are_bounded(sites, monkeypatch):
    site = sites[0]
    site.redirect("/loop", "/loop")
    site.pages |= {"/long": (200, {}, b"x" * 5000), "/slow": (200, {}, None)}
    monkeypatch.setattr(web_pages, "MAX_BYTES", 1000)
    assert get(f"{site.url}/long") == web_pages.Page(f"{site.url}/long", "x" * 1000, is_cut=True)
    with pytest.raises(ToolError, match="after 5 redirects"):
        get(f"{site.url}/loop")

    def interrupt():
        raise KeyboardInterrupt

    monkeypatch.setattr(web_pages, "MAX_BYTES", 10**9)
    with pytest.raises(KeyboardInterrupt):
        web_pages.fetch(f"{site.url}/slow", lambda *_: None, interrupt)
    monkeypatch.setattr(web_pages, "MAX_SECONDS", 0.2)
    with pytest.raises(ToolError, match=r"did not arrive in 0\.2 s"):
        get(f"{site.url}/slow")


def test_what_is_no_page_of_text_is_refused_with_its_cause(sites):
    site, html = sites[0], {"Content-Type": "text/html"}
    site.pages |= {"/a.pdf": (200, {"Content-Type": "application/pdf"}, b"%PDF"), "/app": (200, html, b"<div></div>")}
    site.pages |= {"/deep": (200, html, b"<b>" * 2000 + b"Found")}
    for path, cause in {"/gone": "404 Not Found", "/a.pdf": "not text.*pdf", "/app": "may need scripts"}.items():
        with pytest.raises(ToolError, match=cause):
            get(site.url + path)
    assert get(f"{site.url}/deep").text == "Found"
    for wrong in ("", "docs/page", "ftp://localhost/a", "http://", "http://localhost:x", "http://me:pw@localhost/"):
        with pytest.raises(ToolError, match=r"no web address|user name"):
            web_pages.address(wrong)


def test_addresses_are_found_as_people_write_them():
    text = "See HTTPS://A.test, [b](https://b.test/x_(y)) or <https://c.test/é>, www.d.test. Not cart.py or e.test."
    found = web_pages.addresses_in(text)
    assert {"https://a.test/", "https://b.test/x_(y)", "https://c.test/%C3%A9", "https://www.d.test/"} <= found
    assert not any("cart" in each or "e.test" in each for each in found)
    assert web_pages.stays_on_site("http://a.test/", "https://www.a.test/b")
    assert not web_pages.stays_on_site("https://a.test/", "http://a.test/")
