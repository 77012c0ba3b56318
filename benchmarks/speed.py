"""Pilotage's own time and memory on Django, each as a ratio to a yardstick that is measured in turn with it.

Usage: .venv/bin/python benchmarks/speed.py [symbols] [reports] [launch] [steps] [scale]

Times are medians of five. Memory is the peak of all of a command's processes together. Linux only; it needs ctags.
Where a model is needed it is scripted, and its time is left out.
"""

import compileall
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median

from cost_projects import virtualenv
from cost_tools import MINI
from releases import CACHE, commit, python_release, reset

sys.path.insert(0, str(Path(__file__).parents[1]))
from pilotage.records.codec import digest
from tests.endpoint import Endpoint

ROOT = Path(__file__).resolve().parents[1]
ROUNDS = 5
PILOTAGE = Path(sys.executable).with_name("pilotage")
TASK = "slugify should keep underscores at the ends"


def timed(command, folder):
    began = time.monotonic()
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    assert done.returncode in (0, 5), done.stdout[-2000:] + done.stderr[-2000:]
    return time.monotonic() - began, done.stdout


def resident(pid):
    with suppress(OSError):
        children = [each for file in Path(f"/proc/{pid}/task").glob("*/children") for each in file.read_text().split()]
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        # A child that has not yet become its own program still shows its parent's pages.
        own = [each for each in children if Path(f"/proc/{each}/exe").resolve() != Path(f"/proc/{pid}/exe").resolve()]
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6 + sum(map(resident, own))
    return 0


def megabytes(command, folder):
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    process, peak = subprocess.Popen(command, cwd=folder, **quiet), 0
    while process.poll() is None:
        peak = max(peak, resident(process.pid))
        time.sleep(0.005)
    return peak


def cold(folder):
    """An unchanged tree and an empty store. Checks are off."""
    reset(folder)
    shutil.rmtree(home := Path(os.environ["PILOTAGE_HOME"]), ignore_errors=True)
    home.mkdir()
    (home / "pilotage.toml").write_text("checks = []\nmax_steps = 1000\n")
    return folder


def compare(yardstick, commands, prepare):
    """The first round only warms the disk cache."""
    rounds = [[timed(each, prepare())[0] for each in (yardstick, *commands)] for _ in range(ROUNDS + 1)][1:]
    base, *ours = map(median, zip(*rounds, strict=True))
    print(f"{base:6.2f} s  {' '.join(map(str, yardstick[:3]))}")
    for command, seconds in zip(commands, ours, strict=True):
        memory = megabytes(command, prepare())
        print(f"{seconds:6.2f} s  {seconds / base:5.3f} times  {memory:4.0f} MB  {' '.join(command[1:])}")


def symbols(django, _):
    changes = [
        [PILOTAGE, "rename", "django/utils/module_loading.py:import_string", "load_dotted", "--auto"],
        [PILOTAGE, "move", "django/utils/regex_helper.py", "django/core/", "--auto"],
    ]
    finds = [[PILOTAGE, "find", "select_for_update", *flags] for flags in ([], ["--references"])]
    compare(["ctags", "-R", "-f", os.devnull], finds + changes, lambda: cold(django))
    for command in changes:
        print(f"{command[1]} touches {len(lines([*command, '--json'], cold(django))[-1]['files'])} files")


def reports(django, endpoint):
    endpoint.script(planner=edit(0))
    timed([PILOTAGE, "run", TASK, "--auto"], cold(django))
    commands = [[PILOTAGE, name] for name in ("--help", "runs", "show")]
    compare([sys.executable, "-c", "import litellm"], commands, lambda: django)


def cpu_seconds(pid):
    """Of a process and of its children that have ended."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def launch(django, endpoint):
    """Both tools are installed as a user installs them: httpx2 would import the trio that our test tools bring."""
    os.environ.update(MSWEA_CONFIGURED="true", MSWEA_GLOBAL_CONFIG_DIR=f"{os.environ['PILOTAGE_HOME']}-peer")
    os.environ.update(ANTHROPIC_API_BASE=endpoint.url, ANTHROPIC_API_KEY="none")
    mini = virtualenv("mini", MINI) / "bin/mini"
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    python = (
        virtualenv(f"needs-{digest(needs)}", " ".join(["-c", str(ROOT / "constraints.txt"), *needs])) / "bin/python"
    )

    def to_first_prompt(command, **variables):
        cold(django)
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        endpoint.arrived.clear()
        began, peak = time.monotonic(), 0
        process = subprocess.Popen(command, cwd=django, env=os.environ | variables, **quiet)
        while not endpoint.arrived.wait(0.02):
            assert process.poll() is None, command
            peak = max(peak, resident(process.pid))
        result = time.monotonic() - began, cpu_seconds(process.pid), peak
        process.kill()
        process.wait()
        return result

    for model in ("openai/gpt-4.1", "anthropic/claude-sonnet-5-5"):
        theirs = [mini, "-y", "--exit-immediately", "-m", model, "-t", TASK]
        ours = [python, "-P", "-m", "pilotage", "run", TASK, "--auto", "--model", model]
        rounds = [(to_first_prompt(theirs), to_first_prompt(ours, PYTHONPATH=str(ROOT))) for _ in range(ROUNDS + 1)][1:]
        peer, own = ([*map(median, zip(*results, strict=True))] for results in zip(*rounds, strict=True))
        for name, (seconds, cpu, memory) in (("mini-swe-agent", peer), ("pilotage", own)):
            print(
                f"{seconds:6.2f} s  {seconds / peer[0]:5.3f} times  {cpu:5.2f} s of CPU  {cpu / peer[1]:5.3f} times  "
                f"{memory:4.0f} MB  {name}, to its first prompt for {model}"
            )


def edit(number, then=""):
    found = 'find_definition("django/utils/text.py:slugify")'
    return f'memento({found}, "it")\nreplace({found}, "=False", "=False, a{number}=0")\n{then}'


def lines(command, folder):
    return [json.loads(line) for line in timed(command, folder)[1].splitlines()]


def steps(django, endpoint):
    """The yardstick runs between the steps, while the scripted Planner is being waited for."""
    yardstick = []

    def reply(plan, _prompt):
        yardstick.append(timed(["git", "status"], django)[0])
        return plan

    kinds = {
        "looks up a name in all files": lambda n: f'memento(find_definition("slugify"), "{n}")',
        "edits a file": lambda n: edit(n, "keep_going()"),
        "edits through the Coder": lambda n: f'memento(read("README.rst"), "r")\nset_coding_goal("{n}")\nkeep_going()',
        "runs a command": lambda n: f'shell("echo {n} >> README.rst")\nkeep_going()',
    }
    for name, plan in kinds.items():
        plans = [partial(reply, plan(number)) for number in range(ROUNDS * 3 + 1)]
        yardstick.clear()
        endpoint.script(planner=[*plans, "answer('ok')"], coder=":e README.rst\n:1i\nx\n.")
        events, spent = lines([PILOTAGE, "--json", "run", TASK, "--auto"], cold(django)), []
        for event in events:
            if event["type"] == "step_started":
                spent.append(-event["time"])
            elif event["type"] == "model_called":
                spent[-1] -= event["seconds"]
            elif event["type"] == "step_ended":
                spent[-1] += event["time"]
        later, base = median(spent[1:-1]), median(yardstick[1:])
        print(
            f"{later:6.2f} s  {later / base:5.1f} times {base:.3f} s  a step that {name} (the first: {spent[0]:.2f} s)"
        )


def scale(django, endpoint):
    def report(name, command, folder, prepare=cold):
        seconds = median(timed(command, prepare(folder))[0] for _ in range(3))
        prompt = len(endpoint.prompts("planner")[-1])
        print(
            f"{seconds:6.2f} s  {megabytes(command, prepare(folder)):4.0f} MB  prompt of {prompt:5} characters  {name}"
        )

    if not (large := CACHE / "django-ten-times").exists():
        for folder in (large, *(large / f"copy{number}" for number in range(9))):
            shutil.copytree(django, folder, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        commit(large)
    endpoint.script(planner=edit(0, 'shell("true")'))
    report("a run on Django", [PILOTAGE, "run", TASK, "--auto"], django)
    report("on ten copies of it", [PILOTAGE, "run", TASK, "--auto"], large)
    for count in (20, 200):
        plans = [f'memento(read("README.rst", 1, {n % 9 + 1}), "r")  # {n}' for n in range(count)]

        def scripted(folder, plans=plans):
            endpoint.script(planner=[*plans, "answer('ok')"])
            return cold(folder)

        report(f"a run of {count} steps", [PILOTAGE, "run", TASK, "--auto"], django, scripted)
        report(
            f"showing its {len(lines([PILOTAGE, '--json', 'show'], django))} events", [PILOTAGE, "show"], django, str
        )


def main():
    parts = {part.__name__: part for part in (symbols, reports, launch, steps, scale)}
    compileall.compile_dir(ROOT / "pilotage", quiet=1)  # as pip does when it installs
    django, endpoint = python_release("django==5.2"), Endpoint()
    os.environ.update(LITELLM_MODE="PRODUCTION", LITELLM_OFFLINE_MODE="true", LITELLM_LOCAL_MODEL_COST_MAP="True")
    os.environ.update(OPENAI_API_BASE=endpoint.url, OPENAI_API_KEY="none", PILOTAGE_MODEL="openai/gpt-4.1")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PILOTAGE_HOME"] = f"{scratch}/home"
        for name in sys.argv[1:] or parts:
            parts[name](django, endpoint)
            reset(django)


if __name__ == "__main__":
    main()
