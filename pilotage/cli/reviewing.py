"""`review`, and `findings`, which acts on what a review found."""

import sys
from argparse import Namespace
from contextlib import closing, suppress

from pilotage.cli import flags, following
from pilotage.engine.core.review_state import Review
from pilotage.engine.core.state import State
from pilotage.engine.engine import Engine
from pilotage.records import codec
from pilotage.records.commands import Judge, Start
from pilotage.records.errors import UsageError
from pilotage.records.reviews import SEVERITIES, Scope
from pilotage.ui import exports, jsonl, reviews
from pilotage.ui.review_dialog import ReviewDialog
from pilotage.ui.terminal import Terminal

_FIELDS = ("severity", "claim", "evidence", "suggest")


def review(arguments: Namespace) -> int:
    scope = Scope(arguments.base, arguments.staged, not arguments.no_model, arguments.criteria)
    start = Start(arguments.folder, arguments.task, options=flags.options(arguments), review=scope)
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
        if walks:
            with suppress(EOFError):
                ReviewDialog(terminal, engine, state.run).walk()
        elif arguments.accept_all:
            engine.submit(Judge(state.run, "accept"))
        state = engine.state(state.run)
    assert state.review
    code = _exit_code(state.review, arguments.fail_on)
    if not walks:
        _print(state, form, terminal, code)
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
        task = None if arguments.fix is None else engine.fixing_task(run, arguments.fix)
    if task:
        return following.follow(arguments, Start(arguments.folder, task, options=flags.options(arguments)))
    if not (state.review and state.review.ready):
        raise UsageError(f"Run {run} holds no finished review. Start one with `pilotage review`.")
    if arguments.json or arguments.format != "terminal":
        _print(state, "json" if arguments.json else arguments.format, terminal, 0)
    else:
        terminal.console.print(*map(reviews.finding, state.review.standing), *reviews.ending(state.review), sep="\n")
    return 0


def _commands(arguments: Namespace, run: str) -> list[Judge]:
    fields = {
        name.replace("suggest", "fix"): text for name in _FIELDS if (text := getattr(arguments, name)) is not None
    }
    if fields and not arguments.edit:
        raise UsageError("Name the finding to change with --edit ID.")
    commands = [Judge(run, "edit", (arguments.edit,), fields=fields)] if arguments.edit else []
    for action in ("discard", "keep", "recreate", "restart", "accept"):
        if (ids := getattr(arguments, action)) is not None:
            commands.append(Judge(run, action, ids, arguments.hint))
    return commands


def _print(state: State, form: str, terminal: Terminal, code: int) -> None:
    assert state.review and state.review.ready
    if form == "json":
        exports.json_lines(state.review)
        found, dropped = state.review.found, state.review.ready.dropped
        skipped = [codec.dump(each) for each in found.skipped]
        accepted = found.accepted + len(state.review.accepted)
        jsonl.status(state, not_reviewed=skipped, accepted=accepted, dropped=dropped, exit_code=code)
    elif form == "terminal":
        terminal.show_review(state.review)
    else:
        sys.stdout.write((exports.markdown if form == "markdown" else exports.sarif)(state.review))


def _advice(review: Review) -> str:
    if any(each.status == "kept" for each in review.standing):
        return "Mend those that you kept with: pilotage findings --fix"
    if review.standing:
        return "Keep, discard or fix findings with `pilotage findings`."
    return (
        "Accept units with: pilotage findings --accept [u1,u2]"
        if len(review.found.units) > len(review.accepted)
        else ""
    )


def _exit_code(review: Review, threshold: str) -> int:
    failing = SEVERITIES[: SEVERITIES.index(threshold) + 1] if threshold in SEVERITIES else ()
    return int(any(each.severity in failing for each in review.standing))
