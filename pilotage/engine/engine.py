"""What front ends use: submit a command, read events, read state."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import assert_never

from pilotage import config
from pilotage.engine.approvals import answers
from pilotage.engine.commands import commit
from pilotage.engine.session import journal
from pilotage.engine.actions import leftover_sites
from pilotage.engine.commands import prune
from pilotage.engine.commands import steer
from pilotage.engine.session.budget import require_prices
from pilotage.engine.session.extensions import Extensions
from pilotage.engine.reader import Reader
from pilotage.engine.run import Listener, Run, Services
from pilotage.engine.core.state import State
from pilotage.engine.commands.start import needs_model, vet
from pilotage.llm import choice, routing
from pilotage.llm.transport import Transport
from pilotage.memento import entries, render
from pilotage.records import events as e
from pilotage.records.changes import Change, Version
from pilotage.records.commands import (
    Answer,
    Command,
    Curate,
    Judge,
    Pause,
    Resume,
    Retry,
    Settle,
    Skip,
    Start,
    Steer,
    Undo,
)
from pilotage.records.errors import PilotageError, UsageError
from pilotage.records.fragments import Entry
from pilotage.records.leftovers import RunReopened
from pilotage.store.database import EVERYWHERE
from pilotage.store.trees import tree_lock
from pilotage.tools.changes import diffs
from pilotage.tools.changes import hunks
from pilotage.tools.git.command import find_root
from pilotage.tools.secrets import Secrets
from pilotage.tools.tree.workspace import open_workspace


class Engine(Reader):
    """`listener` hears each event as it is stored, and progress in between."""

    def __init__(
        self,
        listener: Listener = lambda _: None,
        transport: Transport = routing.send,
        extensions: Extensions | None = None,
    ) -> None:
        super().__init__()
        added = extensions or Extensions()
        self._services = Services(self._home, self._database, self._texts, transport, listener, added)

    def close(self) -> None:
        self._services.close()
        super().close()

    def submit(self, command: Command) -> State:
        """Carry out a command. Start and Resume return when the run ends, stops or waits for a person."""
        if isinstance(command, Start):
            return self._start(command)
        run = Run(self._services, command.run)
        if isinstance(command, Resume | Answer | Steer | Retry):
            run.secrets.note(command, "given")
        match command:
            case Resume():
                return self._resume(run, command)
            case Answer():
                answers.answer(run, command)
            case Settle():
                leftover_sites.settle(run, command)
            case Steer():
                steer.steer(run, command)
            case Pause():
                if not self.is_at_work(command.run):
                    raise UsageError(f"Run {command.run} is not at work, so there is nothing to pause.")
                run.pause_file.touch()
            case Skip():
                steer.skip(run, self.is_at_work(command.run))
            case Undo():
                with self._holding(run):
                    steer.undo(run, command)
            case Retry():
                with self._holding(run):
                    steer.retry(run, command)
            case Judge():
                self._judge(run, command)
            case Curate():
                run.emit(_curated(run, command))
            case _:
                assert_never(command)
        return run.state

    def mark_delivered(self, run: str, gate: str) -> None:
        Run(self._services, run).emit(e.GateDelivered(gate))

    def prune(self, days: float, megabytes: float | None) -> prune.Pruned:
        return prune.prune(self._services, days, megabytes)

    def set_budget(self, group: str, usd: float | None) -> None:
        """A ceiling for all runs of a group together."""
        self._database.remember(EVERYWHERE, "budget", group, value=usd)

    def file_texts(self, run: str, change: Change) -> list[tuple[str, str | None, str | None]]:
        """Each file's path, and its text before and after."""
        opened = Run(self._services, run)
        opened.secrets.learn(change)

        def text(path: str, version: Version | None) -> str | None:
            blob = version and opened.workspace.shown(path, version.blob)
            return opened.mask(opened.workspace.source_of(blob).text()) if blob else None

        return [(file.path, text(file.path, file.before), text(file.path, file.after)) for file in change]

    def distrust(self, folder: Path) -> None:
        """Forget every standing approval for a repository."""
        config.distrust(root := find_root(folder))
        self._database.forget(root, *commit.STANDING)

    def fixing_task(self, run: str, findings: tuple[str, ...]) -> str:
        from pilotage.engine.review.findings import fixing_task

        return fixing_task(self.state(run), findings)

    def call_at(self, command: Retry) -> e.ModelCalled | None:
        """The model call whose prompt and reply a retry would edit."""
        return steer.branching_point(self.events(command.run), command)[1]

    def diff(self, run: str) -> str:
        return self._diff(Run(self._services, run))

    def hunk_texts(self, run: str) -> list[str | None]:
        """The lines that each hunk of the waiting change would leave; None where they cannot be edited."""
        opened = Run(self._services, run)
        proposed = hunks.split(opened.workspace, opened.step.pending.proposal or ())
        texts = [hunks.new_text(opened.workspace, hunk) for hunk in proposed]
        return [text and opened.secrets.mask_lines(text) for text in texts]

    def proposed_files(self, run: str) -> dict[str, bytes]:
        """What the change that waits at a gate would write, masked as its diff is."""
        opened = Run(self._services, run)
        proposal = opened.step.pending.proposal or ()
        opened.secrets.learn(proposal)
        blobs = {file.path: opened.workspace.shown(file.path, file.after.blob) for file in proposal if file.after}
        return {path: opened.secrets.mask_bytes(opened.workspace.source_of(blob).data) for path, blob in blobs.items()}

    def memento(self, run: str) -> list[tuple[entries.Current, int]]:
        """Each entry as of now, with its weight in tokens."""
        opened = Run(self._services, run)
        return [(entry, render.weight(opened.workspace, entry)) for entry in opened.memento()]

    def _diff(self, run: Run) -> str:
        if (diff := self.kept_diff(run.state)) is None:
            diff = run.mask(diffs.unified(run.workspace, run.change()))
            with suppress(PilotageError):  # a full disk must not hide the run's outcome
                self._keep_diff(run.state, diff)
        return diff

    def _drive(self, run: Run) -> State:
        # Imported here, so that commands that only answer or steer need not load the sandbox and the roles.
        from pilotage.engine.loop import drive

        drive(run)
        if run.state.ended:
            self._diff(run)
        if commit.is_due(run):
            commit.commit(run)
        return run.state

    def _judge(self, run: Run, command: Judge) -> None:
        from pilotage.engine.review.findings import judge

        with self._holding(run) if command.action in ("recreate", "restart") else nullcontext():
            judge(run, command)

    def _start(self, command: Start) -> State:
        root = find_root(command.folder)
        loaded = config.load(root, command.options)
        extensions, home = self._services.extensions, self._home
        folder = command.folder.resolve().relative_to(root).as_posix()
        first = e.RunStarted(command.task, str(root), folder, command.plan, command.options, extensions.names())
        first = replace(first, flow=command.flow, review=command.review, group=command.group, check=command.check)
        first = replace(first, keyed_masks=True)
        vet(first, loaded.settings, command.worktree)
        warnings = loaded.warnings
        if command.worktree:
            first, more = commit.in_worktree(self._services, first, loaded.settings)
            root, warnings = Path(first.root), warnings + more
        with tree_lock(home, root) as claim:
            self._recover(root)
            secrets = Secrets(workspace := open_workspace(home, root, loaded.settings.exclude))
            memento = self._carried_over(command.after) if command.after else []
            memento += [Entry(pin, entries.named(workspace, pin), pinned=True) for pin in command.pins]
            secrets.note(first, "given")
            stored = self._database.create_run(root, secrets.mask_record(first))
            claim(stored.run)
            self._services.listener(stored)
            run = Run(self._services, stored.run)
            run.workspace, run.secrets = workspace, secrets
            run.emit(*map(e.Warned, warnings), *map(e.EntryAdded, memento))
            if first.needs_model:
                run.choose_models()
            return self._drive(run)

    def _carried_over(self, run: str) -> list[Entry]:
        """An earlier run's code and pins, and what it was about."""
        state = self.state(run)
        kept = [replace(entry, step=0) for entry in state.memento.values() if entry.pinned or entry.fragments]
        told = f"{state.title}\n{state.status}: {state.summary}\n{' '.join(state.files[:20])}"
        return [*kept, Entry("the task before", text=self._texts.put(told))]

    def _resume(self, run: Run, command: Resume) -> State:
        reopens = bool(run.state.ended) and run.state.has_loose_ends and run.state.can_reopen
        if run.state.ended and not reopens:
            if command.options.get("commit") and not run.settings.commit:
                run.emit(e.RunResumed({"commit": True}))
            if commit.is_due(run):
                with self._holding(run):
                    commit.commit(run)
            return run.state
        if missing := set(run.state.start.extensions) - set(self._services.extensions.names()):
            raise UsageError(
                f"Run {command.run} was started by a program that added {', '.join(sorted(missing))}. "
                "Resume it from that program."
            )
        with self._holding(run):
            settings = run.sources.config({**run.state.options, **command.options}).settings
            if needs_model(run.state.start, settings) and run.state.status != "waiting":
                require_prices(settings, choice.choose(settings, run.state.models))
            run.emit_from(lambda state: (RunReopened(),) if reopens and state.ended else ())
            run.emit_from(lambda state: (e.RunResumed(command.options),) if state.stopped or command.options else ())
            return self._drive(run)

    @contextmanager
    def _holding(self, run: Run) -> Iterator[None]:
        if not run.root.is_dir():
            raise UsageError(
                f"The repository of run {run.state.run} is no longer at {run.root}. Move it back to go on."
            )
        with tree_lock(self._home, run.root) as claim:
            run.pause_file.unlink(missing_ok=True)
            claim(run.state.run)
            self._recover(run.root, run)
            run.catch_up()
            yield

    def _recover(self, root: Path, mine: Run | None = None) -> None:
        """Settle what crashes left in a tree. The caller holds its lock."""
        for crashed in journal.unsettled(self._database, root):
            unheard = replace(self._services, listener=lambda _: None)
            journal.recover(mine if mine and mine.state.run == crashed else Run(unheard, crashed))


def _curated(run: Run, command: Curate) -> e.Event:
    target = command.target
    if command.action == "add":
        return e.EntryAdded(Entry(target, entries.named(run.workspace, target), step=run.step.number, pinned=True))
    if target not in run.state.memento:
        raise UsageError(
            f"The memento has no entry {target!r}. Its tags are: {', '.join(run.state.memento) or 'none'}."
        )
    return e.EntryDropped(target) if command.action == "drop" else e.EntryPinned(target, command.action == "pin")
