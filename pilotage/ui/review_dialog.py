"""Going through a review with the person at the terminal."""

import re
from collections.abc import Iterable
from dataclasses import replace

from rich.text import Text

from pilotage.engine.core.review_state import Review
from pilotage.engine.engine import Engine
from pilotage.records.commands import Answer, Judge
from pilotage.records.errors import PilotageError
from pilotage.records.reviews import Finding
from pilotage.ui import editor, reviews
from pilotage.ui.choosing import choose, drop_typeahead
from pilotage.ui.terminal import Terminal
from pilotage.ui.text import plain

_FIELDS = ("severity", "claim", "evidence", "fix")


class ReviewDialog:
    def __init__(self, terminal: Terminal, engine: Engine, run: str) -> None:
        self._terminal, self._engine, self._run = terminal, engine, run

    @property
    def _review(self) -> Review:
        review = self._engine.state(self._run).review
        assert review
        return review

    def walk(self) -> None:
        """Each unit in turn, after its findings."""
        units = self._review.found.units
        drop_typeahead()
        for at, unit in enumerate(units):
            self._print(reviews.unit(unit))
            choice = "more"
            while choice == "more":
                self._each_finding(unit.id)
                self._terminal.rest()
                choice = choose("accept", "skip", "rest too", "more", "quit", lead=f"Unit {at + 1} of {len(units)}: ")
                if choice == "more":
                    self._all_findings()
            if choice in ("accept", "rest too"):
                taken = units[at:] if choice == "rest too" else [unit]
                self._submit(Judge(self._run, "accept", tuple(each.id for each in taken)))
            if choice in ("rest too", "quit"):
                break
        self._print(reviews.ending(self._review))

    def at_gate(self, yes: Answer) -> Answer | None:
        while True:
            self._terminal.rest()
            match choose("yes", "no", *(["findings"] if self._review.standing else []), "more", "pause"):
                case "yes":
                    return replace(yes, note=input("Notes for the later steps: ").strip())
                case "no":
                    return replace(yes, approved=False)
                case "findings":
                    self._each_finding(None)
                case "more":
                    self._all_findings()
                    self._print(map(reviews.finding, self._review.standing))
                case _:
                    return None

    def _each_finding(self, unit: str | None) -> None:
        seen: set[str] = set()
        while left := [each for each in self._review.standing if unit in (None, each.unit) and each.id not in seen]:
            self._terminal.rest()
            self._print([reviews.finding(finding := left[0])])
            if self._is_settled(finding, choose("keep", "discard", "edit", "recreate", "later")):
                seen.add(finding.id)

    def _is_settled(self, finding: Finding, action: str) -> bool:
        command = Judge(self._run, "keep", (finding.id,))
        try:
            if action == "edit":
                page = editor.edit_text("finding.txt", "".join(f"{key}: {getattr(finding, key)}\n" for key in _FIELDS))
                parts = re.split(rf"^({'|'.join(_FIELDS)}):", page, flags=re.MULTILINE)[1:]
                command = replace(command, action="edit", fields=dict(zip(parts[::2], parts[1::2], strict=True)))
            elif action == "recreate":
                command = replace(command, action="recreate", hint=input("A hint: ").strip())
            if action != "later":
                self._engine.submit(replace(command, action="discard") if action == "discard" else command)
        except PilotageError as error:
            self._print([plain(str(error), "yellow")])
            return False
        return True

    def _all_findings(self) -> None:
        choice = choose(
            "keep", "recreate from the criteria", "discard and recreate from the task", "back", lead="All findings: "
        )
        if choice == "keep":
            self._submit(Judge(self._run, "keep"))
        elif choice != "back":
            self._submit(Judge(self._run, "recreate" if choice.startswith("recreate") else "restart"))

    def _submit(self, command: Judge) -> None:
        try:
            self._engine.submit(command)
        except PilotageError as error:
            self._print([plain(str(error), "yellow")])

    def _print(self, lines: Iterable[Text]) -> None:
        self._terminal.say(*lines)
