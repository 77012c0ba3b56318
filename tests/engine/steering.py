"""An engine in this process, with no checks and no sandbox, for tests of what a person says to a run."""

from contextlib import closing

import pytest

from pilotage.engine.engine import Engine
from pilotage.records import commands as c

LINES = "".join(f"line {number}\n" for number in range(1, 31))
GO_ON = "\nkeep_going()"


class Person:
    def __init__(self, engine, repo, model):
        self.engine, self.repo, self.model, self.run = engine, repo, model, ""

    def start(self, *plans, mode="guided", **fields):
        self.model.script(planner=list(plans))
        options = {"mode": mode} if mode else {}
        state = self.engine.submit(c.Start(self.repo.root, "the task", options=options, **fields))
        self.run = state.run
        return state

    def do(self, command, *arguments, **fields):
        return self.engine.submit(command(self.run, *arguments, **fields))

    def answer(self, approved=True, **fields):
        self.do(c.Answer, approved, **fields)
        return self.do(c.Resume)

    def go_on(self, *plans):
        self.model.script(planner=list(plans))
        return self.do(c.Resume)

    def word(self, kind):
        return next(word for word in reversed(self.state.words) if word.kind == kind)

    @property
    def state(self):
        return self.engine.state(self.run)

    @property
    def standing(self):
        return self.engine.standing(self.run)

    @property
    def told(self):
        """The Planner's latest prompt."""
        return self.model.prompts("planner")[-1]


@pytest.fixture
def person(repo, model, user_settings, no_sandbox):
    user_settings("checks = []\nmax_steps = 100")
    with closing(Engine()) as engine:
        yield Person(engine, repo.add({"a": LINES, "b": LINES}), model)


def setting(path, **lines):
    """A plan's call that gives lines new texts, as in `setting("a", line_1="first")`."""
    commands = "".join(f"\n:{name.removeprefix('line_')}c\n{text}\n." for name, text in lines.items())
    return f"edit({f':e {path}{commands}'!r})"
