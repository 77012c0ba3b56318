"""What the hooks share: the selection, and the report that `critic/runners/hooked.py` reads."""

import json
import os
import time

HOOKS = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
SCRATCH = os.path.dirname(HOOKS)
DETAIL_CHARS = 4000


class Selection:
    def __init__(self):
        with open(os.path.join(HOOKS, "selection.json"), encoding="utf-8") as file:
            wanted = json.load(file)
        self.root, self.listing = wanted["root"], wanted["listing"]
        self.only, self.skip, self.ids = set(wanted["only"]), set(wanted["skip"]), set(wanted["ids"])
        # A subtest's id is that of its test, a space, and more.
        self.ids |= {each[:at] for each in self.ids for at, letter in enumerate(each) if letter == " "}

    @property
    def narrows(self):
        return bool(self.only or self.skip or self.listing)

    def wants_file(self, path):
        return path in self.only if self.only else path not in self.skip

    def wants(self, path, name):
        file = os.path.relpath(path, self.root) if path and self.ids else ""
        return self.wants_file(path) and (not self.ids or file in self.ids or f"{file}::{name}" in self.ids)


class Report:
    def __init__(self, runner, narrowed=False):
        name = os.path.join(SCRATCH, "reports", f"{runner}-{time.time_ns()}-{os.getpid()}.jsonl")
        # Tests patch `open`, `json` and the like, so what is needed later is taken now.
        self._file, self._encode = open(name, "a", encoding="ascii", buffering=1), json.JSONEncoder().encode  # noqa: SIM115
        self.write(narrowed=narrowed)

    def write(self, **fields):
        self._file.write(self._encode(fields) + "\n")

    def test(self, file, name, outcome, detail=""):
        if len(detail) > DETAIL_CHARS:
            detail = f"{detail[: DETAIL_CHARS // 4]}\n[...]\n{detail[-DETAIL_CHARS * 3 // 4 :]}"
        self.write(file=file, name=name, outcome=outcome, detail=detail)

    def end(self, problem=""):
        self.write(ended=True, problem=problem)
        self._file.close()


def leave_environment():
    """A runner that the tests themselves start is none of our business."""
    for name in ("PYTHONPATH", "PATH"):
        kept = [each for each in os.environ.pop(name, "").split(os.pathsep) if SCRATCH not in each]
        if any(kept):
            os.environ[name] = os.pathsep.join(kept)
    plugins = [each for each in os.environ.pop("PYTEST_PLUGINS", "").split(",") if each != "pilotage_pytest"]
    if any(plugins):
        os.environ["PYTEST_PLUGINS"] = ",".join(plugins)
    if SCRATCH in os.environ.get("RUFF_OUTPUT_FILE", ""):
        del os.environ["RUFF_OUTPUT_FILE"], os.environ["RUFF_OUTPUT_FORMAT"]
    if SCRATCH in os.environ.get("NODE_OPTIONS", ""):
        os.environ["NODE_OPTIONS"] = os.environ.get("CHECK_NODE_OPTIONS", "")
