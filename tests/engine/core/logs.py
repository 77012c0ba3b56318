"""Logs made by hand, with no store, tree or model."""

from pilotage.records import events as e
from pilotage.records.changes import FileChange, Version

CHANGE = (FileChange("a.py", Version("1"), Version("2")),)
PLANNED = (e.StepStarted(1), e.PlanProposed("plan"))
EDITED = (*PLANNED, e.ChangeApplied(CHANGE, "diff"), e.PlanEnded())


def log(*events, **start):
    """Each event follows the one before it. A pair names its parent instead."""
    pairs = [each if isinstance(each, tuple) else (seq, each) for seq, each in enumerate(events, 1)]
    first = e.Stored("run", 1, None, 0.0, e.RunStarted("task", "/root", **start))
    return [first, *(e.Stored("run", seq, parent, 0.0, event) for seq, (parent, event) in enumerate(pairs, 2))]
