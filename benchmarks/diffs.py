"""How the time of a change grows with the size of its file, from the edit to undo. No model is called.

Usage: .venv/bin/python benchmarks/diffs.py [SIZE ...]

Times are CPU seconds in one process and its children, with imports done beforehand.
"""

import contextlib
import io
import json
import os
import random
import sys
import tempfile
from pathlib import Path

from releases import run

from pilotage.cli.main import main as pilotage
from pilotage.web import diffs as page

RENAME = 'rename_symbol("old_name", "new_name")'
REWRITE = 'write("a.py", read("a.py").text.replace("old_name", "new_name"))'


def functions(size):
    steps = "".join(f"    x += {n}\n" for n in range(6))
    return "old_name = max\n" + "".join(
        f"def f{n}(x):\n{steps}    return old_name(x, {n})\n\n\n" for n in range(size // 10)
    )


def repeated(size):
    return ("x = 1\n" * 9 + "old_name = 1\n") * (size // 10)


def one_line(size):
    """75 bytes for each line of the others."""
    return "old_name = 1\nx = [" + f"old_name, '{'a' * 61}', " * size + "]\n"


def shuffled(size):
    lines = [f"x = {n}\n" for n in range(size)]
    return "".join(random.Random(1).sample(lines, size))


CASES = {
    "every tenth line": (functions, REWRITE),
    "the same, by rename": (functions, RENAME),
    "lines all alike": (repeated, REWRITE),
    "one line": (one_line, REWRITE),
    "one line, by rename": (one_line, RENAME),
    "lines sorted": (shuffled, 'write("a.py", "\\n".join(sorted(read("a.py").text.splitlines())) + "\\n")'),
}


class Screen(io.StringIO):
    """Output that is laid out as for a terminal."""

    def isatty(self):
        return True


def measure(text, plan):
    times = {}

    @contextlib.contextmanager
    def timed(name):
        began = sum(os.times()[:4])
        yield
        times[name] = sum(os.times()[:4]) - began

    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PILOTAGE_HOME"] = f"{scratch}/home"
        root, file = Path(scratch, "project"), Path(scratch, "project/a.py")
        run("git", "init", "-q", root)
        file.write_text(text)
        Path(scratch, "plan.py").write_text(plan)
        Path(scratch, "home").mkdir()
        Path(scratch, "home/pilotage.toml").write_text("checks = []")

        def command(*arguments, out=None):
            with contextlib.redirect_stdout(out := out or io.StringIO()):
                pilotage(["-C", str(root), *arguments])
            return out.getvalue()

        with timed("gate"):
            gate = json.loads(command("--json", "exec", f"{scratch}/plan.py").splitlines()[-1])["gate"]
        with timed("terminal"):
            command("show", out=Screen())
        with timed("page"):
            page.files(gate["content"], gate["hunks"])
        with timed("write"):
            command("answer", "--approve", "--hunks", ",".join(str(n + 1) for n in range(len(gate["hunks"]))))
            command("--json", "resume")
        assert file.read_text() != text
        file.write_text(f"{file.read_text()}# the user's line\n")
        with timed("undo"):
            command("--json", "undo")
        assert file.read_text() == f"{text}# the user's line\n"
    return times


def main():
    measure(functions(100), RENAME)
    for name, (make, plan) in CASES.items():
        for size in map(int, sys.argv[1:] or (4000, 12_000, 36_000)):
            times = measure(make(size), plan)
            parts = "  ".join(f"{part} {seconds:5.2f}" for part, seconds in times.items())
            print(f"{name:20} {size:7,}  {parts}  all {sum(times.values()):5.2f}", flush=True)


if __name__ == "__main__":
    main()
