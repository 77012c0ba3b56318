"""What front ends use: submit a command, read events, read state."""

from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import assert_never

from pilotage import config
from pilotage.engine.actions import context
from pilotage.engine.approvals import answers
from pilotage.engine.commands import commit, leftover_decisions, prune, retry, share, steer, undo, words
from pilotage.engine.commands.recover import holding_tree
from pilotage.engine.commands.start import needs_model, started
from pilotage.engine.core.state import State
from pilotage.engine.core.writes import writes_in_order
from pilotage.engine.reader import Reader, seal
from pilotage.engine.run import Run
from pilotage.engine.session.budget import require_prices
from pilotage.engine.session.facts import Facts
from pilotage.engine.session.services import Extensions, Listener, Services
from pilotage.llm import choice, routing
from pilotage.llm.transport import Transport
from pilotage.memento import entries, render
from pilotage.records import commands as c, events as e
from pilotage.records.changes import Change, Version
from pilotage.records.errors import PilotageError, UsageError
from pilotage.records.ledger import Memory
from pilotage.records.leftovers import RunReopened
from pilotage.records.pull_requests import Place
from pilotage.tools.changes import diffs, hunks
from pilotage.tools.changes.arithmetic import total
from pilotage.tools.git.command import find_root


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

    def submit(self, command: c.Command) -> State:
        """Carry out a command. Start and Resume return when the run ends, stops or waits for a person."""
        if isinstance(command, c.Start):
            with started(self._services, command) as run:
                return self._drive(run)
        if isinstance(command, c.Share):
            return share.share(self._services, command).log.state
        if isinstance(command, c.Commit):
            runs = self._runs_of_conversation(command.run)
            with holding_tree(self._services, runs[-1]):
                commit.commit_conversation(runs[-1].tree, [each.log for each in runs], command.message)
            return runs[-1].log.state
        run = Run(self._services, command.run)
        if isinstance(command, c.Resume | c.Answer | c.Steer | c.Retry | c.Reword):
            run.tree.secrets.note(command, "given")
        match command:
            case c.Resume():
                return self._resume(run, command)
            case c.Answer():
                answers.answer(run.log, run.tree, command, partial(_check_plan, run))
            case c.Reword():
                words.reword(run.log, run.tree, command, partial(_check_plan, run))
            case c.Withdraw():
                words.withdraw(run.log, command)
            case c.Settle():
                leftover_decisions.settle(run.log, command)
            case c.Steer():
                steer.steer(run.log, command)
            case c.Pause():
                if not self.is_at_work(command.run):
                    raise UsageError(f"Run {command.run} is not at work, so there is nothing to pause.")
                run.log.pause_file.touch()
            case c.Skip():
                steer.skip(run.log, self.is_at_work(command.run))
            case c.Undo():
                with holding_tree(self._services, run):
                    undo.undo(run.log, run.tree, command)
                    self._keep_diff(run)
            case c.Retry():
                with holding_tree(self._services, run):
                    retry.retry(run.log, run.tree, command, partial(_check_plan, run))
            case c.Judge():
                self._judge(run, command)
            case c.Curate():
                run.log.emit(steer.curated(run.log, run.tree, command))
            case _:
                assert_never(command)
        return run.log.state

    def converse(
        self,
        command: c.Start | c.Resume | c.Answer,
        ask: Callable[[State], c.Answer | State | None] = lambda _: None,
        refused: Callable[[UsageError], None] = lambda _: None,
    ) -> State:
        """Move a run on, and `ask` at each gate, until the run rests or there is no answer.

        An answer is `refused` if it is none of the choices, or another came first. The run goes on all the same.
        Where `ask` has itself seen the run past the gate, it gives the state that the run has come to.
        """

        def move(command: c.Start | c.Resume | c.Answer) -> State:
            if isinstance(command, c.Answer):
                try:
                    self.submit(command)
                except UsageError as error:
                    refused(error)
                command = c.Resume(command.run)
            return self.submit(command)

        state = move(command)
        while state.status == "waiting" and (reply := ask(state)):
            state = reply if isinstance(reply, State) else move(reply)
        return state

    def mark_delivered(self, run: str, gate: str) -> None:
        Run(self._services, run).log.emit(e.GateDelivered(gate))

    def prune(self, days: float, megabytes: float | None) -> prune.Pruned:
        return prune.prune(self._services, days, megabytes)

    def set_budget(self, group: str, usd: float | None) -> None:
        """A ceiling for all runs of a group together."""
        self._database.set_budget(group, usd)

    def file_texts(self, run: str, change: Change) -> list[tuple[str, str | None, str | None]]:
        """Each file's path, and its text before and after."""
        tree = Run(self._services, run).tree
        tree.secrets.learn(change)

        def text(path: str, version: Version | None) -> str | None:
            blob = version and tree.workspace.shown(path, version.blob)
            return tree.secrets.mask(tree.workspace.source_of(blob).text()) if blob else None

        return [(file.path, text(file.path, file.before), text(file.path, file.after)) for file in change]

    def export_reviews(self, folder: Path) -> str:
        """What a repository's reviews remember, as JSON."""
        from pilotage.engine.review import memory_file

        return memory_file.exported(Facts(self._database, find_root(folder)))

    def import_reviews(self, folder: Path, content: bytes) -> Memory:
        from pilotage.engine.review import memory_file

        return memory_file.take_in(Facts(self._database, find_root(folder)), content)

    def places_in_diff(self, run: str) -> dict[str, Place]:
        """For the findings that a pull request can show beside their lines, by id."""
        from pilotage.engine.review import pull_request

        opened = Run(self._services, run)
        return pull_request.places(opened.log, opened.tree)

    def distrust(self, folder: Path) -> None:
        """Forget every standing approval for a repository."""
        config.distrust(root := find_root(folder))
        Facts(self._database, root).forget_approvals()

    def fixing_task(self, run: str, findings: tuple[str, ...], anyway: bool = False) -> str:
        """The task of a run that mends a review's findings; `anyway`, even if another branch is checked out."""
        from pilotage.engine.review import fixes

        opened = Run(self._services, run)
        return fixes.task(opened.log, opened.tree, findings, anyway)

    def call_at(self, command: c.Retry) -> e.ModelCalled | None:
        """The model call whose prompt and reply a retry would edit."""
        return retry.branching_point(self.events(command.run), command)[1]

    def diff(self, run: str) -> str:
        return self._diff(Run(self._services, run))

    def conversation_diff(self, run: str) -> str:
        """All that the runs of a conversation have changed, as one diff."""
        opened, states = Run(self._services, run), {state.run: state for state in self.conversation(run)}
        writes = writes_in_order(self.events(each) for each in states)
        change = total(opened.tree.workspace, [states[each].changes[place] for each, place in writes])
        opened.tree.secrets.learn(change)
        return opened.log.mask(diffs.unified(opened.tree.workspace, change))

    def commit_message(self, run: str) -> str:
        """A model's message for what `Commit` would commit."""
        runs = self._runs_of_conversation(run)
        with holding_tree(self._services, runs[-1]):
            return commit.proposed_message(runs[-1].tree, [each.log for each in runs], runs[-1].models)

    def _runs_of_conversation(self, run: str) -> list[Run]:
        """Those that changed files, and the latest. They share its secrets, which take time to find."""
        *earlier, last = self.conversation(run)
        runs = [Run(self._services, state.run) for state in (*(each for each in earlier if each.changes), last)]
        for each in runs:
            each.tree.secrets = runs[-1].tree.secrets
        return runs

    def hunk_texts(self, run: str) -> list[str | None]:
        """The lines that each hunk of the waiting change would leave; None where they cannot be edited."""
        tree = Run(self._services, run).tree
        proposed = hunks.split(tree.workspace, self.state(run).step.pending.proposal or ())
        texts = [hunks.new_text(tree.workspace, hunk) for hunk in proposed]
        return [text and tree.secrets.mask_lines(text) for text in texts]

    def proposed_files(self, run: str) -> dict[str, bytes]:
        """What the change that waits at a gate would write, masked as its diff is."""
        tree = Run(self._services, run).tree
        proposal = self.state(run).step.pending.proposal or ()
        tree.secrets.learn(proposal)
        blobs = {file.path: tree.workspace.shown(file.path, file.after.blob) for file in proposal if file.after}
        return {path: tree.secrets.mask_bytes(tree.workspace.source_of(blob).data) for path, blob in blobs.items()}

    def memento(self, run: str) -> list[tuple[entries.Current, int]]:
        """Each entry as of now, with its weight in tokens."""
        opened = Run(self._services, run)
        return [
            (entry, render.weight(opened.tree.workspace, entry)) for entry in context.memento(opened.log, opened.tree)
        ]

    def _diff(self, run: Run) -> str:
        kept = self.kept_diff(run.log.state)
        return run.log.mask(diffs.unified(run.tree.workspace, run.tree.change())) if kept is None else kept

    def _keep_diff(self, run: Run) -> None:
        """So that `show` need not load the tools."""
        if run.log.state.changes:
            diff = self._diff(run)
            with suppress(PilotageError):  # a full disk must not hide the run's outcome
                run.tree.facts.remember("diff", run.log.state.run, value={"of": seal(run.log.state), "diff": diff})

    def _drive(self, run: Run) -> State:
        # Imported here, so that commands that only answer or steer need not load the sandbox and the roles.
        from pilotage.engine.actions.notify import call_person
        from pilotage.engine.loop import drive
        from pilotage.engine.review import fixes

        before = run.log.state
        with fixes.followed(self._services, run.log, run.tree, run.models, run.policies):
            drive(run)
        call_person(run.log, before)
        if run.log.state.ended:
            self._keep_diff(run)
        if commit.is_due(run.log):
            commit.commit(run.log, run.tree)
        return run.log.state

    def _judge(self, run: Run, command: c.Judge) -> None:
        from pilotage.engine.review.findings import judge

        with holding_tree(self._services, run) if command.action in ("recreate", "restart") else nullcontext():
            judge(run.log, run.tree, run.models, command, run.policies)

    def _resume(self, run: Run, command: c.Resume) -> State:
        log = run.log
        reopens = bool(log.state.ended) and log.state.has_loose_ends and log.state.can_reopen
        if log.state.ended and not reopens:
            if command.options.get("commit") and not log.settings.commit:
                log.emit(e.RunResumed({"commit": True}))
            if commit.is_due(log):
                with holding_tree(self._services, run):
                    commit.commit(log, run.tree)
            return log.state
        if missing := set(log.state.start.extensions) - set(self._services.extensions.names()):
            raise UsageError(
                f"Run {command.run} was started by a program that added {', '.join(sorted(missing))}. "
                "Resume it from that program."
            )
        with holding_tree(self._services, run):
            settings = log.sources.config({**log.state.options, **command.options}).settings
            if needs_model(log.state.start, settings) and log.state.status != "waiting":
                require_prices(settings, choice.choose(settings, log.state.models))
            log.emit_from(lambda state: (RunReopened(),) if reopens and state.ended else ())
            log.emit_from(lambda state: (e.RunResumed(command.options),) if state.stopped or command.options else ())
            return self._drive(run)


def _check_plan(run: Run, plan: str) -> None:
    from pilotage.engine.plan_tools.toolbox import Toolbox

    Toolbox(run).check_typed(plan)
