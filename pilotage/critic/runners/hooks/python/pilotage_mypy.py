"""The hook for mypy. mypy is compiled, so it is run again as a child, with one line for each error."""

import os
import re
import subprocess
import sys

from pilotage_report import Report, leave_environment

# `--output json` would do, but came only with mypy 1.11.
FLAGS = ["--no-pretty", "--no-color-output", "--show-error-codes", "--hide-error-context"]
ERROR = re.compile(r"^(.+?)(?::(\d+))?(?::\d+)*: error: (.*?)(?:  \[([\w-]+)\])?$", re.MULTILINE)


def run():
    if any(word.startswith(("--output", "-O", "--version")) for word in sys.argv[1:]):
        return
    leave_environment()
    report = Report("mypy")
    done = subprocess.run([sys.executable, "-m", "mypy", *FLAGS, *sys.argv[1:]], stdout=subprocess.PIPE, check=False)
    sys.stdout.buffer.write(done.stdout)
    for file, line, message, rule in ERROR.findall(done.stdout.decode("utf-8", "replace")):
        report.write(file=os.path.abspath(file), rule=rule, message=message, line=line)
    report.end("" if done.returncode in (0, 1) else "stopped before it had checked the code")
    sys.exit(done.returncode)
