"""Random refactorings of real releases, judged by their own tests or by the compiler.

Usage: .venv/bin/python benchmarks/sweep.py SEED COUNT [PROJECT ...]

Up to COUNT refactorings are drawn for each project, a quarter of each kind, and no target twice for one kind. A draw
counts only if its symbol or file is used in another file, and if changing the definition alone fails the judge.
Failures are written to the cache in full.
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
from dataclasses import dataclass
from pathlib import Path

from releases import CACHE, reset, run
from sweep_projects import PROJECTS, TOOLS, prepare_tools

from pilotage.config import Settings
from pilotage.tools import syntax
from pilotage.tools.grammars import grammar_for, parse
from pilotage.tools.objects import Objects
from pilotage.tools.servers.pool import Servers
from pilotage.tools.workspace import Workspace

KINDS = ("rename_symbol", "move_file", "move_symbols", "change_signature")


@dataclass(frozen=True)
class Draw:
    """`control` is the definition's file with only the definition changed; None stands for the file gone."""

    plan: str
    path: str
    control: bytes | None
    name_byte: int = 0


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


def is_local(path, data, definition):
    """What is defined inside a function has no uses in other files, though its name may stand there."""
    at = definition.name_byte
    node = parse(grammar_for(path), data).root_node.descendant_for_byte_range(at, at + 1).parent
    while node := node.parent:
        if node.type in ("function_definition", "function_declaration"):
            return True
    return False


def draws(project, kind, rng):
    paths = sorted(str(path.relative_to(project.folder)) for path in project.folder.glob(project.sources))
    paths = [path for path in paths if not path.endswith(".d.ts")]
    suffix = Path(paths[0]).suffix
    texts = {
        path: (project.folder / path).read_bytes()
        for path in run("git", "ls-files", f"*{suffix}", cwd=project.folder).splitlines()
    }
    paths = [path for path in paths if path in texts]  # a release may ignore a generated file
    words = {path: set(re.findall(rb"\w+", data)) for path, data in texts.items()}
    modules = [path for path in paths if Path(path).stem not in ("__init__", "__main__", "index")]
    symbols = [
        (path, each)
        for path in paths
        for each in syntax.outline(grammar_for(path), texts[path]).definitions
        for word in [each.name.rpartition(".")[2]]
        if each.name.count(".") <= (kind != "move_symbols") and not re.fullmatch(r"__\w+__|constructor|[\W\d].*", word)
        if not is_local(path, texts[path], each)
        if any(word.encode() in words[other] for other in texts if other != path)
    ]
    for path in map(Path, rng.sample(modules, len(modules)) if kind == "move_file" else ()):
        folders = sorted(
            {
                Path(each).parent
                for each in paths
                if each.split("src/")[0] == str(path).split("src/")[0] or suffix == ".py"
            }
            - {path.parent}
        )
        target = rng.choice(
            [
                path.with_stem(f"{path.stem}_moved"),
                path.parent / "moved" / path.name,
                *(each / f"{path.stem}_moved{suffix}" for each in rng.sample(folders, min(len(folders), 1))),
            ]
        )
        yield Draw(f"move_file({str(path)!r}, {str(target)!r})", str(path), None)
    for path, definition in rng.sample(symbols, len(symbols)) if kind != "move_file" else ():
        data, symbol, at = texts[path], f"{path}:{definition.name}", definition.name_byte
        renamed = data[:at] + b"other_" + data[at:]
        if kind == "rename_symbol":
            yield Draw(
                f"rename_symbol({symbol!r}, {definition.name.rpartition('.')[2] + '_renamed'!r})", path, renamed, at
            )
        elif kind == "move_symbols":
            siblings = [each for each in modules if Path(each).parent == Path(path).parent and each != path]
            target = (
                rng.choice(siblings) if siblings and rng.random() < 0.25 else str(Path(path).with_stem("extracted"))
            )
            yield Draw(f"move_symbols({symbol!r}, {target!r}, helpers=True)", path, renamed, at)
        elif draw := signature_draw(path, data, symbol, at, rng):
            yield draw


def signature_draw(path, data, symbol, at, rng):
    """A required parameter is added in front. Half the time two others swap as well, and another gets a new name."""
    node = parse(grammar_for(path), data).root_node.descendant_for_byte_range(at, at + 1).parent
    parameters = (node.child_by_field_name("value") or node).child_by_field_name("parameters")
    if not parameters or re.search(
        rb"@(\w+\.)*(\w*property|setter)|\b[gs]et $", data[data.rfind(b"\n", 0, data.rfind(b"\n", 0, at)) : at]
    ):
        return None
    written = [each for each in parameters.named_children if each.type != "comment"]
    receiver = bool(written) and bool(re.match(rb"(self|cls|this)\b", written[0].text))
    required = [
        m[1].decode()
        for each in written[receiver:]
        if "default" not in each.type
        and not each.child_by_field_name("value")
        and (m := re.match(rb"(\w+)\s*(:|$)", each.text))
    ]
    required = [] if any(each.text[:1] in b"*/" for each in written) else required
    order, rename = ["added", *required], {}
    if len(required) > 1 and rng.random() < 0.5 and node.type != "function_signature":  # an overload's own names
        rename = {required[0]: f"{required[0]}_renamed"}
        order[1:3] = [required[1], f"{required[0]}_renamed"]
    new = "added" if path.endswith(".py") else "added: symbol"
    value = "None" if path.endswith(".py") else "Symbol.iterator"
    plan = f"change_signature({symbol!r}, add=[{new!r}], rename={rename}, order={order}, values={{'added': {value!r}}})"
    place = written[0].end_byte if receiver else parameters.start_byte + 1
    return Draw(plan, path, data[:place] + (f", {new}" if receiver else f"{new}, ").encode() + data[place:], at)


def apply(project, plan, home):
    command = [sys.executable, "-m", "pilotage", "--json", "-C", project.folder, "exec", "-", "--auto"]
    done = subprocess.run(
        command, input=plan, capture_output=True, text=True, check=False, env=os.environ | {"PILOTAGE_HOME": home}
    )
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    return (
        lines[-1] if lines else {},
        next((each["report"] for each in lines if each["type"] == "refactored"), None),
        done.stderr,
    )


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


def trial(project, draw, baseline, home):
    """The outcome and its evidence, or None if the draw does not count."""
    file = project.folder / draw.path
    file.unlink() if draw.control is None else file.write_bytes(draw.control)
    needs_more = judge(project)[0] != baseline
    reset(project.folder)
    if not needs_more or not is_used_elsewhere(project, draw, baseline):
        return None
    status, report, errors = apply(project, draw.plan, home)
    if status.get("status") != "unverified":
        clean = not errors and not run("git", "status", "--porcelain", cwd=project.folder)
        return "refused" if clean else "crashed", status.get("summary", "") + errors
    verdict, output = judge(project)
    if verdict == baseline:
        return "passed", report["summary"]
    # The cause is in the report if the judge complains of a file that the report points at.
    pointed = {each["path"] for each in report["leftovers"]} | set(
        re.findall(r"[\w/.-]+\.(?:py|ts)\b", report["summary"].partition("\n")[2])
    )
    outcome = "reported" if any(path in output for path in pointed) else "silent"
    places = [f"{each['path']}:{each['start']}" for each in report["leftovers"][:20]]
    return (
        outcome,
        f"{report['summary']}\nLeftovers: "
        f"{places}\n{output[-2500:]}\n{run('git', 'diff', '-U0', cwd=project.folder)[:6000]}",
    )


def sweep(name, seed, count):
    project, tally = PROJECTS[name](), Counter()
    reset(project.folder)
    baseline, output = judge(project)
    assert not baseline[0] or 0 < output.count("error TS2") == len(baseline[1]), f"{project.name}: {output[-3000:]}"
    with tempfile.TemporaryDirectory() as home, (CACHE / f"sweep-{seed}-{name}.log").open("w", buffering=1) as log:
        Path(home, "pilotage.toml").write_text("checks = []\n")
        for kind in KINDS:
            for draw in draws(project, kind, random.Random(f"{seed} {name} {kind}")):
                if result := trial(project, draw, baseline, home):
                    tally[kind, result[0]] += 1
                    log.write(f"=== {result[0]}: {draw.plan}\n{result[1]}\n")
                reset(project.folder)
                if sum(n for (each, _), n in tally.items() if each == kind) >= count // len(KINDS):
                    break
    print(f"{project.name}: {summary(tally)}", flush=True)
    return tally


def summary(tally, kind=None):
    outcomes = Counter(outcome for (each, outcome), n in tally.items() for _ in range(n) if kind in (each, None))
    return f"{outcomes.total()} drawn, " + ", ".join(
        f"{outcomes[each]} {each}" for each in ("passed", "refused", "reported", "silent", "crashed")
    )


def main():
    seed, count, names = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:] or list(PROJECTS)
    prepare_tools()
    os.environ["PATH"] = f"{TOOLS}/node_modules/.bin:{os.environ['PATH']}"
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        total = sum(pool.map(lambda name: sweep(name, seed, count), names), Counter())
    for kind in (*KINDS, None):
        print(f"{kind or 'all'}: {summary(total, kind)}")


if __name__ == "__main__":
    main()
