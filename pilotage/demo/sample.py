"""Setting the demo up, and playing back its recorded replies."""

import json
import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from pilotage import config
from pilotage.llm import choice
from pilotage.llm.incoming import Incoming
from pilotage.llm.transport import Ending, Request
from pilotage.records.commands import Start
from pilotage.records.errors import UsageError
from pilotage.records.prompts import Usage

RECORDED = "recorded/demo"
TASK = "Cents go missing when a bill does not divide evenly. The first people should each pay one cent more."
_HERE = Path(__file__).parent


def prepare(manual: bool, recorded: bool) -> tuple[Start, str]:
    """The command that starts the demo in a fresh copy of the sample, and words to introduce it."""
    folder = Path(tempfile.mkdtemp(prefix="pilotage-demo-"))
    shutil.copytree(_HERE / "project", folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    check = f"{shlex.quote(sys.executable)} -m unittest"
    options: dict[str, Any] = {"mode": "manual" if manual else "auto", "checks": [check]}
    settings = config.load(folder, options).settings
    try:
        model = None if recorded else choice.choose(settings).models["planner"]
    except UsageError:
        model = None
    if model:
        how = f"It uses your model, {model}, for about three small calls."
    else:
        options |= {"model": RECORDED, "models": {RECORDED: {"input": 0, "output": 0}}}
        why = "It" if recorded else "No model is set up, so it"
        how = f"{why} plays recorded replies, which a model wrote earlier. Nothing is sent or spent; all else is real."
    return Start(folder, TASK, options=options), f"The demo mends a bug in a sample project, copied to {folder}.\n{how}"


def replay(request: Request, incoming: Incoming) -> Ending:
    incoming.add(json.loads((_HERE / "replies.json").read_bytes()).get(request.role, ""))
    return Ending(cut_off=False, usage=Usage())
