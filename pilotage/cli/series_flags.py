"""The commands `split` and `review-memory`, and their options."""

from pilotage.cli import flags
from pilotage.cli.flags import Command


def add(command: Command) -> None:
    split = command("split", "series:split", "turn the uncommitted change into a series of checked commits")
    split.add_argument("--no-model", action="store_true", help="group units that depend on each other; needs no key")
    split.add_argument("--task", default="", metavar="T", help="what the change is for, or how to divide it")
    split.add_argument("--fast", action="store_true", help="leave out the slow checks, such as detected tests")
    flags.running(split)
    memory = command("review-memory", "series:memory", "carry what reviews remember to another clone, as in CI")
    memory.add_argument("action", choices=("export", "import"), help="an import adds to what is remembered here")
    memory.add_argument("file", metavar="FILE", help="a JSON file; - is standard output or input")
