"""`review`, and `findings`, which acts on what a review found."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace

from rich.text import Text

from pilotage.cli import flags, following
from pilotage.cli.inputs import read_bytes
from pilotage.engine.core.review_state import Review
from pilotage.engine.core.state import State
from pilotage.engine.engine import Engine
from pilotage.records.commands import Judge, Start
from pilotage.records.errors import UsageError
from pilotage.records.reviews import SEVERITIES, Action, OtherBranchError, Scope
from pilotage.ui import exports, github, jsonl, reviews
from pilotage.ui.choosing import choose
from pilotage.ui.review_dialog import ReviewDialog
from pilotage.ui.terminal import Terminal
from pilotage.ui.text import plain, safe

_FIELDS = ("severity", "claim", "evidence", "suggest")
# In the order in which they are done, if several are given.
_ACTIONS: tuple[Action, ...] = (
    "restore", "discard", "resolve", "defer", "keep", "keep_probe", "recreate", "restart", "accept", "unaccept",
)  # fmt: skip
_UNVERIFIED = 5


def review(arguments: Namespace) -> int:
    scope = Scope(arguments.base, arguments.staged, not arguments.no_model, arguments.criteria)
    scope = replace(scope, lookups=arguments.lookups, accepted=arguments.accepted)
    scope = replace(scope, verify=arguments.verify, checks=not arguments.no_checks)
    patch = read_bytes(arguments.patch) if arguments.patch else None
    start = Start(arguments.folder, arguments.task, options=flags.options(arguments), review=scope, patch=patch)
    form = "json" if arguments.json else arguments.format
    terminal = Terminal(stderr=form != "terminal")
    with closing(Engine((lambda _: None) if arguments.json else terminal)) as engine:
        try:
            state = engine.submit(start)
        finally:
            terminal.rest()
        if not (state.ended and state.review):
            jsonl.status(state, exit_code=state.exit_code) if arguments.json else terminal.finish(state)
            return state.exit_code
        walks = form == "terminal" and not arguments.accept_all and sys.stdin.isatty() and sys.stdout.isatty()
        if walks := walks and arguments.patch != "-":
            with suppress(EOFError):
                ReviewDialog(terminal, engine, state.run).walk()
        elif arguments.accept_all:
            engine.submit(Judge(state.run, "accept"))
        state = engine.state(state.run)
        assert state.review
        code = _exit_code(state.review, arguments.fail_on)
        if not walks:
            _print(engine, state, form, terminal, code)
    if form == "terminal":
        terminal.sum_up(state)
        if advice := _advice(state.review):
            terminal.console.print(advice)
    return code


def findings(arguments: Namespace) -> int:
    terminal = Terminal(stderr=arguments.format != "terminal")
    with closing(Engine((lambda _: None) if arguments.json else terminal)) as engine:
        run = engine.find_run(arguments.folder, arguments.run, lambda state: state.review)
        try:
            for command in _commands(arguments, run):
                engine.submit(command)
        finally:
            terminal.rest()
        state = engine.state(run)
        if arguments.fix is not None:
            return _fix(arguments, engine, run)
        if not (state.review and state.review.ready):
            raise UsageError(f"Run {run} holds no finished review. Start one with `pilotage review`.")
        if arguments.json or arguments.format != "terminal":
            _print(engine, state, "json" if arguments.json else arguments.format, terminal, 0)
        else:
            terminal.say(*_listing(state.review, arguments))
    return 0


def _listing(review: Review, arguments: Namespace) -> Iterator[Text]:
    if arguments.probe is not None:
        chosen = [each for each in review.findings if each.id in arguments.probe or not arguments.probe]
        if not (probes := [line for each in chosen for line in reviews.probe(each)]):
            raise UsageError("No such finding has a probe. `pilotage review --verify` writes them.")
        yield from probes
        return
    yield from map(reviews.finding, (*review.standing, *(review.suppressed if arguments.all else ())))
    yield from reviews.ending(review)
    for each in review.findings if arguments.keep_probe is not None else ():
        if each.proof and (each.id in arguments.keep_probe or not (arguments.keep_probe or each.is_suppressed)):
            yield plain(f"The probe of {each.id} is in {each.proof.path}.")


def _fix(arguments: Namespace, engine: Engine, run: str) -> int:
    """A run that leaves a finding's probe failing has failed, whatever else it says."""
    try:
        task = engine.fixing_task(run, arguments.fix, arguments.anyway)
    except OtherBranchError as error:
        if arguments.json or not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise
        if choose("no", "yes", lead=f"{safe(error.problem)} Fix them here? ") == "no":
            return 1
        task = engine.fixing_task(run, arguments.fix, True)
    code = following.follow(arguments, Start(arguments.folder, task, options=flags.options(arguments)))
    review = engine.state(run).review
    assert review
    unmended = [each for each in review.standing if each.id in arguments.fix] if arguments.fix else review.kept
    return 1 if code in (0, _UNVERIFIED) and any(each.proof and not arguments.worktree for each in unmended) else code


def _commands(arguments: Namespace, run: str) -> list[Judge]:
    fields = {
        name.replace("suggest", "fix"): text for name in _FIELDS if (text := getattr(arguments, name)) is not None
    }
    if fields and not arguments.edit:
        raise UsageError("Name the finding to change with --edit ID.")
    commands = [Judge(run, "edit", (arguments.edit,), fields=fields)] if arguments.edit else []
    for action in _ACTIONS:
        if (ids := getattr(arguments, action)) is not None:
            commands.append(Judge(run, action, ids, arguments.hint))
    return commands


def _print(engine: Engine, state: State, form: str, terminal: Terminal, code: int) -> None:
    assert state.review and state.review.ready
    if form == "json":
        exports.json_lines(state.review)
        jsonl.status(state, **exports.json_status(state.review), exit_code=code)
    elif form == "terminal":
        terminal.show_review(state.review)
    elif form == "github":
        sys.stdout.write(github.review_request(state.review, engine.places_in_diff(state.run)))
    else:
        sys.stdout.write((exports.markdown if form == "markdown" else exports.sarif)(state.review))


def _advice(review: Review) -> str:
    if any(each.status == "kept" for each in review.standing):
        return "Mend those that you kept with: pilotage findings --fix"
    if review.standing:
        return "Keep, discard or fix findings with `pilotage findings`."
    if review.suppressed:
        return "See what is suppressed with `pilotage findings --all`, and bring it back with --restore."
    return "Accept units with: pilotage findings --accept [u1,u2]" if review.open_units else ""


def _exit_code(review: Review, threshold: str) -> int:
    failing = SEVERITIES[: SEVERITIES.index(threshold) + 1] if threshold in SEVERITIES else ()
    return int(any(each.severity in failing for each in review.standing))
