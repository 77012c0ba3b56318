"""How soon a verdict comes on a release with a slow suite, as ratios to one run of that suite.

Usage: verdict_speed.py SEED [HARMLESS BREAKING]     how many changes of each kind; by default 3 and 7

Each change waits at its gate, and the time runs from the command that resumes the run once it is approved. A break
counts if the test file that is named after the changed file catches it.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from releases import reset
from verdict_projects import SLOW, prepare
from verdicts import apply, mutation

PYTEST = [".venv/bin/python", "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"]


def pytest(*paths, timeout=3600):
    began = time.time()
    done = subprocess.run([*PYTEST, *paths], cwd=SLOW.folder, capture_output=True, check=False, timeout=timeout)
    return done.returncode, time.time() - began


def draw(rng, breaking):
    while True:
        reset(SLOW.folder)
        about, edits = mutation(SLOW, rng)
        [path] = map(Path, edits)
        if not (SLOW.folder / (near := path.parent / "tests" / f"test_{path.name}")).exists() or pytest(near)[0]:
            continue
        if not breaking:  # a comment in the function that the draw fell on
            lines, at = (SLOW.folder / path).read_text().split("\n"), int(about.split()[0].split(":")[1]) - 1
            return about.split()[0], {str(path): "\n".join([*lines[:at], "    # A note.", *lines[at:]])}
        apply(SLOW, edits)
        try:
            if pytest(near, timeout=120)[0] == 1:
                return about, edits
        except subprocess.TimeoutExpired:
            continue


def timed(edits):
    """Seconds from approval to the write and to the verdict, and the verdict."""
    reset(SLOW.folder)
    with tempfile.TemporaryDirectory() as home:

        def pilotage(*words):
            command = [sys.executable, "-m", "pilotage", "--json", "-C", str(SLOW.folder), *words]
            out = subprocess.run(command, env={**os.environ, "PILOTAGE_HOME": home}, capture_output=True, check=False)
            return [json.loads(line) for line in out.stdout.splitlines()]

        Path(home, "plan.py").write_text("\n".join(f"write({path!r}, {text!r})" for path, text in edits.items()))
        pilotage("exec", f"{home}/plan.py", "--allow", "*")
        pilotage("answer", "--approve")
        began = time.time()
        lines = pilotage("resume")
        ended = time.time()
    reset(SLOW.folder)
    written = next(line["time"] for line in lines if line["type"] == "change_applied")
    trials = [(line["purpose"], round(line["seconds"], 1)) for line in lines if line["type"] == "check_tried"]
    return written - began, ended - began, lines[-1]["status"], trials


def main(seed, harmless="3", breaking="7"):
    prepare(SLOW)
    reset(SLOW.folder)
    rng, suites, ratios = random.Random(seed), [], {"write": [], "break": [], "harmless": []}
    for is_breaking in [False] * int(harmless) + [True] * int(breaking):
        if not is_breaking or not suites:
            suites.append(pytest()[1])
        about, edits = draw(rng, is_breaking)
        written, ended, status, trials = timed(edits)
        suite = median(suites) if is_breaking else suites[-1]
        ratios["write"].append(written / suite)
        ratios["break" if is_breaking else "harmless"].append(ended / suite)
        print(
            f"{about}: {status}, written {written:.2f} s, verdict {ended:.1f} s, suite {suite:.1f} s",
            trials,
            flush=True,
        )
    for name, values in ratios.items():
        if values:
            print(f"{name}: median {median(values):.3f}, at most {max(values):.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
