"""Whether a model finishes the refactorings of a sweep that had leftovers in code, and what that costs.

Usage: .venv/bin/python benchmarks/finishing.py SEED COUNT [OUTCOME ...]

It picks COUNT of that seed's draws with one of the outcomes, and runs each with `--finish` in a copy of its release.
The model is the one that PILOTAGE_MODEL names. Checks are off, so it gets no second try, and the judge decides.
"""

import json
import random
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from threading import Lock

from releases import CACHE, reset
from sweep import apply, judge, prepare
from sweep_projects import PROJECTS

JUDGING = Lock()


def finish(draw):
    with tempfile.TemporaryDirectory() as scratch:
        release, home = PROJECTS[draw["project"]](), Path(scratch, "home")
        project = replace(release, folder=shutil.copytree(release.folder, Path(scratch, "release"), symlinks=True))
        home.mkdir()
        (home / "pilotage.toml").write_text("checks = []\n")
        reset(project.folder)
        with JUDGING:
            baseline, _ = judge(project)
        status, _, errors = apply(project, draw["plan"], str(home), "--finish")
        with JUDGING:
            verdict, output = judge(project)
    result = {"passes": verdict == baseline, "open": len(status.get("leftovers", ())), "usd": status.get("usd", 0)}
    print(json.dumps(draw | result | {"evidence": errors + ("" if result["passes"] else output[-1500:])}), flush=True)
    return result


def main():
    seed, count, outcomes = sys.argv[1], int(sys.argv[2]), sys.argv[3:] or ["left", "taken", "unsettled"]
    prepare()
    lines = (line for log in sorted(CACHE.glob(f"sweep-{seed}-*.jsonl")) for line in log.read_text().splitlines())
    draws = [draw for draw in map(json.loads, lines) if draw["outcome"] in outcomes]
    chosen = random.Random(seed).sample(draws, min(count, len(draws)))
    with ThreadPoolExecutor(len(chosen)) as pool:
        results = list(pool.map(finish, chosen))
    finished = sum(each["passes"] and not each["open"] for each in results)
    print(f"{finished} of {len(results)} finished, for ${sum(each['usd'] for each in results):.3f}")


if __name__ == "__main__":
    main()
