"""Asking the person at the terminal to answer a gate."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import assert_never

from pilotage.engine.approvals.kinds import offer
from pilotage.engine.engine import Engine
from pilotage.records.commands import Answer
from pilotage.records.errors import UsageError
from pilotage.records.events import GateOpened
from pilotage.tools.text import patches
from pilotage.ui import editor, follower, leftover_dialog, leftovers, questions, text
from pilotage.ui.choosing import Overtaken, choose, drop_typeahead, watching
from pilotage.ui.review_dialog import ReviewDialog
from pilotage.ui.terminal import Terminal
from pilotage.ui.text import plain
from pilotage.ui.writing import read_text


class GateDialog:
    """For a gate that is in sight. What the person writes is kept until the engine has taken an answer."""

    def __init__(self, terminal: Terminal, engine: Engine, run: str, gate: GateOpened) -> None:
        self._terminal, self._engine, self._run, self._gate = terminal, engine, run, gate
        self._offer, self._yes = offer(gate), Answer(run, approved=True, gate=gate.gate)
        self._typed: dict[str, str] = {}
        self._edits: dict[str, bytes] = {}
        self._hunk_files: dict[int, str] = {}

    @property
    def unsent(self) -> str:
        """What was typed, for a gate that is left open."""
        return "\n".join(filter(None, self._typed.values()))

    def hold(self) -> bool:
        """Says whether an answer was recorded; if not, the gate stays open. Raises Overtaken if it closes meanwhile."""
        drop_typeahead()
        is_recorded = False
        try:
            with watching(partial(follower.why_closed, self._engine, self._run, self._gate)):
                is_recorded = self._until_taken()
        except EOFError:
            pass
        except Overtaken as news:
            raise Overtaken(str(news), "\n".join(filter(None, [*self._typed.values(), news.typed]))) from None
        finally:
            if not is_recorded and self._edits:
                self._warn(f"\n{editor.keep(self._edits)}")
        return is_recorded

    def _until_taken(self) -> bool:
        ask: Callable[[], Answer | None] = self._answer
        while True:
            answer = None
            try:
                if answer := ask():
                    self._engine.submit(answer)
                return answer is not None
            except UsageError as error:
                if why := follower.why_closed(self._engine, self._run, self._gate):
                    raise Overtaken(f"{why} Your answer was not recorded.") from None
                may_insist = bool(error.remedy and error.remedy.action == "as_is")
                self._warn(error.problem if may_insist else str(error))
                if answer:
                    is_edited = answer.edited is not None or answer.files or answer.hunk_texts
                    ask = partial(self._mended, answer, may_insist) if is_edited else self._answer

    def _mended(self, refused: Answer, may_insist: bool) -> Answer | None:
        """The same answer with its edits opened again. The choice of hunks and the notes stay."""
        match choose("edit again", *(["use it as it is"] if may_insist else []), "back", lead="Your edit is kept. "):
            case "use it as it is":
                return replace(refused, as_is=True)
            case "edit again" if refused.hunk_texts:
                proposed = self._engine.hunk_texts(self._run)
                texts = {
                    each: self._edit(self._hunk_files[each], proposed[each - 1] or "") for each in refused.hunk_texts
                }
                return replace(refused, hunk_texts=texts)
            case "edit again":
                return self._edited()
        self._terminal.say(plain(f"\n{self._offer.title}", "bold"), plain("A yes is to the text without your edit."))
        return self._answer()

    def _answer(self) -> Answer | None:
        match form := self._offer.form:
            case "review":
                return ReviewDialog(self._terminal, self._engine, self._run).at_gate(self._yes)
            case "question":
                return self._question()
            case "approval" | "hunks":
                return self._approval()
            case _:
                assert_never(form)

    def _question(self) -> Answer | None:
        gate = self._gate
        label = "a number" if questions.labels(gate)[:1] == ["1"] else "a letter"
        wanted = label.capitalize() if gate.only_choices else "Your answer" + (f", or {label}" if gate.choices else "")
        typed = self._read("answer", f"{wanted} (nothing to pause)")
        return questions.reply(self._yes, gate, typed) if typed else None

    def _approval(self) -> Answer | None:
        gate, how, yes = self._gate, self._offer, self._yes
        can_edit = how.edited_as or how.form == "hunks"
        offered = {"always": gate.always, "hunk by hunk": len(gate.hunks) > 1, "edit": can_edit}
        offered["comment and approve"] = how.takes_note
        keep = self._keep_as_note if how.takes_note else None
        while True:
            offered["leftovers"] = leftovers.are_at_gate(self._engine.state(self._run))
            more = (word for word, is_offered in offered.items() if is_offered)
            choice = choose("yes", "no", *more, "pause", keep=keep)
            if choice != "leftovers":
                break
            leftover_dialog.walk(self._terminal, self._engine, self._run)
            self._terminal.say(plain(f"\n{how.title}", "bold"))
        match choice:
            case "yes":
                return yes
            case "always":
                return replace(yes, always=True)
            case "no":
                return replace(yes, approved=False, note=self._note("note") if how.takes_note else "")
            case "comment and approve":
                return replace(yes, note=self._note("note"))
            case "hunk by hunk":
                return self._by_hunk()
            case "edit":
                return self._edited()
        return None

    def _edited(self) -> Answer:
        if name := self._offer.edited_as:
            return replace(self._yes, edited=self._edit(name, self._gate.content))
        proposed = self._engine.proposed_files(self._run)
        files = editor.edit(proposed, {path: data for path, data in self._edits.items() if path in proposed})
        self._edits |= files
        return replace(self._yes, files=files)

    def _keep_as_note(self, prose: str) -> None:
        self._typed["note"] = "\n".join(filter(None, [self._typed.get("note"), text.safe(prose)]))
        self._warn("That is kept as your note. Choose n or c to send it.")

    def _by_hunk(self) -> Answer:
        gate, taken, texts, notes = self._gate, [], {}, []
        lines, new_texts = gate.content.rstrip("\n").split("\n"), self._engine.hunk_texts(self._run)
        files = patches.parse(gate.content)
        for number, (start, new) in enumerate(zip(gate.hunks, new_texts, strict=True), 1):
            file = next(each for each in files if start in each.lines)
            end, name = min([*(at for at in gate.hunks if at > start), file.lines.stop]), file.new or file.old
            self._terminal.say(plain(f"\nHunk {number} of {len(gate.hunks)}, in {name}", "bold"))
            self._terminal.say(text.diff("\n".join(lines[start:end])))
            while (choice := choose("yes", "no", *(["edit"] if new is not None else []))) == "edit":
                try:
                    self._hunk_files[number] = f"hunk-{number}/{name.rpartition('/')[2]}"
                    texts[number] = self._edit(self._hunk_files[number], new or "")
                    break
                except UsageError as error:
                    self._warn(str(error))
            if choice != "no":
                taken.append(number)
            elif note := self._note(f"hunk {number}"):
                notes.append(f"in {name}, {note}")
        return replace(self._yes, hunks=tuple(taken), hunk_texts=texts, note="; ".join(notes))

    def _note(self, key: str) -> str:
        return self._read(key, "A note for the Planner")

    def _read(self, key: str, label: str) -> str:
        self._typed[key] = read_text(label, self._typed.pop(key, ""))
        return self._typed[key]

    def _edit(self, name: str, proposed: str) -> str:
        draft = self._edits[name].decode() if name in self._edits else None
        edited = editor.edit_text(name, proposed, draft)
        self._edits[name] = edited.encode()
        return edited

    def _warn(self, words: str) -> None:
        self._terminal.say(plain(words, "yellow"))
