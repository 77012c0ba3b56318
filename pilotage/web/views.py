"""What the page is told about one run, as JSON data."""

from pathlib import Path

from pilotage import places
from pilotage.critic import wording
from pilotage.engine.approvals.kinds import SeriesGate, kind_of, offer
from pilotage.engine.core.fold import fold
from pilotage.engine.core.state import State
from pilotage.engine.queries import Queries
from pilotage.records import codec, events as e
from pilotage.records.errors import ConflictError, PilotageError
from pilotage.records.evidence import Evidence
from pilotage.records.flows import StageEnded
from pilotage.records.standing import MEANINGS
from pilotage.records.words import Word
from pilotage.ui import leftovers
from pilotage.web import diffs, marking, run_lists
from pilotage.web.run_lists import TITLE_CHARS, Data
from pilotage.web.workers import Workers

_OUTPUT_CHARS = 50_000
_MOST_LEFTOVERS = 100


def run(queries: Queries, workers: Workers, run: str) -> Data:
    was_busy = workers.is_busy(run)  # asked first too: if it rests in between, the state would read as interrupted
    state = queries.state(run)
    summary = run_lists.summary(state, workers, was_busy)
    at_work = queries.run_at_work(Path(state.start.root))
    start = state.start
    is_prose = not (start.shared or start.split)
    checked = next((step for step in reversed(state.steps) if step.checks), None)
    trouble = workers.trouble(run)
    goals = [step for step in state.steps if "goal" in step.intents]
    return summary | {
        **run_lists.settings(Path(state.start.root), state.options, start.default_mode),
        "settings_file": str(places.user_file()),
        "meaning": MEANINGS[summary["standing"]],
        "actions": sorted(queries.actions(state.run)),
        "root": state.start.root,
        "head": state.head,
        "task": state.task if state.kind == "task" else state.start.task,
        "ended": bool(state.ended),
        "summary": marking.markdown(state.summary) if state.ended and is_prose else [["pre", state.summary]],
        "only_looks": start.only_looks,
        "shared": start.shared,
        "explores": start.explores,
        "has_images": bool(start.images),
        "conversation": run_lists.conversation(queries, state.run),
        "other_at_work": "" if at_work == state.run else at_work,
        "stopped": state.stopped and codec.dump(state.stopped),
        "own_text": state.step.own_text if state.stopped else "",
        "trouble": trouble and failure(trouble),
        "gate": state.gate and _gate(state, state.gate),
        "files": state.files,
        "unsure": sorted({*state.paths_of(state.unsure - state.undone), *state.overwritten_paths}),
        "undo_rows": [
            {"step": row.step, "purpose": row.purpose, "files": row.files, "standing": row.standing}
            for row in queries.undo_rows(state.run)
        ],
        "goals": [
            {
                "step": step.number,
                "goal": step.intents["goal"],
                "result": step.ended and step.ended.result,
                "verdict": step.opinion.summary
                if step.opinion
                else step.ended and step.ended.reason.partition("\n")[0][:TITLE_CHARS],
            }
            for step in goals
        ],
        "loose_ends": _loose_ends(state),
        "todos": state.todos,
        "words": list(map(_word, state.words)),
        "checks": [codec.dump(result) for result in (checked.checks if checked else ())],
        "checking": state.step.checking and state.step.checking.check.label,
        "evidence": wording.lines(state.evidence) if state.evidence else [],
    }


def failure(error: Exception) -> Data:
    """The page puts its own words in the place of a `remedy`, and shows each of the `conflicts` as a diff."""
    data: Data = {"error": str(error)}
    if isinstance(error, PilotageError) and error.remedy:
        data["remedy"] = codec.dump(error.remedy)
    if isinstance(error, ConflictError):
        data["error"] = error.problem
        data["conflicts"] = [
            {"path": each.path, "why": each.why, "hunks": [h for file in diffs.files(each.diff) for h in file["hunks"]]}
            for each in error.conflicts
        ]
    return data


def _word(word: Word) -> Data:
    names = ("id", "kind", "label", "text", "can_be_edited", "is_done", "is_left_behind")
    return {name: getattr(word, name) for name in names}


def _gate(state: State, gate: e.GateOpened) -> Data:
    """Only a Planner can go on after a refusal, and a split has nothing else to do."""
    stage = state.stages.open
    refusal_ends = bool(kind_of(gate).refusal) and (state.own_plan or bool(stage and stage.kind != "task"))
    refusal_ends = refusal_ends or kind_of(gate) is SeriesGate
    return codec.dump(gate) | codec.dump(offer(gate)) | {"content": None, "refusal_ends": refusal_ends}


def _loose_ends(state: State) -> Data | None:
    """The first open leftovers, each as a small diff, whenever the person can decide on them."""
    is_at_rest = state.ended or (state.stopped and not state.gate)
    if not (leftovers.are_at_gate(state) or (is_at_rest and state.has_loose_ends)):
        return None
    sites = state.open_leftovers
    return {
        "sites": [codec.dump(site) | {"rows": diffs.suggested(site)} for site in sites[:_MOST_LEFTOVERS]],
        "total": len(sites),
        "unread": state.unread,
        "can_decide": not state.ended or state.can_reopen,
    }


def event(queries: Queries, stored: e.Stored) -> Data:
    """What an event refers to, or holds in a form that needs working out."""
    match stored.event:
        case e.RunStarted(images=images):
            return {"images": [{"name": image.name, "url": queries.text(image.text)} for image in images]}
        case e.PlanProposed(plan=source) | e.GateAnswered(text=str(source)):
            return marking.plan(source)
        case e.GateOpened() as gate if offer(gate).language == "python":
            return marking.plan(gate.content)
        case e.GateOpened() as gate if offer(gate).form == "hunks":
            return {"files": diffs.files(gate.content, gate.hunks)}
        case e.GateOpened() as gate:
            return {"lines": marking.code(gate.content, offer(gate).language)}
        case e.ModelCalled() as call:
            return {"sections": list(queries.prompt(call).named().items())}
        case e.Undone(diff=diff, edits=edits):
            steps = fold(queries.events(stored.run), stored.seq).edits  # as on its own branch
            return {"files": diffs.files(diff), "steps": sorted({steps[place] for place in edits if place in steps})}
        case e.ChangeApplied(diff=diff) | e.ChecksWrote(diff=diff):
            return {"files": diffs.files(diff)}
        case e.CommandEnded(output=output, diff=diff):
            return {"output": _tail(queries.text(output)), "files": diffs.files(diff)}
        case e.CheckRan(result=result):
            return {"output": _tail(queries.text(result.output))}
        case e.ChecksEnded(Evidence() as evidence):
            return {"evidence": wording.lines(evidence, most=50)}
        case StageEnded(output=text) | e.IntentSet(text=text):
            return {"markdown": marking.markdown(text)}
    return {}


def _tail(text: str) -> str:
    cut = len(text) - _OUTPUT_CHARS
    return text if cut <= 0 else f"[{cut:,} earlier characters are left out]\n{text[cut:]}"


def memento(queries: Queries, run: str) -> list[Data]:
    return [
        {
            "tag": each.entry.tag,
            "pinned": each.entry.pinned,
            "tokens": tokens,
            "places": [fragment.place for fragment in each.fragments],
            "stale": [fragment.place for fragment in each.stale],
            "text": each.text[:TITLE_CHARS],
        }
        for each, tokens in queries.memento(run)
    ]
