"""Seeded random walks over all that a person can do to a run. After every move, the rules of steering hold.

Each text is a token that occurs nowhere else, so its presence in a prompt, a diff or a file says where it came from.
"""

import random
import re
from contextlib import suppress
from itertools import count

import pytest

from pilotage.engine.core.fold import fold
from pilotage.engine.engine import Engine
from pilotage.records import commands as c, events as e
from pilotage.records.errors import ConflictError, TypedTextError
from tests.engine.steering import GO_ON, setting

RUNS_LINES, USERS_LINES = (1, 11, 21), (6, 16, 26)
MOVES = 45


def runs_tokens(text):
    return set(re.findall(r"\brun\d+x", text))


class Machine:
    """`said` is what must hold, by its text, and `gone` what was withdrawn. `mine` are the user's own lines."""

    def __init__(self, person, seed):
        self.person, self.random, self._numbers = person, random.Random(seed), count(1)
        self.said, self.gone, self.mine = {}, set(), {}
        person.start(self.plan)
        self.prompts_seen = 1

    def token(self, kind):
        return f"{kind}{next(self._numbers)}x"

    def plan(self, _):
        chance = self.random.random()
        if chance < 0.2:
            return f'ask("{self.token("question")}?", ["3", "5"])' + GO_ON
        slots = self.random.sample([(path, line) for path in "ab" for line in RUNS_LINES], 3)
        edits = "\n".join(setting(path, **{f"line_{line}": self.token("run")}) for path, line in slots)
        return edits + (GO_ON if chance < 0.85 or (self.person.run and self.person.state.todos) else "")

    def move(self):
        person, weights = self.person, {self.restart: 1, self.edit_on_disk: 2, self.pin: 1}
        offered = {"answer": (self.answer, 8), "resume": (self.resume, 8), "steer": (self.note, 1)}
        offered |= {"undo": (self.undo, 2), "redo": (self.redo, 1), "retry": (self.retry, 2)}
        weights |= dict(offered[action] for action in sorted(person.engine.actions(person.run) & offered.keys()))
        weights |= {self.reword: 1} if self.said else {}
        self.random.choices(list(weights), list(weights.values()))[0]()

    def say(self, kind):
        self.said[text := self.token(kind)] = kind
        return text

    def restart(self):
        self.person.engine.close()
        self.person.engine = Engine()

    def resume(self):
        self.person.do(c.Resume)

    def note(self):
        kind = self.random.choice(["note", "todo"])
        self.person.do(c.Steer, **{kind: self.say(kind)})

    def pin(self):
        self.person.repo[path := f"{self.say('pin')}.txt"] = "pinned\n"
        self.person.do(c.Curate, "add", path)

    def reword(self):
        old = self.random.choice(sorted(self.said))
        word = next(each for each in self.person.state.words if old in each.text)
        kind = self.said.pop(old)
        if kind in ("note", "todo", "answer") and self.random.random() < 0.5:
            self.person.do(c.Reword, word.id, self.say(kind))
        else:
            self.person.do(c.Withdraw, word.id)
        if kind != "hunk" and kind != "pin":  # these are still in a file, or in its name
            self.gone.add(old)

    def answer(self):
        person = self.person
        if person.state.gate.kind == "question":
            typed = "2" if self.random.random() < 0.3 else f" {self.say('answer')} é "
            person.do(c.Answer, True, text=typed)
            assert person.word("answer").text == typed
            return
        texts = person.engine.hunk_texts(person.run)
        taken = tuple(number for number in range(1, len(texts) + 1) if self.random.random() < 0.8)
        fields, typed = {"hunks": taken}, {}
        if taken and self.random.random() < 0.3:
            typed[text := self.token("hunk")] = "hunk"
            fields["hunk_texts"] = {taken[0]: re.sub(r"run\d+x", rf"\g<0> {text}", texts[taken[0] - 1])}
        if self.random.random() < 0.3:
            typed[text := self.token("note")] = "note"
            fields["note"] = text
        with suppress(TypedTextError):  # they had changed that line on disk
            person.do(c.Answer, True, **fields)
            self.said |= typed

    def is_held(self, text):
        return any(text in word.text for word in self.person.state.words)

    def edit_on_disk(self):
        path, number = self.random.choice("ab"), self.random.choice(RUNS_LINES + USERS_LINES)
        lines = self.person.repo[path].splitlines()
        lines[number - 1] += f" {self.token('mine')}"
        self.person.repo[path] = "\n".join(lines) + "\n"
        if number in USERS_LINES:
            self.mine[path, number] = lines[number - 1]

    def restoring(self, command, **fields):
        """Whether it was done. A conflict writes nothing, and its remedy works."""
        person, before = self.person, self.person.repo.tree()
        try:
            person.do(command, **fields)
        except ConflictError as conflict:
            assert conflict.conflicts and person.repo.tree() == before
            if not conflict.remedy:
                return False
            person.do(command, **fields, skip_conflicts=True)
        return True

    def undo(self):
        rows = [row.step for row in self.person.engine.undo_rows(self.person.run) if row.files]
        if self.restoring(c.Undo, step=self.random.choice([None, *rows])):
            assert self.person.standing in ("undone", "partly undone")

    def redo(self):
        self.restoring(c.Undo, redo=True)

    def retry(self):
        person = self.person
        calls = sum(isinstance(each.event, e.ModelCalled) for each in person.engine.events(person.run))
        if self.random.random() < 0.3:
            self.restoring(c.Retry, call=self.random.randint(1, calls))
            return
        step, undone = self.random.randint(1, person.state.step.number), self.undone_steps()
        self.restoring(c.Retry, step=step, note=self.say("note"))
        assert {each for each in undone if each < step} <= self.undone_steps()

    def undone_steps(self):
        return {row.step for row in self.person.engine.undo_rows(self.person.run) if row.standing == "undone"}

    def on_disk(self):
        return runs_tokens(self.person.repo["a"] + self.person.repo["b"])

    def check(self):
        person, state = self.person, self.person.state
        assert state == fold(person.engine.events(person.run))
        assert [text for text in self.said if not self.is_held(text)] == []
        prompts = person.model.prompts("planner")
        for prompt in prompts[self.prompts_seen :]:
            assert [text for text in self.said if text not in prompt] == []
            assert [text for text in self.gone if text in prompt.partition("# Notes")[2]] == []
        self.prompts_seen = len(prompts)

        diff = person.engine.diff(person.run)
        added, removed = ("\n".join(re.findall(rf"^\{sign}.*", diff, re.MULTILINE)) for sign in "+-")
        assert (runs_tokens(added), runs_tokens(removed)) == (self.on_disk(), set())
        assert all(person.repo[path].splitlines()[at - 1] == line for (path, at), line in self.mine.items())
        assert not any(line in added for line in self.mine.values())
        assert bool(state.files) == bool(self.on_disk())
        assert person.standing != ("undone" if self.on_disk() else "partly undone")
        assert person.standing not in ("running", "interrupted")


@pytest.mark.parametrize("seed", range(2))
def test_the_rules_of_steering_hold_after_every_move(person, seed):
    machine = Machine(person, seed)
    try:
        for _ in range(MOVES):
            machine.move()
            machine.check()
    finally:
        person.engine.close()
