"""Runs that get a signal at a random moment, or that run out of disk, and are then resumed or undone.

Usage: .venv/bin/python benchmarks/crashes.py kill SEED COUNT
       .venv/bin/python benchmarks/crashes.py disk COUNT      (Linux, with bubblewrap)

The model is scripted. Each command is a fork of a process that has done its imports, so that signals land in the work.
A run edits many files, runs a command that also changes ignored ones, checks and commits. Meanwhile a user keeps
saving a file of their own. A quarter of the signals go to an undo of such a run instead, and a quarter of the runs
have no sandbox, and so no overlay. Writes take little of the time, so a quarter of the signals are aimed at one.
"""

import contextlib
import json
import multiprocessing
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from pilotage.cli.main import main as pilotage
from tests.endpoint import Endpoint

MANY = [f"many/{number}.txt" for number in range(40)]
CALC = "def double(n):\n    return n {} 2\n"
TRACKED = dict.fromkeys(MANY, "old " * 200) | {"calc.py": CALC.format("+"), ".gitignore": "local/\n"}
BEFORE = TRACKED | {"local/settings": "mine\n", "local/rows": "rows\n"}
COMMITTED = TRACKED | dict.fromkeys(MANY, "new " * 200) | {"calc.py": CALC.format("*"), "log": "once\n"}
AFTER = COMMITTED | {"local/settings": "theirs\n"}
COMMAND = "sleep 0.05; rm -f local/rows; echo theirs > local/settings; echo once >> log; sleep 0.05"
PLAN = f"""
replace(search("old"), "old", "new")
shell({COMMAND!r})
memento(find_definition("double"), "bug")
set_coding_goal("Multiply.")
"""
START = ("run", "mend double", "--auto", "--commit", "--check", "sleep 0.1", "--allow", COMMAND)
SIGNALS = (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP)
WRITE_SECONDS = 0.02
DISK_BYTES = 64_000_000
FORKS = multiprocessing.get_context("forkserver")


def child(home, root, output, arguments, sandbox):
    os.setpgid(0, 0)
    for each in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(each, signal.SIG_DFL)
    os.environ.update(PILOTAGE_HOME=str(home), PILOTAGE_SANDBOX=str(sandbox))
    with output.open("w") as sys.stdout:
        sys.exit(pilotage(["--json", "-C", str(root), *arguments]))


class Trial:
    def __init__(self, folder, endpoint, sandbox=True):
        self.folder, self.root, self.endpoint, self.sandbox = folder, folder / "tree", endpoint, sandbox
        shutil.rmtree(folder, ignore_errors=True)
        for path, text in (BEFORE | {"mine.txt": "0\n"}).items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text(text)
        self.saves = 0
        for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "before"]):
            self.git(*words)
        (hook := self.root / ".git/hooks/pre-commit").write_text("#!/bin/sh\nsleep 0.1\n")
        hook.chmod(0o755)
        endpoint.requests.clear()
        endpoint.script(planner=PLAN)

    def git(self, *words):
        return subprocess.run(["git", *words], cwd=self.root, check=True, capture_output=True, text=True).stdout

    def command(self, *arguments, signal_after=None, how=signal.SIGKILL, to_group=False, saves=(), from_write=0):
        """The lines that it printed whole, and whether the signal came in time. The user saves at the given times.

        Times count from the start, or from the beginning of the write with the number `from_write`.
        """
        with tempfile.NamedTemporaryFile() as output:
            details = (self.folder / "home", self.root, Path(output.name), arguments, self.sandbox)
            (process := FORKS.Process(target=child, args=details)).start()
            while process.is_alive() and Path(output.name).read_bytes().count(b'"write_began"') < from_write:
                time.sleep(0.0005)
            began = time.monotonic()
            for moment in sorted(saves):
                process.join(max(began + moment - time.monotonic(), 0))
                self.saves += 1
                (self.root / "mine.txt").write_text(f"{self.saves}\n")
            process.join(None if signal_after is None else max(began + signal_after - time.monotonic(), 0))
            if was_alive := process.is_alive():
                with contextlib.suppress(ProcessLookupError):
                    (os.killpg if to_group else os.kill)(process.pid, how)
            process.join()
            lines = [json.loads(line) for line in output.read().split(b"\n")[:-1]]
        return lines, was_alive and process.exitcode != 0

    def tree(self):
        files = (path for path in self.root.rglob("*") if path.is_file() and ".git" not in path.parts)
        found = {str(path.relative_to(self.root)): path.read_text() for path in files}
        assert found.pop("mine.txt", None) == f"{self.saves}\n", "the user's edit was lost"
        return found

    def recover(self, printed, undo):
        """Raises AssertionError if anything was lost."""
        tree = self.tree()
        assert all(tree[path] in (BEFORE[path], AFTER[path]) for path in TRACKED), "a torn file"
        if not self.command("runs")[0]:
            assert (tree, self.endpoint.requests) == (BEFORE, []), "effects without a run"
            return
        self.take_back(printed) if undo else self.finish()
        self.check_commits()
        events = self.command("show")[0]
        assert all(line in events for line in printed if line["type"] == "model_called"), "spend was lost"
        assert events[-1]["calls"] >= len(self.endpoint.requests), "a prompt was sent and not counted"

    def take_back(self, printed):
        """An undo that was complete when it was cut short is not repeated, as that would put the change back."""
        if self.tree() != BEFORE or any(line["type"] == "model_asked" for line in printed):
            self.command("undo")
        assert self.tree() == BEFORE, f"undo left {sorted(dict(self.tree().items() ^ BEFORE.items()))}"

    def finish(self):
        for _ in range(5):
            status = self.command("resume")[0][-1]
            if not status.get("gate"):
                break
            # As a person would: a command that left its trace is not run again, and the next plan leaves it out.
            assert status["gate"]["kind"] == "interrupted", status
            if self.tree().get("log"):
                self.endpoint.script(planner=PLAN[PLAN.index("memento") :])
            self.command("answer", "--reject" if self.tree().get("log") else "--approve")
        assert status.get("status") == "done" and status["commit"], status
        assert self.tree() == AFTER, "another tree, or a repeated effect"
        assert self.git("status", "--porcelain") in ("", " M mine.txt\n"), "the index does not fit the commit"

    def check_commits(self):
        if (count := int(self.git("rev-list", "--count", "HEAD"))) > 1:
            changed = set(self.git("diff", "--name-status", "HEAD~", "HEAD").split("\n")[:-1])
            assert (count, changed) == (2, {"A\tlog", *(f"M\t{path}" for path in [*MANY, "calc.py"])}), "a wrong commit"


def phase(printed):
    last = next((line["type"] for line in reversed(printed) if line["type"] not in ("status", "run_stopped")), "")
    if last == "command_ended" and any(line.get("exit_code", 0) is None for line in printed):
        return "a command"
    words = {"write_began": "a write", "write_reversed": "a write", "command_began": "a command"}
    return (words | {"check_began": "a check", "run_ended": "the commit"}).get(last, "other work")


def timed(trial, *arguments):
    began = time.monotonic()
    trial.command(*arguments)
    return time.monotonic() - began


def kills(folder, endpoint, seed, count):
    """Each gives the trial, what it printed, what it was doing, and whether it has to be undone."""
    Trial(folder, endpoint).command(*START)
    seconds, undo_seconds = timed(trial := Trial(folder, endpoint), *START), timed(trial, "undo")
    rng = random.Random(seed)
    while count:
        trial = Trial(folder, endpoint, sandbox=rng.random() < 0.75)
        signalling = {"how": rng.choice(SIGNALS), "to_group": rng.random() < 0.5}
        if in_undo := rng.random() < 0.25:
            trial.command(*START)
        moment = rng.uniform(0, undo_seconds if in_undo else seconds)
        if rng.random() < 0.25:
            signalling["from_write"], moment = 1 if in_undo else rng.choice((1, 1, 2, 3)), rng.uniform(0, WRITE_SECONDS)
        saves = [rng.uniform(0, moment) for _ in range(2)]
        printed, was_hit = trial.command(
            *(["undo"] if in_undo else START), signal_after=moment, saves=saves, **signalling
        )
        if was_hit:
            count -= 1
            yield trial, printed, "an undo" if in_undo else phase(printed), in_undo or count % 2


def full_disks(folder, endpoint, count):
    """The tree and the store share a disk with ever more room, up to what a whole run needs."""
    trial = Trial(folder, endpoint)
    free = shutil.disk_usage(folder).free
    trial.command(*START)
    needed = free - shutil.disk_usage(folder).free
    for number in range(count):
        trial = Trial(folder, endpoint)
        (folder / "ballast").write_bytes(bytes(shutil.disk_usage(folder).free - needed * number // count))
        printed, _ = trial.command(*START)
        (folder / "ballast").unlink()
        assert printed and printed[-1]["type"] in ("status", "error"), "it ended with no message"
        yield trial, printed, phase(printed), number % 2


def main():
    kind, *numbers = sys.argv[1:]
    if kind == "disk" and not os.environ.get("SMALL_DISK"):
        with tempfile.TemporaryDirectory() as disk:
            jail = ["bwrap", "--dev-bind", "/", "/", "--size", str(DISK_BYTES), "--tmpfs", disk]
            return subprocess.call([*jail, sys.executable, *sys.argv], env=os.environ | {"SMALL_DISK": disk})
    endpoint, tally = Endpoint(), Counter()
    endpoint.script(coder=":e calc.py\n:2s/+/*/")
    os.environ.update(OPENAI_API_BASE=endpoint.url, OPENAI_API_KEY="none", PILOTAGE_MODEL="openai/gpt-4.1")
    for role in ("AUTHOR", "COMMITTER"):
        os.environ.update({f"GIT_{role}_NAME": "none", f"GIT_{role}_EMAIL": "none@example.invalid"})
    preloaded = ["pilotage.cli.running", "pilotage.cli.steering", "pilotage.cli.reports", "pilotage.engine.loop"]
    FORKS.set_forkserver_preload(["__main__", "openai.resources.chat", "git", *preloaded])
    with tempfile.TemporaryDirectory(dir=os.environ.get("SMALL_DISK")) as scratch:
        trials = (kills if kind == "kill" else full_disks)(Path(scratch, "trial"), endpoint, *map(int, numbers))
        for number, (trial, printed, doing, undo) in enumerate(trials):
            try:
                trial.recover(printed, undo)
                tally[f"recovered, stopped amid {doing}"] += 1
            except (AssertionError, subprocess.CalledProcessError) as error:
                tally["FAILED"] += 1
                about = f"{number}, amid {doing}, {'undone' if undo else 'resumed'}, sandbox {trial.sandbox}"
                print(f"{about}: {error}; last printed: {[line['type'] for line in printed[-3:]]}"[:1000], flush=True)
    print(*(f"{count:4} {outcome}" for outcome, count in sorted(tally.items())), sep="\n")
    return bool(tally["FAILED"])


if __name__ == "__main__":
    sys.exit(main())
