"""Code review on code that no model knows: real faults from this project's history, among harmless commits.

There are three arms. `bare` is one prompt with the diff. `review` is `pilotage review`. `verify` is `review --verify`,
run afterwards with the same memory: it starts from the same findings, and its cost includes theirs. The diffs hold no
tests, so every arm leaves out the criterion `tests`.

A finding is taken for its case's fault if it stands at the change. A label in FOLDER/labels.json overrides that:
`sheet` prints the findings for whoever labels them, and does not say which arm made them.
"""

import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import review_cases
from review_cases import ROOT, Case

ARMS = ("bare", "review", "verify")
INPUT_PRICE, CACHED_PRICE, OUTPUT_PRICE = 3, 0.3, 15  # dollars for a million tokens
MODEL_TIMEOUT = 3 * 3600
USAGE = ("calls", "input_tokens", "cached_tokens", "output_tokens")
PROMPT = """Review this change. Find the faults that it brings in, in correctness, security and design, including what
it may break elsewhere; not old ones, and not matters of taste. Report each fault once. Many changes have none.

Reply with a line of JSON for each finding, or with `none`. Its line is a line number in the file after the change.
{"path": "a.py", "line": 12, "severity": "high|medium|low", "claim": "the fault, in a sentence", \
"evidence": "what shows it", "fix": "what to do"}

"""
SHEET = """Label each finding below. Reply with one JSON object that maps each finding's id to one of:
- "fault": it names the case's known fault, by its cause or by its effect.
- "other": it is right about another fault that this change brings in. Check that in the repository.
- "false": it is wrong, cannot happen, was there before, or is a matter of taste.
"""


@dataclass(frozen=True)
class Setup:
    folder: Path
    model: str
    endpoints: dict[str, str]

    def result(self, case: Case, arm: str) -> Path:
        return self.folder / case.name / f"{arm}.json"

    def endpoint(self, case: Case, arm: str) -> str | None:
        return self.endpoints.get(f"{case.name}/{arm}")


def place_of(folder: Path, case: Case) -> Path:
    """Holds the repository and the store. A probe prints their paths, which must not name the fault."""
    return folder / "work" / hashlib.sha256(case.name.encode()).hexdigest()[:8]


def diff_of(folder: Path, case: Case) -> str:
    """The case is built if it has not been."""
    saved = folder / case.name / "change.diff"
    if not saved.exists():
        shutil.rmtree(place_of(folder, case), ignore_errors=True)
        saved.parent.mkdir(parents=True, exist_ok=True)
        saved.write_text(review_cases.build(case, place_of(folder, case) / "project"), "utf-8")
    return saved.read_text("utf-8")


def ask_bare(setup: Setup, case: Case) -> dict:
    import litellm

    messages = [{"role": "user", "content": PROMPT + diff_of(setup.folder, case)}]
    response = litellm.completion(setup.model, messages, timeout=MODEL_TIMEOUT, api_base=setup.endpoint(case, "bare"))
    reply, usage = response.choices[0].message.content or "", response.usage
    cached = getattr(usage.prompt_tokens_details, "cached_tokens", 0) or 0
    counts = dict(zip(USAGE, (1, usage.prompt_tokens, cached, usage.completion_tokens), strict=True))
    findings = findings_in(reply)
    is_read = findings or '"claim"' not in reply
    return {"status": "done" if is_read else "unreadable reply", "findings": findings, "reply": reply, **counts}


def findings_in(reply: str) -> list[dict]:
    findings = []
    for brace in re.finditer(r'\{\s*"', reply):
        try:
            data, _ = json.JSONDecoder(strict=False).raw_decode(reply, brace.start())
        except ValueError:
            continue
        if "claim" in data:
            findings.append(data)
    return findings


def ask_pilotage(setup: Setup, case: Case, arm: str) -> dict:
    home, project = (place_of(setup.folder, case) / name for name in ("home", "project"))
    home.mkdir(exist_ok=True)
    readable = json.dumps([sys.prefix, sys.base_prefix])
    (home / "pilotage.toml").write_text(f"model_timeout = {MODEL_TIMEOUT}\nsandbox_read = {readable}\n")
    environment = os.environ | {"PILOTAGE_HOME": str(home)}
    if endpoint := setup.endpoint(case, "review"):
        environment["OPENAI_API_BASE"] = endpoint
    command = [sys.executable, "-m", "pilotage", "--json", "-C", project, "review"]
    command += ["--model", setup.model, "--criteria", "correctness,security,design"]
    command += ["--verify", "--no-checks"] if arm == "verify" else []
    done = subprocess.run(
        command, cwd=ROOT, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    lines = [json.loads(line) for line in done.stdout.split("\n") if line.startswith("{")]
    status = next((line for line in reversed(lines) if line.get("type") == "status"), {})
    return {
        "status": status.get("status", f"exit {done.returncode}: {(done.stderr or done.stdout)[-500:]}"),
        "findings": [line for line in lines if line.get("type") == "finding"],
        "closed": [line for line in lines if line.get("type") == "closed_finding"],
        **{key: status.get(key, 0) for key in USAGE},
    }


def result_of(folder: Path, case: Case, arm: str) -> dict | None:
    file = folder / case.name / f"{arm}.json"
    return json.loads(file.read_text("utf-8")) if file.exists() else None


def run_arms(setup: Setup, case: Case, arms: list[str]) -> bool:
    """One after the other. What is done already is not asked again."""
    for arm in arms:
        if (result_of(setup.folder, case, arm) or {}).get("status") == "done":
            continue
        result = ask_bare(setup, case) if arm == "bare" else ask_pilotage(setup, case, arm)
        if arm == "verify" and (first := result_of(setup.folder, case, "review")):
            result |= {key: result[key] + first[key] for key in USAGE}
        setup.result(case, arm).write_text(json.dumps(result, indent=1), "utf-8")
        print(f"{case.name}, {arm}: {result['status']}, {len(result['findings'])} findings", flush=True)
        if result["status"] != "done":
            return False
    return True


def run(setup: Setup, cases: list[Case], arms: list[str], pause: float) -> bool:
    """All cases wait for their replies side by side. They start one by one, which spares a small machine."""
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    if "bare" in arms:
        import litellm  # noqa: F401  (once, and not by many threads at a time)
    with ThreadPoolExecutor(2 * len(cases)) as pool:
        work = []
        for case in cases:
            diff_of(setup.folder, case)
            for chain in (["bare"], ["review", "verify"]):
                work.append(pool.submit(run_arms, setup, case, [arm for arm in chain if arm in arms]))
            time.sleep(pause)
    return all(each.result() for each in work)


def finding_id(case: Case, finding: dict) -> str:
    return hashlib.sha256(f"{case.name} {finding.get('path')} {finding['claim']}".encode()).hexdigest()[:8]


def label_by_place(folder: Path, case: Case, finding: dict) -> str:
    line = int(digits[0]) if (digits := re.match(r"\d+", str(finding.get("line")))) else 0
    is_there = review_cases.is_at_change(diff_of(folder, case), str(finding.get("path")), line)
    return "fault" if case.fault and is_there else "false"


def sheet(folder: Path, cases: list[Case]) -> None:
    print(SHEET)
    for case in cases:
        results = filter(None, (result_of(folder, case, arm) for arm in ARMS))
        findings = {finding_id(case, each): each for result in results for each in result["findings"]}
        if findings:
            print(f"# {place_of(folder, case) / 'project'}\n\nKnown fault: {case.fault or 'none'}\n")
            print(f"```diff\n{diff_of(folder, case)}```\n")
        for key, each in sorted(findings.items()):
            print(f"- {key} at {each.get('path')}:{each.get('line')}: {each['claim']} {each.get('evidence', '')}\n")


def summary(folder: Path, cases: list[Case], arm: str, labels: dict[str, str]) -> dict:
    results = {case: result for case in cases if (result := result_of(folder, case, arm))}
    findings = [(case, finding) for case, result in results.items() for finding in result["findings"]]
    judged = [
        (case, each, labels.get(finding_id(case, each)) or label_by_place(folder, case, each))
        for case, each in findings
    ]
    faults = [case for case in results if case.fault]
    found = {case for case, _, label in judged if label == "fault"}
    wrong = [case for case, _, label in judged if label == "false"]
    reproduced = [label for _, each, label in judged if is_reproduced(each)]
    calls, taken, cached, given = (sum(result[key] for result in results.values()) for key in USAGE)
    cost = (taken * INPUT_PRICE + given * OUTPUT_PRICE) / 1e6
    return {
        "Arm": arm,
        "Cases done": f"{sum(result['status'] == 'done' for result in results.values())}/{len(cases)}",
        "Found": f"{len(found)}/{len(faults)}",
        "Needing context": "/".join(str(sum(case.needs_context for case in each)) for each in (found, faults)),
        "False": f"{len(wrong)}/{len(judged)}",
        "In harmless commits": sum(not case.fault for case in wrong),
        "Among reproduced": f"{reproduced.count('false')}/{len(reproduced)}",
        "Refuted": sum(len(result.get("closed", ())) for result in results.values()),
        "Other faults": sum(label == "other" for _, _, label in judged),
        "By place only": sum(finding_id(case, each) not in labels for case, each in findings),
        "Calls": calls,
        "Input": taken,
        "Cached": cached,
        "Output": given,
        "Cost": f"${cost:.4f}",
        "With caching": f"${cost - cached * (INPUT_PRICE - CACHED_PRICE) / 1e6:.4f}",
    }


def is_reproduced(finding: dict) -> bool:
    return (finding.get("verification") or {}).get("result") == "reproduced"


def report(folder: Path, cases: list[Case]) -> None:
    labels = json.loads(file.read_text("utf-8")) if (file := folder / "labels.json").exists() else {}
    if unknown := set(labels.values()) - {"fault", "other", "false"}:
        raise SystemExit(f"{file} holds the label {unknown.pop()!r}. Use fault, other or false.")
    table = [summary(folder, cases, arm, labels) for arm in ARMS]
    for cells in (table[0], ["---"] * len(table[0]), *(row.values() for row in table)):
        print(f"| {' | '.join(map(str, cells))} |")


def main() -> int:
    known = review_cases.load()
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("build", help="only make the cases' repositories, and print the size of each diff")
    running = commands.add_parser("run", help="review the cases; a second time, only those that are not done")
    running.add_argument("--model", required=True)
    running.add_argument("--arms", nargs="+", choices=ARMS, default=ARMS)
    running.add_argument("--endpoints", type=Path, help='JSON: a base URL for each "CASE/bare" and "CASE/review"')
    running.add_argument("--pause", type=float, default=2, help="seconds between the starts of two cases")
    commands.add_parser("sheet", help="print the findings, to be labelled")
    commands.add_parser("report", help="print found, false and cost for each arm")
    for each in commands.choices.values():
        each.add_argument("folder", type=Path, help="holds the repositories and the results")
        each.add_argument("--only", nargs="+", choices=known, default=list(known), metavar="CASE")
    arguments = parser.parse_args()
    folder, cases = arguments.folder.resolve(), [known[name] for name in arguments.only]
    if arguments.command == "run":
        endpoints = json.loads(arguments.endpoints.read_text("utf-8")) if arguments.endpoints else {}
        return int(not run(Setup(folder, arguments.model, endpoints), cases, arguments.arms, arguments.pause))
    if arguments.command == "build":
        for case in cases:
            print(f"{case.name}: {len(diff_of(folder, case).splitlines())} lines", flush=True)
    else:
        (sheet if arguments.command == "sheet" else report)(folder, cases)
    return 0


if __name__ == "__main__":
    sys.exit(main())
