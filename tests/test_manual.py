"""The manual's links lead somewhere, its reference is current, and its examples work."""

import io
import re
import runpy
import shlex
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from pilotage import config
from pilotage.cli import parser

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SHOP = {
    "shop/__init__.py": "",
    "shop/cart.py": "class Line: ...\n\n\nclass Cart:\n    def total(self):\n        return Line()\n",
    "shop/pay.py": "from shop.cart import Cart\n\n\ndef charge(amount):\n    return amount\n\n\ncharge(Cart().total())\n",
    "tests/test_pay.py": "from shop.pay import charge\n\nself.assertEquals(charge(1), 1)\n",
}


def blocks(language, *pages):
    chosen = [page for page in PAGES if page.stem in pages or not pages]
    found = [
        each for page in chosen for each in re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)
    ]
    assert found
    return found


def command_lines(*pages):
    lines = (
        shlex.split(line, comments=True)
        for block in blocks("sh", *pages)
        for line in block.replace("\\\n", "").splitlines()
    )
    return [
        words[1 : next((at for at, w in enumerate(words) if w in "<>|"), None)]
        for words in lines
        if words[:1] == ["pilotage"]
    ]


def test_the_reference_is_current():
    assert (
        runpy.run_path(str(ROOT / "scripts/reference.py"))["page"]() + "\n" == (ROOT / "docs/reference.md").read_text()
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_a_file_and_a_heading(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        headings = re.findall(r"^#+ (.*)", target.read_text() if anchor else "", re.M)
        assert target.exists()
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_every_command_line_parses():
    for words in command_lines():
        assert parser.build().parse_args(words).handler


@pytest.mark.parametrize("words", command_lines("refactoring", "rewriting"), ids=" ".join)
def test_the_refactoring_commands_run(repo, words):
    assert repo.add(SHOP).cli(*words, "--auto", "--check", "true").code == 0


@pytest.mark.parametrize("plan", blocks("python", "plans", "refactoring", "batches"), ids=lambda plan: plan[:20])
def test_the_plans_run(repo, plan):
    assert repo.add(SHOP).exec(plan, "--auto", "--check", "true").code == 0


def test_the_settings_load(repo, user_settings):
    for text in (each for each in blocks("toml") if "[[steps]]" not in each):
        user_settings(text)
        assert config.load(repo.root, {}).settings != config.Settings()


def test_the_policies_hold(repo, user_settings):
    user_settings(blocks("toml", "safety")[0])
    [repo["../home/rules.py"]] = blocks("python", "safety")
    assert "Leave pushing to me" in repo.exec('shell("git push --dry-run")').status["summary"]
    assert "large change" in repo.exec('write("a", "x\\n" * 400)').status["gate"]["warning"]


def test_the_workflow_runs(repo, model):
    [repo["tidy.toml"]] = blocks("toml", "workflows")
    assert repo.json("flow", "tidy.toml", "a.py", "--allow", "*").status["gate"]["content"].startswith("Mend these?")
    assert repo.approve("--text", "no").code == 0


def test_the_api_example_runs(repo, model, monkeypatch, capsys):
    monkeypatch.chdir(repo.root)
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    model.script(planner="answer(ticket(412))")
    exec(blocks("python", "api")[0], {"tracker": SimpleNamespace(fetch="Ticket {} is mended.".format)})
    assert capsys.readouterr().out.startswith("done Ticket 412 is mended. 0.00")
