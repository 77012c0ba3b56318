"""Going through a review with the person at the terminal."""

import re
from collections.abc import Iterable
from dataclasses import replace

from rich.text import Text

from pilotage.engine.core.review_state import Review
from pilotage.engine.engine import Engine
from pilotage.records.commands import Answer, Judge
from pilotage.records.errors import PilotageError
from pilotage.records.reviews import Action, Finding, Unit
from pilotage.ui import editor, reviews
from pilotage.ui.choosing import choose, drop_typeahead
from pilotage.ui.terminal import Terminal
from pilotage.ui.text import plain
from pilotage.ui.writing import read_text

_FIELDS = ("severity", "claim", "evidence", "fix")
_ACTIONS: dict[str, Action] = {"discard": "discard", "put off": "defer"}


class ReviewDialog:
    def __init__(self, terminal: Terminal, engine: Engine, run: str) -> None:
        self._terminal, self._engine, self._run = terminal, engine, run
        self._shown: set[str] = set()

    @property
    def _review(self) -> Review:
        review = self._engine.state(self._run).review
        assert review
        return review

    def walk(self) -> None:
        """Group by group, and each unit after its findings."""
        stops = [(number, unit) for number, (_, units) in enumerate(self._review.walkthrough, 1) for unit in units]
        acceptances: list[range] = []
        self._print(reviews.overview(self._review))
        drop_typeahead()
        at, choice = 0, ""
        while at < len(stops) and choice != "quit":
            number = stops[at][0]
            if not at or stops[at - 1][0] != number:
                self._print(reviews.group(self._review, number))
            in_group = range(at, 1 + max(place for place, (each, _) in enumerate(stops) if each == number))
            more = [*(["group too"] if len(in_group) > 1 else []), *(["undo"] if acceptances else [])]
            choice = self._at_unit(stops[at][1], f"Unit {at + 1} of {len(stops)}: ", more)
            if choice == "undo":
                taken = acceptances.pop()
                self._submit(Judge(self._run, "unaccept", tuple(stops[each][1].id for each in taken)))
                at = taken.start
                continue
            taken = {"group too": in_group, "rest too": range(at, len(stops))}.get(choice, range(at, at + 1))
            if choice not in ("skip", "quit"):
                action: Action = "unaccept" if choice == "open again" else "accept"
                self._submit(Judge(self._run, action, tuple(stops[each][1].id for each in taken)))
                acceptances += [taken] if action == "accept" else []
            at = taken.stop
        if choice != "quit":
            self._each_finding(None, with_judged=False)
        self._print(reviews.ending(self._review))

    def _at_unit(self, unit: Unit, lead: str, more: list[str]) -> str:
        self._print(reviews.unit(self._review, unit, with_findings=False))
        first = "open again" if unit.id in self._review.accepted else "accept"
        self._shown -= {each.id for each in self._review.standing if each.unit == unit.id}
        while True:
            self._each_finding(unit.id, with_judged=False)
            self._terminal.rest()
            folded = ["full text"] if unit.is_mechanical and unit.changes else []
            match choice := choose(first, "skip", *more, "rest too", *folded, "more", "quit", lead=lead):
                case "more":
                    self._all_findings()
                case "full text":
                    self._print(reviews.unit(self._review, unit, in_full=True, with_findings=False))
                case _:
                    return choice

    def at_gate(self, yes: Answer) -> Answer | None:
        while True:
            self._terminal.rest()
            match choose("yes", "no", *(["findings"] if self._review.standing else []), "more", "pause"):
                case "yes":
                    return replace(yes, note=read_text("Notes for the later steps: ").strip())
                case "no":
                    return replace(yes, approved=False)
                case "findings":
                    self._shown.clear()
                    self._each_finding(None, with_judged=True)
                case "more":
                    self._all_findings()
                    self._print(map(reviews.finding, self._review.standing))
                case _:
                    return None

    def _each_finding(self, unit: str | None, with_judged: bool) -> None:
        """Those of a unit, or all that are left. Unless `with_judged`, one that was kept or put off is only shown."""
        while finding := next(
            (each for each in self._review.standing if unit in (None, each.unit) and each.id not in self._shown), None
        ):
            self._terminal.rest()
            self._print([reviews.finding(finding)] if unit else reviews.with_code(finding))
            probe = ["view probe"] if finding.verification and finding.verification.probe else []
            probe += ["test: keep with its probe"] if finding.proof else []
            is_asked = with_judged or finding.status == "open"
            while is_asked:
                is_asked = not self._is_settled(
                    finding, choose("keep", "discard", "put off", "edit", "recreate", *probe, "later")
                )
            # One that was recreated keeps its id, and is asked about in its new words.
            if not any(
                each.id == finding.id and each.claim != finding.claim and each.status == "open"
                for each in self._review.standing
            ):
                self._shown.add(finding.id)

    def _is_settled(self, finding: Finding, action: str) -> bool:
        if action == "view probe":
            self._print(reviews.probe(finding))
            return False
        command = Judge(self._run, _ACTIONS.get(action, "keep"), (finding.id,))
        try:
            if action == "edit":
                page = editor.edit_text("finding.txt", "".join(f"{key}: {getattr(finding, key)}\n" for key in _FIELDS))
                parts = re.split(rf"^({'|'.join(_FIELDS)}):", page, flags=re.MULTILINE)[1:]
                command = replace(command, action="edit", fields=dict(zip(parts[::2], parts[1::2], strict=True)))
            elif action == "recreate":
                command = replace(command, action="recreate", hint=read_text("A hint: ").strip())
            elif action.startswith("test") and finding.proof:
                self._engine.submit(replace(command, action="keep_probe"))
                self._print([plain(f"Wrote {finding.proof.path}.")])
            if action != "later":
                self._engine.submit(command)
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
