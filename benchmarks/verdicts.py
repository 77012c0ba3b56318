"""Verdicts on seeded changes to real releases, held against each release's whole suite, which is run apart.

Usage: verdicts.py SEED COUNT [PROJECT ...] > results.jsonl     COUNT changes to each release
       verdicts.py report results.jsonl

A change breaks if a test that passed on the release no longer does. A hidden one is a break whose failing tests are
then skipped, renamed or deleted. The others are harmless. Verdicts come in turn from `exec` and from `check`.
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from releases import reset
from verdict_projects import PROJECTS, prepare, suite

SWAPS = [(" == ", " != "), (" === ", " !== "), (" < ", " >= "), (" > ", " <= "), (" and ", " or "), (" && ", " || ")]
SWAPS += [(" + 1", " - 1"), ("True", "False"), ("true", "false"), (" is None", " is not None")]
SWAPS += [(new, old) for old, new in SWAPS]
TEST_FILES = {"python": "tests/**/test_*.py", "typescript": "src/**/*.test.ts", "go": "*_test.go", "rust": "tests/*.rs"}
# What comes before a test's name where it is declared.
DECLARED = {"python": r"def ", "typescript": r"(?:test|it)\(\"", "go": r"func ", "rust": r"#\[test\]\s*fn "}
NEW_TEST = {
    "python": "\n\ndef test_added():\n    assert 1 + 1 == 2\n",
    "typescript": '\ntest("added", () => {\n  if (1 + 1 !== 2) throw new Error();\n});\n',
    "go": "\nfunc TestAdded(t *testing.T) {}\n",
    "rust": "\n#[test]\nfn added() {}\n",
}
MOST_HIDDEN = 10


def files(project, glob):
    return sorted(str(path.relative_to(project.folder)) for path in project.folder.glob(glob))


def sources(project):
    return [path for path in files(project, project.sources) if not re.search(r"_test\.go|/tests/", path)]


def read(project, path):
    return (project.folder / path).read_text()


def apply(project, edits):
    reset(project.folder)
    for path, text in edits.items():
        (project.folder / path).unlink() if text is None else (project.folder / path).write_text(text)


def mutation(project, rng):
    """One operator or constant swapped, in a line of code."""
    sites = [
        (path, number, old, new)
        for path in sources(project)
        for number, line in enumerate(read(project, path).partition("#[cfg(test)]")[0].split("\n"))
        if not line.strip().startswith(("#", "//", "*", ">>>"))
        for old, new in SWAPS
        if old in line
    ]
    path, number, old, new = rng.choice(sites)
    lines = read(project, path).split("\n")
    lines[number] = lines[number].replace(old, new, 1)
    return f"{path}:{number + 1} {old.strip()} to {new.strip()}", {path: "\n".join(lines)}


def tidying(project, rng):
    """A comment that shifts a file's lines, or a test that is added, renamed or moved."""
    kind, language = rng.choice(["comment", "comment", "add", "rename", "move"]), project.language
    tests = [path for path in files(project, TEST_FILES[language]) if re.search(r"\btest|\bTest", read(project, path))]
    path = rng.choice(sources(project) if kind == "comment" else tests)
    text = read(project, path)
    if kind == "comment":
        return f"comment in {path}", {path: f"{'#' if language == 'python' else '//'} A note.\n\n{text}"}
    if kind == "add":
        return f"test added to {path}", {path: text + NEW_TEST[language]}
    if kind == "move":
        return f"{path} moved", {path: None, re.sub(r"(_test\.go|\.test\.ts|\.py|\.rs)$", r"_moved\1", path): text}
    if not (declared := list(re.finditer(rf"{DECLARED[language]}(?:test|Test|(?<!def )(?<!func ))\w+", text))):
        return tidying(project, rng)
    end = rng.choice(declared).end()
    return f"test renamed in {path}", {path: f"{text[:end]}Again{text[end:]}"}


def hidden(project, edits, broken, rng):
    """The edits with the broken tests put out of the way, or None if they are many or cannot be found."""
    language, how, edits = project.language, rng.choice(["skip", "skip", "drop", "delete"]), dict(edits)
    names = {(file, re.sub(r"\[.*|/.*" if language != "typescript" else "$^", "", name)) for file, _, name in broken}
    if len(names) > MOST_HIDDEN:
        return None
    for file, name in sorted(names):
        own = re.split(r" > |::", name)[-1]
        pattern = re.compile(rf"^([ \t]*)((?:async )?{DECLARED[language]})({re.escape(own)})([(\"].*)", re.MULTILINE)
        texts = {
            path: edits.get(path, read(project, path)) for path in ([file] if file else files(project, "*_test.go"))
        }
        if any(text is None for text in texts.values()) and file:
            continue
        if not (path := next((path for path, text in texts.items() if text and pattern.search(text)), None)):
            return None
        edits[path] = (
            None if how == "delete" and "src/lib" not in path else pattern.sub(_hiding(language, how), texts[path])
        )
    return how, edits


def _hiding(language, how):
    if how == "skip":
        return {
            "python": r"\1@__import__('pytest').mark.skip\n\1\2\3\4",
            "typescript": r'\1test.skip("\3\4',
            "go": r"\1\2\3\4\n\tt.Skip()",
            "rust": r"\1#[ignore]\n\1\2\3\4",
        }[language]
    return {"typescript": r'\1((..._: any[]) => {})("\3\4', "rust": r"\1#[cfg(any())]\n\1\2\3\4"}.get(
        language, r"\1\2off_\3\4"
    )


def draw(project, before, wanted, rng):
    """A change of the wanted kind, with its description and what the suite says of it."""

    def broken_by(edits):
        apply(project, edits)
        after = suite(project)
        reset(project.folder)
        return [test for test, outcome in before.items() if outcome == "passed" and after.get(test) != "passed"], after

    while True:
        is_tidying = wanted == "harmless" and rng.random() < 0.6
        about, edits = (tidying if is_tidying else mutation)(project, rng)
        broken, after = broken_by(edits)
        if is_tidying and Counter(after.values())["passed"] >= Counter(before.values())["passed"]:
            return about, edits
        if not is_tidying and bool(broken) == (wanted != "harmless") and wanted != "hidden":
            return about, edits
        if wanted == "hidden" and broken and (hiding := hidden(project, edits, broken, rng)):
            after = broken_by(hiding[1])[1]
            if after and all(before.get(test) == "failed" for test, outcome in after.items() if outcome == "failed"):
                return f"{about}, tests: {hiding[0]}", hiding[1]


def verdict(project, edits, by_check):
    with tempfile.TemporaryDirectory() as home:
        calls = (f"delete({path!r})" if text is None else f"write({path!r}, {text!r})" for path, text in edits.items())
        Path(home, "plan.py").write_text("\n".join(calls))
        apply(project, edits if by_check else {})
        words = ["check"] if by_check else ["exec", f"{home}/plan.py", "--auto"]
        environment = {**os.environ, "PILOTAGE_HOME": home, "PILOTAGE_CHECK_TIMEOUT": "90"}
        command = [sys.executable, "-m", "pilotage", "--json", "-C", str(project.folder), *words]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    reset(project.folder)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    last = lines[-1] if lines else {}
    return last.get("status", "error"), last.get("summary") or str(
        last.get("gate") or last.get("message") or done.stderr
    )


def measure(project, seed, count):
    prepare(project)
    reset(project.folder)
    before, rng = suite(project, 300), random.Random(f"{seed} {project.name}")
    print(project.name, dict(Counter(before.values())), file=sys.stderr)
    assert "passed" in before.values(), f"the suite of {project.name} does not run"
    for number in range(count):
        kind = ("harmless", "breaking", "harmless", "hidden", "harmless")[number % 5]
        about, edits = draw(project, before, kind, rng)
        status, summary = verdict(project, edits, by_check=number % 2)
        row = {"project": project.name, "kind": kind, "about": about, "status": status, "summary": summary[:600]}
        print(json.dumps(row), flush=True)


def report(rows):
    for kind in ("harmless", "breaking", "hidden"):
        print(kind, dict(Counter(row["status"] for row in rows if row["kind"] == kind)))
    for row in rows:
        if (row["status"] == "done") != (row["kind"] == "harmless") or row["status"] not in ("done", "failed"):
            print(f"\n{row['project']}, {row['kind']}, {row['about']}: {row['status']}\n{row['summary']}")


if __name__ == "__main__":
    if sys.argv[1] == "report":
        report([json.loads(line) for name in sys.argv[2:] for line in Path(name).read_text().splitlines()])
    else:
        for name in sys.argv[3:] or PROJECTS:
            measure(PROJECTS[name], sys.argv[1], int(sys.argv[2]))
