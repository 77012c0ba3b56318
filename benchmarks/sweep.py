"""Random refactorings of real releases, judged by their own tests or by the compiler.

Usage: .venv/bin/python benchmarks/sweep.py SEED COUNT [PROJECT ...]

Up to COUNT refactorings are drawn for each project, a quarter of each kind, and no target twice for one kind. A draw
counts only if its symbol or file is used in another file, and if changing the definition alone fails the judge.
Each draw is written to the cache, with the evidence for its outcome:

    clean      no leftover in code, and the judge passes
    left       the judge passes with all leftovers left as they are
    taken      the judge passes once suggestions are taken
    unsettled  there are leftovers in code, and their suggestions are not enough; `finishing.py` tries a model on them
    refused    nothing was changed
    silent     no leftover in code, and the judge fails
    stranger   it edited a planted file of namesakes and expected values, or wrote a name that nobody gave it
"""

import json
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from releases import CACHE, reset, run
from sweep_draws import KINDS, draws
from sweep_projects import PROJECTS, TOOLS, prepare_tools

from pilotage.config import Settings
from pilotage.tools.servers.pool import Servers
from pilotage.tools.tree.objects import Objects
from pilotage.tools.tree.workspace import Workspace

OUTCOMES = ("clean", "left", "taken", "unsettled", "refused", "silent", "stranger", "crashed")
MOST_TRIES = 6
# What imports and lambdas are made of.
SYNTAX = r"from|import|as|export|type|pass|lambda|undefined|arg\d|if|typing|TYPE_CHECKING|__all__"
STRANGERS = {
    ".py": """import stripe
class Stranger:
    def {word}(self, *given): return "{word}"
def {word}(*given): pass
def test_it(unknown):
    {word}(1), Stranger().{word}(1), stripe.Invoice.retrieve("x").{word}(1)
    unknown.{word}(), unknown.{word}(1), unknown.{word}(1, 2), getattr(unknown, "{word}")(1)
    assert unknown.kind() == "{word}" and repr(unknown) == "<{word} 1>"
    assert unknown.path() in ("{dotted}", "{path}")
""",
    ".ts": """class Stranger {{ {word}(...given: unknown[]) {{ return "{word}"; }} }}
export function test(unknown: any, expect: any) {{
  new Stranger().{word}(1), unknown.{word}(1), unknown["{word}"](1);
  expect(unknown.kind()).toBe("{word}");
  expect(unknown.path()).toBe("{path}");
}}
""",
}


def judge(project):
    """A verdict that must equal the release's own, and the output. A few have errors under today's compiler."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(project.judge, shell=True, cwd=project.folder, start_new_session=True, **pipes) as process:
        try:
            output, errors = process.communicate(timeout=120)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return None, "timed out"
    return (process.returncode, sorted(re.findall(r"\d+ passed|error TS\d+", output))), output + errors


def apply(project, plan, home, *options):
    """The run's last line, the refactoring's report, and what went to standard error."""
    command = [sys.executable, "-m", "pilotage", "--json", "-C", project.folder, "exec", "-", "--auto", *options]
    done = subprocess.run(
        command, input=plan, capture_output=True, text=True, check=False, env=os.environ | {"PILOTAGE_HOME": home}
    )
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    report = next((each["report"] for each in lines if each["type"] == "refactored"), None)
    return lines[-1] if lines else {}, report, done.stderr


def is_used_elsewhere(project, draw, baseline):
    """TypeScript's server can tell. In Python, the judge must fail once the word has changed in all of its own file."""
    if draw.control is None:
        return True
    file = project.folder / draw.path
    if file.suffix == ".py":
        word = re.match(rb"\w+", (data := file.read_bytes())[draw.name_byte :])[0]
        file.write_bytes(re.sub(rb"\b%s\b" % word, word + b"_other", data))
        verdict = judge(project)[0]
        reset(project.folder)
        return verdict != baseline
    with tempfile.TemporaryDirectory() as store:
        workspace = Workspace(project.folder, Objects(Path(store)), Path(store))
        shown = [(path, data) for path, data in workspace.scan(workspace.files()) if path.endswith("index.ts")]
        with closing(Servers(workspace, Settings())) as servers, servers.session(draw.path, shown) as server:
            return any(path and path != draw.path for path, _ in server.references((draw.path, draw.name_byte)))


def edits_stranger(project, draw, home):
    """The refactoring is run once with a planted file, which it must leave as it is."""
    path = Path(draw.path)
    word = re.match(rb"\w+", (project.folder / path).read_bytes()[draw.name_byte :]) if draw.control else None
    word = word[0].decode() if word else re.sub(r"\W", "_", path.stem)
    dotted = ".".join([*path.with_suffix("").parts, word] if draw.control else path.with_suffix("").parts)
    text = STRANGERS[path.suffix].format(word=word, dotted=dotted.removeprefix("src."), path=path)
    (planted := project.folder / path.with_name(f"test_strangers{path.suffix}")).write_text(text)
    apply(project, draw.plan, home)
    is_edited = planted.read_text() != text
    reset(project.folder)
    return is_edited


def invented(project, draw, known):
    """The words of the changed files that are neither in the release nor in the plan."""
    changed = run("git", "ls-files", "--modified", "--others", "--exclude-standard", cwd=project.folder).splitlines()
    words = words_in(project, changed) - known - set(re.findall(r"\w+", draw.plan))
    return sorted(word for word in words if not re.fullmatch(SYNTAX, word))


def words_in(project, paths):
    files = (project.folder / path for path in paths)
    return {word for file in files if file.is_file() for word in re.findall(r"\w+", file.read_text(errors="replace"))}


def settle(project, leftovers, baseline):
    """Take all suggestions. While the judge fails at lines that were taken, put the last of those back."""
    taken = {(each["path"], each["start"]): each["suggestion"] for each in leftovers if each["suggestion"]}
    files = {path: (project.folder / path).read_bytes().split(b"\n") for path, _ in taken}
    output = ""
    for _ in range(MOST_TRIES if taken else 0):
        for path, lines in files.items():
            mended = (taken[path, n].encode() if (path, n) in taken else line for n, line in enumerate(lines, 1))
            (project.folder / path).write_bytes(b"\n".join(mended))
        verdict, output = judge(project)
        if verdict == baseline:
            return True, output
        blamed = [(path, int(n)) for path, n in re.findall(r"(?m)^([\w/.-]+)[:(](\d+)", output)]
        if not (blamed := [each for each in blamed if each in taken]):
            break
        for each in set(blamed[-1:] if project.sources.endswith(".py") else blamed):
            del taken[each]
    return False, output


def trial(project, draw, baseline, home, known):
    """The outcome, its number of leftovers in code and its evidence; None if the draw does not count."""
    file = project.folder / draw.path
    file.unlink() if draw.control is None else file.write_bytes(draw.control)
    needs_more = judge(project)[0] != baseline
    reset(project.folder)
    if not needs_more or not is_used_elsewhere(project, draw, baseline):
        return None
    if edits_stranger(project, draw, home):
        return "stranger", 0, "The planted file was edited."
    status, report, errors = apply(project, draw.plan, home)
    if status.get("status") != "unverified":
        is_untouched = not errors and not run("git", "status", "--porcelain", cwd=project.folder)
        return "refused" if is_untouched else "crashed", 0, status.get("summary", "") + errors
    leftovers = [each for each in report["leftovers"] if each["kind"] == "code"]
    listed = "".join(
        f"\n{each['path']}:{each['start']} {each['reason']} {each['suggestion']}" for each in leftovers[:40]
    )
    if words := invented(project, draw, known):
        return "stranger", len(leftovers), f"It wrote {words}."
    verdict, output = judge(project)
    if verdict == baseline:
        return "left" if leftovers else "clean", len(leftovers), report["summary"] + listed
    is_settled, later = settle(project, leftovers, baseline)
    outcome = "taken" if is_settled else "unsettled" if leftovers else "silent"
    return outcome, len(leftovers), f"{report['summary']}{listed}\n{'' if is_settled else (later or output)[-2000:]}"


def sweep(name, seed, count):
    project, tally = PROJECTS[name](), Counter()
    reset(project.folder)
    baseline, output = judge(project)
    assert not baseline[0] or 0 < output.count("error TS2") == len(baseline[1]), f"{project.name}: {output[-3000:]}"
    tracked = run("git", "ls-files", cwd=project.folder)
    known = words_in(project, tracked.splitlines()) | set(re.findall(r"\w+", tracked))
    with tempfile.TemporaryDirectory() as home, (CACHE / f"sweep-{seed}-{name}.jsonl").open("w", buffering=1) as log:
        Path(home, "pilotage.toml").write_text("checks = []\n")
        for kind in KINDS:
            for draw in draws(project, kind, random.Random(f"{seed} {name} {kind}")):
                if result := trial(project, draw, baseline, home, known):
                    tally[kind, result[0]] += 1
                    fields = dict(zip(("outcome", "leftovers", "evidence"), result, strict=True))
                    log.write(json.dumps({"project": name, "plan": draw.plan} | fields) + "\n")
                reset(project.folder)
                if sum(n for (each, _), n in tally.items() if each == kind) >= count // len(KINDS):
                    break
    print(f"{project.name}: {summary(tally)}", flush=True)
    return tally


def summary(tally, kind=None):
    outcomes = Counter(outcome for (each, outcome), n in tally.items() for _ in range(n) if kind in (each, None))
    return f"{outcomes.total()} drawn, " + ", ".join(f"{outcomes[each]} {each}" for each in OUTCOMES)


def prepare():
    prepare_tools()
    os.environ["PATH"] = f"{TOOLS}/node_modules/.bin:{os.environ['PATH']}"


def main():
    seed, count, names = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:] or list(PROJECTS)
    prepare()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        total = sum(pool.map(lambda name: sweep(name, seed, count), names), Counter())
    for kind in (*KINDS, None):
        print(f"{kind or 'all'}: {summary(total, kind)}")


if __name__ == "__main__":
    main()
