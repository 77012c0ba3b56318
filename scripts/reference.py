"""Print docs/reference.md, from the command line's parser and the tools' signatures.

Usage: .venv/bin/python scripts/reference.py > docs/reference.md
"""

import argparse
import inspect

from pilotage.cli import parser
from pilotage.engine.plan_tools.registry import TOOLS

SHARED = ("help", "folder", "json")


def option(action):
    value = action.metavar or ("|".join(action.choices) if action.choices else "")
    value = " ".join(value) if isinstance(value, tuple) else value
    value = "" if action.nargs == 0 else f"[{value}]" if action.nargs in ("?", "*") else value
    return " ".join(filter(None, [", ".join(action.option_strings), value])).replace("|", "\\|")


def commands():
    [group] = (each for each in parser.build()._actions if isinstance(each, argparse._SubParsersAction))
    of_run = {each.option_strings[0] for each in group.choices["resume"]._actions if each.option_strings}
    for name, command in group.choices.items():
        actions = [each for each in command._actions if each.dest not in SHARED]
        shared = [each for each in actions if of_run & {*each.option_strings}] if name != "run" else []
        shared = shared if len(shared) > 4 else []
        yield f"### `pilotage {name}`\n\n{command.description}"
        if rows := [f"| `{option(each)}` | {each.help or ''} |" for each in actions if each not in shared]:
            yield "\n".join(["| Argument | Meaning |", "|---|---|", *rows])
        if shared:
            yield f"As for `run`: {', '.join(f'`{each.option_strings[0]}`' for each in shared)}."


def tools():
    for name, tool in TOOLS.items():
        signature = str(inspect.signature(tool.function)).replace("session: 'ToolContext', ", "")
        yield f"def {name}{signature}: ...".replace("'", "").replace("= )", '= "")').replace("= ,", '= "",')


def page():
    parts = [
        "# Reference",
        "`scripts/reference.py` makes this page from the code. Every command also takes `-C DIR` and `--json`.",
        "## Commands",
        *commands(),
        "## Plan tools",
        "[Plans and tools](plans.md) says what they do. `Fragments` is a fragment or a list of them.",
        "\n".join(["```text", *tools(), "```"]),
    ]
    return "\n\n".join(parts)


if __name__ == "__main__":
    print(page())
